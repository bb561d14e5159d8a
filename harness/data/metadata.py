"""Reading one column of the posts, however its name and its values are spelt."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from harness.data.post import AnyPost, split_name
from harness.data.readers.rows import column_key
from harness.runtime.errors import InputError, suggest

_WHOLE_NUMBER = re.compile(r"^(-?\d+)\.0+$")
_MOST_SUGGESTIONS = 1000


class Column:
    """`column(post)` is the post's cell under the first of these names that it has, or None."""

    def __init__(self, *names: str) -> None:
        self.name, self._keys = names[0], list(map(column_key, names))
        self.was_found = self._keys[0] in ("id", "split")
        self._other_columns: set[str] = set()
        self._spelling = lru_cache(1000)(self._find)

    def __call__(self, post: AnyPost) -> Any:
        if self._keys[0] == "id":
            return post.id
        if self._keys[0] == "split":
            return split_name(post.split or "")
        return post.metadata.get(self._spelling(tuple(post.metadata)))

    def cells(self, posts: Sequence[AnyPost], columns: Iterable[str]) -> list[Any]:
        """Give each post's cell. `columns` names every column that these posts have."""
        spellings = [column for column in columns if column_key(column) in self._keys]
        if len(spellings) != 1:
            return list(map(self, posts))
        return [post.metadata.get(spellings[0]) for post in posts]

    def is_among(self, columns: Iterable[str]) -> bool:
        return bool(self._spelling(tuple(columns)))

    def missing(self) -> InputError:
        """Return the error for a column in which no post has a value."""
        others = sorted(self._other_columns)
        hint = suggest(self.name, others) if others and not self.was_found else ""
        return InputError(f"No post has a value in a column {self.name!r}. {hint}".strip())

    def _find(self, columns: tuple[str, ...]) -> str:
        if len(self._other_columns) < _MOST_SUGGESTIONS:
            self._other_columns.update(columns)
        spelling = next((c for key in self._keys for c in columns if column_key(c) == key), "")
        self.was_found = self.was_found or bool(spelling)
        return spelling


def value_name(cell: Any) -> str:
    """Return a cell as text. A spreadsheet's 2024.0 is 2024, and an empty cell is ""."""
    if cell is None or cell != cell:
        return ""
    text = str(cell).strip()
    return _WHOLE_NUMBER.sub(r"\1", text) if text.endswith("0") else text


def comparable(cell: Any) -> str:
    """Two cells have the same value if this text is the same. Letter case plays no part."""
    return value_name(cell).casefold()
