"""Adaptive concurrency: over HTTP, and for a simulated minute against servers with limits."""

import asyncio
import math
import random
import selectors
from bisect import bisect
from contextlib import closing

import pytest

import harness
from harness.llm.failures import Failure, Kind
from harness.llm.live.concurrency_limiter import ConcurrencyLimiter, FixedLimiter
from harness.llm.live.rate_limiter import now
from tests.support.files import shouting_posts
from tests.support.server import Answer, capitals, slowly


def run(server, posts, model="direct/m", **options):
    data = shouting_posts(posts)
    return harness.run(data=data, models=model, api_base=server.url, **options).summary


def test_concurrency_rises_by_default_and_the_option_is_a_ceiling(servers):
    free, capped = servers(slowly(0.4)), servers(slowly(0.2))
    run(free, 300)
    run(capped, 150, concurrency=24)
    assert free.peak > 48 and 16 < capped.peak <= 24


def test_a_server_that_takes_calls_in_turn_is_not_swamped_into_timeouts(server):
    free_at = 0

    def one_at_a_time(seen):
        nonlocal free_at
        free_at = max(free_at, seen.time) + 0.1
        return Answer(capitals(seen).text, delay=free_at - seen.time)

    server.script = one_at_a_time
    assert run(server, 30, timeout=1).complete and len(server.seen) == 30


@pytest.mark.parametrize(
    ("model", "header"),
    [
        ("direct/m", "x-ratelimit-{}-requests"),
        ("openai/m", "x-ratelimit-{}-requests"),
        ("anthropic/m", "anthropic-ratelimit-requests-{}"),
    ],
)
def test_headers_that_show_a_spent_allowance_slow_calls_to_its_refill(server, model, header):
    values = {"limit": "600", "remaining": "0", "reset": "1m0s"}
    headers = {header.format(part): value for part, value in values.items()}
    server.script = lambda seen: Answer(capitals(seen).text, headers=headers)
    run(server, 9, model)
    assert server.seen[-1].time - server.seen[0].time > 0.6


class SimulatedClock(selectors.SelectSelector):
    """Lets an event loop skip its sleeps."""

    seconds = 1000.0

    def select(self, timeout):
        self.seconds += max(timeout or 0, 1e-7)
        return []


class Endpoint:
    """It answers `rate` calls a second, if its limit is kept."""

    def __init__(self, limit, rate, latency, retry_after):
        self.limit, self.rate, self.latency, self.retry_after = limit, rate, latency, retry_after
        self.random = random.Random(0)
        self.allowance, self.counted_at = rate, SimulatedClock.seconds
        self.workers = asyncio.Semaphore(int(rate * latency) if limit == "queue" else 9999)
        self.active = self.answered = self.refused = 0

    async def answer(self):
        await asyncio.sleep(0.004)
        self.allowance = min(self.rate, self.allowance + (now() - self.counted_at) * self.rate)
        self.counted_at = now()
        size = {"requests": 1, "tokens": self.random.uniform(0.4, 1.6)}.get(self.limit, 0)
        full = self.limit == "slots" and self.active >= self.rate * self.latency
        if full or size > self.allowance:
            self.refused += 1
            wait = 0.2 if full else (size - self.allowance) / self.rate
            raise Failure(Kind.RATE_LIMITED, "", self.retry_after(wait))
        self.allowance -= size
        self.active += 1
        async with self.workers:
            await asyncio.sleep(self.latency * self.random.uniform(0.6, 1.4))
        self.active -= 1
        self.answered += 1


class WindowedEndpoint:
    """It counts calls in a window of some seconds, and also refuses a share of them by chance."""

    def __init__(self, rate, window, sliding=False, chance=0):
        self.rate, self.window, self.sliding, self.chance = rate, window, sliding, chance
        self.random, self.accepted = random.Random(0), []
        self.answered = self.refused = 0

    async def answer(self):
        await asyncio.sleep(0.004)
        start = now() - (self.window if self.sliding else (now() - 1000) % self.window)
        full = len(self.accepted) - bisect(self.accepted, start) >= self.rate * self.window
        if full or self.random.random() < self.chance:
            self.refused += 1
            raise Failure(Kind.RATE_LIMITED, "", None if full else 1)
        self.accepted.append(now())
        await asyncio.sleep(self.random.uniform(0.6, 1.4))
        self.answered += 1


