"""A loopback model server with limits: `python -m benchmarks.limited_server LIMITS_AS_JSON`.

Each reply takes a second. It prints its address, and `GET /v1/tally` says what it has seen.
"""

import asyncio
import json
import math
import sys
import time
from collections import deque
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from typing import NamedTuple

from aiohttp import web

from benchmarks.server import completion, serve

REPLY_SECONDS = 1


class Limits(NamedTuple):
    requests_per_minute: int | None = None
    tokens_per_minute: int | None = None
    burst_seconds: float = 1
    """How much of a minute's allowance can be spent at once."""
    window_seconds: float | None = None
    """If given, requests are counted in a sliding window of this length, and not in a bucket."""
    slots: int | None = None
    queues: bool = False
    """Whether a request waits for a slot. Otherwise it is refused when none is free."""
    headers: bool = True
    """Whether responses have OpenAI's rate-limit headers, and refusals have Retry-After."""


@dataclass
class Tally:
    answered: int = 0
    refused: int = 0
    tokens: int = 0
    peak_in_flight: int = 0
    slowest_seconds: float = 0
    busy_seconds: float = 0
    """From the first request to the last reply."""

    def least_seconds(self, limits):
        """The time in which a client that knew the limits could have had these replies."""
        bounds = [REPLY_SECONDS * math.ceil(self.answered / (limits.slots or self.answered))]
        for used, limit in (
            (self.answered, limits.requests_per_minute),
            (self.tokens, limits.tokens_per_minute),
        ):
            if limit:
                bounds.append(60 * used / limit - limits.burst_seconds + REPLY_SECONDS)
        return max(bounds)


class TokenBucket:
    def __init__(self, per_minute, burst_seconds):
        self._per_minute, self._per_second = per_minute, per_minute / 60
        self.level = self._size = self._per_second * burst_seconds
        self._filled = time.monotonic()

    def seconds_until(self, amount):
        now = time.monotonic()
        self.level = min(self._size, self.level + (now - self._filled) * self._per_second)
        self._filled = now
        return max(0, (amount - self.level) / self._per_second)

    def take(self, amount):
        self.level -= amount

    def headers(self, unit):
        return {
            f"x-ratelimit-limit-{unit}": str(self._per_minute),
            f"x-ratelimit-remaining-{unit}": str(int(self.level)),
            f"x-ratelimit-reset-{unit}": f"{self.seconds_until(self._size):.3f}s",
        }


class SlidingWindow:
    def __init__(self, per_minute, seconds):
        self._seconds, self._arrivals = seconds, deque(maxlen=round(per_minute * seconds / 60))

    def seconds_until(self, amount):
        full = len(self._arrivals) == self._arrivals.maxlen
        return full and max(0, self._arrivals[0] + self._seconds - time.monotonic())

    def take(self, amount):
        self._arrivals.append(time.monotonic())

    def headers(self, unit):
        return {}


class LimitedServer:
    def __init__(self, limits):
        self._limits, self._tally = limits, Tally()
        rates = {"requests": limits.requests_per_minute, "tokens": limits.tokens_per_minute}
        self._buckets = {
            unit: TokenBucket(rate, limits.burst_seconds) for unit, rate in rates.items() if rate
        }
        if limits.window_seconds:
            self._buckets["requests"] = SlidingWindow(rates["requests"], limits.window_seconds)
        self._slots = asyncio.Semaphore(limits.slots) if limits.slots else nullcontext()
        self._in_flight, self._first_arrival = 0, None

    async def complete(self, request):
        arrived = time.monotonic()
        self._first_arrival = self._first_arrival or arrived
        reply = completion(await request.json())
        needs = {"requests": 1, "tokens": reply["usage"]["total_tokens"]}
        for unit, bucket in self._buckets.items():
            if wait := bucket.seconds_until(needs[unit]):
                return self._refusal(unit, f"{unit} per min", wait)
        if self._in_flight == self._limits.slots and not self._limits.queues:
            return self._refusal("requests", "concurrent requests", REPLY_SECONDS)
        for unit, bucket in self._buckets.items():
            bucket.take(needs[unit])
        headers = self._headers()
        await self._work()
        tally, now = self._tally, time.monotonic()
        tally.answered += 1
        tally.tokens += needs["tokens"]
        tally.slowest_seconds = max(tally.slowest_seconds, now - arrived)
        tally.busy_seconds = now - self._first_arrival
        return web.json_response(reply, headers=headers)

    async def tally(self, request):
        return web.json_response(asdict(self._tally))

    async def _work(self):
        self._in_flight += 1
        self._tally.peak_in_flight = max(self._tally.peak_in_flight, self._in_flight)
        async with self._slots:
            await asyncio.sleep(REPLY_SECONDS)
        self._in_flight -= 1

    def _refusal(self, unit, limit, wait):
        self._tally.refused += 1
        message = f"Rate limit reached on {limit}."
        error = {"message": message, "type": unit, "code": "rate_limit_exceeded"}
        headers = self._headers()
        if self._limits.headers:
            headers["retry-after"] = str(math.ceil(wait))
            headers["retry-after-ms"] = str(math.ceil(1000 * wait))
        return web.json_response({"error": error}, status=429, headers=headers)

    def _headers(self):
        headers = {}
        if self._limits.headers:
            for unit, bucket in self._buckets.items():
                headers |= bucket.headers(unit)
        return headers


if __name__ == "__main__":
    server = LimitedServer(Limits(**json.loads(sys.argv[1])))
    serve(web.post("/v1/chat/completions", server.complete), web.get("/v1/tally", server.tally))
