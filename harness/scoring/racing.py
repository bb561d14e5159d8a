"""A sequential test of whether a system is clearly behind, which allows for repeated looks.

A system is set against the mean of the rivals that led it *before* each batch. Those weights never
depend on the posts they are applied to, so if no rival is truly better, the running sum of
differences has no upward drift, however many rivals there are. The looks are fixed in advance, and
such a sum passes the critical value at any of them with probability `ALPHA` (Pocock, 1977).
"""

from collections.abc import Mapping
from functools import cache

import numpy as np

from harness.scoring.arrays import Floats
from harness.scoring.metric import Metric
from harness.scoring.statistics import quantiles

ALPHA = 0.04  # under 5%, to leave room for small samples not being normal
PILOT, FIRST_LOOK, GROWTH = 15, 40, 1.3
_WALKS = 40_000


class Race:
    def __init__(self, names: list[str], posts: int, metric: Metric) -> None:
        self.running, self._metric = list(names), metric
        self.looks = [min(PILOT, posts)]
        """The number of posts seen at the end of each batch. The first only picks the leaders."""
        while self.looks[-1] < posts:
            self.looks.append(min(posts, max(FIRST_LOOK, round(self.looks[-1] * GROWTH))))
        self._critical_value = _critical_value(tuple(look - PILOT for look in self.looks[1:-1]))
        self._terms: dict[str, Floats] = {}
        self._behind: dict[str, list[float]] = {name: [] for name in names}
        self._scores: dict[str, float] = {}

    def observe(self, batch: Mapping[str, Floats]) -> None:
        """Take each running system's terms for the next posts, and drop any that is behind."""
        shares, before = {}, dict(self._scores)
        for name in self.running:
            earlier = [self._terms[name]] if name in self._terms else []
            terms = self._terms[name] = np.concatenate([*earlier, batch[name]])
            total = terms.sum(axis=0)
            score = self._scores[name] = float(np.nan_to_num(self._metric.of_sums(total)))
            # Each post's jackknife share of the score, which makes any average a plain mean.
            without = np.nan_to_num(self._metric.of_sums(total - batch[name]))
            shares[name] = len(terms) * score - (len(terms) - 1) * without
        for name in self.running if before else ():
            rivals = sorted(
                (r for r in self.running if r != name), key=before.__getitem__, reverse=True
            )
            leaders = [rival for rival in rivals[:2] if before[rival] >= before[name]] or rivals[:1]
            if leaders:
                lead = np.mean([shares[rival] for rival in leaders], axis=0) - shares[name]
                self._behind[name] += lead.tolist()
        best = max(self.running, key=self._scores.__getitem__)
        self.running = [name for name in self.running if name == best or not self._is_behind(name)]

    def _is_behind(self, name: str) -> bool:
        lead = np.array(self._behind[name])
        return bool(lead.any() and lead.sum() > self._critical_value * np.sqrt((lead**2).sum()))


@cache
def _critical_value(sizes: tuple[int, ...]) -> float:
    if not sizes:
        return np.inf
    steps = np.random.default_rng(0).normal(size=(_WALKS, len(sizes))) * np.sqrt(
        np.diff(sizes, prepend=0)
    )
    return float(quantiles((steps.cumsum(axis=1) / np.sqrt(sizes)).max(axis=1), [1 - ALPHA])[0])
