"""Intervals and paired tests over posts.

A sample is an array of terms, shaped (draws, posts, terms). A statistic turns terms summed over
posts into a number, and a sample's value is the mean of that over its draws. Every sample is
resampled with the same posts, so differences are paired.

Intervals and `p` hold for the draws that were made. Only `p_any_draw` speaks of other draws.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from math import ceil, erfc, sqrt
from typing import NamedTuple

import numpy as np

from harness.scoring.arrays import Floats, Ints, known

ALPHA = 0.05
DETECTABLE = 0.02
Z_95, Z_POWER = 1.959964, 0.841621  # two-sided 5%, and 80% power
# The randomisation test makes more trials than `resamples` while they are cheap: up to this many
# for a pair, this many for all pairs, and this many swaps of a post.
_MOST_TRIALS, _TRIALS_OF_ALL_PAIRS, _MOST_SWAPS = 10_000, 200_000, 20_000_000
_FEWEST_EXTREME_TRIALS = 10
_BATCH_CELLS, _BATCH_ROWS = 50_000, 16  # small enough to stay in the processor's cache
_TIE = 1e-12


class Interval(NamedTuple):
    """None where the score is undefined."""

    value: float | None
    low: float | None
    high: float | None


class Difference(NamedTuple):
    difference: float | None
    low: float | None
    high: float | None
    p: float
    p_any_draw: float | None
    """For the mean over all possible draws. None if neither sample has more than one draw."""
    posts_needed: int | None
    """To detect a difference of `DETECTABLE` with 80% power."""


class _Bootstrap(NamedTuple):
    """One sample's statistic, and how it varies when the posts are resampled."""

    draws: Floats
    """The statistic in each draw."""
    errors: Floats
    """For each resample and draw, the statistic there less the observed one."""
    value: float
    mean_errors: Floats

    @classmethod
    def of(cls, draws: Floats, errors: Floats) -> "_Bootstrap":
        return cls(draws, errors, float(draws.mean()), errors.mean(axis=1))


class _Swaps(NamedTuple):
    """One sample's terms, as a mean over draws. A trial swaps some posts and keeps the rest."""

    by_post: Floats
    total: Floats
    swapped: Floats
    kept: Floats


