"""Operations on columns of integers, from which alignments and their scores are computed."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[Any]
Floats = NDArray[Any]
Flags = NDArray[np.bool_]

_JOIN_ROWS = 400_000  # small enough to stay in the processor's cache


class Numbering(defaultdict[Any, int]):
    """Gives each new key the next number."""

    def __init__(self, first: Mapping[Any, int] | None = None) -> None:
        super().__init__(count(len(first or ())).__next__, first or {})

    def of(self, keys: Iterable[Hashable]) -> Ints:
        return np.fromiter(map(self.__getitem__, keys), np.int32)


def numbered(keys: Iterable[Any]) -> tuple[Ints, list[Any]]:
    """Each key's number, and the distinct keys. Their list is far smaller than a `Numbering`."""
    numbers = Numbering()
    return numbers.of(keys), list(numbers)


def paired(first: Ints, second: Ints) -> Ints:
    """Two columns of integers combined into one column of keys."""
    return np.asarray(first.astype(np.int64) << 32 | second)


def combined(*columns: Ints) -> Ints:
    """Any number of columns of integers from 0 up, combined into one column of keys."""
    keys = columns[0].astype(np.int64)
    for column in columns[1:]:
        size = int(column.max(initial=0)) + 1
        if int(keys.max(initial=0)) * size >= 1 << 62:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * size + column
    return keys


def joined(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Row numbers of all pairs with equal keys, in the order of `left`."""
    rows, others = np.hstack([np.stack(batch) for batch in join(left, right)])
    return rows, others


def join(left: Ints, right: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The same pairs as `joined`, in batches that bound the memory used."""
    order = np.argsort(right, kind="stable")
    keys, firsts, counts = np.unique(right[order], return_index=True, return_counts=True)
    keys, firsts, counts = np.append(keys, -1), np.append(firsts, 0), np.append(counts, 0)
    step = max(1, _JOIN_ROWS // max(1, counts.max()))
    for start in range(0, max(1, len(left)), step):
        wanted = left[start : start + step]
        place = np.searchsorted(keys[:-1], wanted)
        rows = np.repeat(np.arange(len(wanted)), counts[place] * (keys[place] == wanted))
        yield rows + start, order[firsts[place[rows]] + places(rows)]


def places(owners: Ints) -> Ints:
    """Each row's position among the rows of its owner, which must be adjacent."""
    steps = np.ones(len(owners), np.int32)
    starts = np.flatnonzero(owners[1:] != owners[:-1]) + 1
    steps[:1], steps[starts] = 0, 1 - np.diff(starts, prepend=0)
    return np.cumsum(steps, out=steps)


def firsts(keys: Ints) -> Flags:
    """Whether each row is the first with its key."""
    order = np.argsort(keys, kind="stable")
    ordered, first = keys[order], np.ones(len(keys), bool)
    first[order[1:][ordered[1:] == ordered[:-1]]] = False
    return first


def ratio(part: Floats | Ints, whole: Floats | Ints, undefined: float = np.nan) -> Floats:
    result = np.full(np.broadcast_shapes(np.shape(part), np.shape(whole)), undefined, float)
    np.divide(part, whole, out=result, where=np.asarray(whole) != 0)
    return result


def known(value: float | np.floating | Floats) -> float | None:
    """A number for a table: None in place of NaN."""
    return None if np.isnan(value) else float(value)


def in_both(first: Ints, second: Ints) -> Ints:
    """Intersect two sorted lists. A binary search is far quicker than np.intersect1d here."""
    short, long = sorted((first, second), key=len)
    return np.asarray(short[long.take(long.searchsorted(short), mode="clip") == short])
