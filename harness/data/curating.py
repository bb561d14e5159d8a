"""Turning a raw dump into posts that are worth labelling, as in Romano et al. (2024)."""

import hashlib
import heapq
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import date
from functools import lru_cache
from typing import Annotated, Any, Literal, TypedDict

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt

from harness.data.anonymising import PHONE, Anonymiser
from harness.data.cells import is_true
from harness.data.copies import copy_groups
from harness.data.dates import DateOrder, Dates, no_dates
from harness.data.exports.export import DELETED_LATER
from harness.data.merging import Merge, merge_annotations
from harness.data.post import Keyphrase, Post, split_name
from harness.data.schema import Schema
from harness.runtime.documents import Strict
from harness.text.markup import LINK, strip_markdown
from harness.text.normal import Normaliser

_DELETED = re.compile(r"\s*\[\s*(deleted|removed)( by \w+)?\s*\]\s*", re.IGNORECASE)
_POLL = re.compile(r"reddit\.com/poll/")
_WORD = re.compile(r"\w")


def _parse_shares(value: Any) -> Any:
    """Parse text such as `train=70,dev=15,test=15`."""
    if not isinstance(value, str):
        return value
    return dict(part.partition("=")[::2] for part in value.split(","))


class Curation(Strict):
    keep: frozenset[Literal["deleted", "link-only", "polls", "markdown", "names", "links"]] = (
        frozenset()
    )
    since: date | None = None
    until: date | None = None
    date_column: str | None = None
    date_order: DateOrder | None = None
    sample: PositiveInt | None = None
    splits: Annotated[dict[str, PositiveFloat], BeforeValidator(_parse_shares)] = Field(
        default_factory=dict
    )
    merge: Merge | None = None
    seed: NonNegativeInt = 0


class CurationSettings(TypedDict, total=False):
    """These are the fields of `Curation`, as keyword arguments."""

    keep: Iterable[str]
    since: date | str
    until: date | str
    date_column: str
    date_order: DateOrder
    sample: int
    splits: dict[str, float] | str
    merge: Merge
    seed: int


class Curator:
    """Streams posts. Only a sample, and posts that are to be split, are held in memory."""

    def __init__(
        self, curation: Curation, schema: Schema, reread: Callable[[], Iterable[Post]]
    ) -> None:
        self._curation = curation
        self._dates = Dates(curation.date_column, curation.date_order, reread)
        self._normal = Normaliser(schema.aliases).normal
        self._anonymiser = Anonymiser(curation.keep)
        self._clean_phrase = lru_cache(10_000)(self._clean)
        self.counts: Counter[str] = Counter()
        """This counts the posts read, and those dropped for each reason."""

    def __call__(self, posts: Iterable[Post]) -> Iterator[Post]:
        curation = self._curation
        kept: Iterable[Post] = filter(self._is_kept, posts)
        if curation.sample:
            drawn = heapq.nsmallest(curation.sample, enumerate(kept), self._draw_order)
            kept = [post for _, post in sorted(drawn)]
        kept = map(self._cleaned, kept)
        yield from _split(list(kept), curation.splits, curation.seed) if curation.splits else kept
        if self.counts["read"] and self.counts["undated"] == self.counts["read"]:
            raise no_dates(curation.date_column)

    def _draw_order(self, numbered: tuple[int, Post]) -> bytes:
        _, post = numbered
        return hashlib.sha256(f"{self._curation.seed}/{post.id}".encode()).digest()

    def _is_kept(self, post: Post) -> bool:
        self.counts["read"] += 1
        reason = self._out_of_range(post) or _reason_to_drop(post)
        if reason is None or reason in self._curation.keep:
            return True
        self.counts[reason] += 1
        return False

    def _out_of_range(self, post: Post) -> str | None:
        since, until = self._curation.since, self._curation.until
        if not (since or until):
            return None
        if (day := self._dates(post)) is None:
            return "undated"
        return None if (since or day) <= day <= (until or day) else "outside the dates"

    def _clean(self, text: str) -> str:
        keeps_markdown = "markdown" in self._curation.keep
        return self._anonymiser.text(text if keeps_markdown else strip_markdown(text))

    def _cleaned(self, post: Post) -> Post:
        text, gold = self._clean(post.text), post.keyphrases
        if self._curation.merge and post.annotations:
            gold = merge_annotations(post.annotations, self._curation.merge, self._normal)

        def moved(phrases: Iterable[Keyphrase]) -> tuple[Keyphrase, ...]:
            return tuple(self._moved(phrase, post.text, text) for phrase in phrases)

        return post.model_copy(
            update={
                "id": self._anonymiser.pseudonym(post.id, "post"),
                "title": post.title and self._clean(post.title),
                "text": text,
                "keyphrases": gold and moved(gold),
                "annotations": {
                    self._anonymiser.pseudonym(name): moved(phrases)
                    for name, phrases in post.annotations.items()
                },
                "metadata": self._anonymiser.metadata(post.metadata),
            }
        )

    def _moved(self, phrase: Keyphrase, old: str, new: str) -> Keyphrase:
        """Clean a phrase as its post was cleaned, and find its offsets in the new text."""
        text = self._clean_phrase(phrase.text)
        if PHONE in new and text not in new and self._anonymiser.is_phone_number(text):
            text = PHONE  # Only the words around it in the post showed that it is one.
        if phrase.start is None or old == new:
            return phrase if text in ("", phrase.text) else replace(phrase, text=text)
        expected = len(self._clean(old[: phrase.start]))
        starts = [match.start() for match in re.finditer(re.escape(text), new)] if text else []
        if not starts:
            return replace(phrase, text=text or phrase.text, start=None, end=None)
        start = min(starts, key=lambda index: abs(index - expected))
        return replace(phrase, text=text, start=start, end=start + len(text))


def _reason_to_drop(post: Post) -> str | None:
    metadata = post.metadata
    if (
        _DELETED.fullmatch(post.text)
        or _DELETED.fullmatch(post.title)
        or metadata.get("removed_by_category")
        or is_true(metadata.get(DELETED_LATER))
    ):
        return "deleted"
    if metadata.get("poll_data") or _POLL.search(post.text):
        return "polls"
    if not post.text.strip():
        if str(metadata.get("is_self")).lower() == "false":
            return "link-only"
        return None if post.title else "empty"
    has_link = "://" in post.text or "www." in post.text
    return "link-only" if has_link and not _WORD.search(LINK.sub("", post.text)) else None


def _split(posts: list[Post], shares: dict[str, float], seed: int) -> list[Post]:
    """Each group of copies goes whole to the split that is furthest from its share."""
    groups = copy_groups(posts)
    random.Random(seed).shuffle(groups)
    posts_needed = {
        name: share / sum(shares.values()) * len(posts) for name, share in shares.items()
    }
    for group in sorted(groups, key=len, reverse=True):
        name = max(posts_needed, key=posts_needed.__getitem__)
        posts_needed[name] -= len(group)
        for index in group:
            posts[index] = posts[index].model_copy(update={"split": split_name(name)})
    return posts