def answered_in_a_minute(endpoint, ceiling=None):
    clock = SimulatedClock()
    loop = asyncio.SelectorEventLoop(clock)
    loop.time = lambda: clock.seconds
    with closing(loop):
        return loop.run_until_complete(call_for_a_minute(endpoint, ceiling))


async def call_for_a_minute(endpoint, ceiling):
    limiter, calls = ConcurrencyLimiter(ceiling, timeout=300), []

    async def call(slot):
        try:
            await endpoint.answer()
            limiter.succeeded(slot)
        except Failure as failure:
            limiter.failed(slot, failure)
        limiter.release()

    await call(await limiter.acquire())
    while now() < SimulatedClock.seconds + 60:
        calls.append(asyncio.create_task(call(await limiter.acquire())))
    answered = endpoint.answered
    await asyncio.gather(*calls)
    return answered


@pytest.mark.parametrize("retry_after", [math.ceil, float, lambda _: None])
@pytest.mark.parametrize(("rate", "latency"), [(80, 1), (20, 0.2), (8, 1)])
@pytest.mark.parametrize("limit", ["requests", "tokens", "slots", "queue"])
def test_a_minute_reaches_the_limit_with_few_refusals(limit, rate, latency, retry_after):
    endpoint = Endpoint(limit, rate, latency, retry_after)
    assert answered_in_a_minute(endpoint) > 0.85 * 60 * rate
    assert endpoint.refused < 0.05 * endpoint.answered


@pytest.mark.parametrize("sliding", [False, True])
@pytest.mark.parametrize("window", [1, 10, 60])
def test_a_minute_reaches_a_limit_that_is_counted_in_windows(window, sliding):
    endpoint = WindowedEndpoint(80, window, sliding)
    assert answered_in_a_minute(endpoint) > 0.85 * 60 * 80
    assert endpoint.refused < 0.05 * endpoint.answered


@pytest.mark.parametrize("chance", [0.01, 0.05])
def test_refusals_by_chance_do_not_slow_a_run(chance):
    endpoint = WindowedEndpoint(math.inf, 1, chance=chance)
    assert answered_in_a_minute(endpoint, ceiling=40) > 0.85 * 60 * 40


@pytest.mark.parametrize("value", ["", "soon", "-1", "nan", "inf", "1.2.3s", "2020-13-01T"])
@pytest.mark.parametrize("part", ["limit", "remaining", "reset"])
def test_a_header_that_cannot_be_read_is_passed_over(server, part, value):
    values = {"limit": "6000", "remaining": "0", "reset": "1s", part: value}
    headers = {f"x-ratelimit-{name}-requests": text for name, text in values.items()}
    server.script = lambda seen: Answer(capitals(seen).text, headers=headers)
    assert run(server, 3).complete


def test_one_call_at_a_time_leaves_no_pause_after_a_slow_reply():
    """The embedded model is slow on the first post of a prompt, and would then sit idle."""
    latencies = [30, 1, 1, 1, 1]

    async def call_in_turn():
        limiter, started = ConcurrencyLimiter(1, timeout=300), now()
        for latency in latencies:
            slot = await limiter.acquire()
            await asyncio.sleep(latency)
            limiter.succeeded(slot)
            limiter.release()
        return now() - started

    clock = SimulatedClock()
    with closing(asyncio.SelectorEventLoop(clock)) as loop:
        loop.time = lambda: clock.seconds
        assert loop.run_until_complete(call_in_turn()) == pytest.approx(sum(latencies), abs=0.01)


def test_an_error_of_the_embedded_model_leaves_all_its_slots_in_use():
    async def fail_then_fill():
        limiter = FixedLimiter(4)
        limiter.failed(await limiter.acquire(), Failure(Kind.UNAVAILABLE, "Compute error."))
        limiter.release()
        for _ in range(4):
            await asyncio.wait_for(limiter.acquire(), 5)
        return limiter.in_flight

    assert asyncio.run(fail_then_fill()) == 4
