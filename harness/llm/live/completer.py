"""The completer that makes single calls, through a queue for each model."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing

from harness.data.prediction import Call
from harness.llm.batch.jobs import check_not_in_a_batch
from harness.llm.completer import Completer
from harness.llm.ledger import Ledger
from harness.llm.live.concurrency_limiter import ConcurrencyLimiter, FixedLimiter
from harness.llm.live.model_queue import ATTEMPTS, ModelQueue
from harness.llm.model import Model
from harness.llm.model_registry import ModelRegistry, RegisteredModel
from harness.llm.policy import FailurePolicy
from harness.llm.recorder import Recorder
from harness.llm.request import Request
from harness.llm.transports.base import Transport
from harness.runtime import event_loop
from harness.runtime.config import RuntimeConfig
from harness.runtime.progress import Progress


class LiveCompleter(Completer):
    def __init__(self, models: ModelRegistry, ledger: Ledger, config: RuntimeConfig) -> None:
        super().__init__(models, ledger, config)
        self._progress = Progress()
        self._queues: dict[RegisteredModel, ModelQueue] = {}
        self._limiters: dict[str, ConcurrencyLimiter] = {}
        self._outcomes: dict[str, asyncio.Future[Call]] = {}

    def check(self, request: Request) -> None:
        self._open_queue(self._models[request.model])

    def start(self, requests: Mapping[str, Request]) -> None:
        by_model: dict[RegisteredModel, dict[str, Request]] = defaultdict(dict)
        for key, request in requests.items():
            if key not in self._outcomes:
                by_model[self._models[request.model]][key] = request
        for model, new_requests in by_model.items():
            check_not_in_a_batch(self._models.cache.folder, model.identity, new_requests)
            self._open_queue(model)
        for model, new_requests in by_model.items():
            self._outcomes |= event_loop.wait(self._queues[model].add(new_requests))

    def started(self, key: str) -> bool:
        return key in self._outcomes

    def complete(self, requests: Mapping[str, Request]) -> dict[str, Call]:
        self.start(requests)
        return event_loop.wait(_results({key: self._outcomes.pop(key) for key in requests}))

    def close(self) -> None:
        with closing(self._progress):
            if self._queues:
                event_loop.wait(self._close_queues())

    def _open_queue(self, registered: RegisteredModel) -> None:
        if registered in self._queues:
            return
        model, timeout = registered.model, self._config.timeout
        transport = open_transport(model, timeout, registered.endpoint)
        limiter = self._limiter(model)
        self.policies.append(policy := FailurePolicy(registered, transport.key_variable, ATTEMPTS))
        recorder = Recorder(policy, self._models.cache, self._ledger)
        self._queues[registered] = ModelQueue(transport, recorder, limiter, self._progress)

    def _limiter(self, model: Model) -> ConcurrencyLimiter:
        """Models share their endpoint's limit. So do embedded models of equal `n_parallel`."""
        if model.provider == "local":
            from harness.llm.transports.local import slots

            endpoint, limiter = f"local/{slots(model)}", FixedLimiter(slots(model))
            return self._limiters.setdefault(endpoint, limiter)
        adaptive = ConcurrencyLimiter(self._config.concurrency, self._config.timeout)
        return self._limiters.setdefault(model.url or model.provider, adaptive)

    async def _close_queues(self) -> None:
        await asyncio.gather(*(queue.close() for queue in self._queues.values()))


def open_transport(model: Model, timeout: float, endpoint: str | None = None) -> Transport:
    """Each transport is imported only when it is needed, because its libraries load slowly."""
    if model.provider == "local":
        from harness.llm.transports.local import Local

        return Local(model, endpoint)
    if model.provider == "direct":
        from harness.llm.transports.direct import Direct

        return Direct(model, timeout)
    from harness.llm.transports.hosted import Hosted

    return Hosted(model, timeout)


async def _results(outcomes: Mapping[str, asyncio.Future[Call]]) -> dict[str, Call]:
    return {key: await asyncio.shield(outcome) for key, outcome in outcomes.items()}
