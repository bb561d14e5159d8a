"""What an error from a provider means, whichever transport brought it."""

import json
import re
import time
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

LONGEST_WAIT = 300  # seconds; a provider that asks for more has closed for the day


class Kind(Enum):
    """Each kind has its own remedy."""

    PASSING = auto()  # try again
    TIMEOUT = auto()  # try again; the provider may still bill for it
    BROKEN_OFF = auto()  # likewise
    UNREACHABLE = auto()  # try again, but not for long
    RATE = auto()  # slow down and try again
    REJECTED = auto()  # change the request, if the message says how
    TOO_LONG = auto()  # this is the answer
    FILTERED = auto()  # so is this
    KEY = auto()  # the rest stop the model
    MODEL = auto()
    QUOTA = auto()
    BUDGET = auto()
    BATCH = auto()


RETRIED = {Kind.PASSING, Kind.TIMEOUT, Kind.BROKEN_OFF, Kind.UNREACHABLE, Kind.RATE}
FATAL = {Kind.KEY, Kind.MODEL, Kind.QUOTA, Kind.BUDGET}

_QUOTA = re.compile(r"insufficient_quota|credit balance|API usage limits|billing_hard")
_DAILY = re.compile(r"PerDay|per day")
_KEY = re.compile(r"API_KEY_INVALID|API key not valid|API key expired|invalid_api_key")
_MODEL = re.compile(r"model_not_found|invalid model|not a valid model|unknown model", re.I)
_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|prompt is too long|input is too long"
    r"|exceeds the maximum number of tokens|maximum model length|string_above_max_length",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content[ _](policy|filter|management)|invalid_prompt|was flagged", re.I)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')


class Failure(Exception):
    def __init__(
        self, kind: Kind, message: str, retry_after: float | None = None, status: int | None = None
    ) -> None:
        super().__init__(message)
        self.kind, self.retry_after, self.status = kind, retry_after, status


def from_response(status: int, body: str, headers: Mapping[str, str] | None = None) -> Failure:
    """A 200 stands for an error reported in the body of an otherwise successful response."""
    wait = _retry_after(headers or {}, body)
    closed = status == 429 and (_DAILY.search(body) or (wait or 0) > LONGEST_WAIT)
    if status == 402 or closed or _QUOTA.search(body):
        kind = Kind.QUOTA
    elif status in (429, 529):
        kind = Kind.RATE
    elif status >= 500:  # whatever it says: the server's trouble must not be cached as the post's
        kind = Kind.PASSING
    elif status == 413 and "rate_limit" in body:
        kind = Kind.REJECTED
    elif status == 413 or _TOO_LONG.search(body):
        kind = Kind.TOO_LONG
    elif status in (400, 403) and _FILTERED.search(body):
        kind = Kind.FILTERED
    elif status in (401, 403) or _KEY.search(body):
        kind = Kind.KEY
    elif status in (404, 405) or 300 <= status < 400 or _MODEL.search(body):
        kind = Kind.MODEL
    else:
        kind = Kind.REJECTED if status in (400, 422) else Kind.PASSING
    said = _message(body)
    return Failure(kind, said if status == 200 else f"HTTP {status}: {said}", wait, status)


def _message(body: str) -> str:
    try:
        found: Any = json.loads(body)
    except (ValueError, RecursionError):
        return body
    for name in ("error", "message"):
        if isinstance(found, dict):
            found = found.get(name) or found
    return str(found)


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """Seconds, from OpenAI's header, the standard one in either form, or Gemini's body."""
    try:
        if value := headers.get("retry-after-ms"):
            return float(value) / 1000
        if (value := headers.get("retry-after", "")) and value[0].isalpha():
            from email.utils import parsedate_to_datetime

            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
        return float(value or _RETRY_DELAY.findall(body)[0])
    except (ValueError, IndexError):
        return None
