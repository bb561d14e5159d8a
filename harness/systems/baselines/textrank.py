"""TextRank (Mihalcea and Tarau, 2004): PageRank over an unweighted graph of adjacent words."""

import numpy as np

from harness.systems.baselines.graphs import WordGraph
from harness.systems.baselines.ranker import Ranker, Scores
from harness.text.candidates import Analysis


class TextRank(Ranker):
    name = "textrank"

    def score(self, analysis: Analysis) -> Scores:
        graph = WordGraph.of(analysis, window=2)
        size = len(graph.nodes)
        sources, targets = np.divmod(np.unique(graph.sources * size + graph.targets), size)
        return graph._replace(sources=sources, targets=targets).rank(analysis)
