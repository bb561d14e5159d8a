"""One model's queue of requests. Lanes run side by side, so a slow one holds up no other."""

import asyncio
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from harness.data.prediction import Call
from harness.llm.cache import Cache
from harness.llm.caller import Caller
from harness.llm.failures import FATAL, Failure, Kind
from harness.llm.request import Request
from harness.runtime.progress import Progress

_FIRST_CALLS = 3  # different posts tried, in case the trouble is the post and not the model
_CLAIM_POLL_SECONDS = 0.1
_OF_A_POST = {Kind.REJECTED, Kind.PASSING}
_MOST_REJECTIONS = 1000  # a resumed run begins with all the posts that are always rejected


class Job(NamedTuple):
    key: str
    endpoint: str | None
    request: Request
    outcome: "asyncio.Future[Call]"


class Lane:
    """Everything here runs on the event loop."""

    def __init__(self, caller: Caller, cache: Cache, progress: Progress) -> None:
        self.caller, self._cache, self._progress = caller, cache, progress
        self._queue: deque[Job] = deque()
        self._workers: set[asyncio.Task[None]] = set()
        self._false_starts = self._rejections = self._revivals = 0
        self.vouched = False
        """Whether the cache shows that the model takes such requests."""

    def add(self, jobs: Iterable[Job]) -> None:
        before = len(self._queue)
        self._queue.extend(jobs)
        self._progress.expect(self.caller.model.name, len(self._queue) - before)
        self._staff()

    def revive(self) -> None:
        """The few posts that were tried may have been the trouble, and not the model."""
        stop = self.caller.stopped
        of_posts = (
            stop and not self.caller.proven and (stop.kind in _OF_A_POST or stop.status == 403)
        )
        if of_posts and self._revivals < _FIRST_CALLS:
            self.caller.stopped, self._false_starts = None, 0
            self._revivals += 1

    async def close(self) -> None:
        self._queue.clear()
        for worker in self._workers:
            worker.cancel()
        await asyncio.gather(*self._workers, return_exceptions=True)
        await self.caller.transport.close()

    def _staff(self) -> None:
        """One worker until the model has answered, so that a mistake costs one call."""
        wanted = self.caller.gate.most if self.caller.proven else 1
        for _ in range(min(wanted - len(self._workers), len(self._queue))):
            self._workers.add(asyncio.create_task(self._work()))

    async def _work(self) -> None:
        try:
            while self._queue:
                job = self._queue.popleft()
                try:
                    self._finish(job, await self._answer(job))
                except Failure as failure:
                    self._failed(job, failure)
                except Exception as error:  # such as a full disk: pay for nothing more
                    for stranded in (job, *self._queue):
                        stranded.outcome.set_exception(error)
                        stranded.outcome.exception()  # one waiter reports it for all
                    self._queue.clear()
                self._staff()
        finally:
            self._workers.discard(asyncio.current_task())

    async def _answer(self, job: Job) -> Call:
        if self.caller.stopped:
            return Call(key=job.key, error=self.caller.reason(self.caller.stopped))
        while not self._cache.claim(job.key):
            await asyncio.sleep(_CLAIM_POLL_SECONDS)
        try:
            if reply := self._cache.get(job.key):  # another run got there first
                return Call(key=job.key, reply=reply)
            reply = await self.caller.ask(job.request)
            reply = replace(reply, endpoint=job.endpoint)
            return Call(key=job.key, reply=self._cache.keep(job.key, reply), sent=True)
        finally:
            self._cache.claim(job.key, release=True)

    def _failed(self, job: Job, failure: Failure) -> None:
        hopeless = failure.kind in FATAL or self.caller.dead
        self._rejections += (rejected := failure.kind is Kind.REJECTED)
        excused = rejected and self.vouched and self._rejections < _MOST_REJECTIONS
        if not (hopeless or excused or self.caller.proven):
            self._false_starts += 1
            hopeless = self._false_starts >= _FIRST_CALLS or failure.kind is Kind.RATE
            if not hopeless:
                self._queue.append(job)
                self._queue.rotate(-(len(self._queue) // _FIRST_CALLS))
                return
        if hopeless or failure.kind is Kind.RATE:
            self.caller.stop(failure)
        self._finish(job, Call(key=job.key, error=self.caller.reason(failure)))

    def _finish(self, job: Job, call: Call) -> None:
        job.outcome.set_result(call)
        self._progress.advance(self.caller.model.name)
