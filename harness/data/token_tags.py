"""Telling a list of tags, one for each token, from a list of keyphrases."""

from collections.abc import Sequence
from typing import Any

from harness.data.readers.tokens import TAG

_OUTSIDE = ("O", "", None)


def as_tags(items: Sequence[Any], tokens: Sequence[str] | None) -> list[str] | None:
    """The items as BIO tags, or None if they are phrases. `tokens` is None if the file has none.

    The form alone does not tell: `B-12` and `L-theanine` are phrases.
    """
    if tokens is not None and len(items) == len(tokens) > 0:
        if all(map(_is_tag, items)):
            return list(items)
        if any(item in _OUTSIDE for item in items):  # a bare theme for each token inside a span
            return ["O" if item in _OUTSIDE else f"I-{item}" for item in items]
    if not (items and isinstance(items[0], str) and TAG.match(items[0])):
        return None
    tags = items[0].split() if len(items) == 1 else list(items)
    if len(tags) > 1 and all(map(_is_tag, tags)):
        goes_on = any(tag[0] == "I" and f"B{tag[1:]}" in tags for tag in tags)
        return tags if goes_on or "O" in tags else None
    return None


def are_numbered(items: Sequence[Any], tokens: Sequence[str] | None) -> bool:
    """Whether there is a number for each token, which stands for a tag that the file omits."""
    if not tokens or len(items) != len(tokens):
        return False
    return all(isinstance(item, int) for item in items)


def _is_tag(item: Any) -> bool:
    return isinstance(item, str) and bool(TAG.fullmatch(item))
