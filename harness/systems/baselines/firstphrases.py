"""The candidates in the order in which they first appear (Gallina et al., 2020)."""

from harness.systems.baselines.ranker import Ranker, Scores
from harness.text.candidates import Analysis


class FirstPhrases(Ranker):
    name = "firstphrases"

    def score(self, analysis: Analysis) -> Scores:
        return {candidate.text: -candidate.positions[0] for candidate in analysis.candidates}
