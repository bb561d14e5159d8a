"""PositionRank (Florescu and Caragea, 2017): the walk restarts at words that come early."""

import numpy as np

from harness.systems.baselines.graphs import WordGraph
from harness.systems.baselines.ranker import Ranker, Scores
from harness.text.candidates import Analysis


class PositionRank(Ranker):
    name = "positionrank"

    def score(self, analysis: Analysis) -> Scores:
        graph = WordGraph.of(analysis, window=10)
        return graph.rank(analysis, np.bincount(graph.occurrences, 1 / (graph.positions + 1)))