class Resampler:
    def __init__(
        self,
        samples: Sequence[Floats],
        statistic: Callable[[Floats], Floats],
        *,
        resamples: int = 1000,
        seed: int = 0,
    ) -> None:
        self._samples, self._statistic = samples, statistic
        self._resamples, self._seed = resamples, seed
        self._posts = samples[0].shape[1]

    def intervals(self) -> list[Interval]:
        """A percentile bootstrap interval for each sample."""
        return [_interval(sample.value, sample.mean_errors, 0) for sample in self._bootstraps]

    def differences(self, pairs: Sequence[tuple[int, int]]) -> list[Difference]:
        """First minus second, with a randomisation test whose p is Holm-adjusted over the pairs."""
        if not pairs:
            return []
        used = sorted({index for pair in pairs for index in pair})
        cheap = min(_MOST_TRIALS, _TRIALS_OF_ALL_PAIRS // len(pairs), _MOST_SWAPS // self._posts)
        means = [self._samples[index].mean(axis=0, keepdims=True) for index in used]
        sums = self._sums(means, max(self._resamples, cheap), _halves)
        swaps = {}
        for index, mean, swapped in zip(used, means, sums, strict=True):
            total = mean[0].sum(axis=0)
            swaps[index] = _Swaps(mean[0], total, swapped[:, 0], total - swapped[:, 0])
        raw = [self._difference(a, b, self._p(swaps[a], swaps[b])) for a, b in pairs]
        p_values = holm([pair.p for pair in raw])
        p_values_any_draw = holm([max(pair.p, pair.p_any_draw or 0) for pair in raw])
        return [
            pair._replace(p=p, p_any_draw=None if pair.p_any_draw is None else p_any_draw)
            for pair, p, p_any_draw in zip(raw, p_values, p_values_any_draw, strict=True)
        ]

    def _p(self, first: _Swaps, second: _Swaps) -> float:
        """How often swapping the two systems' answers at random gives a gap as large as theirs.

        Holm's correction needs values far smaller than the trials can count. So once too few
        trials are that extreme, p is the tail of a normal curve with the trials' spread.
        """
        statistic = self._statistic
        gap = abs(float(statistic(first.total) - statistic(second.total)))
        null = statistic(first.kept + second.swapped) - statistic(second.kept + first.swapped)
        null[np.isnan(null)] = 0
        extreme = len(null) - np.count_nonzero(np.abs(null) < gap - _TIE)
        if extreme >= _FEWEST_EXTREME_TRIALS or not null.any():
            return float((1 + extreme) / (1 + len(null)))
        differing_posts = int((first.by_post != second.by_post).any(axis=1).sum())
        least_possible = 2 * 0.5**differing_posts
        return min(1, max(erfc(gap / sqrt(2 * (null @ null) / len(null))), least_possible))

    def _difference(self, a: int, b: int, p: float) -> Difference:
        first, second = self._bootstraps[a], self._bootstraps[b]
        value, errors = first.value - second.value, first.mean_errors - second.mean_errors
        error = float(errors.std())
        needed = ceil(self._posts * ((Z_95 + Z_POWER) * error / DETECTABLE) ** 2)
        return Difference(
            *_interval(value, errors, least=-1),
            p=p,
            p_any_draw=_p_any_draw(first, second, error**2),
            posts_needed=needed if error > _TIE else None,
        )

    @cached_property
    def _bootstraps(self) -> list[_Bootstrap]:
        """A resample in which the statistic is undefined, having no phrases, counts as no error."""
        resampled = self._sums(self._samples, self._resamples, _with_replacement)
        observed = [self._statistic(sample.sum(axis=1)) for sample in self._samples]
        return [
            _Bootstrap.of(draws, np.nan_to_num(self._statistic(sums) - draws))
            for draws, sums in zip(observed, resampled, strict=True)
        ]

    def _sums(
        self,
        samples: Sequence[Floats],
        count: int,
        weights: Callable[[np.random.Generator, int, int], Ints],
    ) -> list[Floats]:
        """For each sample, `count` weighted sums over posts: one matrix product for them all."""
        columns = [sample.swapaxes(0, 1).reshape(self._posts, -1) for sample in samples]
        matrix = np.hstack(columns)
        random = np.random.default_rng(self._seed)
        step = max(_BATCH_ROWS, _BATCH_CELLS // self._posts)
        sums = np.vstack(
            [
                weights(random, min(step, count - done), self._posts).astype(float) @ matrix
                for done in range(0, count, step)
            ]
        )
        pieces = np.split(sums, np.cumsum([column.shape[1] for column in columns])[:-1], axis=1)
        return [
            piece.reshape(count, len(sample), -1).copy()
            for piece, sample in zip(pieces, samples, strict=True)
        ]


def quantiles(values: Floats, shares: Sequence[float]) -> Floats:
    """As `np.quantile`, whose first call spends longer on an import than a bootstrap takes."""
    positions = np.multiply(shares, len(values) - 1)
    return np.asarray(np.interp(positions, np.arange(len(values)), np.sort(values)))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    ascending = np.minimum(1, np.maximum.accumulate(stepped))
    adjusted: list[float] = ascending[np.argsort(order)].tolist()
    return adjusted


def _with_replacement(random: np.random.Generator, count: int, posts: int) -> Ints:
    drawn = random.integers(posts, size=(count, posts), dtype=np.int32)
    return np.array([np.bincount(row, minlength=posts) for row in drawn])


def _halves(random: np.random.Generator, count: int, posts: int) -> Ints:
    return random.integers(2, size=(count, posts), dtype=np.int8)


def _interval(value: float, errors: Floats, least: float) -> Interval:
    low, high = (value + quantiles(errors, [ALPHA / 2, 1 - ALPHA / 2])).clip(least, 1).tolist()
    return Interval(known(value), known(low), known(high))


def _p_any_draw(first: _Bootstrap, second: _Bootstrap, post_variance: float) -> float | None:
    """A generalised p-value (Tsui and Weerahandi, 1989) with both posts and draws as random.

    A few draws leave their true spread uncertain, so the normal p-value is averaged over all the
    spreads that could have given the one observed. The variance between posts is always counted in
    full, so draws that agree by chance cannot make a difference look certain.
    """
    sizes = len(first.draws), len(second.draws)
    if max(sizes) == 1:
        return None
    parts = [(first.draws, first.errors), (second.draws, second.errors)]
    if sizes[0] == sizes[1] or min(sizes) == 1:  # draw n shows every system the same examples
        parts = [(first.draws - second.draws, first.errors - second.errors)]
    between_draws = sum(draws.var(ddof=1) / len(draws) for draws, _ in parts)
    # Part of the spread between draws is the noise of single answers, which the posts also hold.
    noise = sum(errors.var(axis=1, ddof=1).mean() / len(draws) for draws, errors in parts)
    inflations, weights = variance_inflations(min(len(draws) for draws, _ in parts) - 1)
    variances = post_variance + np.maximum(0, between_draws * inflations - noise)
    gap = abs(first.value - second.value)
    if not (gap > _TIE and variances.min() > 0):
        return 0.0 if gap > _TIE else 1.0  # the randomisation test's p still applies
    return float(np.dot(weights, list(map(erfc, (gap / np.sqrt(2 * variances)).tolist()))))


@cache
def variance_inflations(degrees_of_freedom: int) -> tuple[Floats, Floats]:
    """Ratios of a true variance to its estimate, and the weight of each under chi-squared."""
    logs = np.linspace(-30 / degrees_of_freedom - 1.5, 3.5, 120)
    weights = np.exp(degrees_of_freedom / 2 * (logs - np.exp(logs) + 1))
    return np.exp(-logs), weights / weights.sum()
