"""PageRank, and the graph of words that TextRank and its successors run it on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.systems.baselines.ranker import Scores
from harness.text.candidates import Analysis
from harness.text.tagging import ADJECTIVE, NOUN

Array = NDArray[Any]
DAMPING = 0.85
_STEPS = 40  # what is left to converge is then under DAMPING ** 40, or 0.2%


def pagerank(sources: Array, targets: Array, weights: Array, restart: Array) -> Array:
    """A walk over weighted edges that restarts at each node in proportion to `restart`."""
    size = len(restart)
    flow = DAMPING * weights / np.bincount(sources, weights, size)[sources]
    scores = restart / restart.sum()
    base = (1 - DAMPING) * scores
    for _ in range(_STEPS):
        scores = base + np.bincount(targets, flow * scores[sources], size)
    return np.asarray(scores.round(12))  # so that equal nodes tie exactly


def matrix_pagerank(weights: Array) -> Array:
    """The same, where `weights[i, j]` is the edge from i to j."""
    sources, targets = np.nonzero(weights)
    return pagerank(sources, targets, weights[sources, targets], np.ones(len(weights)))


class WordGraph(NamedTuple):
    """Nouns and adjectives, joined once each time that they fall within one window."""

    nodes: dict[str, int]
    occurrences: Array
    """The node at each of `positions`."""
    positions: Array
    sources: Array
    targets: Array

    @classmethod
    def of(cls, analysis: Analysis, window: int) -> "WordGraph":
        places = [n for n, tag in enumerate(analysis.tags) if tag in (NOUN, ADJECTIVE)]
        nodes: dict[str, int] = {}
        occurrences = np.array([nodes.setdefault(analysis.stems[n], len(nodes)) for n in places])
        line = np.full(len(analysis.tags) + window, -1)
        line[positions := np.array(places)] = occurrences
        ahead = line[positions[:, None] + np.arange(1, window)]
        rows, columns = np.nonzero((ahead >= 0) & (ahead != occurrences[:, None]))
        first, second = occurrences[rows], ahead[rows, columns]
        return cls(
            nodes, occurrences, positions, np.append(first, second), np.append(second, first)
        )

    def rank(self, analysis: Analysis, restart: Array | None = None) -> Scores:
        """A phrase scores the sum of its words."""
        restart = np.ones(len(self.nodes)) if restart is None else restart
        ranks = pagerank(self.sources, self.targets, np.ones(len(self.sources)), restart)
        of_word = dict(zip(self.nodes, ranks.tolist(), strict=True))
        return {
            text: sum(map(of_word.__getitem__, stems)) for text, stems, _ in analysis.candidates
        }
