"""Holding and sorting millions of strings. NumPy keeps them in a third of Python's memory."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from harness.scoring.arrays import Ints, paired

Strings = NDArray[Any]

_AT_ONCE = 2000


def strings(texts: Iterable[str]) -> Strings:
    return np.array(list(texts), np.dtypes.StringDType())


class Selection(Sequence[str]):
    """Some strings of an array, in any order, without a copy of them."""

    def __init__(self, texts: Strings, places: Ints) -> None:
        self._texts, self._places = texts, places

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _AT_ONCE):
            yield from self._texts[self._places[start : start + _AT_ONCE]].tolist()

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> str: ...
    @overload
    def __getitem__(self, index: slice | Ints) -> "Selection": ...
    def __getitem__(self, index: Any) -> "str | Selection":
        places = self._places[index]
        return Selection(self._texts, places) if places.ndim else str(self._texts[places])


def ranked(texts: Strings) -> tuple[Selection, Ints]:
    """Return the distinct texts in order, and the place of each of `texts` among them.

    One sort of them all would mostly wait for memory. So NumPy sorts them by their first two
    characters, and Python then sorts stretches that fit in the processor's cache.
    """
    starts = texts.astype("U2").view(np.int32).reshape(-1, 2)
    starts = paired(starts[:, 0], starts[:, 1])
    order = np.argsort(starts).astype(np.int32)
    starts.sort()
    bounds = np.unique([*starts.searchsorted(starts[::_AT_ONCE]), len(texts)])
    del starts
    is_first = np.ones(len(texts), bool)
    for start, end in pairwise(bounds):
        stretch = texts[order[start:end]].tolist()
        within = np.array(sorted(range(end - start), key=stretch.__getitem__))
        order[start:end], ordered = order[start:end][within], np.array(stretch, object)[within]
        is_first[start + 1 : end] = ordered[1:] != ordered[:-1]
    ranks = np.empty_like(order)
    ranks[order] = is_first.cumsum(dtype=np.int32) - 1
    return Selection(texts, order[is_first]), ranks
