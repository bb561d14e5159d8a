"""Metrics: what each post contributes to a score, and how the contributions add up.

A metric turns each post's counts into a few numbers, its *terms*, and turns the sums of those terms
into a score. Intervals, tests, racing and fitting only resample and add terms, so they work for
every metric.
"""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np

from harness.scoring.alignment import Counts
from harness.scoring.arrays import Floats, ratio

Average = Literal["micro", "macro", "means", "kpeval"]


@dataclass(frozen=True)
class Metric(ABC):
    name: str
    average: Average

    @abstractmethod
    def of_counts(self, hits: Floats, predicted: Floats, gold: Floats) -> Floats:
        """The score of these numbers of phrases, or NaN where it is undefined."""

    @abstractmethod
    def of_means(self, precision: Floats, recall: Floats) -> Floats:
        """The score of a mean precision and a mean recall."""

    def best_threshold(self, best_score: float) -> float | None:
        """The probability above which a phrase is worth predicting, if a formula gives it."""
        return None

    def terms(self, counts: Counts) -> Floats:
        """The terms of each post, along a new last axis."""
        hits, predicted, gold, asked, ok = counts
        if self.average == "micro":
            return np.stack([hits, predicted, gold], axis=-1, dtype=float)
        precision = ratio(hits, asked if self.average == "kpeval" else predicted)
        scores = np.nan_to_num(
            [precision, ratio(hits, gold), self.of_counts(hits, predicted, gold)]
        )
        # A refusal is not the right answer to a post with no keyphrases, but an empty list is.
        rightly_empty = (gold == 0) & (predicted == 0) & ok
        return np.stack([*(scores + rightly_empty), np.ones(hits.shape)], axis=-1)

    def of_sums(self, sums: Floats) -> Floats:
        """The score of terms that have been added up over posts."""
        if self.average == "micro":
            return self.of_counts(sums[..., 0], sums[..., 1], sums[..., 2])
        precision, recall, score = np.moveaxis(ratio(sums[..., :3], sums[..., 3:]), -1, 0)
        return np.asarray(score) if self.average == "macro" else self.of_means(precision, recall)

    def score(self, counts: Counts) -> Floats:
        """The score of each series over all its posts."""
        return self.of_sums(self.terms(counts).sum(axis=-2))


class Precision(Metric):
    def of_counts(self, hits: Floats, predicted: Floats, gold: Floats) -> Floats:
        return ratio(hits, predicted)

    def of_means(self, precision: Floats, recall: Floats) -> Floats:
        return precision


class Recall(Metric):
    def of_counts(self, hits: Floats, predicted: Floats, gold: Floats) -> Floats:
        return ratio(hits, gold)

    def of_means(self, precision: Floats, recall: Floats) -> Floats:
        return recall


class FBeta(Metric):
    """F1, F2, F0.5 and so on. Recall counts beta times as much as precision."""

    @property
    def _weight(self) -> float:
        return float(self.name[1:]) ** 2

    def of_counts(self, hits: Floats, predicted: Floats, gold: Floats) -> Floats:
        return ratio((1 + self._weight) * hits, predicted + self._weight * gold)

    def of_means(self, precision: Floats, recall: Floats) -> Floats:
        return ratio((1 + self._weight) * precision * recall, self._weight * precision + recall, 0)

    def best_threshold(self, best_score: float) -> float | None:
        """For F1 this is half the best score (Lipton et al., 2014)."""
        return best_score / (1 + self._weight) if self.average == "micro" else None


METRICS: dict[str, type[Metric]] = {
    "precision": Precision,
    "recall": Recall,
    r"f(?:[1-9]\d{0,2}|\d{1,3}\.\d{0,2}[1-9])": FBeta,
}
"""Each class, under a pattern for its names."""


def metric_named(name: str, average: Average) -> Metric:
    for pattern, kind in METRICS.items():
        if re.fullmatch(pattern, name):
            return kind(name, average)
    raise ValueError("the metric is precision, recall, or an F-beta such as f1, f2 or f0.5")


def score_by_post(name: str, counts: Counts) -> Floats:
    """Return the named metric for each series and post, whatever the run's average is."""
    metric = metric_named(name, "macro")
    return metric.of_sums(metric.terms(counts))
