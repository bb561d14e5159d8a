"""The steps that remove posts one at a time."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date
from functools import partial
from typing import NamedTuple

from harness.data.anonymising import Anonymiser
from harness.data.cells import is_true
from harness.data.curation.config import Condition, Curation
from harness.data.curation.seen_posts import SeenPosts
from harness.data.dates import Dates, no_dates
from harness.data.exports.export import DELETED_LATER
from harness.data.metadata import Column, comparable
from harness.data.post import Post
from harness.data.readers.rows import column_key
from harness.text.markup import LINK
from harness.text.normal import Normaliser

_DELETED = re.compile(r"\s*\[\s*(deleted|removed)( by \w+)?\s*\]\s*", re.IGNORECASE)
_POLL = re.compile(r"reddit\.com/poll/")
_WORD = re.compile(r"\w")

_Test = Callable[[Post], bool]


class Filter(NamedTuple):
    reason: str
    removes: _Test
    check: Callable[[], None] = lambda: None
    """After the last post, this raises an error if the step's column was nowhere to be found."""


def filters(
    curation: Curation,
    normaliser: Normaliser,
    anonymiser: Anonymiser,
    reread: Callable[[], Iterable[Post]],
) -> Iterator[Filter]:
    """Yield the steps in the order in which they apply."""
    yield from _column_filters(curation.where, anonymiser)
    if curation.since or curation.until:
        dates = _DateRange(curation, reread)
        yield Filter("undated", dates.is_undated, dates.check)
        yield Filter("outside the dates", dates.is_outside)
    yield from _text_filters(curation.keep)
    if curation.contains:
        yield _word_filter(curation.contains, normaliser)
    if curation.dedupe:
        yield Filter("copies of an earlier post", SeenPosts().is_copy)


def _column_filters(where: Iterable[Condition], anonymiser: Anonymiser) -> Iterator[Filter]:
    """A post needs one of the values that are named for a column, in every column."""
    groups: dict[tuple[str, bool], list[Condition]] = defaultdict(list)
    for condition in where:
        groups[column_key(condition.column), condition.excludes].append(condition)
    for conditions in groups.values():
        name, _, excludes = conditions[0]
        named = [condition.value.strip() for condition in conditions]
        shown = " or ".join(anonymiser.shown_value(name, value) or '""' for value in named)
        reason = f"where {name} is {shown}" if excludes else f"where {name} is not {shown}"
        yield _column_filter(reason, Column(name), set(map(comparable, named)), excludes)


def _column_filter(reason: str, column: Column, values: set[str], excludes: bool) -> Filter:
    def check() -> None:
        if not column.was_found:
            raise column.missing()

    return Filter(reason, lambda post: (comparable(column(post)) in values) == excludes, check)


class _DateRange:
    """`is_outside` is called right after `is_undated`, and uses the date that it has just read."""

    def __init__(self, curation: Curation, reread: Callable[[], Iterable[Post]]) -> None:
        self._column = curation.date_column
        self._dates = Dates(curation.date_column, curation.date_order, reread)
        self._since, self._until = curation.since or date.min, curation.until or date.max
        self._last_read: date | None = None

    def is_undated(self, post: Post) -> bool:
        if day := self._dates(post):
            self._last_read = day
        return day is None

    def is_outside(self, _: Post) -> bool:
        return not (self._last_read and self._since <= self._last_read <= self._until)

    def check(self) -> None:
        if not self._last_read:
            raise no_dates(self._column)


def _text_filters(keep: Collection[str]) -> Iterator[Filter]:
    """A post of a kind that is kept, such as a poll, is not removed as one of the later kinds."""
    spared: list[_Test] = []
    for reason, applies in _WITHOUT_TEXT.items():
        if reason in keep:
            spared = [*spared, applies]
        else:
            yield Filter(reason, partial(_applies_unless, applies, spared) if spared else applies)


def _applies_unless(applies: _Test, exceptions: Iterable[_Test], post: Post) -> bool:
    return applies(post) and not any(exception(post) for exception in exceptions)


def _word_filter(phrases: Iterable[str], normaliser: Normaliser) -> Filter:
    """A word counts in any inflection and under any alias, but not inside a link."""
    needles = {normaliser.needle(form) for p in phrases for form in (p, normaliser.normal(p))}

    def lacks_all(post: Post) -> bool:
        text = LINK.sub(" ", post.content) if _has_link(post.content) else post.content
        return not any(map(normaliser.searchable(text).__contains__, needles))

    return Filter(f"without {' or '.join(f'“{phrase}”' for phrase in phrases)}", lacks_all)


def _is_deleted(post: Post) -> bool:
    return bool(
        _DELETED.fullmatch(post.text)
        or _DELETED.fullmatch(post.title)
        or post.metadata.get("removed_by_category")
        or is_true(post.metadata.get(DELETED_LATER))
    )


def _is_poll(post: Post) -> bool:
    return bool(post.metadata.get("poll_data") or _POLL.search(post.text))


def _is_link_only(post: Post) -> bool:
    if not post.text.strip():
        return str(post.metadata.get("is_self")).lower() == "false"
    return _has_link(post.text) and not _WORD.search(LINK.sub("", post.text))


def _has_link(text: str) -> bool:
    return "://" in text or "www." in text


_WITHOUT_TEXT: dict[str, _Test] = {
    "deleted": _is_deleted,
    "polls": _is_poll,
    "link-only": _is_link_only,
    "empty": lambda post: not (post.title or post.text.strip()),
}
