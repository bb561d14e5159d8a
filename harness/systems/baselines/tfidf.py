"""TF-IDF (Spärck Jones, 1972) over whole candidate phrases."""

from collections import Counter
from math import log2

from harness.systems.base import Context
from harness.systems.baselines.ranker import Ranker
from harness.text.candidates import Analysis


class TfIdf(Ranker):
    name = "tfidf"

    def fit(self, context: Context) -> None:
        super().fit(context)
        self._documents = len(context.corpus)
        self._frequency = Counter(
            candidate.stems
            for post in context.corpus
            for candidate in context.analyse(post.content).candidates
        )

    def score(self, analysis: Analysis) -> dict[str, float]:
        return {
            text: len(positions) * log2((self._documents + 1) / (self._frequency[stems] or 1))
            for text, stems, positions in analysis.candidates
        }
