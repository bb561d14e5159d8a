"""Every gold and predicted phrase of a run, as integer columns.

Each distinct phrase is normalised once, and everything after that is array arithmetic. A *series*
is one draw of one system; an *answer* is one series' prediction for one post, and is numbered
`series * posts + post`.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.data.post import Post
from harness.data.prediction import Predictions
from harness.text.normal import Normaliser

Ints = NDArray[Any]
Floats = NDArray[Any]
Flags = NDArray[np.bool_]

_JOIN_ROWS = 400_000  # small enough to stay in the processor's cache
_WITHHELD = "withheld #"


def placeholder(stem: int, form: int) -> str:
    """What stands for a phrase that is not published. Its numbers tell which are duplicates."""
    return f"{_WITHHELD}{stem}.{form}" if form > 1 else f"{_WITHHELD}{stem}"


class Numbering(defaultdict[Any, int]):
    """Gives each new key the next number."""

    def __init__(self, first: Mapping[Any, int] | None = None) -> None:
        super().__init__(count(len(first or ())).__next__, first or {})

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
        self.stem_of = stems.of(
            form.partition(".")[0] if form.startswith(_WITHHELD) else normaliser.stem(form)
            for form in forms
        )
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
