"""TopicRank (Bougouin et al., 2013): rank topics, and name each by its first candidate."""

import numpy as np

from harness.systems.baselines.graphs import matrix_pagerank
from harness.systems.baselines.ranker import Ranker, Scores
from harness.systems.baselines.topics import Topics
from harness.text.candidates import Analysis


class TopicRank(Ranker):
    name = "topicrank"

    def score(self, analysis: Analysis) -> Scores:
        candidates, topic, first, closeness = Topics.of(analysis)
        member = np.eye(len(first))[topic]
        ranks = matrix_pagerank(member.T @ closeness @ member)
        return {candidates[n].text: rank for n, rank in zip(first, ranks.tolist(), strict=True)}
