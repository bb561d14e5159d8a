"""TextRank, SingleRank and PositionRank, which run PageRank on a graph of a post's words."""

import numpy as np

from harness.systems.baselines.pagerank import pagerank
from harness.systems.baselines.ranker import Ranker, Scores
from harness.text.candidates import Analysis
from harness.text.tagging import ADJECTIVE, NOUN


class TextRank(Ranker):
    """Mihalcea and Tarau (2004) join adjacent words, with no weights."""

    name = "textrank"

    def score(self, analysis: Analysis) -> Scores:
        return _rank_by_words(analysis, window=2, weighted=False)


class SingleRank(Ranker):
    """Wan and Xiao (2008) widen the window, and weigh an edge by how often its words co-occur."""

    name = "singlerank"

    def score(self, analysis: Analysis) -> Scores:
        return _rank_by_words(analysis, window=10)


class PositionRank(Ranker):
    """Florescu and Caragea (2017) restart SingleRank's walk more often at words that come early."""

    name = "positionrank"

    def score(self, analysis: Analysis) -> Scores:
        return _rank_by_words(analysis, window=10, favour_early=True)


def _rank_by_words(
    analysis: Analysis, window: int, *, weighted: bool = True, favour_early: bool = False
) -> Scores:
    """Nouns and adjectives are joined each time that they fall within one window. A phrase scores
    the sum of its words."""
    places = [n for n, tag in enumerate(analysis.tags) if tag in (NOUN, ADJECTIVE)]
    nodes: dict[str, int] = {}
    occurrences = np.array([nodes.setdefault(analysis.stems[n], len(nodes)) for n in places])
    positions = np.array(places)
    node_at = np.full(len(analysis.tags) + window, -1)
    node_at[positions] = occurrences
    ahead = node_at[positions[:, None] + np.arange(1, window)]
    rows, columns = np.nonzero((ahead >= 0) & (ahead != occurrences[:, None]))
    first, second = occurrences[rows], ahead[rows, columns]
    sources, targets = np.append(first, second), np.append(second, first)
    if not weighted:
        sources, targets = np.divmod(np.unique(sources * len(nodes) + targets), len(nodes))
    restart = np.bincount(occurrences, 1 / (positions + 1)) if favour_early else np.ones(len(nodes))
    ranks = pagerank(sources, targets, np.ones(len(sources)), restart)
    of_word = dict(zip(nodes, ranks.tolist(), strict=True))
    return {text: sum(map(of_word.__getitem__, stems)) for text, stems, _ in analysis.candidates}
