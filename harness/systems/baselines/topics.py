"""Candidates grouped into topics, and how close together they occur."""

from typing import NamedTuple

import numpy as np

from harness.systems.baselines.graphs import Array
from harness.text.candidates import Analysis, Candidate

MOST_CANDIDATES = 2000  # the graph is complete, so a longer post keeps its most frequent
_DISTANCE = 0.74  # a topic's candidates share over a quarter of their stems, on average
_OCCURRENCES_AT_ONCE = 256


class Topics(NamedTuple):
    candidates: list[Candidate]
    topic: Array
    """Of each candidate. Topics are numbered in order of first appearance."""
    first: Array
    """The first candidate of each topic."""
    closeness: Array
    """For two candidates of different topics, the sum of 1 / distance over their occurrences."""

    @classmethod
    def of(cls, analysis: Analysis) -> "Topics":
        frequent = sorted(analysis.candidates, key=lambda each: -len(each.positions))
        candidates = sorted(frequent[:MOST_CANDIDATES], key=lambda each: each.positions[0])
        numbers: dict[int, int] = {}
        topic = np.array([numbers.setdefault(each, len(numbers)) for each in _clusters(candidates)])
        closeness = _closeness(candidates) * (topic[:, None] != topic)
        return cls(candidates, topic, np.unique(topic, return_index=True)[1], closeness)


def _clusters(candidates: list[Candidate]) -> list[int]:
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(candidates) < 2:
        return [0]
    stems: dict[str, int] = {}
    cells = [
        (n, stems.setdefault(s, len(stems))) for n, c in enumerate(candidates) for s in c.stems
    ]
    has = np.zeros((len(candidates), len(stems)), np.float32)
    has[tuple(zip(*cells, strict=True))] = 1
    shared, sizes = has @ has.T, has.sum(axis=1)
    jaccard = 1 - shared / (sizes[:, None] + sizes - shared)
    tree = linkage(jaccard[~np.tri(len(has), dtype=bool)], "average")
    return list(fcluster(tree, _DISTANCE, "distance").tolist())


def _closeness(candidates: list[Candidate]) -> Array:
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
