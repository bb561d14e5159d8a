"""Finding how many calls an endpoint takes at once.

The limit rises quickly while replies keep their speed. It falls when they slow down, which means
that the server is queueing them, and it stays under whatever the server has refused.
"""

import asyncio
import sys
from collections import deque
from math import inf
from statistics import fmean

from harness.llm.failures import Failure, Kind
from harness.llm.live.rate_limiter import RateLimiter, now
from harness.llm.live.refusals import Refusals, Slot

_USUAL = 16  # calls in flight at the start; latency is compared with the latency at this level
_MOST = 512
_QUEUEING = 2  # a reply that takes this many times the usual latency has waited in a queue
_TIMEOUT_SHARE = 0.35  # replies are kept within this share of the timeout
_STEP_UP, _OVERSHOOT = 3, 1.25  # a reply raises the limit this much, to a little over its target
_SPREAD_MARGIN = 1.3  # so that spreading calls out never keeps the limit from being reached
_INSTANT_SECONDS = 0.03  # faster replies than this leave no time to spread calls over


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
            await self._keep_pace()
            while True:
                if (pause := self._refusals.paused_until - now()) > 0:
                    await asyncio.sleep(pause)
                    await self._keep_pace()
                elif self.in_flight + 1 > min(self._limit, self._refusals.safe_in_flight()):
                    self._released.clear()
                    await self._released.wait()
                else:
                    break
            self.in_flight += 1
            return self._refusals.sent(self.in_flight)

    def release(self) -> None:
        self.in_flight -= 1
        self._released.set()

    def succeeded(self, slot: Slot) -> None:
        latency = max(now() - slot.started, 1e-4)
        self._refusals.answered(slot)
        self._fastest = min(self._fastest, latency)
        if slot.in_flight <= _USUAL:
            self._usual_latencies.append(latency)
        self._set_limit(self._next_limit(slot.in_flight, latency))
        self._latency = 0.9 * (self._latency or latency) + 0.1 * latency

    def failed(self, slot: Slot, failure: Failure) -> None:
        if failure.kind is Kind.RATE_LIMITED:
            self._refusals.refused(slot, failure.retry_after)
        elif failure.kind in (Kind.TIMEOUT, Kind.UNAVAILABLE):
            self._set_limit(min(self._limit, max(slot.in_flight, self._limit / 2) * 0.75))

    async def _keep_pace(self) -> None:
        """Spreading the calls over a reply's latency avoids the bursts that servers refuse."""
        can_burst = self._latency and self._ceiling > 1
        spread = _SPREAD_MARGIN * self._limit / self._latency if can_burst else inf
        safe_rate = self._refusals.safe_rate()
        self._pace.per_second = min(spread, safe_rate)
        if self._fastest > _INSTANT_SECONDS or safe_rate < inf:
            await self._pace.take()

    def _next_limit(self, in_flight: int, latency: float) -> float:
        """Step towards the level that one reply suggests, supposing that calls wait in turn."""
        per_second = in_flight / latency
        in_time = per_second * _TIMEOUT_SHARE * self._timeout
        if latency < 1.5 * self._fastest:  # the model is slow by itself, and nothing has queued
            in_time = max(in_time, in_flight + 1)
        if not self._latency:  # this is the first reply
            return min(self._limit, in_time)
        unqueued = per_second * _QUEUEING * fmean(self._usual_latencies)
        target = min(in_time, max(_USUAL, unqueued))
        if target < in_flight:
            return min(self._limit, max(target, self._limit - 1))
        return max(self._limit, min(self._limit + _STEP_UP, _OVERSHOOT * target, in_time))

    def _set_limit(self, limit: float) -> None:
        self._limit = max(1, min(limit, self._ceiling))


class FixedLimiter(ConcurrencyLimiter):
    """The limit of the embedded model, which neither refuses a call nor times out."""

    def __init__(self, limit: int) -> None:
        super().__init__(limit, inf)

    def succeeded(self, slot: Slot) -> None:
        """Latency is not recorded, so the limit never falls and calls are not spread out."""
        self._refusals.answered(slot)

    def failed(self, slot: Slot, failure: Failure) -> None:
        """An error is no sign of overload here, and nothing would raise the limit again."""


def _default_ceiling() -> int:
    """Each call in flight holds an open file, and macOS allows only 256 of them by default."""
    if sys.platform == "win32":
        return _MOST
    import resource

    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _MOST if files == resource.RLIM_INFINITY else min(_MOST, files // 2)
