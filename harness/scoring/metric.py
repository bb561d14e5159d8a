"""Precision, recall and F1 under the named averages.

An average turns each post's counts into *terms*, and turns sums of terms into scores. Statistics
can then resample the terms without knowing what they mean.
"""

from typing import Literal, NamedTuple

import numpy as np

from harness.scoring.alignment import Counts
from harness.scoring.phrases import Floats, Ints

Average = Literal["micro", "macro", "means", "kpeval"]


class Scores(NamedTuple):
    """NaN where a ratio is undefined."""

    precision: Floats
    recall: Floats
    f1: Floats


def terms(counts: Counts, average: Average) -> Floats:
    """The terms of each post, along a new last axis."""
    hits, predicted, gold, asked, ok = counts
    if average == "micro":
        return np.stack([hits, predicted, gold], axis=-1, dtype=float)
    # A refusal is not the right answer to a post with no keyphrases; an empty list is.
    rightly_empty = (gold == 0) & (predicted == 0) & ok
    precision = ratio(hits, asked if average == "kpeval" else predicted, 0) + rightly_empty
    recall = ratio(hits, gold, 0) + rightly_empty
    f1 = ratio(2 * hits, predicted + gold, 0) + rightly_empty
    return np.stack([precision, recall, f1, np.ones_like(f1)], axis=-1)


def scores(sums: Floats, average: Average) -> Scores:
    if average == "micro":
        hits, predicted, gold = np.moveaxis(sums, -1, 0)
        return Scores(ratio(hits, predicted), ratio(hits, gold), ratio(2 * hits, predicted + gold))
    precision, recall, f1 = np.moveaxis(ratio(sums[..., :3], sums[..., 3:]), -1, 0)
    return Scores(precision, recall, f1 if average == "macro" else harmonic(precision, recall))


def harmonic(precision: Floats, recall: Floats) -> Floats:
    return ratio(2 * precision * recall, precision + recall, 0)


def ratio(part: Floats | Ints, whole: Floats | Ints, undefined: float = np.nan) -> Floats:
    result = np.full(np.broadcast_shapes(np.shape(part), np.shape(whole)), undefined, float)
    np.divide(part, whole, out=result, where=np.asarray(whole) != 0)
    return result


def known(value: float | np.floating | Floats) -> float | None:
    """A number for a table: None in place of NaN."""
    return None if np.isnan(value) else float(value)
