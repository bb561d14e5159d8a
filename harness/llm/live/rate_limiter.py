"""Spacing calls out in time: at the rates that the user gives, and those that headers show."""

import asyncio
import re
from collections.abc import Mapping
from datetime import UTC, datetime

from harness.data.prediction import Reply
from harness.llm.model import Model
from harness.llm.request import Request

_SLACK_SECONDS = 0.01  # a sleep can overrun by this much, so such a delay may be made up
_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001, "": 1}
_HEADERS = (
    ("x-ratelimit-{}-requests", "requests"),
    ("x-ratelimit-{}-tokens", "tokens"),
    ("anthropic-ratelimit-requests-{}", "requests"),
    ("anthropic-ratelimit-tokens-{}", "tokens"),
    ("anthropic-ratelimit-input-tokens-{}", "input"),
    ("anthropic-ratelimit-output-tokens-{}", "output"),
)


def now() -> float:
    return asyncio.get_running_loop().time()


class RateLimiter:
    """It spreads requests or tokens evenly. A rate of None is no limit."""

    def __init__(self, per_second: float | None = None) -> None:
        self.per_second = per_second
        self._free_at = 0.0

    async def take(self, amount: float = 1) -> None:
        if self.per_second:
            while (pause := self._free_at - now()) > 0:
                await asyncio.sleep(pause)
            self._free_at = max(self._free_at, now() - _SLACK_SECONDS)
            self.charge(amount)

    def charge(self, amount: float) -> None:
        """Count an amount without waiting. A negative one gives back what was overestimated."""
        if self.per_second:
            self._free_at += amount / self.per_second


class ModelRateLimiter:
    """It keeps one model within the user's rates, and the allowance that its replies report."""

    def __init__(self, model: Model) -> None:
        self._requests = RateLimiter(model.requests_per_minute and model.requests_per_minute / 60)
        self._tokens = RateLimiter(model.tokens_per_minute and model.tokens_per_minute / 60)
        self._reported = RateLimiter()
        self._usual = {"requests": 1.0, "tokens": 0.0, "input": 0.0, "output": 0.0}
        """What a recent call has used of each allowance."""

    async def wait(self, request: Request) -> None:
        await self._requests.take()
        if self._tokens.per_second:
            await self._tokens.take(request.likely_tokens())
        await self._reported.take()

    def observe(
        self, request: Request, reply: Reply, headers: Mapping[str, str], in_flight: int
    ) -> None:
        if reply.input_tokens is not None:
            tokens_in, tokens_out = reply.input_tokens, reply.output_tokens or 0
            if self._tokens.per_second:
                self._tokens.charge(tokens_in + tokens_out - request.likely_tokens())
            fresh = tokens_in - (reply.cached_input_tokens or 0)  # cached ones are not counted
            used = {"tokens": fresh + tokens_out, "input": fresh, "output": tokens_out}
            for name, amount in used.items():
                self._usual[name] = 0.9 * (self._usual[name] or amount) + 0.1 * amount
        rates = [
            rate
            for header, allowance in _HEADERS
            if (rate := _refill_rate(headers, header, self._usual[allowance], in_flight))
        ]
        if rates:
            self._reported.per_second = min(rates)
        elif self._reported.per_second:  # the allowance has recovered, so let go little by little
            self._reported.per_second = min(1.02 * self._reported.per_second, 1e6)


def _refill_rate(
    headers: Mapping[str, str], header: str, per_call: float, in_flight: int
) -> float | None:
    """Return how many calls a second an allowance regains, if it is about to run out.

    Providers count by the second, the minute or the day, and do not say which. What has been used,
    divided by the time until it is all back, gives the rate in every case.
    """
    try:
        limit, remaining = (float(headers[header.format(part)]) for part in ("limit", "remaining"))
        if remaining < min(limit / 2, 3 * in_flight * per_call):
            rate = (limit - remaining) / _seconds_until(headers[header.format("reset")]) / per_call
            return rate if rate > 0 else None
    except (KeyError, ValueError, TypeError, ZeroDivisionError):
        pass
    return None


def _seconds_until(reset: str) -> float:
    """Read Anthropic's timestamp, or a duration such as OpenAI's `6m0s`."""
    if "T" in reset:
        return (datetime.fromisoformat(reset) - datetime.now(UTC)).total_seconds()
    parts = re.findall(r"([\d.]+)(ms|[hms]?)", reset)
    seconds = sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts)
    return seconds - datetime.now(UTC).timestamp() if seconds > 1e9 else seconds
