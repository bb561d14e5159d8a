"""Classifying an error from a provider, whichever transport brought it.

The HTTP status and the error's code decide first. The wording of its message is read only where
they leave the matter open, and the wording of a web page is never read.
"""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from harness.data.prediction import Reply

LONGEST_WAIT = 300  # seconds; a provider that asks for a longer wait has closed for the day


class Kind(Enum):
    # The same request may succeed later.
    TRANSIENT = auto()
    UNAVAILABLE = auto()  # the server says that it is down or overloaded
    UNREACHABLE = auto()
    TIMEOUT = auto()
    BROKEN_OFF = auto()  # the request was taken, but no readable reply came back
    RATE_LIMITED = auto()
    # This request will never succeed as it is, though others may.
    REJECTED = auto()
    BLOCKED = auto()  # by a proxy or a firewall
    OVER_LIMIT = auto()  # it is larger than the account's rate limit allows in a minute
    # The error is the model's answer to this post.
    TOO_LONG = auto()
    FILTERED = auto()
    CUT = auto()  # at the token cap
    OFF_SCHEMA = auto()  # the model wrote something else than the schema asks for
    # No request to this model will succeed until the user acts.
    KEY = auto()
    MODEL = auto()
    QUOTA = auto()
    BUDGET = auto()
    BATCH = auto()


RETRIED = {
    Kind.TRANSIENT, Kind.UNAVAILABLE, Kind.UNREACHABLE, Kind.TIMEOUT, Kind.BROKEN_OFF,
    Kind.RATE_LIMITED,
}  # fmt: skip
FATAL = {Kind.KEY, Kind.MODEL, Kind.QUOTA, Kind.BUDGET, Kind.BATCH}

_MAY_BE_BILLED = {Kind.TIMEOUT, Kind.BROKEN_OFF, Kind.CUT, Kind.OFF_SCHEMA}
_GATEWAY_STATUSES = {502, 504, 520, 524}  # the model behind the gateway may have answered
_BY_STATUS = {
    401: Kind.KEY,
    402: Kind.QUOTA,
    404: Kind.MODEL,
    405: Kind.MODEL,
    407: Kind.KEY,
    408: Kind.TRANSIENT,
    409: Kind.TRANSIENT,
    425: Kind.TRANSIENT,
    429: Kind.RATE_LIMITED,
    498: Kind.RATE_LIMITED,  # Groq has no spare capacity
    502: Kind.UNAVAILABLE,
    503: Kind.UNAVAILABLE,
    529: Kind.UNAVAILABLE,
}
_CODES = {
    Kind.QUOTA: {"insufficient_quota", "billing_hard_limit_reached", "billing_not_active"},
    Kind.KEY: {"invalid_api_key", "api_key_invalid", "authentication_error"},
    Kind.MODEL: {"model_not_found", "deploymentnotfound", "model_decommissioned"},
    Kind.TOO_LONG: {
        "context_length_exceeded", "string_above_max_length", "exceed_context_size_error",
        "request_too_large",
    },
    Kind.FILTERED: {
        "content_filter", "content_policy_violation", "invalid_prompt", "data_inspection_failed",
    },
}  # fmt: skip
_WORDINGS = {
    Kind.QUOTA: r"credit balance|API usage limits|insufficient (balance|credits|funds)",
    Kind.RATE_LIMITED: r"rate limit|too many requests",
    Kind.KEY: r"API key (not valid|expired)|(incorrect|invalid) API key",
    Kind.MODEL: r"invalid model|not a valid model|unknown model|model identifier is invalid",
    Kind.CUT: r"model output limit was reached|max completion tokens reached",
    Kind.TOO_LONG: (
        r"context[ _](length|size|window|limit)|(prompt|input) is too long|maximum model length"
        r"|exceeds the maximum number of tokens|`inputs`.* must (be|have) (<=|less than)"
        r"|maximum prompt length"
    ),
    Kind.FILTERED: r"content[ _](policy|filter|management|exists risk)|was flagged",
}
_CREDENTIALS = re.compile(r"\bkey\b|token\b|credential|signature|not authori[sz]ed", re.I)
_DAILY = re.compile(r"PerDay|per day")
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')


@dataclass(eq=False)
class Failure(Exception):
    kind: Kind
    message: str
    retry_after: float | None = None
    status: int | None = None
    generation: str = ""
    """What the model wrote, if the error quotes it."""
    usage: Reply | None = None
    """The tokens that were billed for a reply that broke off, if the server counted them."""

    def __str__(self) -> str:
        return self.message

    @property
    def may_be_billed(self) -> bool:
        return self.kind in _MAY_BE_BILLED or self.status in _GATEWAY_STATUSES


