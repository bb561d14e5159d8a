"""What a corpus's other columns say of its posts: their subgroups, authors and weights."""

from array import array
from collections.abc import Collection, Sequence

import numpy as np

from harness.data.authors import Authors, author_in
from harness.data.metadata import Column, value_name
from harness.data.post import AnyPost
from harness.data.weights import WEIGHT, Weights
from harness.runtime.errors import InputError
from harness.scoring.arrays import Numbering
from harness.scoring.design import UNKNOWN, Design

NO_GROUP = "(none)"

_MOST_GROUPS = 50


class Groups:
    """Numbers the values of one column. Letter case plays no part."""

    def __init__(self, column: str) -> None:
        self._column, self._numbers = Column(column), Numbering()
        self._names: list[str] = []

    def number(self, post: AnyPost) -> int:
        name = value_name(self._column(post)) or NO_GROUP
        if (number := self._numbers[name.casefold()]) == _MOST_GROUPS:
            raise InputError(
                f"The column {self._column.name!r} has more than {_MOST_GROUPS} values, which is "
                "too many subgroups. For dates, use --table trends."
            )
        if number == len(self._names):
            self._names.append(name)
        return number

    def names(self) -> list[str]:
        if self._names == [NO_GROUP]:
            raise self._column.missing()
        return self._names


class DesignReader:
    """Collects each post's author and sampling weight."""

    def __init__(self, author_column: str | None) -> None:
        self._needs_authors = bool(author_column)
        self._authors, self._weights = Authors(author_column), Weights()
        self._numbers = Numbering()
        self._author, self._weight = array("q"), array("d")

    def add(self, posts: Sequence[AnyPost], columns: Collection[str]) -> None:
        """`columns` names every column of these posts. If none is relevant, no post is read."""
        if self._authors.column.is_among(columns):
            names = map(author_in, self._authors.column.cells(posts, columns))
            self._author.extend([self._numbers[name] if name else UNKNOWN for name in names])
        else:
            self._author.extend([UNKNOWN] * len(posts))
        if self._weights.column.is_among(columns):
            self._weight.extend([self._weights(post) or 0 for post in posts])
        else:
            self._weight.extend([0] * len(posts))

    def finish(self) -> Design:
        weights = np.asarray(self._weight)
        if weights.any() and not weights.all():
            raise InputError(
                f"{np.sum(weights == 0):,} of {len(weights):,} posts have no {WEIGHT}. Give every "
                "post its weight, or keep the two kinds of post in separate files."
            )
        if self._needs_authors and not self._numbers:
            raise self._authors.missing()
        return Design(weights if weights.any() else weights + 1, np.asarray(self._author))
