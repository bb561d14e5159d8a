"""Finding how many calls an endpoint takes at once.

The limit rises quickly while replies keep their speed. It falls when they slow down, which means
that the server is queueing them, and it stays under whatever the server has refused.
"""

import asyncio
import sys
from collections import deque
from math import inf
from statistics import fmean
from typing import NamedTuple

from harness.llm.failures import Failure, Kind
from harness.llm.live.rate_limiter import RateLimiter, now
from harness.llm.live.refusals import Refusals

_USUAL = 16  # calls in flight at the start; latency is compared with the latency at this level
_MOST = 512
_QUEUEING = 2  # a reply that takes this many times the usual latency has waited in a queue


class Slot(NamedTuple):
    started: float
    in_flight: int
    """How many calls were in flight at the start, this one included."""


class ConcurrencyLimiter:
    """One endpoint's limit, shared by the models that it serves."""

    def __init__(self, ceiling: int | None, timeout: float) -> None:
        self._ceiling, self._timeout = ceiling or _default_ceiling(), timeout
        self._limit = float(min(_USUAL, self._ceiling))
        self.in_flight = 0
        self._turn, self._released = asyncio.Lock(), asyncio.Event()
        self._pace = RateLimiter()
        self._usual_latencies: deque[float] = deque(maxlen=2 * _USUAL)
        self._latency, self._fastest = 0.0, inf
        self._refusals = Refusals()

    async def acquire(self) -> Slot:
        async with self._turn:
            # Spreading the calls over a reply's latency avoids the bursts that servers refuse.
            spread = 1.3 * self._limit / self._latency if self._latency else inf
            self._pace.per_second = min(spread, self._refusals.safe_rate())
            await self._pace.take()
            while True:
                if (pause := self._refusals.paused_until - now()) > 0:
                    await asyncio.sleep(pause)
                elif self.in_flight + 1 > min(self._limit, self._refusals.safe_in_flight()):
                    self._released.clear()
                    await self._released.wait()
                else:
                    break
            self.in_flight += 1
            slot = Slot(now(), self.in_flight)
            self._refusals.sent(slot.started)
            return slot

    def release(self) -> None:
        self.in_flight -= 1
        self._released.set()

    def succeeded(self, slot: Slot) -> None:
        latency = max(now() - slot.started, 1e-4)
        first = not self._latency
        self._refusals.answered(slot.in_flight)
        self._latency = 0.9 * (self._latency or latency) + 0.1 * latency
        self._fastest = min(self._fastest, latency)
        if slot.in_flight <= _USUAL:
            self._usual_latencies.append(latency)
        # If the server takes calls in turn, this many would be answered well within the timeout.
        in_time = slot.in_flight * self._timeout * 0.35 / latency
        if latency < 1.5 * self._fastest:
            in_time = max(in_time, slot.in_flight + 1)
        # Likewise, this many would be answered before their wait counts as queueing.
        unqueued = slot.in_flight * _QUEUEING * fmean(self._usual_latencies or [latency]) / latency
        target = min(in_time, max(_USUAL, unqueued))
        if first:
            self._set_limit(min(self._limit, in_time))
        elif target < slot.in_flight:
            self._set_limit(min(self._limit, max(target, self._limit - 1)))
        else:
            self._set_limit(max(self._limit, min(self._limit + 3, 1.25 * target, in_time)))

    def failed(self, slot: Slot, failure: Failure) -> None:
        if failure.kind is Kind.RATE_LIMITED:
            rate = self._pace.per_second or inf
            self._refusals.refused(slot.started, slot.in_flight - 1, rate, failure.retry_after)
        elif failure.kind in (Kind.TIMEOUT, Kind.UNAVAILABLE):
            self._set_limit(min(self._limit, max(slot.in_flight, self._limit / 2) * 0.75))

    def _set_limit(self, limit: float) -> None:
        self._limit = max(1, min(limit, self._ceiling))


def _default_ceiling() -> int:
    """Each call in flight holds an open file, and macOS allows only 256 of them by default."""
    if sys.platform == "win32":
        return _MOST
    import resource

    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _MOST if files == resource.RLIM_INFINITY else min(_MOST, files // 2)