class _ErrorBody(NamedTuple):
    message: str
    from_api: bool = False
    """Whether it is JSON, as a provider's own errors are. A proxy sends a page or plain text."""
    codes: frozenset[str] = frozenset()
    generation: str = ""
    has_message: bool = True
    """If not, `message` is the whole body, which may quote the post and so says nothing."""


def from_response(status: int, body: str, headers: Mapping[str, str] | None = None) -> Failure:
    """A status of 200 stands for a response that claims success but holds no reply."""
    error, wait = _read_error(body), _retry_after(headers or {}, body)
    # OpenRouter reports an upstream error under 200, with the real status as its code.
    quoted = [int(code) for code in error.codes if re.fullmatch(r"4\d\d", code)]
    kind = _classify(min(quoted) if status == 200 and quoted else status, error)
    if kind is Kind.RATE_LIMITED and (_DAILY.search(body) or (wait or 0) > LONGEST_WAIT):
        kind = Kind.QUOTA
    message = error.message if status == 200 else f"HTTP {status}: {error.message}"
    return Failure(kind, message, wait, status, error.generation)


def _classify(status: int, error: _ErrorBody) -> Kind:
    if status >= 500:  # whatever it says, the server's trouble must not be cached as the post's
        return _BY_STATUS.get(status, Kind.TRANSIENT)
    if 300 <= status < 400:
        return Kind.MODEL
    if status in (413, 429) and re.search(r"request too large for", error.message, re.I):
        return Kind.OVER_LIMIT
    for kind, codes in _CODES.items():
        # Providers' own filters answer 400. A 403 with such a code comes from a gateway.
        if codes & error.codes and not (status == 403 and kind is Kind.FILTERED):
            return kind
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if not error.from_api:
        return _classify_text(status, error.message)
    if status == 413:
        return Kind.OVER_LIMIT if "rate_limit_exceeded" in error.codes else Kind.TOO_LONG
    if status == 403:
        return _classify_forbidden(error.message)
    if error.generation:
        return Kind.CUT if _by_wording(error.generation) is Kind.CUT else Kind.OFF_SCHEMA
    if "json_validate_failed" in error.codes:
        return Kind.OFF_SCHEMA
    worded = _by_wording(error.message) if error.has_message else None
    return worded or (Kind.BROKEN_OFF if status == 200 else Kind.REJECTED)


def _classify_text(status: int, text: str) -> Kind:
    """Some small servers reject a request in plain text, but only a proxy speaks of filters."""
    if status == 200:
        return Kind.BROKEN_OFF
    kind = _by_wording(text) or Kind.REJECTED
    from_server = status in (400, 422) and not re.search(r"</\w+>", text)
    return kind if from_server and kind is not Kind.FILTERED else Kind.BLOCKED


def _classify_forbidden(message: str) -> Kind:
    if "requires moderation" in message:  # OpenRouter's own check of the post
        return Kind.FILTERED
    if _by_wording(message) is Kind.QUOTA:
        return Kind.QUOTA
    return Kind.KEY if _CREDENTIALS.search(message) else Kind.BLOCKED


def _by_wording(message: str) -> Kind | None:
    kinds = (kind for kind, wording in _WORDINGS.items() if re.search(wording, message, re.I))
    return next(kinds, None)


def _read_error(body: str) -> _ErrorBody:
    try:
        error: Any = json.loads(body)
    except (ValueError, RecursionError):
        return _ErrorBody(body)
    if isinstance(error, list) and error:  # as Gemini's OpenAI-compatible route sends it
        error = error[0]
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict):
        return _ErrorBody(str(error), from_api=True)
    metadata = error.get("metadata")
    if isinstance(metadata, dict) and isinstance(raw := metadata.get("raw"), str):
        upstream = _read_error(raw)  # OpenRouter wraps the error of the provider behind it
        return upstream._replace(codes=upstream.codes | {str(error.get("code"))})
    messages = (error.get(name) for name in ("message", "Message", "detail"))
    message = next((text for text in messages if text and isinstance(text, str)), "")
    return _ErrorBody(
        message or str(error),
        from_api=True,
        codes=frozenset(str(error[name]).lower() for name in ("code", "type") if name in error),
        generation=str(error.get("failed_generation") or ""),
        has_message=bool(message),
    )


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """Read the seconds to wait from OpenAI's header, the standard one, or Gemini's body."""
    try:
        if value := headers.get("retry-after-ms"):
            return max(0.0, float(value) / 1000)
        if (value := headers.get("retry-after", "")) and value[0].isalpha():
            from email.utils import parsedate_to_datetime

            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
        return max(0.0, float(value or _RETRY_DELAY.findall(body)[0]))
    except (ValueError, IndexError):
        return None
