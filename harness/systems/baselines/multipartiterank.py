"""MultipartiteRank (Boudin, 2018): rank candidates, linked only across topics."""

import numpy as np

from harness.systems.baselines.graphs import matrix_pagerank
from harness.systems.baselines.ranker import Ranker, Scores
from harness.systems.baselines.topics import Topics
from harness.text.candidates import Analysis

ALPHA = 1.1


class MultipartiteRank(Ranker):
    name = "multipartiterank"

    def score(self, analysis: Analysis) -> Scores:
        candidates, topic, first, weights = Topics.of(analysis)
        # Edges into a topic's first candidate gain from the edges into the rest of its topic.
        into_the_rest = weights @ np.eye(len(first))[topic] - weights[:, first]
        position = np.array([candidates[n].positions[0] + 1 for n in first])
        weights[:, first] += ALPHA * np.exp(1 / position) * into_the_rest.clip(0)
        ranks = matrix_pagerank(weights).tolist()
        return {each.text: rank for each, rank in zip(candidates, ranks, strict=True)}
