"""Parsing a keyphrase from any of the forms in which files write one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from harness.data.attributes import attributes_in
from harness.data.cells import as_offset, as_text
from harness.data.offsets import OffsetConverter
from harness.data.post import Keyphrase
from harness.data.readers.rows import blank
from harness.data.tokens import join_tokens


def parse_keyphrases(items: list[Any], text: str, offsets: OffsetConverter) -> list[Any]:
    """Each item is a phrase, a phrase's tokens, a mapping, or a list of start, end and theme."""
    types = set(map(type, items))
    if types <= {str}:
        return list(filter(str.strip, items))
    if types == {Keyphrase}:
        return items
    phrases = [phrase for item in items if not blank(phrase := _phrase(item, text))]
    spans = [Keyphrase(phrase) if isinstance(phrase, str) else phrase for phrase in phrases]
    return [_with_text(span, text) for span in offsets.in_characters(spans, text)]


def _phrase(item: Any, text: str) -> str | Keyphrase:
    if isinstance(item, list | tuple):
        has_offsets = len(item) > 1 and all(str(part).isdecimal() for part in item[:2])
        if not has_offsets and all(isinstance(part, str) for part in item):
            return _from_tokens(item, text)
        item = dict(zip(("start", "end", "theme"), item, strict=False))
    if not isinstance(item, dict):
        return as_text(item)
    start = as_offset(item.get("start", item.get("start_offset")))
    end = as_offset(item.get("end", item.get("end_offset")))
    phrase = as_text(item.get("text"))
    if not phrase and (start is None or end is None):
        raise ValueError(
            f"the keyphrase {str(item)[:80]} needs a `text`, or a `start` and an `end`"
        )
    theme = item.get("theme") or item.get("label") or (item.get("labels") or [None])[0]
    group, representative = as_text(item.get("group")) or None, bool(item.get("representative"))
    theme = as_text(theme).strip() or None
    return Keyphrase(phrase, theme, start, end, group, representative, attributes_in(item))


def _from_tokens(tokens: Sequence[str], text: str) -> str:
    """Two strings could also be a phrase and its theme, which only the post can rule out."""
    is_in_post = [token.casefold() in text.casefold() for token in tokens]
    has_spaces = any(" " in token.strip() for token in tokens)
    if len(tokens) > 1 and (has_spaces or is_in_post == [True, False]):
        raise ValueError(
            f"{str(tokens)[:80]} may not be the words of one keyphrase. Write a keyphrase as one "
            'string, or with its theme as {"text": ..., "theme": ...}'
        )
    return join_tokens(tokens)


def _with_text(span: Keyphrase, text: str) -> Keyphrase:
    if span.text:
        return span
    if not (marked := text[span.start : span.end]):
        raise ValueError(
            f"the span from {span.start} to {span.end} marks none of the post's "
            f"{len(text)} characters"
        )
    return replace(span, text=marked)
