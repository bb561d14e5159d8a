"""Learning an endpoint's limits from the calls that it refuses with a 429.

A provider that is short of capacity refuses a few calls at any rate, and slowing down for those
gains nothing. A real limit refuses many calls once it is passed, so only a run of refusals counts.
Calls then stay just under the number in flight or the rate that was accepted, and later try more.
"""

from bisect import bisect_left
from collections import deque
from math import inf
from typing import NamedTuple

from harness.llm.live.rate_limiter import now

_RUN, _RUN_SPAN = 4, 8  # this many refusals among this many calls show a limit
_HEADROOM = 0.97  # the share of the accepted rate that is used
_ENOUGH_CALLS, _ENOUGH_SECONDS = 40, 4  # a rate is measured over at least these, if it can be
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 5  # seconds, after a refusal that names no long wait
_PROBE_CALLS, _PROBE_SECONDS = 150, 10  # a level is 5% higher once both have passed
_QUIET_SECONDS = 30  # the wait that a lone refusal names is kept, if none came for this long
_MEMORY_SECONDS = 180


class Slot(NamedTuple):
    """The place of one call among the calls to an endpoint."""

    number: int
    started: float
    in_flight: int
    """How many calls were in flight at the start, this one included."""


class Refusals:
    def __init__(self) -> None:
        self.paused_until = 0.0
        self._sent = self._most_in_flight = 0
        self._accepted: deque[float] = deque()
        """When each recent call was sent, unless it has been refused."""
        self._refused: deque[Slot] = deque(maxlen=_RUN)
        self._reopenings: deque[float] = deque(maxlen=_ENOUGH_CALLS)
        """When each recent pause ended."""
        self._slots = self._rate = inf
        self._learnt_at = 0.0
        self._longest_closure = 0.0
        """The most seconds for which the endpoint has accepted no call. Its window is longer."""
        self._probe_seconds = self._boost = 1.0

    def safe_in_flight(self) -> float:
        return self._slots * self._probing()

    def safe_rate(self) -> float:
        return self._rate * self._boost * self._probing()

    def sent(self, in_flight: int) -> Slot:
        started, accepted = now(), self._accepted
        if accepted and started - max(accepted[-1], self.paused_until) > 1 + 2 / self._rate:
            self._reopenings.clear()  # a rate that is measured across idle time is too low
        accepted.append(started)
        while accepted[0] < started - _MEMORY_SECONDS:
            accepted.popleft()
        self._sent += 1
        return Slot(self._sent, started, in_flight)

    def answered(self, slot: Slot) -> None:
        self._most_in_flight = max(self._most_in_flight, slot.in_flight)

    def refused(self, slot: Slot, retry_after: float | None) -> None:
        if slot.started in self._accepted:
            self._accepted.remove(slot.started)
        is_news = slot.started > self._learnt_at  # or it was sent before the limit was learnt
        if slot.in_flight > self._slots:  # this shows nothing wrong with the calls in the slots
            if is_news:
                self._slots, self._learnt_at = slot.in_flight - 1, now()
            return
        is_first = not self._refused or slot.started > self._refused[-1].started + _QUIET_SECONDS
        if is_first and retry_after:
            self._pause(retry_after)
        # A wait of one second is often a much shorter one that was rounded up.
        long_wait = retry_after if retry_after and retry_after > 1 else None
        self._refused.append(slot)
        run = [other for other in self._refused if slot.number - other.number < _RUN_SPAN]
        if len(run) < _RUN and not long_wait:
            # At a higher rate, a real limit soon shows as a run, and chance refusals do not.
            if is_news:
                self._boost = min(self._boost * (2 if len(run) == 1 else 1.2), 1e6)
            return
        others = min(other.in_flight for other in run) - 1
        is_open = self._count_since(self._learnt_at) >= _RUN
        self._learnt_at, self._boost = now(), 1
        # A limit on calls in flight refuses none until the most that it has taken are there.
        if is_open and self._rate == inf and others >= max(1, 0.9 * self._most_in_flight):
            self._slots = others
            self._probe_seconds = max(_PROBE_SECONDS, _PROBE_CALLS / others)
        else:
            self._pause(long_wait)
            self._slots, self._rate = inf, self._accepted_rate()

    def _pause(self, seconds: float | None) -> None:
        """Without `seconds`, the pause is half as long as the endpoint has been closed."""
        last_accepted = self._accepted[-1] if self._accepted else now()
        shortest = max(_SHORTEST_PAUSE, min(1, 3 / self._rate))  # it leaves three calls to spare
        seconds = seconds or min(max(shortest, (now() - last_accepted) / 2), _LONGEST_PAUSE)
        self.paused_until = max(self.paused_until, now() + seconds)
        self._longest_closure = max(self._longest_closure, self.paused_until - last_accepted)

    def _accepted_rate(self) -> float:
        """Each pause ends as the allowance returns, so the calls between two ends measure it."""
        end = self.paused_until
        while self._reopenings and not self._count_since(self._reopenings[-1]):
            self._reopenings.pop()  # the endpoint turned out to be closed still
        self._reopenings.append(end)
        measurable = [
            time
            for time in self._reopenings
            if end - time > _ENOUGH_SECONDS and self._count_since(time) >= _ENOUGH_CALLS
        ]
        start = max(measurable, default=self._reopenings[0])
        if self._count_since(start) < _RUN:
            rate = self._rate if self._rate < inf else max(1, self._count_since(now() - 1))
        else:  # the last third counts for more if the calls began far below the limit
            rate = max(self._rate_over(end - start), 0.9 * self._rate_over((end - start) / 3))
        # A sliding window reopens only as fast as it once filled, so a short measure is too low.
        if self._longest_closure > 1.2:
            rate = max(rate, self._rate_over(4 * self._longest_closure))
        elif end - start < _ENOUGH_SECONDS:
            rate = max(rate, min(0.9 * self._rate, 0.8 * self._rate_over(_ENOUGH_SECONDS)))
        self._probe_seconds = max(min(max(end - start, 2), _PROBE_SECONDS), _PROBE_CALLS / rate)
        return rate

    def _rate_over(self, seconds: float) -> float:
        """The rate to keep to, judged by this many seconds before the end of the pause."""
        start = max(self.paused_until - seconds, self._accepted[0] if self._accepted else 0)
        return _HEADROOM * self._count_since(start) / (self.paused_until - start)

    def _count_since(self, time: float) -> int:
        return len(self._accepted) - bisect_left(self._accepted, time)

    def _probing(self) -> float:
        """A factor that stays near 1 for a while after a refusal, and then rises ever faster."""
        waited = max(0, now() - max(self._learnt_at, self.paused_until)) / self._probe_seconds
        return 1 + 0.05 * waited**2
