"""What the unsupervised baselines share: they score candidates, and the best come first."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.runtime.progress import tracked
from harness.systems.base import Context, System
from harness.text.candidates import Analysis

_ANSWER_WITHOUT_LABELS = 5


class Ranker(System):
    cross_fitted = False  # all it takes from the labels is their mean number

    @abstractmethod
    def score(self, analysis: Analysis) -> Mapping[str, float]:
        """A score for each phrase; ties go to the one listed first."""

    def fit(self, context: Context) -> None:
        self.context = context
        sizes = [len({phrase.lower() for phrase in post.gold}) for post in context.train]
        self._cut = max(1, int(fmean(sizes) + 0.5)) if sizes else _ANSWER_WITHOUT_LABELS

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return [self._ranked(post) for post in tracked(posts, self.name, len(posts))]

    def describe(self) -> dict[str, Any]:
        return {"baseline": type(self).name, "cut": self._cut}

    def _ranked(self, post: Post) -> Prediction:
        scores = self.score(self.context.analyse(post.content))
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        return Prediction(keyphrases=ranked[: max(self.context.depth, self._cut)], cut=self._cut)
