"""The one parser from a model's raw reply to a list of phrases and a status."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from harness.data.post import MAX_PHRASES
from harness.data.prediction import Status
from harness.prompting.prose import read_prose, says_nothing
from harness.prompting.structured import read_structured
from harness.text.normal import tidy

_THOUGHT_END = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_THOUGHT_START = re.compile(r"<(?:think|thinking|reasoning)>", re.IGNORECASE)
_ANSWER_TAG = re.compile(r"<(answer|key_?(?:phrases?|words?))>(.*?)(?:</\1>|\Z)", re.DOTALL | re.I)
_ANY_TAG = re.compile(r"</?\w+>")
_REFUSAL = re.compile(
    r"\b(?:I|we)(?:['’]m| am|['’]re| are)? (?:really |just )?"
    r"(?:can['’]?t|cannot|can not|won['’]t|will not|must decline|unable to|not able to)"
    r"(?: be able to)? (?:help|assist|provide|comply|fulfil|do (?:that|this)|engage|continue"
    r"|answer|extract|process|support|give|offer|discuss|generate|create|complete|respond)"
    r"|\bI (?:must|have to) (?:respectfully )?(?:decline|refuse)"
    r"|\bI(?:['’]m| am| do)(?: not|n['’]t)(?: feel)? comfortable"
    r"|\bagainst my (?:guidelines|polic)",
    re.IGNORECASE,
)


class Parsed(BaseModel):
    status: Status
    keyphrases: tuple[str, ...] = ()


@lru_cache(4)  # shared between requests, so never changed
def reply_schema(reasoning: bool, choices: tuple[str, ...] = ()) -> dict[str, Any]:
    """The JSON schema that models are asked to follow."""
    phrase = {"type": "string"} | ({"enum": list(choices)} if choices else {})
    return object_schema("keyphrases", {"type": "array", "items": phrase}, reasoning=reasoning)


def object_schema(name: str, value: dict[str, Any], *, reasoning: bool = False) -> dict[str, Any]:
    """A reply with one field. Any reasoning comes before it, so that it can help."""
    fields = ({"reasoning": {"type": "string"}} if reasoning else {}) | {name: value}
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def parse_reply(text: str, finish: str = "stop", themes: Collection[str] = ()) -> Parsed:
    """`themes` helps to tell headings from phrases."""
    if finish == "too_long":
        return Parsed(status="too_long")
    if finish == "content_filter":
        return Parsed(status="refused")
    cut = finish == "length"
    answer = without_thoughts(text)
    if "<" in answer and (tagged := _ANSWER_TAG.findall(answer)):
        answer = "\n".join(_ANY_TAG.sub("\n", inside) for _, inside in tagged)
    unfinished = _THOUGHT_START.search(_THOUGHT_END.split(text)[-1])
    phrases = read_structured(answer, cut=cut)
    refused = phrases is None and _REFUSAL.search(answer) and not says_nothing(answer)
    if phrases is None and (answer.strip() or not unfinished):
        phrases = read_prose(answer, cut=cut, marked_only=bool(refused), themes=themes)
        if refused and phrases and _REFUSAL.search(phrases[0]):
            phrases = None
    if cut:
        return Parsed(status="truncated", keyphrases=_distinct(phrases or []))
    if phrases is None:
        return Parsed(status="refused" if refused else "unparseable")
    nothing = len(phrases) == 1 and phrases[0].lower() in ("none", "n/a")
    return Parsed(status="ok", keyphrases=() if nothing else _distinct(phrases))


def without_thoughts(text: str) -> str:
    return _THOUGHT_START.split(_THOUGHT_END.split(text)[-1], maxsplit=1)[0]


def _distinct(phrases: list[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for phrase in phrases:
        first.setdefault(tidy(phrase), " ".join(phrase.split()))
    first.pop("", None)
    return tuple(first.values())[:MAX_PHRASES]
