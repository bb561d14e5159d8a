"""TopicRank and MultipartiteRank, which group candidates into topics and then run PageRank."""

from typing import NamedTuple

import numpy as np

from harness.systems.baselines.pagerank import matrix_pagerank
from harness.systems.baselines.ranker import Ranker, Scores
from harness.text.candidates import Analysis, Candidate

MOST_CANDIDATES = 2000  # the graph is complete, so a longer post keeps its most frequent
_DISTANCE = 0.74  # a topic's candidates share over a quarter of their stems, on average
_OCCURRENCES_AT_ONCE = 256
ALPHA = 1.1


class TopicRank(Ranker):
    """Bougouin et al. (2013) rank the topics, and name each by its first candidate."""

    name = "topicrank"

    def score(self, analysis: Analysis) -> Scores:
        candidates, topic, first, closeness = Topics.of(analysis)
        member = np.eye(len(first))[topic]
        ranks = matrix_pagerank(member.T @ closeness @ member)
        return {candidates[n].text: rank for n, rank in zip(first, ranks.tolist(), strict=True)}


class MultipartiteRank(Ranker):
    """Boudin (2018) ranks the candidates, with edges only between different topics."""

    name = "multipartiterank"

    def score(self, analysis: Analysis) -> Scores:
        candidates, topic, first, weights = Topics.of(analysis)
        # Edges into a topic's first candidate gain from the edges into the rest of its topic.
        into_the_rest = weights @ np.eye(len(first))[topic] - weights[:, first]
        position = np.array([candidates[n].positions[0] + 1 for n in first])
        weights[:, first] += ALPHA * np.exp(1 / position) * into_the_rest.clip(0)
        ranks = matrix_pagerank(weights).tolist()
        return {candidate.text: rank for candidate, rank in zip(candidates, ranks, strict=True)}


class Topics(NamedTuple):
    candidates: list[Candidate]
    topic: np.ndarray
    """The topic of each candidate. Topics are numbered in order of first appearance."""
    first: np.ndarray
    """The first candidate of each topic."""
    closeness: np.ndarray
    """For two candidates of different topics, the sum of 1 / distance over their occurrences."""

    @classmethod
    def of(cls, analysis: Analysis) -> "Topics":
        frequent = sorted(analysis.candidates, key=lambda candidate: -len(candidate.positions))
        candidates = sorted(frequent[:MOST_CANDIDATES], key=lambda c: c.positions[0])
        numbers: dict[int, int] = {}
        topic = np.array([numbers.setdefault(c, len(numbers)) for c in _clusters(candidates)])
        closeness = _closeness(candidates) * (topic[:, None] != topic)
        return cls(candidates, topic, np.unique(topic, return_index=True)[1], closeness)


def _clusters(candidates: list[Candidate]) -> list[int]:
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(candidates) < 2:
        return [0]
    stems: dict[str, int] = {}
    columns = [stems.setdefault(stem, len(stems)) for c in candidates for stem in c.stems]
    rows = [row for row, candidate in enumerate(candidates) for _ in candidate.stems]
    has_stem = np.zeros((len(candidates), len(stems)), np.float32)
    has_stem[rows, columns] = 1
    shared, sizes = has_stem @ has_stem.T, has_stem.sum(axis=1)
    jaccard = 1 - shared / (sizes[:, None] + sizes - shared)
    tree = linkage(jaccard[~np.tri(len(has_stem), dtype=bool)], "average")
    return list(fcluster(tree, _DISTANCE, "distance").tolist())


def _closeness(candidates: list[Candidate]) -> np.ndarray:
    """Distance runs from the end of one occurrence to the start of the next."""
    occurrences = [
        (n, at, at + len(c.stems) - 1) for n, c in enumerate(candidates) for at in c.positions
    ]
    owner, start, end = np.array(occurrences).T
    bounds = np.searchsorted(owner, np.arange(len(candidates)))
    total = np.zeros((len(candidates), len(candidates)))
    for first in range(0, len(owner), _OCCURRENCES_AT_ONCE):
        rows = slice(first, first + _OCCURRENCES_AT_ONCE)
        gap = np.maximum(start[rows, None] - end, start - end[rows, None]).clip(1)
        np.add.at(total, owner[rows], np.add.reduceat(1 / gap, bounds, axis=1))
    return total
