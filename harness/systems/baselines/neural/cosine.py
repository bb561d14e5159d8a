"""Candidates ranked by their cosine with the post, under any encoder (Romano et al., 2024)."""

from harness.systems.baselines.neural.ranker import NeuralRanker
from harness.systems.baselines.ranker import Scores
from harness.systems.baselines.sbert import by_similarity
from harness.text.candidates import Analysis


class Cosine(NeuralRanker):
    name = "cosine"

    def score(self, analysis: Analysis) -> Scores:
        return next(by_similarity([analysis], self.model.embed, mmr=0, depth=0))
