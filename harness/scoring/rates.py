"""The share of phrases in each group that have some property, with an interval."""

from typing import NamedTuple

import numpy as np

from harness.scoring.arrays import Flags, Floats, Ints, paired, ratio
from harness.scoring.statistics import Z_95


class Rates(NamedTuple):
    total: Ints
    flagged: Ints
    rate: Floats
    low: Floats
    high: Floats


def rates(group: Ints, post: Ints, flagged: Flags, groups: int) -> Rates:
    """Wilson intervals. Phrases of one post rise and fall together, and a repeat shows the same
    post again, so the sample size is the effective one that the variance between posts implies."""
    cells, cell = np.unique(paired(group, post), return_inverse=True)
    owner = cells >> 32
    total = np.bincount(group, minlength=groups)
    count = np.bincount(group[flagged], minlength=groups)
    rate = ratio(count, total)
    residual = np.bincount(cell, flagged, len(cells)) - rate[owner] * np.bincount(cell)
    variance = ratio(np.bincount(owner, residual**2, groups), total**2)
    posts = np.bincount(owner, minlength=groups)
    size = np.where(variance > 1e-15, np.minimum(total, ratio(rate * (1 - rate), variance)), posts)
    return Rates(total, count, rate, *wilson(rate, size))


def wilson(rate: Floats, size: Floats, z: float = Z_95) -> tuple[Floats, Floats]:
    """Give the ends of the interval, by default 95%, of a rate among `size` independent items."""
    pull = ratio(np.asarray(z**2), size)
    centre = (rate + pull / 2) / (1 + pull)
    reach = np.sqrt(rate * (1 - rate) * pull + pull**2 / 4) / (1 + pull)
    return np.clip(centre - reach, 0, 1), np.clip(centre + reach, 0, 1)
