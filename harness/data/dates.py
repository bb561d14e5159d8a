"""Finding and parsing the date of a post."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cached_property, lru_cache
from typing import Any, Literal

from harness.data.metadata import Column
from harness.data.post import AnyPost, Post
from harness.data.readers.rows import blank
from harness.runtime.errors import InputError

DateOrder = Literal["dmy", "mdy"]
_USUAL_COLUMNS = (
    "date",
    "createdutc",
    "createdat",
    "created",
    "timestamp",
    "datetime",
    "published",
)
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b")
_EXCEL_EPOCH = date(1899, 12, 30)
_NINE_DIGITS = 100_000_000  # A shorter number may be a date such as 20240131.


class Dates:
    """`dates(post)` is the post's day, in UTC if it has a time zone, or None if it has none."""

    def __init__(
        self, column: str | None, order: DateOrder | None, reread: Callable[[], Iterable[Post]]
    ) -> None:
        """`reread` yields the posts again, as another date may show whether days come first."""
        self._order, self._reread = order, reread
        self.column = Column(column) if column else Column(*_USUAL_COLUMNS)
        self._day_of_text = lru_cache(10_000)(self._day)

    def __call__(self, post: AnyPost) -> date | None:
        if blank(value := self.column(post)):
            return None
        try:
            return self._day_of_text(value) if isinstance(value, str) else self._day(value)
        except (ValueError, OverflowError, OSError) as error:
            reason = error if isinstance(error, InputError) else f"{value!r} is not a date."
            raise InputError(f"Post {post.id!r}: {reason}") from None

    def may_be_in(self, columns: Iterable[str]) -> bool:
        return self.column.is_among(columns)

    def _day(self, value: Any) -> date:
        if type(value) is int and value >= _NINE_DIGITS:  # Parsing it as text is far slower.
            return _day_of_timestamp(value)
        order = self._order or (self._order_in_file if _is_ambiguous(str(value).strip()) else None)
        return parse_date(value, order)

    @cached_property
    def _order_in_file(self) -> DateOrder | None:
        matches = (_DAY_AND_MONTH.match(str(self.column(post)).strip()) for post in self._reread())
        pairs = {(int(parts[1]), int(parts[2])) for parts in matches if parts}
        orders: set[DateOrder] = {"dmy" if a > 12 else "mdy" for a, b in pairs if max(a, b) > 12}
        return orders.pop() if len(orders) == 1 else None


def _is_ambiguous(text: str) -> bool:
    parts = _DAY_AND_MONTH.match(text)
    numbers = set(map(int, parts.groups() if parts else ()))
    return len(numbers) == 2 and max(numbers) <= 12


def _day_of_timestamp(number: float) -> date:
    """The number counts seconds or, if it is too large for that, milliseconds."""
    return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC).date()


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
        return _day_of_timestamp(number)
    parts = _DAY_AND_MONTH.match(text)
    if not order and _is_ambiguous(text):
        raise InputError(f"{text!r} could be day or month first. Pass --date-order dmy or mdy.")
    if parts and order and int(parts[2 if order == "dmy" else 1]) > 12:
        raise InputError(f"{text!r} is not in the order {order}.")
    from dateutil.parser import parse

    moment = parse(text, default=datetime(1, 1, 1), dayfirst=bool(parts) and order == "dmy")
    if moment.year == 1:
        raise ValueError(text)
    return parse_date(moment)
