"""The client that systems call: answers from the cache where it can, and sends the rest."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Self

from harness.data.prediction import Call, Reply
from harness.llm.cache import Cache
from harness.llm.failures import Kind
from harness.llm.limits import Budget, Gate
from harness.llm.model import Model, total
from harness.llm.receipts import Receipts
from harness.llm.request import Keys, Request
from harness.llm.transports import weights
from harness.runtime import loop
from harness.runtime.errors import InputError
from harness.runtime.progress import Progress

if TYPE_CHECKING:
    from harness.llm.batching import Batcher
    from harness.llm.lane import Lane

_NOT_CACHED = "the reply is not in the cache, and --offline allows no call"


class Client:
    """Use as a context manager: leaving it cancels whatever is still in flight."""

    def __init__(
        self,
        cache: Cache,
        *,
        concurrency: int = 16,
        timeout: float = 300,
        budget: float | None = None,
        offline: bool = False,
    ) -> None:
        self._cache, self._concurrency, self._timeout = cache, concurrency, timeout
        self._budget = None if budget is None else Budget(budget)
        self._offline = offline
        self._progress = Progress()
        self._keys: dict[int, tuple[Model, Keys]] = {}
        self._lanes: dict[str, Lane] = {}
        self._gates: dict[str, Gate] = {}
        self._started: dict[str, Reply | asyncio.Future[Call]] = {}
        self._answered: set[str] = set()
        """The models that have replies in the cache."""
        self._batchers: dict[str, Batcher] = {}
        self._batch_owner: str | None = None
        self.sent = 0
        self.spent: float | None = 0.0
        """US dollars; None once a call of unknown cost was sent."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._lanes:
                loop.wait(self._close())
        finally:
            self._progress.close()

    @property
    def stops(self) -> set[Kind]:
        """Why models have been given up."""
        senders: list[Lane | Batcher] = [*self._lanes.values(), *self._batchers.values()]
        return {each.caller.stopped.kind for each in senders if each.caller.stopped}

    @property
    def out_of_money(self) -> bool:
        return Kind.BUDGET in self.stops

    def try_again(self) -> None:
        """Give another chance to the models that were given up on their very first posts."""
        for lane in self._lanes.values():
            lane.revive()

    def use_batches(self, models: Iterable[Model], owner: str) -> None:
        """From now on make no single call, and take up these models' open batches."""
        self._batch_owner = owner
        for model in models:
            self._batcher(model)

    def fill(self, ask: Callable[[], object]) -> None:
        """Get the replies that `ask` needs through batches.

        It is called again after each round, since one reply can lead to another request.
        """
        batchers = self._batchers.values()
        while True:
            ask()
            for batcher in batchers:
                batcher.submit()
            if not any(batcher.waiting for batcher in batchers):
                break
            for batcher in batchers:
                for reply in batcher.collect():
                    self._count(reply)
        for identity, batcher in self._batchers.items():
            batcher.finish(answered=identity in self._answered)

    def check(self, requests: Sequence[Request]) -> None:
        """Raise if a model that these would have to call lacks a key, a price or an extra."""
        for request in () if self._offline else requests:
            if not self.cached(self.key(request)):
                self._lane(request.model)

    def key(self, request: Request) -> str:
        return self._keys_for(request.model)(request)

    def cached(self, key: str) -> Reply | None:
        return self._cache.get(key)

    def start(self, requests: Sequence[Request]) -> list[str]:
        """Begin on requests without waiting. Every model is checked before any is called."""
        keys = list(map(self.key, requests))
        missing: dict[str, Request] = {}
        for key, request in zip(keys, requests, strict=True):
            if key not in self._started and key not in missing:
                if reply := self._cache.get(key):
                    self._started[key] = reply
                    self._answered.add(self._keys_for(request.model).identity)
                elif self._batch_owner:
                    if reply := self._batcher(request.model).add(key, request):
                        self._started[key] = reply
                elif not self._offline:
                    missing[key] = request
        if missing:
            models = {id(request.model): request.model for request in missing.values()}
            lanes = {number: self._lane(model) for number, model in models.items()}
            for number, model in models.items():
                identity = self._keys_for(model).identity
                Receipts(self._cache.folder).check_none(identity, missing)
                lanes[number].vouched = identity in self._answered
            loop.wait(self._enqueue(missing, lanes))
        return keys

    def complete(self, requests: Sequence[Request]) -> list[Call]:
        """A call for each request, in order. Identical requests are sent once."""
        keys = self.start(requests)
        found = {key: self._started.pop(key, None) for key in dict.fromkeys(keys)}
        if flying := [each for each in found.values() if isinstance(each, asyncio.Future)]:
            loop.wait(_landed(flying))
        calls = []
        for key, request in zip(keys, requests, strict=True):
            reply, sent, error = found[key], False, _NOT_CACHED
            if isinstance(reply, asyncio.Future):
                call = reply.result()
                reply, sent, error = call.reply, call.sent, call.error or ""
                found[key] = reply or found[key]  # a twin later in the list was not sent
            elif not reply and self._batch_owner:
                error = self._batcher(request.model).reason(key)
            if sent and reply:
                self._count(reply)
            calls.append(
                Call(
                    key=key,
                    messages=request.messages,
                    reply=reply and request.model.priced(reply),
                    sent=sent,
                    error=None if reply else error,
                )
            )
        return calls

    def _count(self, reply: Reply) -> None:
        self.sent += 1
        self.spent = total([self.spent, reply.cost_usd])

    def _batcher(self, model: Model) -> "Batcher":
        keys = self._keys_for(model)
        if keys.identity not in self._batchers:
            from harness.llm.batching import Batcher
            from harness.llm.transports.choice import check_batches

            check_batches(model)
            self._batchers[keys.identity] = Batcher(
                model, keys, self._cache, self._budget, self._timeout, str(self._batch_owner)
            )
        return self._batchers[keys.identity]

    def _keys_for(self, model: Model) -> Keys:
        if id(model) not in self._keys:  # holding the model keeps its id from being reused
            self._keys[id(model)] = model, Keys(model, self._endpoint(model))
        return self._keys[id(model)][1]

    def _endpoint(self, model: Model) -> str | None:
        if model.provider != "local":
            return model.public().api_base
        if found := weights.find(model.model, download=not self._offline):
            return found.identity
        # A colleague replaying an exported cache need not have the weights.
        seen = {r.endpoint for _, r in self._cache.replies() if r.model == model.model}
        if len(seen) > 1:
            raise InputError(
                f"The cache has replies from {len(seen)} versions of {model.model}. "
                "Run once without --offline, so that its weights are fetched."
            )
        return seen.pop() if seen else None

    def _lane(self, model: Model) -> "Lane":
        from harness.llm.caller import Caller
        from harness.llm.lane import Lane
        from harness.llm.transports.choice import open_transport

        name = model.model_dump_json()
        if name not in self._lanes:
            local = model.provider == "local"
            place = "local" if local else model.url or model.provider
            gate = self._gates.setdefault(place, Gate(1 if local else self._concurrency))
            caller = Caller(model, open_transport(model, self._timeout), gate, self._budget)
            self._lanes[name] = Lane(caller, self._cache, self._progress)
        return self._lanes[name]

    async def _enqueue(self, missing: dict[str, Request], lanes: dict[int, "Lane"]) -> None:
        from harness.llm.lane import Job

        jobs: dict[Lane, list[Job]] = {}
        for key, request in missing.items():
            outcome = self._started[key] = asyncio.get_running_loop().create_future()
            job = Job(key, self._keys_for(request.model).endpoint, request, outcome)
            jobs.setdefault(lanes[id(request.model)], []).append(job)
        for lane, queue in jobs.items():
            lane.add(queue)

    async def _close(self) -> None:
        await asyncio.gather(*(lane.close() for lane in self._lanes.values()))


async def _landed(flying: list["asyncio.Future[Call]"]) -> None:
    for outcome in flying:
        if not outcome.done():
            await asyncio.shield(outcome)
