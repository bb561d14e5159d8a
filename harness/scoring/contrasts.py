"""Weighted sums of systems' scores, such as a factor's effect, with intervals over posts.

The variance is the jackknife's, which is paired because each post is left out for all systems at
once. Unlike a percentile bootstrap, it gives the far tails that simultaneous intervals need.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from math import erfc, sqrt
from typing import NamedTuple

import numpy as np

from harness.scoring.arrays import Flags, Floats, known
from harness.scoring.metric import Metric
from harness.scoring.statistics import ALPHA, Interval, variance_inflations

Weights = Mapping[str, float]
"""How much each system's score counts in a contrast."""

_MOST_DEGREES_OF_FREEDOM = 500  # past this, Student's t is the normal curve to two decimals
_BISECTIONS = 30


class Contrast(NamedTuple):
    value: float
    """NaN if a score in it is undefined."""
    posts: int
    draws: Floats
    """Its value in each draw."""
    errors: Floats
    """For each draw and post, that post's share of the error. Their squares sum to the variance."""

    @property
    def variance(self) -> float:
        return float(np.square(self.errors.mean(axis=0)).sum())

    def interval(self, alpha: float = ALPHA) -> Interval:
        """Return the interval for the draws that were made, with only the posts as random."""
        return self._around(student_t(alpha, self.posts - 1) * sqrt(self.variance))

    def interval_any_draw(self) -> Interval:
        """Return the interval for the mean of all possible draws, as `p_any_draw` tests it."""
        if (draws := len(self.draws)) == 1 or np.isnan(self.value):
            return Interval(known(self.value), None, None)
        # Part of the spread between draws is the noise of single answers, which posts also hold.
        noise = self.errors.var(axis=0, ddof=1).sum() / draws
        inflations, weights = variance_inflations(draws - 1)
        added = np.maximum(0, self.draws.var(ddof=1) / draws * inflations - noise)
        widening = (student_t(ALPHA, self.posts - 1) / student_t(ALPHA, np.inf)) ** 2
        return self._around(_half_width(widening * self.variance + added, weights, ALPHA))

    def _around(self, half_width: float) -> Interval:
        if self.posts < 2:
            return Interval(known(self.value), None, None)
        return Interval(*(known(self.value + side * half_width) for side in (0, -1, 1)))


class Scores:
    """Systems' scores on a set of posts, from which any contrast can be estimated."""

    def __init__(
        self,
        terms: Mapping[str, Floats],
        metric: Metric,
        answered: Mapping[str, Flags] | None = None,
    ) -> None:
        """Each system's terms are shaped (draws, posts, terms).

        `answered` flags the answered posts of each system that did not answer them all.
        """
        self.terms, self._metric, self._answered = terms, metric, answered or {}
        self._alone: dict[str, Contrast] = {}
        self._subsets: dict[bytes, Scores] = {}

    def shared_by(self, systems: Iterable[str]) -> "Scores":
        """The scores on the posts that all of these systems answered."""
        masks = [self._answered[name] for name in systems if name in self._answered]
        if not masks:
            return self
        shared = np.all(masks, axis=0)
        if (key := shared.tobytes()) not in self._subsets:
            terms = {name: terms[:, shared] for name, terms in self.terms.items()}
            self._subsets[key] = Scores(terms, self._metric)
        return self._subsets[key]

    def contrast(self, weights: Weights) -> Contrast:
        """Estimate a weighted sum of scores, on the posts that all its systems answered.

        Draw n of one system is paired with draw n of another, which had the same examples.
        """
        scores = self.shared_by(weights)
        parts = [(weight, scores.of(name)) for name, weight in weights.items()]
        most = max(len(part.draws) for _, part in parts)
        parts = [(weight, _with_draws(part, most)) for weight, part in parts]
        draws = np.sum([weight * part.draws for weight, part in parts], axis=0)
        errors = np.sum([weight * part.errors for weight, part in parts], axis=0)
        return Contrast(float(draws.mean()), errors.shape[1], draws, errors)

    def of(self, system: str) -> Contrast:
        """One system's score. A post without which the score is undefined adds no error."""
        if system in self._answered:
            return self.shared_by([system]).of(system)
        if system not in self._alone:
            terms = self.terms[system]
            posts, total = terms.shape[1], terms.sum(axis=1, keepdims=True)
            draws = self._metric.of_sums(total)
            errors = np.nan_to_num(draws - self._metric.of_sums(total - terms))
            if posts:
                errors = (errors - errors.mean(axis=1, keepdims=True)) * sqrt(1 - 1 / posts)
            self._alone[system] = Contrast(float(draws.mean()), posts, draws[:, 0], errors)
        return self._alone[system]


def difference(first: Weights, second: Weights) -> dict[str, float]:
    return {name: first.get(name, 0) - second.get(name, 0) for name in {**first, **second}}


def student_t(alpha: float, degrees_of_freedom: float) -> float:
    """The value that Student's t exceeds, on either side, with probability `alpha`."""
    return _student_t(alpha, int(max(1, min(degrees_of_freedom, _MOST_DEGREES_OF_FREEDOM))))


@cache
def _student_t(alpha: float, degrees_of_freedom: int) -> float:
    return _half_width(*variance_inflations(degrees_of_freedom), alpha)


def _half_width(variances: Floats, weights: Floats, alpha: float) -> float:
    """The distance beyond which a mixture of centred normal curves has a share `alpha`."""
    if not variances.any():
        return 0.0
    scales = np.sqrt(2 * np.maximum(variances, 1e-30))
    low, high = 1e-3 * scales.min(), 10 * scales.max()
    for _ in range(_BISECTIONS):
        middle = sqrt(low * high)
        beyond = np.dot(weights, list(map(erfc, (middle / scales).tolist())))
        low, high = (middle, high) if beyond > alpha else (low, middle)
    return float(high)


def _with_draws(score: Contrast, count: int) -> Contrast:
    """Give a score `count` draws. If it has fewer, its mean stands in for each of them."""
    if len(score.draws) == count:
        return score
    errors = np.tile(score.errors.mean(axis=0), (count, 1))
    return score._replace(draws=np.full(count, score.value), errors=errors)
