"""What every reader yields, and how column names are compared."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

MAX_RECORD_CHARACTERS = 16_000_000


class Row(NamedTuple):
    place: str
    """Such as `line 12`."""
    fields: dict[str, Any]


# A reader takes the column names its caller knows, so that it can find the header of a table.
Reader = Callable[[Path, Collection[str]], Iterator[Row]]


@lru_cache(10_000)
def column_key(name: str) -> str:
    """`Key Phrases`, `key_phrases` and `keyphrases` are one name."""
    return re.sub(r"[\W_]+", "", name).casefold()


def blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
