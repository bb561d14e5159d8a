"""The precision that each system would have if all its spurious phrases were judged.

Only the beginning of the pool's random order is a random sample. Verdicts on other cases were
chosen by someone, so they set bounds on the estimate and nothing more. A case inside the sample
that has no verdict may be unlike the rest, as a skipped one or a new system's is. It counts as
wrong for the lower end of the interval, and as right for the upper end.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from harness.scoring.arrays import Flags, Floats, known, ratio
from harness.scoring.judged.counts import JudgedCounts
from harness.scoring.judged.error_pool import ErrorPool
from harness.scoring.judged.verdicts import Verdicts
from harness.scoring.metric import Average, metric_named
from harness.scoring.rates import wilson
from harness.text.normal import words

SMALLEST_SAMPLE = 20
_MOST_UNJUDGED = 0.2


class PrecisionEstimate(NamedTuple):
    sampled: int = 0
    """How many judged cases of this system are in the random sample."""
    estimate: float | None = None
    low: float | None = None
    high: float | None = None


def precision_estimates(
    pool: ErrorPool, judged: JudgedCounts, verdicts: Verdicts, is_judged: Flags, average: Average
) -> dict[str, PrecisionEstimate]:
    plain, rows, case = pool.alignment, pool.spurious_rows, pool.spurious_case
    weight = _weights(judged, average).ravel()[plain.predicted.owner[rows]]
    is_hit = judged.hit[rows]
    is_open = ~is_judged[case] & ~is_hit
    least, most = is_hit / (1 + _rivals(pool, verdicts, is_hit, is_open)), is_hit | is_open
    precision, estimates = metric_named("precision", average), {}
    for system, counts in judged.by_system().items():
        errors, order, place = pool.spurious_by_system[system]
        sample = order[: sample_size(is_judged[order])]
        if not is_judged[order].all() and not len(sample):
            estimates[system] = PrecisionEstimate()
            continue
        shares, so_far = weight[errors] / len(counts.hits), float(precision.score(counts).mean())
        # For each case: its weight in the precision, and the least and the most that it can earn.
        parts = [np.bincount(place, shares * earned) for earned in (1, least[errors], most[errors])]
        gains = _gains(np.array(parts)[:, : len(sample)], len(order)) * shares.sum()
        at_best = so_far + shares[is_open[errors]].sum()
        values = np.clip(so_far - shares[is_hit[errors]].sum() + gains, so_far, at_best)
        estimates[system] = PrecisionEstimate(int(is_judged[sample].sum()), *map(known, values))
    return estimates


def sample_size(is_judged: Flags) -> int:
    """Choose how many cases, from the start of the random order, form the sample. It may be 0.

    The size that promises the narrowest interval is chosen, whatever the verdicts were.
    """
    if is_judged.all():
        return len(is_judged)
    size, unjudged = np.arange(1, len(is_judged) + 1), np.cumsum(~is_judged)
    width = 2 * np.sqrt(1 / size - 1 / len(is_judged)) + unjudged / size
    usable = (size - unjudged >= SMALLEST_SAMPLE) & (unjudged <= _MOST_UNJUDGED * size)
    return int(size[usable][width[usable].argmin()]) if usable.any() else 0


def _gains(parts: Floats, population: int) -> Floats:
    """The share of all spurious phrases that would be hits, and its 95% interval.

    The interval is Wilson's with a correction for continuity, at the sample's effective size.
    """
    weight, least, most = parts
    if not len(weight):
        return np.zeros(3)
    shares = np.array([least.sum(), most.sum()]) / weight.sum()
    size = weight.sum() ** 2 / (weight @ weight)
    corrected = np.clip(shares + np.array([-0.5, 0.5]) / size, 0, 1)
    finite_size = ratio(size, np.array(1 - len(weight) / population), np.inf)
    largest_error = 0.5 / np.sqrt(finite_size)
    z = _critical_value(float(ratio(shares[1] - shares[0], largest_error, 0)))
    low, high = wilson(corrected, finite_size, z)
    return np.array([shares.mean(), low[0], high[1]])


def _critical_value(gap: float) -> float:
    """Imbens and Manski's z for a value between two bounds that are `gap` standard errors apart.

    The value cannot be near both bounds, so as they part, z falls from 1.96 to the one-sided 1.645.
    """
    cdf = NormalDist().cdf
    candidates: list[float] = np.linspace(1.645, 1.96, 64).tolist()
    return next(z for z in candidates if cdf(z + gap) - cdf(-z) >= 0.95)


def _weights(judged: JudgedCounts, average: Average) -> Floats:
    """What one more hit in each answer would add to the precision of its series."""
    counts = judged.counts
    if average == "micro":
        return ratio(np.ones(counts.hits.shape), counts.predicted.sum(axis=1, keepdims=True), 0)
    phrases = counts.asked if average == "kpeval" else counts.predicted
    return ratio(np.ones(phrases.shape), phrases * phrases.shape[1], 0)


def _rivals(pool: ErrorPool, verdicts: Verdicts, is_hit: Flags, is_open: Flags) -> Floats:
    """For each hit by `same`, how many unjudged phrases of its answer may say the same again.

    The gold phrase is credited only once. A phrase that shares a word with it counts in full. Any
    other counts by the chance that it is a synonym of that phrase, as the verdicts so far show it.
    """
    answers = pool.alignment.predicted.owner[pool.spurious_rows]
    related, unrelated = np.zeros((2, len(answers)))
    synonyms = 0
    for row in np.flatnonzero(is_hit).tolist():
        judgement = pool.verdict(pool.spurious_case[row], verdicts)
        if judgement and judgement.gold:
            phrase = set(words(verdicts.normal(judgement.phrase)))
            gold = set(words(verdicts.normal(judgement.gold)))
            synonyms += phrase.isdisjoint(gold)
            answer = slice(*np.searchsorted(answers, [answers[row], answers[row] + 1]))
            forms = [pool.subjects[c].form for c in pool.spurious_case[answer][is_open[answer]]]
            unrelated[row] = sum((phrase | gold).isdisjoint(words(form)) for form in forms)
            related[row] = len(forms) - unrelated[row]
    counts = pool.alignment.counts
    missed_gold = (counts.gold - counts.hits).ravel()[answers]
    chance = ratio(np.array(synonyms), missed_gold * (~is_open).sum(), 0)
    rivals: Floats = related + chance * unrelated
    return rivals
