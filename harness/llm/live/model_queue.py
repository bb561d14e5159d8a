"""One model's queue of single calls. Queues run side by side, so a slow one holds up no other."""

import asyncio
import time
from collections import deque
from collections.abc import Coroutine, Mapping
from dataclasses import replace
from typing import Any

from harness.data.prediction import Call, Reply
from harness.llm.failures import RETRIED, Failure, Kind
from harness.llm.live import outage
from harness.llm.live.concurrency_limiter import ConcurrencyLimiter
from harness.llm.live.rate_limiter import ModelRateLimiter
from harness.llm.live.refusals import Slot
from harness.llm.policy import Job, Remedy, backoff
from harness.llm.recorder import Recorder
from harness.llm.request import Request
from harness.llm.transports.base import Transport
from harness.llm.truncation import prompt_was_cut
from harness.runtime.progress import Progress

ATTEMPTS = 12
_FIRST_ATTEMPTS = 6  # in all, for a model that has never answered
_OVERLOADED = 529  # Anthropic's status, which a wrong address would not give
_CLAIM_POLL_SECONDS = 0.1


class ModelQueue:
    """One task takes jobs off the queue as the limits allow, and starts a task to send each.

    Everything here runs on the event loop.
    """

    def __init__(
        self,
        transport: Transport,
        recorder: Recorder,
        limiter: ConcurrencyLimiter,
        progress: Progress,
    ) -> None:
        self._transport, self._recorder, self._progress = transport, recorder, progress
        self._policy, self._cache, self._ledger = recorder.policy, recorder.cache, recorder.ledger
        self._limiter, self._rates = limiter, ModelRateLimiter(self._policy.registered.model)
        self._outage = outage.Outage(self._policy.name, progress)
        self._jobs: deque[Job] = deque()
        self._outcomes: dict[str, asyncio.Future[Call]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._dispatching = False
        self._first_failures = 0
        self._first_pause = 0.0
        """How long to wait before the next call to a model that has never answered."""

    async def add(self, requests: Mapping[str, Request]) -> dict[str, asyncio.Future[Call]]:
        outcomes = {key: asyncio.get_running_loop().create_future() for key in requests}
        self._outcomes |= outcomes
        self._jobs.extend(Job(key, request) for key, request in requests.items())
        self._progress.expect(self._policy.name, len(requests))
        self._wake()
        return outcomes

    async def close(self) -> None:
        self._jobs.clear()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._transport.close()

    def _wake(self) -> None:
        if not self._dispatching:
            self._dispatching = True
            self._spawn(self._dispatch())

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        return task

    def _task_ended(self, task: asyncio.Task[None]) -> None:
        """After an error of our own, such as a full disk, nothing more is paid for."""
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._jobs.clear()
            while self._outcomes:
                _, outcome = self._outcomes.popitem()
                outcome.set_exception(error)
                outcome.exception()  # one waiter reports it for all

    async def _dispatch(self) -> None:
        try:
            while self._jobs:
                await self._start(self._jobs.popleft())
        finally:
            self._dispatching = False

    async def _start(self, job: Job) -> None:
        if not self._policy.stopped:
            if self._outage.ongoing:
                await self._outage.wait_to_probe()
            elif not self._policy.has_answered:
                await asyncio.sleep(self._first_pause)
            await self._rates.wait(job.request)
        if self._policy.stopped:
            self._finish(job, error=self._policy.explain(self._policy.stopped))
            return
        body = self._policy.body(job)
        try:
            reserved = await self._recorder.reserve(job)
        except Failure as failure:
            self._handle(job, failure)
            return
        try:
            slot = await self._limiter.acquire()
        except asyncio.CancelledError:
            self._ledger.release(reserved)
            raise
        sending = self._spawn(self._attempt(job, body, slot, reserved))
        # Calls go one at a time until the model answers, so that a mistake costs only one.
        if self._outage.ongoing or not self._policy.has_answered:
            await asyncio.wait([sending])

    async def _attempt(self, job: Job, body: dict[str, Any], slot: Slot, reserved: float) -> None:
        claimed = self._cache.claim(job.key)
        try:
            if not claimed:  # another process is asking for the same reply
                self._spawn(self._requeue(job, _CLAIM_POLL_SECONDS))
            elif reply := self._cache.get(job.key):  # another process has already got it
                self._finish(job, reply=reply)
            elif self._policy.stopped:
                self._finish(job, error=self._policy.explain(self._policy.stopped))
            elif job.key in self._outcomes:
                await self._send(job, body, slot, reserved)
        finally:
            self._limiter.release()
            self._cache.claim(job.key, release=True)
            self._ledger.release(reserved)

    async def _send(self, job: Job, body: dict[str, Any], slot: Slot, reserved: float) -> None:
        started = time.monotonic()
        try:
            reply, headers = await self._transport.send(body)
        except asyncio.CancelledError:
            self._ledger.record_unconfirmed(reserved)
            raise
        except Failure as failure:
            self._recorder.record_failure(failure, reserved)
            self._limiter.failed(slot, failure)
            self._handle(job, failure)
            return
        self._limiter.succeeded(slot)
        self._rates.observe(job.request, reply, headers, self._limiter.in_flight)
        finish = "too_long" if prompt_was_cut(job.request, reply) else reply.finish
        seconds = round(time.monotonic() - started, 4)
        self._policy.answered(job.changes)
        self._keep(job, replace(reply, finish=finish, seconds=seconds), reserved)

    def _keep(self, job: Job, reply: Reply, reserved: float) -> None:
        self._outage.answered()
        reply = self._recorder.record(job.key, reply, job.changes, reserved)
        self._finish(job, reply=reply, sent=True)

    def _handle(self, job: Job, failure: Failure) -> None:
        if failure.kind in RETRIED:
            if not self._policy.has_answered:
                self._count_first_failure(failure)
            elif self._is_waited_out(job, failure):
                return
        decision = self._policy.decide(job, failure)
        if isinstance(decision, Reply):
            self._keep(job, decision, 0)
        elif decision is Remedy.RESEND:
            self._jobs.appendleft(job)
            self._wake()
        elif decision is Remedy.RETRY:
            self._spawn(self._requeue(job, backoff(job.retries, failure)))
        else:
            self._finish(job, error=self._policy.explain(failure))
            if not self._policy.has_answered:
                self._skip_ahead()

    def _is_waited_out(self, job: Job, failure: Failure) -> bool:
        """Requeue a job whose failure is the endpoint's trouble, at no cost to its attempts."""
        job.first_failed = job.first_failed or time.monotonic()
        if failure.kind is Kind.RATE_LIMITED:
            if time.monotonic() - job.first_failed > outage.PATIENCE_SECONDS:
                self._policy.stop(failure)
                return False
            job.refusals += 1
            delay = backoff(job.refusals, failure)
            self._outage.rate_limited(delay, self._policy.quote(failure))
            self._spawn(self._requeue(job, delay))
        else:
            self._outage.failed(job.key, job.first_failed, failure, self._policy.quote(failure))
            if self._outage.too_long:
                self._policy.stop(failure)
            if not self._outage.ongoing:
                return False
            self._jobs.append(job)
            self._skip_ahead()
            self._wake()
        return True

    def _count_first_failure(self, failure: Failure) -> None:
        """A model that has never answered gets few tries, so that a wrong address fails fast."""
        busy = failure.kind is Kind.RATE_LIMITED or failure.status == _OVERLOADED
        self._first_failures += 1
        self._first_pause = backoff(self._first_failures, failure) / (1 if busy else 2)
        if self._first_failures >= (ATTEMPTS if busy else _FIRST_ATTEMPTS):
            self._first_failures, self._first_pause = 0, 0
            self._policy.stop(failure)

    def _skip_ahead(self) -> None:
        """Try a distant post next, in case a run of bad posts is the trouble."""
        self._jobs.rotate(-(len(self._jobs) // 3))

    async def _requeue(self, job: Job, delay: float) -> None:
        await asyncio.sleep(delay)
        self._jobs.appendleft(job)
        self._wake()

    def _finish(self, job: Job, **call: Any) -> None:
        if outcome := self._outcomes.pop(job.key, None):
            outcome.set_result(Call(key=job.key, **call))
            self._progress.advance(self._policy.name)
