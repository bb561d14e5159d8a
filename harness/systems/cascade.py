"""A cheap system answers where it is confident, and a costly one answers the rest."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import Any, Literal

import numpy as np

from harness.data.phrase_records import phrase_records
from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.llm.request import Request
from harness.runtime.errors import InputError
from harness.scoring.scorer import Scorer
from harness.systems import holdout
from harness.systems.base import Context, System, predictions
from harness.systems.phrase_details import with_details

THRESHOLD = 0.9
_SMALL_STEP = 1e-4
_STANDARD_ERRORS = 1.645  # a fitted threshold needs a gain of this many


class Cascade(System):
    """Posts whose confidence is under `threshold` are deferred (Khademi et al., 2024)."""

    def __init__(
        self,
        first: System,
        second: System,
        threshold: float | Literal["fit"] = THRESHOLD,
        *,
        name: str = "",
        fit_posts: int = holdout.POSTS,
    ) -> None:
        self.first, self.second, self.fit_posts = first, second, fit_posts
        self.members, self._fitted = [first, second], threshold == "fit"
        self.threshold = 0.0 if threshold == "fit" else threshold
        self.name = name or f"{first.name} then {second.name}"

    @property
    def reads_labels(self) -> bool:
        return self._fitted or any(member.reads_labels for member in self.members)

    def fit(self, context: Context) -> None:
        if self._fitted:
            posts, answers, _ = holdout.predict_holdout(self, context, self.fit_posts)
            # A dry run cannot know the threshold yet, so it counts every post as deferred.
            unknown = any(answer.provisional for row in answers for answer in row)
            self.threshold = inf if unknown else self._best(posts, answers, context.scorer())
        super().fit(context)

    def requests(self, posts: Sequence[Post]) -> Sequence[Request]:
        return self.first.requests(posts)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        results = predictions(self.first, posts)
        unsure = [n for n, result in enumerate(results) if self._defers(result)]
        answers = predictions(self.second, [posts[n] for n in unsure])
        for n, answer in zip(unsure, answers, strict=True):
            results[n] = replace(
                answer,
                confidence=self._confidence(results[n]),
                overruled=_answer_records(results[n]),
                calls=(*results[n].calls, *answer.calls),
            )
        return results

    def describe(self) -> dict[str, Any]:
        parts = {"first": self.first.name, "second": self.second.name}
        return super().describe() | parts | {"threshold": self.threshold}

    def _defers(self, answer: Prediction) -> bool:
        unsure = self._confidence(answer) < self.threshold
        return answer.status != "failed" and (unsure or answer.provisional)

    def _confidence(self, answer: Prediction) -> float:
        if answer.confidence is None and answer.status == "ok":
            raise InputError(
                f"{self.first.name} gives no confidence, so it cannot lead a cascade. "
                "Trained systems, `dictionary` and votes do."
            )
        return answer.confidence or 0

    def _best(self, posts: list[Post], answers: list[list[Prediction]], scorer: Scorer) -> float:
        """The threshold whose gain in the metric is surest. If none is, nothing is deferred."""
        first, second = scorer.metric.terms(scorer.counts(posts, *answers))
        total, score = first.sum(axis=0), scorer.metric.of_sums
        # What deferring each post gains, to first order, so that the gains can be added up.
        nudged = total + _SMALL_STEP * (second - first)
        gains = np.nan_to_num(score(nudged)) - np.nan_to_num(score(total))
        levels, level = np.unique(list(map(self._confidence, answers[0])), return_inverse=True)
        error = np.sqrt(np.bincount(level, gains**2).cumsum())
        lower_bounds = np.bincount(level, gains).cumsum() - _STANDARD_ERRORS * error
        if lower_bounds.max() <= 0:
            return 0.0
        # The threshold lies midway between the last level that is deferred and the next one.
        return float(np.append(levels, 1 + 1e-6)[lower_bounds.argmax() :][:2].mean())


def _answer_records(prediction: Prediction) -> tuple[str | dict[str, Any], ...]:
    """Its answer, without the further ranks, and with any themes and offsets."""
    answer = Prediction(tuple(dict.fromkeys(prediction.answer)))
    return tuple(phrase_records(with_details(answer, [prediction], str)))
