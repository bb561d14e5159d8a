"""Every gold and predicted phrase of a run, as integer columns.

Each distinct phrase is normalised once, and everything after that is array arithmetic. A *series*
is one draw of one system; an *answer* is one series' prediction for one post, and is numbered
`series * posts + post`.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.data.post import Post
from harness.data.prediction import Predictions
from harness.text.normal import Normaliser

Ints = NDArray[Any]
Floats = NDArray[Any]
Flags = NDArray[np.bool_]

_JOIN_ROWS = 2_000_000


class Numbering(dict[Any, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: Hashable) -> int:
        self[key] = number = len(self)
        return number

    def of(self, keys: Iterable[Hashable]) -> Ints:
        return np.fromiter(map(self.__getitem__, keys), np.int32)


class Column(NamedTuple):
    owner: Ints
    """The post of a gold phrase, or the answer of a predicted one. Never decreases."""
    written: Ints
    form: Ints

    def take(self, rows: Ints | Flags) -> "Column":
        return Column(self.owner[rows], self.written[rows], self.form[rows])


class Phrases:
    def __init__(
        self, posts: Sequence[Post], predictions: Predictions, normaliser: Normaliser
    ) -> None:
        self.posts, self.normaliser = posts, normaliser
        self.systems = list(predictions)
        self.series = [(name, n) for name, draws in predictions.items() for n in range(len(draws))]
        self.system_of = np.array([self.systems.index(name) for name, _ in self.series])
        self.answers = [each for draws in predictions.values() for draw in draws for each in draw]
        self.ok = np.array([answer.status == "ok" for answer in self.answers])

        spellings, forms, stems = Numbering(), Numbering({"": 0}), Numbering()
        lists: list[list[Sequence[str]]] = [
            [post.gold for post in posts],
            [answer.keyphrases for answer in self.answers],
        ]
        written = [spellings.of(chain.from_iterable(each)) for each in lists]
        form_of = forms.of(map(normaliser.normal, spellings))
        self.spellings: list[str] = list(spellings)
        self.forms: list[str] = list(forms)
        self.stem_of = stems.of(map(normaliser.stem, forms))
        self.gold, self.predicted = (
            Column(_owners(each), numbers, form_of[numbers])
            for each, numbers in zip(lists, written, strict=True)
        )

    def series_of(self, system: str) -> Flags:
        return np.asarray(self.system_of == self.systems.index(system))


def _owners(lists: Sequence[Sequence[str]]) -> Ints:
    return np.repeat(np.arange(len(lists), dtype=np.int32), list(map(len, lists)))


def paired(first: Ints, second: Ints) -> Ints:
    """Two columns as one key."""
    return np.asarray(first.astype(np.int64) << 32 | second)


def join(left: Ints, right: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Row numbers of all pairs with equal keys, in batches that bound the memory used."""
    order = np.argsort(right, kind="stable")
    ordered = right[order]
    starts = np.searchsorted(ordered, left)
    sizes = np.searchsorted(ordered, left, "right") - starts
    ends = np.cumsum(sizes)
    limits = np.searchsorted(ends, np.arange(_JOIN_ROWS, sizes.sum(), _JOIN_ROWS))
    for rows in np.split(np.arange(len(left)), limits):
        repeated = np.repeat(rows, sizes[rows])
        yield repeated, order[starts[repeated] + places(repeated)]


def places(owners: Ints) -> Ints:
    """Each row's position among the rows of its owner, which must be adjacent."""
    rows = np.arange(len(owners))
    starts = np.where(np.diff(owners, prepend=-1) != 0, rows, 0)
    return np.asarray(rows - np.maximum.accumulate(starts))
