"""Changing a request that a model rejects, as little as its message demands."""

import re
from math import log2
from typing import Any

from harness.data.prediction import Reply
from harness.llm.failures import Failure, Kind

CAPS = ("max_tokens", "max_completion_tokens")
_SMALLEST_CAP = 256
_FINISHES = {Kind.TOO_LONG: "too_long", Kind.FILTERED: "content_filter"}
_FORMAT = re.compile(
    r"response[_ ]?(format|schema|json_schema|mime)|json[_ ](schema|mode)|structured output"
    r"|output_(format|config)|tool_choice|guided|grammar",
    re.IGNORECASE,
)
_CAP = re.compile(
    r"max_?(new_|completion_|output_?)?tokens|(completion|output) tokens|the completion", re.I
)


def changes_for(failure: Failure, body: dict[str, Any]) -> dict[str, Any]:
    """What to send instead, where None leaves a setting out; empty if nothing would help."""
    said = str(failure)
    if failure.kind is Kind.REJECTED:
        if "temperature" in body and "temperature" in said.lower():
            return {"temperature": None}
        if "response_format" in body and _FORMAT.search(said):
            return {"response_format": None}
        if "max_tokens" in body and "max_completion_tokens" in said and "support" in said:
            return {"max_tokens": None, "max_completion_tokens": body["max_tokens"]}
    # Servers that count the cap against the context must not make a short post `too_long`.
    if failure.kind in (Kind.REJECTED, Kind.TOO_LONG) and _CAP.search(said):
        return {cap: body[cap] // 2 for cap in CAPS if body.get(cap, 0) >= 2 * _SMALLEST_CAP}
    return {}


def answer_in(failure: Failure) -> Reply | None:
    """Some failures are the model's answer to a post, and are kept like any other."""
    if failure.kind not in _FINISHES:
        return None
    finish = _FINISHES[failure.kind]
    return Reply(text="", finish=finish, input_tokens=0, output_tokens=0, cost_usd=0)


def with_changes(body: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in (body | changes).items() if value is not None}


def token_cap(body: dict[str, Any]) -> int | None:
    return next((int(body[cap]) for cap in CAPS if cap in body), None)


def was_cut(body: dict[str, Any], counted: int | None) -> bool:
    """Whether a server answered after quietly dropping part of the prompt, as Ollama may.

    The sign is a count of input tokens that just fills a context window, or that is too low for
    the text: no tokenizer gets under one token a word, or over six characters a token.
    """
    if not counted:
        return False
    window = body.get("num_ctx")
    fills_one = counted > 500 and abs(counted - 2 ** round(log2(counted))) <= 8
    if not (window or fills_one):
        return False
    text = " ".join(message["content"] for message in body["messages"])
    too_few = counted < max(len(text.split()), len(" ".join(text.split())) / 6)
    if window:
        return bool(counted >= window - 8 or (too_few and (fills_one or len(text) / 3 > window)))
    return too_few
