"""Asking for labels in place of phrases, and reading them from a reply."""

import re
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from harness.data.labels import YES_NO
from harness.data.schema import Schema
from harness.prompting.replies import Parsed, object_schema, parse_reply, without_thoughts
from harness.text.normal import fold

_FIELD = re.compile(r"(?:final[ _])?(?:answer|labels?|class|category)", re.IGNORECASE)
_MARKED = re.compile(rf"\b{_FIELD.pattern}\b[\"'*_ ]*(?::|\bis\b)", re.IGNORECASE)
_NOTHING = re.compile(r"\W*(?:none)?\W*")


def label_schema(schema: Schema, reasoning: bool) -> dict[str, Any]:
    names = ("yes", "no") if schema.answer == "binary" else tuple(schema.labels)
    return _label_schema(names, schema.answer == "several", reasoning)


@lru_cache(4)
def _label_schema(names: tuple[str, ...], several: bool, reasoning: bool) -> dict[str, Any]:
    choice = {"type": "string", "enum": list(names)}
    answer = {"type": "array", "items": choice} if several else choice
    return object_schema("answer", answer, reasoning=reasoning)


def parse_labels(text: str, finish: str, schema: Schema) -> Parsed:
    """A reply that names no label, or two where one was asked for, is unparseable."""
    general = parse_reply(text, finish)
    said = _answer(without_thoughts(text), cut=finish == "length")
    labels = None if said is None else _labels(said, schema)
    if finish in ("too_long", "content_filter") or (labels is None and general.status != "ok"):
        return Parsed(status=general.status)
    if labels is None:
        return Parsed(status="unparseable")
    return Parsed(status="truncated" if finish == "length" else "ok", keyphrases=labels)


def _answer(reply: str, *, cut: bool) -> str | None:
    """The answer field of a JSON reply, or what follows the last `Answer:`, or the whole reply."""
    try:
        fields = from_json(
            reply[reply.index("{") : reply.rfind("}") + 1 or None], allow_partial=True
        )
        found = [value for name, value in fields.items() if _FIELD.fullmatch(name)]
        return (
            "; ".join(map(str, found[-1] if isinstance(found[-1], list) else found[-1:]))
            if found
            else None
        )
    except (ValueError, AttributeError):
        if marks := list(_MARKED.finditer(reply)):
            return reply[marks[-1].end() :].strip().partition("\n")[0]
        return None if cut or not reply.strip() else reply.strip()


def _labels(said: str, schema: Schema) -> tuple[str, ...] | None:
    said = fold(said)
    if schema.answer == "binary":
        first = re.match(r"\W*(\w+)(?:\W*$|\s*[.,:;!(])", said)
        verdict = YES_NO.get(first[1]) if first else None
        return None if verdict is None else tuple(schema.labels) * verdict
    names = {fold(name): name for name in schema.labels}
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    found = tuple(
        dict.fromkeys(names[m] for m in re.findall(rf"(?<!\w)(?:{longest_first})(?!\w)", said))
    )
    if schema.answer == "one":
        return found if len(found) == 1 else None
    return found if found or _NOTHING.fullmatch(said) else None
