"""What may be sent, and when: concurrency, rates and money."""

import asyncio
import time
from collections import deque

from harness.llm.failures import Failure, Kind

_ROUNDING = 1e-9  # what sums of dollars may leave behind


class Gate:
    """Calls in flight at one endpoint: halved when it pushes back, regained one by one."""

    def __init__(self, most: int) -> None:
        self.most = most
        self._limit = float(most)
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._cut_at = self._open_at = 0.0

    async def __aenter__(self) -> None:
        if self._waiting or self._active >= int(self._limit):
            self._waiting.append(turn := asyncio.get_running_loop().create_future())
            await turn
        else:
            self._active += 1
        while (pause := self._open_at - time.monotonic()) > 0:
            await asyncio.sleep(pause)

    async def __aexit__(self, *_: object) -> None:
        self._active -= 1
        while self._waiting and self._active < int(self._limit):
            if not (turn := self._waiting.popleft()).done():
                self._active += 1
                turn.set_result(None)

    def succeeded(self) -> None:
        self._limit = min(self.most, self._limit + 1 / self._limit)

    def pushed_back(self, started: float, wait: float) -> None:
        now = time.monotonic()
        self._open_at = max(self._open_at, now + wait)
        if started >= self._cut_at:  # calls that left before the last cut say nothing new
            self._limit, self._cut_at = max(1.0, self._limit / 2), now


class Pace:
    """Spreads requests or tokens evenly over each minute."""

    def __init__(self, per_minute: float | None) -> None:
        self._seconds_each = 60 / per_minute if per_minute else 0
        self._free_at = 0.0
        self._turn = asyncio.Lock()

    async def take(self, amount: float) -> None:
        if self._seconds_each:
            async with self._turn:
                while (pause := self._free_at - time.monotonic()) > 0:
                    await asyncio.sleep(pause)
                self._free_at = time.monotonic() + amount * self._seconds_each

    def correct(self, amount: float) -> None:
        """Account for what a call used beyond its estimate."""
        self._free_at += amount * self._seconds_each


class Budget:
    """A hard cap in US dollars. A call holds the most it could cost until its bill is known."""

    def __init__(self, cap: float) -> None:
        self.cap = cap
        self._spent = self._held = 0.0
        self._settled = asyncio.Event()

    def allows(self, most: float) -> bool:
        return not most or self._spent + self._held + most <= self.cap

    def refusal(self, most: float) -> Failure:
        return Failure(
            Kind.BUDGET,
            f"${self._spent:.4f} of ${self.cap:g} is spent, and one more call could "
            f"cost up to ${most:.4f}",
        )

    def reserve(self, most: float) -> None:
        self._held += most

    async def hold(self, most: float) -> None:
        """Reserve, once other calls have left room."""
        while not self.allows(most):
            if not self._held:
                raise self.refusal(most)
            self._settled.clear()
            await self._settled.wait()
        self.reserve(most)

    def settle(self, held: float, cost: float) -> None:
        self._held -= held
        if self._held < _ROUNDING:
            self._held = 0.0
        self._spent += cost
        self._settled.set()
