"""Changing a request that a model rejects, as little as the error demands."""

import re
from typing import Any, NamedTuple

from harness.llm.failures import RETRIED, Failure, Kind
from harness.llm.logprobs import LOGPROB_SETTINGS
from harness.llm.model import CAPS
from harness.llm.request import Changes

_SMALLEST_CAP, _LARGEST_CAP = 256, 64_000
_SCHEMA = re.compile(
    r"response[_ ]?(format|schema|json_schema|mime)|json[_ ](schema|mode)|structured output"
    r"|output_(format|config)|tool_choice|guided|grammar",
    re.IGNORECASE,
)
_LOGPROBS = re.compile(r"log[_ -]?prob", re.IGNORECASE)
_UNSUPPORTED = re.compile(r"(not|n't|un) ?(support|available|permitted|allowed|recogni)", re.I)
_OF_ONE_POST = re.compile(
    r"invalid schema|enum|literal|too (complex|large|many)|this (input|prompt|message)", re.I
)
_CAP = re.compile(
    r"max_?(new_|completion_|output_?)?tokens|(completion|output) tokens|the completion", re.I
)
_LIMIT = re.compile(r"too large|at most|maximum|less than|range|<=", re.IGNORECASE)
_PROMPT = re.compile(r"input|prompt|messages|context", re.IGNORECASE)


class Repair(NamedTuple):
    changes: Changes
    for_any_post: bool
    """Whether the error says that the model rejects the setting, whatever the post."""


def repair(failure: Failure, body: dict[str, Any], earlier: Changes) -> Repair | None:
    """Return what to change in `body`, which has the `earlier` changes, if anything helps."""
    message = str(failure)
    # Some providers refuse log-probabilities with status 403, which otherwise means a bad key.
    is_lasting = failure.kind not in RETRIED or _UNSUPPORTED.search(message)
    if "logprobs" in body and _LOGPROBS.search(message) and is_lasting:
        return Repair(dict.fromkeys(LOGPROB_SETTINGS), True)
    if failure.kind not in (Kind.REJECTED, Kind.TOO_LONG):
        return None
    if failure.kind is Kind.REJECTED:
        if "temperature" in body and "temperature" in message.lower():
            return Repair({"temperature": None}, _rejects_temperature(message))
        if "response_format" in body and _SCHEMA.search(message):
            unsupported = _UNSUPPORTED.search(message) and not _OF_ONE_POST.search(message)
            return Repair({"response_format": None}, bool(unsupported))
        if "max_tokens" in body and "max_completion_tokens" in message and "support" in message:
            return Repair({"max_tokens": None, "max_completion_tokens": body["max_tokens"]}, True)
        if "cache_control" not in earlier and re.search(r"prompt caching|cache_control", message):
            return Repair({"cache_control": None}, True)
    return _resized_cap(message, body)


def _rejects_temperature(message: str) -> bool:
    """An error that merely quotes a post about someone's temperature does not count."""
    return bool(_UNSUPPORTED.search(message) or re.search(r"only|must|deprecated", message))


def _resized_cap(message: str, body: dict[str, Any]) -> Repair | None:
    caps = {name: body[name] for name in CAPS if name in body}
    if "budget_tokens" in message and _CAP.search(message):
        # Anthropic's thinking budget comes out of the cap, and must leave room for an answer.
        raised = {name: 2 * cap for name, cap in caps.items() if 2 * cap <= _LARGEST_CAP}
        return Repair(raised, True) if raised else None
    # A server that counts the cap against its context must not make a short post `too_long`.
    lowered = {name: cap // 2 for name, cap in caps.items() if cap >= 2 * _SMALLEST_CAP}
    if lowered and _CAP.search(message):
        over_models_limit = _LIMIT.search(message) and not _PROMPT.search(message)
        return Repair(lowered, bool(over_models_limit))
    return None
