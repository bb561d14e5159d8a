"""JointGL (Liang et al., 2021): closeness to the post, times boundary-aware centrality."""

import numpy as np

from harness.systems.baselines.neural.ranker import NeuralRanker, per_candidate
from harness.systems.baselines.ranker import Scores
from harness.text.candidates import Analysis

ALPHA, BETA, LAMBDA = 0.8, 0.2, 0.9


class JointGl(NeuralRanker):
    name = "jointgl"

    def score(self, analysis: Analysis) -> Scores:
        vectors = self.model.word_vectors(analysis.words)
        phrases = np.array([vectors[each.spans[0]].mean(axis=0) for each in analysis.candidates])
        relevance = 1 / np.abs(phrases - vectors.max(axis=0)).sum(axis=1).clip(1e-9)

        edges = phrases @ phrases.T
        edges = (edges - edges.min() - BETA * np.ptp(edges)).clip(0)
        np.fill_diagonal(edges, 0)
        order = np.arange(1, len(phrases) + 1)
        boundary = np.minimum(order, ALPHA * (len(phrases) - order))
        centrality = (edges * np.where(boundary[:, None] < boundary, 1, LAMBDA)).sum(axis=1)
        return per_candidate(analysis, relevance * centrality * np.exp(1 / order))
