"""Learning an endpoint's limits from the calls that it refuses with a 429.

A 429 does not say whether too many calls were in flight, or too many were sent in a second. It is
taken as the first if it comes twice at the same number in flight, and otherwise as the second.
Either way, calls then stay just under the level that was refused, and later try a little more.
"""

from bisect import bisect
from collections import deque
from math import inf

from harness.llm.live.rate_limiter import now

_HEADROOM = 0.97  # the share of the accepted rate that is used after a refusal
_CUT, _DEEP_CUT = 0.85, 0.6  # the least that is left of the rate, after rare and frequent refusals
_ENOUGH_CALLS = 8  # accepted since a pause, to measure a rate by
_SHORTEST_WINDOW, _LONGEST_WINDOW = 2, 120  # seconds over which the accepted rate is measured
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 8  # seconds, for a refusal that names no wait
# The next refusal is risked only once it would cost little: after this many times its pause, and
# after this many calls.
_PROBE_PAUSES, _PROBE_CALLS = 30, 60


class Refusals:
    def __init__(self) -> None:
        self.paused_until = 0.0
        self._accepted: deque[float] = deque()
        """When each recent call was sent, unless it has been refused."""
        self._refused: deque[float] = deque([-inf], maxlen=4)
        self._refused_in_flight: int | None = None
        self._most_in_flight = 0
        self._slots = self._rate = inf
        self._lowest_rate = 0.0
        self._window: float = _SHORTEST_WINDOW
        self._default_pause = _FIRST_PAUSE
        self._probe_seconds = 1.0

    def safe_in_flight(self) -> float:
        return max(1, self._slots * self._probing())

    def safe_rate(self) -> float:
        return self._rate * self._probing()

    def sent(self, started: float) -> None:
        self._accepted.append(started)
        while self._accepted[0] < started - _LONGEST_WINDOW:
            self._accepted.popleft()

    def answered(self, in_flight: int) -> None:
        self._most_in_flight = max(self._most_in_flight, in_flight)

    def refused(self, started: float, others: int, rate: float, retry_after: float | None) -> None:
        """The call left with this many `others` in flight, when calls could go at this `rate`."""
        if started in self._accepted:
            self._accepted.remove(started)
        last_accepted = self._accepted[-1] if self._accepted else started
        if started > self._refused[-1]:  # or it left before the last refusal was known
            if last_accepted > self._refused[-1]:
                self._default_pause = _FIRST_PAUSE
                self._learn(others, rate)
            else:  # the endpoint is still closed
                self._default_pause = min(2 * self._default_pause, _LONGEST_PAUSE)
            self._refused.append(now())
        pause = self._default_pause if retry_after is None else retry_after
        # A call beyond the known number of slots shows nothing wrong with those within it.
        self.paused_until = max(self.paused_until, now() + (0 if others >= self._slots else pause))
        # An endpoint that stays closed for long counts its calls over a long window.
        closed_for = now() + pause - last_accepted
        self._window = min(max(self._window, 2 * closed_for), _LONGEST_WINDOW)
        calls_seconds = _PROBE_CALLS / min(self._rate, max(self._recent_rate(), 0.5))
        self._probe_seconds = max(_PROBE_PAUSES * min(closed_for, 1), calls_seconds)

    def _learn(self, in_flight: int, rate: float) -> None:
        before, self._refused_in_flight = self._refused_in_flight, in_flight
        if before is None:
            return
        # A limit on calls in flight refuses none until the most that it has ever taken are there.
        tolerance = max(before // 20, before > 3)
        at_most = in_flight >= max(self._most_in_flight, before) - tolerance
        over_rate = self._rate < inf and self._frequent()
        if at_most and 0 < in_flight <= before + tolerance and not over_rate:
            self._slots, self._rate = min(in_flight, before), self.safe_rate()
        else:
            self._slots, self._rate = inf, self._lowered(rate)

    def _lowered(self, rate: float) -> float:
        """The rate to keep to, after a refusal at this one."""
        since_pause = self._accepted_since(self.paused_until)
        measured = since_pause >= _ENOUGH_CALLS
        # No provider counts its limit over less than a second.
        accepted = since_pause / max(1, now() - self.paused_until)
        # The longer average guards against a short unlucky spell, but may include a first burst.
        accepted = max(accepted, (0.75 if measured else 1) * self._recent_rate())
        frequent = self._frequent()
        if frequent:
            accepted = min(accepted, _CUT * rate)
        first_measurement = measured and self._rate == inf
        least = 0 if first_measurement else rate * (_DEEP_CUT if frequent else _CUT)
        lowered = max(_HEADROOM * min(accepted, rate), least)
        # A provider that is short of capacity refuses a few calls at any rate. Slowing down for
        # each of those would end at a crawl, so only frequent refusals go below a floor.
        if self._rate == inf:
            self._lowest_rate = lowered / 3
        elif frequent:
            self._lowest_rate = min(self._lowest_rate, lowered / 3)
        return max(lowered, self._lowest_rate)

    def _frequent(self) -> bool:
        """Whether more than one in seven of the latest calls was refused."""
        recent = len(self._refused) == self._refused.maxlen
        return recent and self._accepted_since(self._refused[0]) < 6 * len(self._refused)

    def _recent_rate(self) -> float:
        return self._accepted_since(now() - self._window) / self._window

    def _accepted_since(self, time: float) -> int:
        return len(self._accepted) - bisect(self._accepted, time)

    def _probing(self) -> float:
        """A factor that stays near 1 for a while after a refusal, and then rises ever faster."""
        waited = max(0, now() - self.paused_until) / self._probe_seconds
        return 1 + 0.05 * min(waited, 100) ** 2
