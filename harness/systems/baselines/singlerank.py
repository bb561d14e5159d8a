"""SingleRank (Wan and Xiao, 2008): TextRank with a wider window, weighted by co-occurrence."""

from harness.systems.baselines.graphs import WordGraph
from harness.systems.baselines.ranker import Ranker, Scores
from harness.text.candidates import Analysis


class SingleRank(Ranker):
    name = "singlerank"

    def score(self, analysis: Analysis) -> Scores:
        return WordGraph.of(analysis, window=10).rank(analysis)
