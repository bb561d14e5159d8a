"""Phrases from a reply that holds JSON, or something close to it."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum, auto
from typing import Any

from pydantic_core import from_json

from harness.prompting.prose import ANSWER_LABEL, ANSWER_NAME, ASIDE_NAME, split_list

_OPENING = re.compile(r"""\{\s*(?:["'“]|\w+\s*:|\})|\[\s*(?:["'“\[{\]]|null\b|$)""")
_STRING = r""""(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^'\\\n]|\\.|'(?=\w))*'"""
_TOKEN = re.compile(_STRING + r"""|"[^"]*\Z|[\[\]{},]""", re.DOTALL)
_PHRASE_NAME = re.compile(
    r"(key[ _]?)?(phrase|word)(_text)?|text|term|name|value|entity", re.IGNORECASE
)
_HEADING = re.compile(r"^[-*#\d. ]*([\w &/-]{1,60}?)\**:\** ?\Z", re.MULTILINE)
_LINE_END = re.compile(r"[ .,`*]*(?:\n|\Z)")
_MAX_DEPTH = 20
_MAX_REPAIR_CHARACTERS = 50_000


class _Standing(IntEnum):
    """How much a structure looks like the answer."""

    IN_A_SENTENCE = auto()
    ON_ITS_OWN = auto()
    NAMED_IN_A_SENTENCE = auto()
    NAMED = auto()


def read_structured(reply: str, *, cut: bool) -> list[str] | None:
    """The phrases of the structure that looks most like the answer, and the last of those."""
    if reply.startswith(("{", "[")):
        with suppress(ValueError):
            return _phrases(from_json(reply))
    last_label = max((label.start() for label in ANSWER_LABEL.finditer(reply)), default=-1)
    best: list[str] | None = None
    best_standing, under_heading = _Standing.IN_A_SENTENCE, False
    for start, end, source in _structures(reply, cut):
        value = _decode(source)
        phrases = _phrases(value)
        heading = "".join(_HEADING.findall(reply[max(0, start - 80) : start]))
        if isinstance(value, dict) and any(ANSWER_NAME.fullmatch(str(key)) for key in value):
            lead_in = reply[max(0, start - 80) : start].rpartition("\n")[2].rstrip(" `*")
            standing = _Standing.NAMED if lead_in[-1:] in ":>" else _Standing.NAMED_IN_A_SENTENCE
        elif end <= last_label or ASIDE_NAME.match(heading):
            continue  # only mentioned on the way to the answer
        elif _LINE_END.match(reply, end) and not reply[start - 1 : start].isalnum():
            standing = _Standing.ON_ITS_OWN
        elif phrases:
            standing = _Standing.IN_A_SENTENCE
        else:
            continue  # such as `int[] array`
        if phrases is not None and standing >= best_standing:
            # `Drugs: [...]` and `Effects: [...]` on lines of their own make one answer.
            themed = standing is _Standing.ON_ITS_OWN and bool(heading)
            themed &= not ANSWER_NAME.fullmatch(heading)
            themed |= isinstance(value, dict) and bool(
                value.keys() & {"keyphrase", "phrase", "keyword"}
            )
            earlier = best if best and themed and under_heading else []
            earlier += phrases
            best, best_standing, under_heading = earlier, standing, themed
    return best


def _structures(reply: str, cut: bool) -> Iterator[tuple[int, int, str]]:
    """Each outermost bracketed stretch. An unfinished one is closed after its last whole value."""
    position = 0
    while opening := _OPENING.search(reply, position):
        start = opening.start()
        closers: list[str] = []
        whole, owed = start, ""
        for token in _TOKEN.finditer(reply, start):
            mark = token[0]
            if mark in ("[", "{"):
                closers.append("]" if mark == "[" else "}")
                if len(closers) > _MAX_DEPTH:
                    return
            elif mark in ("]", "}"):
                closers.pop()
            if not closers:
                position = token.end()
                yield start, position, reply[start:position]
                break
            ends_value = closers[-1] == "]" and len(mark) > 1 and mark[0] == mark[-1]
            if ends_value or mark in ("[", "]", "}", ","):
                whole, owed = token.end() - (mark == ","), "".join(reversed(closers))
        else:
            yield start, len(reply), reply[start:whole] + owed if cut else reply[start:]
            return


def _decode(source: str) -> Any:
    try:
        return from_json(source)
    except ValueError:
        if len(source) > _MAX_REPAIR_CHARACTERS:
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        import json_repair

        try:
            return json_repair.loads(source.replace("“", '"').replace("”", '"'))
        except (ValueError, RecursionError):
            return None


def _phrases(value: Any) -> list[str] | None:
    """None when the value is not an answer at all."""
    if isinstance(value, list | tuple):
        found = [phrase for item in value for phrase in _item(item)]
        unread = any(
            isinstance(item, dict) and item and not any(map(ANSWER_NAME.fullmatch, map(str, item)))
            for item in value
        )
        return None if unread and not found else found
    if not isinstance(value, dict):
        return None
    named = [key for key in value if ANSWER_NAME.fullmatch(str(key))]
    if named:
        answer = value[max(named, key=lambda key: str(key).lower() == "keyphrases")]
        return split_list(answer) if isinstance(answer, str) else _phrases(answer or [])
    groups = [_phrases(v) for key, v in value.items() if not ASIDE_NAME.match(str(key))]
    if value and all(group is None for group in groups):
        return None
    return [phrase for group in groups for phrase in group or ()]


def _item(item: Any) -> list[str]:
    if isinstance(item, dict):
        named = [
            v for k, v in item.items() if _PHRASE_NAME.fullmatch(str(k)) and isinstance(v, str)
        ]
        grouped = any(str(key).lower() in ("keyphrases", "keywords", "phrases") for key in item)
        return named[:1] if named and not grouped else _phrases(item) or []
    if isinstance(item, list | tuple):  # a group of phrases, or a phrase with its score
        return [part for part in item if isinstance(part, str)]
    return [str(item)] if isinstance(item, str | int | float) and not isinstance(item, bool) else []
