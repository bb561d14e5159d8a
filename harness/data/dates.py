"""The date of a post, however its file spells it."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any, Literal

from harness.data.post import Post
from harness.data.readers.rows import blank, column_key
from harness.runtime.errors import InputError

DateOrder = Literal["dmy", "mdy"]
_USUAL = ("date", "createdutc", "createdat", "created", "timestamp", "datetime", "published")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b")
_EXCEL_EPOCH = date(1899, 12, 30)


class Dates:
    """`dates(post)` is the post's day, in UTC if it has a time zone, or None if it has none."""

    def __init__(
        self, column: str | None, order: DateOrder | None, every: Callable[[], Iterable[Post]]
    ) -> None:
        """`every` gives the posts again, in case another date shows which comes first."""
        self._order, self._every = order, every
        wanted = (column_key(column),) if column else _USUAL
        self._column = lru_cache(1000)(
            lambda names: next((n for w in wanted for n in names if column_key(n) == w), "")
        )

    def __call__(self, post: Post) -> date | None:
        if blank(value := self._cell(post)):
            return None
        if not self._order and _DAY_AND_MONTH.match(str(value).strip()):
            self._order, self._every = self._evident_order(), tuple
        try:
            return parse_date(value, self._order)
        except (ValueError, OverflowError, OSError) as error:
            reason = error if isinstance(error, InputError) else f"{value!r} is not a date."
            raise InputError(f"Post {post.id!r}: {reason}") from None

    def _cell(self, post: Post) -> Any:
        return post.metadata.get(self._column(tuple(post.metadata)))

    def _evident_order(self) -> DateOrder | None:
        for post in self._every():
            parts = _DAY_AND_MONTH.match(str(self._cell(post)).strip())
            if parts and max(map(int, parts.groups())) > 12:
                return "dmy" if int(parts[1]) > 12 else "mdy"
        return None


def no_dates(column: str | None) -> InputError:
    where = f" in a column {column!r}" if column else ""
    return InputError(f"No post has a date{where}. Name the right column with --date-column.")


def parse_date(value: Any, order: DateOrder | None = None) -> date:
    if isinstance(value, datetime):
        return (value.astimezone(UTC) if value.tzinfo else value).date()
    text = str(value).strip()
    with suppress(ValueError):
        if "-" in text or len(text) == len("20240131"):
            return parse_date(datetime.fromisoformat(text))
    if re.fullmatch(r"\d{5,}(\.\d+)?", text):
        number = float(text)
        if number < 100_000:
            return _EXCEL_EPOCH + timedelta(int(number))
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC).date()
    parts = _DAY_AND_MONTH.match(text)
    if (
        parts
        and not order
        and len(set(both := list(map(int, parts.groups())))) > 1
        and max(both) <= 12
    ):
        raise InputError(f"{text!r} could be day or month first. Pass --date-order dmy or mdy.")
    if parts and order and int(parts[2 if order == "dmy" else 1]) > 12:
        raise InputError(f"{text!r} is not in the order {order}.")
    from dateutil.parser import parse

    found = parse(text, default=datetime(1, 1, 1), dayfirst=bool(parts) and order == "dmy")
    if found.year == 1:
        raise ValueError(text)
    return parse_date(found)
