"""Posts' days, grouped into calendar periods."""

from datetime import date
from typing import Literal, NamedTuple, get_args

import numpy as np

from harness.runtime.errors import InputError
from harness.scoring.arrays import Ints

Period = Literal["day", "week", "month", "quarter", "year"]

MOST_PERIODS = 5000
READABLE = 48
_FINEST_FIRST: tuple[Period, ...] = get_args(Period)
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


class Periods(NamedTuple):
    kind: Period
    names: list[str]
    """These run from the first post's period to the last's. A week is named by its Monday."""
    of_post: Ints
    """A post with no date has -1."""
    posts: Ints

    @classmethod
    def of(cls, days: Ints, kind: Period | None, most: int = READABLE) -> "Periods":
        """The default kind is the finest that gives no more than `most` periods."""
        distinct, which = np.unique(days[days > 0], return_inverse=True)
        first, last = int(distinct[0]), int(distinct[-1])
        few = (k for k in _FINEST_FIRST if _number(last, k) - _number(first, k) < most)
        kind = kind or next(few, "year")
        span = range(_number(first, kind), _number(last, kind) + 1)
        if len(span) > MOST_PERIODS:
            raise InputError(
                f"The dates run from {date.fromordinal(first)} to {date.fromordinal(last)}, which "
                f"passes the limit of {MOST_PERIODS:,} periods. Choose a longer --period."
            )
        of_post = np.full(len(days), -1)
        of_post[days > 0] = np.array([_number(d, kind) - span[0] for d in distinct.tolist()])[which]
        return cls(kind, [_name(n, kind) for n in span], of_post, np.bincount(of_post[days > 0]))

    def among(self, posts: Ints) -> "Periods":
        """Return the same periods, with only these posts in them."""
        of_post = self.of_post[posts]
        counts = np.bincount(of_post[of_post >= 0], minlength=len(self.names))
        return self._replace(of_post=of_post, posts=counts)


def _number(ordinal: int, kind: Period) -> int:
    if kind in _MONTHS:
        day = date.fromordinal(ordinal)
        return (12 * day.year + day.month - 1) // _MONTHS[kind]
    return ordinal if kind == "day" else (ordinal - 1) // 7  # the first day of all was a Monday


def _name(number: int, kind: Period) -> str:
    if kind in _MONTHS:
        year, part = divmod(number, 12 // _MONTHS[kind])
        return f"{year}" + {"month": f"-{part + 1:02}", "quarter": f"-Q{part + 1}"}.get(kind, "")
    return date.fromordinal(number if kind == "day" else 7 * number + 1).isoformat()
