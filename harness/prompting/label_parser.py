"""Asking for labels in place of phrases, and reading them from a reply."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from harness.data.labels import YES_NO, label_key
from harness.data.schema import Schema
from harness.prompting.replies import Parsed, object_schema, parse_reply
from harness.prompting.thoughts import without_thoughts

_FIELD = re.compile(r"(?:final[ _])?(?:answer|labels?|class|category)", re.IGNORECASE)
_MARKED = re.compile(rf"\b{_FIELD.pattern}\b[\"'*_ ]*(?::|\bis\b)", re.IGNORECASE)
# A word or a whole number, with its sign, that stands alone or is followed by punctuation.
_FIRST_WORD = re.compile(r"\W*?([-\u2212]?\d[\d.]*(?<!\.)|[^\W\d]+)(?:\W*$|\s*[.,:;!(](?!\d))")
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
    if schema.answer == "binary":
        first = _FIRST_WORD.match(said)
        verdict = YES_NO.get(first[1].lower()) if first else None
        return None if verdict is None else tuple(schema.labels) * verdict
    by_key = {label_key(name): name for name in schema.labels}
    if whole := by_key.get(label_key(said)):
        return (whole,)
    names = sorted(schema.labels, key=len, reverse=True)
    mentions = re.finditer(_mentions(tuple(names)), _folded(said))
    labels = tuple(dict.fromkeys(names[(mention.lastindex or 1) - 1] for mention in mentions))
    if schema.answer == "one":
        return labels if len(labels) == 1 else None
    return labels if labels or _NOTHING.fullmatch(said.lower()) else None


@lru_cache(4)
def _mentions(names: tuple[str, ...]) -> str:
    """A pattern with a group for each label. The label `1` is in neither `-1` nor `1.5`."""
    patterns = []
    for name in map(_folded, names):
        words = re.split(r"(?<=\w)[ -](?=\w)", name)  # inside a name, a hyphen is a space
        unsigned = r"(?<!-)(?<!\d\.)" if name[:1].isdigit() else ""
        patterns.append(f"{unsigned}({'[ -]'.join(map(re.escape, words))})")
    return rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w|\.\d*[1-9]|[+-](?!\w))"


def _folded(text: str) -> str:
    """In lower case, with one kind of hyphen, which is kept because it may be a minus sign."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(re.sub("[\u2010-\u2015\u2212]", "-", text).split())
