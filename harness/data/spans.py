"""A keyphrase from the many ways in which files write one."""

from typing import Any

from harness.data.cells import as_text
from harness.data.post import Keyphrase
from harness.data.readers.rows import blank


def keyphrases(items: list[Any], text: str) -> list[str | Keyphrase]:
    """Each item is a phrase, a mapping, or a list of start, end and theme."""
    if set(map(type, items)) <= {str}:
        return list(filter(str.strip, items))
    found = [
        _span(item, text) if isinstance(item, dict | list) else as_text(item) for item in items
    ]
    return [phrase for phrase in found if not blank(phrase)]


def _span(item: dict[str, Any] | list[Any], text: str) -> Keyphrase:
    if isinstance(item, list):
        item = dict(zip(("start", "end", "theme"), item, strict=False))
    start, end = (_offset(item.get(name, item.get(f"{name}_offset"))) for name in ("start", "end"))
    phrase = as_text(item.get("text"))
    if not phrase:
        if start is None or end is None or not start < min(end, len(text)):
            raise ValueError(
                f"the keyphrase {str(item)[:80]} needs a `text`, or a `start` and an `end` "
                f"within the post's {len(text)} characters"
            )
        phrase = text[start:end]
    theme = item.get("theme") or item.get("label") or (item.get("labels") or [None])[0]
    group, representative = as_text(item.get("group")) or None, bool(item.get("representative"))
    return Keyphrase(phrase, as_text(theme).strip() or None, start, end, group, representative)


def _offset(value: Any) -> int | None:
    if not (written := as_text(value).strip().removesuffix(".0")):
        return None
    if not written.isdecimal():
        raise ValueError(f"the offset {written[:40]!r} is not a count of characters")
    return int(written)
