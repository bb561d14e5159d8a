"""Intervals and paired tests over posts and example draws.

A sample is an array of terms, shaped (draws, posts, terms). A statistic turns terms summed over
posts into a number, and a sample's value is the mean of that over its draws. Every sample is
resampled with the same posts, so differences are paired.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np

from harness.scoring.phrases import Floats, Ints

ALPHA = 0.05
DETECTABLE = 0.02
_Z, _Z_POWER = 1.959964, 0.841621  # two-sided 5%, and 80% power
# Holm's correction multiplies p by the number of pairs, so the test needs more trials as they grow:
# enough to reach 0.01 always, and 0.001 where that is cheap.
_TRIALS_PER_PAIR, _CHEAP_CELLS = 100, 20_000_000
_BATCH_CELLS, _BATCH_ROWS = 50_000, 16  # small enough to stay in the processor's cache
_TIE = 1e-12


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class Difference(NamedTuple):
    value: float
    low: float
    high: float
    p: float
    posts_needed: int | None
    """To detect a difference of `DETECTABLE` with 80% power."""


class _Part(NamedTuple):
    """A statistic for each draw, as observed and in each replicate."""

    observed: Floats
    replicates: Floats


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
        self._totals = [sample.sum(axis=1) for sample in samples]

    def interval(self, index: int) -> Interval:
        """A percentile bootstrap interval."""
        return self._interval([self._bootstrapped(index)], least=0)

    def differences(self, pairs: Sequence[tuple[int, int]]) -> list[Difference]:
        """First minus second, with a randomisation test whose p is Holm-adjusted over the pairs."""
        if not pairs:
            return []
        used = sorted({index for pair in pairs for index in pair})
        least = _TRIALS_PER_PAIR * len(pairs)
        trials = max(self._resamples, least, min(10 * least, _CHEAP_CELLS // self._posts))
        swapped = dict(zip(used, self._sums(used, trials, _halves), strict=True))
        raw = [self._difference(a, b, swapped) for a, b in pairs]
        adjusted = holm([each.p for each in raw])
        return [each._replace(p=p) for each, p in zip(raw, adjusted, strict=True)]

    def _difference(self, a: int, b: int, swapped: dict[int, Floats]) -> Difference:
        parts = _minus(self._bootstrapped(a), self._bootstrapped(b))
        interval = self._interval(parts, least=-1)
        # Swapping a post hands each system the other's terms for it, averaged over their draws.
        ours, theirs = swapped[a].mean(axis=1), swapped[b].mean(axis=1)
        first, second = self._totals[a].mean(axis=0), self._totals[b].mean(axis=0)
        null = self._statistic(first - ours + theirs) - self._statistic(second - theirs + ours)
        observed = self._statistic(first) - self._statistic(second)
        null = self._with_draws(np.nan_to_num(null), parts)
        p = (1 + np.sum(~(np.abs(null) < abs(observed) - _TIE))) / (1 + len(null))
        error = float(_errors(parts).std())
        needed = ceil(self._posts * ((_Z + _Z_POWER) * error / DETECTABLE) ** 2)
        return Difference(*interval, float(p), needed if error > _TIE else None)

    def _interval(self, parts: list[_Part], least: float) -> Interval:
        value = float(sum(part.observed.mean() for part in parts))
        spread = quantiles(self._with_draws(_errors(parts), parts), [ALPHA / 2, 1 - ALPHA / 2])
        return Interval(value, *np.clip(value + spread, least, 1).tolist())

    def _with_draws(self, errors: Floats, parts: list[_Part]) -> Floats:
        """Add the error that comes from having only a few draws.

        Resampling five draws gives intervals that are too narrow, so their mean is resampled from
        Student's t. The spread between draws already holds the noise of single answers, so that
        share is first taken out of the error between posts.
        """
        varying = [part for part in parts if len(part.observed) > 1]
        if not varying:
            return errors
        noise = sum(
            _deviations(part).var(axis=1, ddof=1).mean() / len(part.observed) for part in varying
        )
        total = _errors(parts).var()
        errors = errors * np.sqrt(max(0, 1 - noise / total) if total else 0)
        random = np.random.default_rng([self._seed, 1])
        for observed, _ in varying:
            scale = observed.std(ddof=1) / np.sqrt(len(observed))
            errors = errors + scale * random.standard_t(len(observed) - 1, len(errors))
        return np.asarray(errors)

    def _bootstrapped(self, index: int) -> _Part:
        return _Part(self._statistic(self._totals[index]), self._statistic(self._bootstrap[index]))

    @cached_property
    def _bootstrap(self) -> list[Floats]:
        return self._sums(range(len(self._samples)), self._resamples, _with_replacement)

    def _sums(
        self,
        indices: Sequence[int],
        count: int,
        weights: Callable[[np.random.Generator, int, int], Ints],
    ) -> list[Floats]:
        """For each sample, `count` weighted sums over posts: one matrix product for them all."""
        columns = [self._samples[i].swapaxes(0, 1).reshape(self._posts, -1) for i in indices]
        matrix = np.hstack(columns)
        random = np.random.default_rng(self._seed)
        step = max(_BATCH_ROWS, _BATCH_CELLS // self._posts)
        sums = np.vstack(
            [
                weights(random, min(step, count - done), self._posts).astype(float) @ matrix
                for done in range(0, count, step)
            ]
        )
        pieces = np.split(sums, np.cumsum([each.shape[1] for each in columns])[:-1], axis=1)
        shapes = [self._totals[i].shape for i in indices]
        return [piece.reshape(count, *shape) for piece, shape in zip(pieces, shapes, strict=True)]


def quantiles(values: Floats, shares: Sequence[float]) -> Floats:
    """As `np.quantile`, whose first call spends longer on an import than a bootstrap takes."""
    return np.asarray(np.interp(shares, np.linspace(0, 1, len(values)), np.sort(values)))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted: list[float] = np.minimum(1, np.maximum.accumulate(stepped))[
        np.argsort(order)
    ].tolist()
    return adjusted


def _with_replacement(random: np.random.Generator, count: int, posts: int) -> Ints:
    drawn = random.integers(posts, size=(count, posts), dtype=np.int32)
    return np.array([np.bincount(row, minlength=posts) for row in drawn])


def _halves(random: np.random.Generator, count: int, posts: int) -> Ints:
    return random.integers(2, size=(count, posts), dtype=np.int8)


def _minus(a: _Part, b: _Part) -> list[_Part]:
    """Draw n shows the same examples to every system, so equal numbers of draws are paired."""
    if len(a.observed) == len(b.observed) or 1 in (len(a.observed), len(b.observed)):
        return [_Part(a.observed - b.observed, a.replicates - b.replicates)]
    return [a, _Part(-b.observed, -b.replicates)]


def _deviations(part: _Part) -> Floats:
    """A replicate in which the statistic is undefined, having no phrases, counts as no error."""
    return np.asarray(np.nan_to_num(part.replicates - part.observed))


def _errors(parts: list[_Part]) -> Floats:
    return np.asarray(sum(_deviations(part).mean(axis=1) for part in parts))
