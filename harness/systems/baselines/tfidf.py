"""TF-IDF (Spärck Jones, 1972) over whole candidate phrases."""

from collections import Counter
from math import log2

from harness.runtime.progress import tracked
from harness.systems.base import Context
from harness.systems.baselines.ranker import Ranker, Scores
from harness.text.candidates import Analysis


class TfIdf(Ranker):
    name = "tfidf"

    def fit(self, context: Context) -> None:
        super().fit(context)
        self._documents = len(context.corpus)
        analyses = context.analyse(post.content for post in context.corpus)
        self._frequency: Counter[tuple[str, ...]] = Counter()
        for analysis in tracked(analyses, "document frequencies", self._documents):
            self._frequency.update(_phrases(analysis))

    def score(self, analysis: Analysis) -> Scores:
        return {
            text: len(positions) * log2((self._documents + 1) / (self._frequency[stems] or 1))
            for text, stems, positions in analysis.candidates
        }


def _phrases(analysis: Analysis) -> set[tuple[str, ...]]:
    """A phrase also occurs in a post when it is part of a longer candidate."""
    return {
        stems[start:end]
        for _, stems, _ in analysis.candidates
        for start in range(len(stems))
        for end in range(start + 1, len(stems) + 1)
    }
