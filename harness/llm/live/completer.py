"""The completer that makes single calls, through a queue for each model."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping

from harness.data.prediction import Call
from harness.llm.batch.jobs import BatchJobStore
from harness.llm.cache import Cache
from harness.llm.completer import Completer
from harness.llm.ledger import Ledger
from harness.llm.live.concurrency_limiter import ConcurrencyLimiter
from harness.llm.live.model_queue import ModelQueue
from harness.llm.model_registry import ModelRegistry, RegisteredModel
from harness.llm.policy import FailurePolicy
from harness.llm.recorder import Recorder
from harness.llm.request import Request
from harness.llm.transports.choice import open_transport
from harness.runtime import event_loop
from harness.runtime.progress import Progress


class LiveCompleter(Completer):
    def __init__(
        self,
        models: ModelRegistry,
        cache: Cache,
        ledger: Ledger,
        concurrency: int | None,
        timeout: float,
    ) -> None:
        self._models, self._cache, self._ledger = models, cache, ledger
        self._concurrency, self._timeout = concurrency, timeout
        self._progress = Progress()
        self._queues: dict[RegisteredModel, ModelQueue] = {}
        self._limiters: dict[str, ConcurrencyLimiter] = {}
        self._outcomes: dict[str, asyncio.Future[Call]] = {}

    def check(self, request: Request) -> None:
        self._queue(self._models[request.model])

    def start(self, requests: Mapping[str, Request]) -> None:
        by_model: dict[RegisteredModel, dict[str, Request]] = defaultdict(dict)
        for key, request in requests.items():
            if key not in self._outcomes:
                by_model[self._models[request.model]][key] = request
        for model, new_requests in by_model.items():
            BatchJobStore(self._cache.folder).check_not_open(model.keys.identity, new_requests)
            self._queue(model).policy.has_cached_replies = model.has_cached_replies
        if by_model:
            event_loop.wait(self._enqueue(by_model))

    def started(self, key: str) -> bool:
        return key in self._outcomes

    def complete(self, requests: Mapping[str, Request]) -> dict[str, Call]:
        self.start(requests)
        return event_loop.wait(_results({key: self._outcomes.pop(key) for key in requests}))

    def policies(self) -> Collection[FailurePolicy]:
        return [queue.policy for queue in self._queues.values()]

    def close(self) -> None:
        try:
            if self._queues:
                event_loop.wait(self._close_queues())
        finally:
            self._progress.close()

    def _queue(self, registered: RegisteredModel) -> ModelQueue:
        if registered not in self._queues:
            model = registered.model
            local = model.provider == "local"
            endpoint = "local" if local else model.url or model.provider
            if endpoint not in self._limiters:
                ceiling = 1 if local else self._concurrency
                self._limiters[endpoint] = ConcurrencyLimiter(ceiling, self._timeout)
            transport = open_transport(model, self._timeout)
            recorder = Recorder(
                model, registered.keys.endpoint, transport.key_variable, self._cache, self._ledger
            )
            self._queues[registered] = ModelQueue(
                model, transport, recorder, self._limiters[endpoint], self._progress
            )
        return self._queues[registered]

    async def _enqueue(self, by_model: Mapping[RegisteredModel, Mapping[str, Request]]) -> None:
        for model, requests in by_model.items():
            self._outcomes |= self._queues[model].add(requests)

    async def _close_queues(self) -> None:
        await asyncio.gather(*(queue.close() for queue in self._queues.values()))


async def _results(outcomes: Mapping[str, "asyncio.Future[Call]"]) -> dict[str, Call]:
    return {key: await asyncio.shield(outcome) for key, outcome in outcomes.items()}
