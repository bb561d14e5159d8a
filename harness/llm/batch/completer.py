"""The completer that gathers requests into batches, in rounds."""

from collections.abc import Collection, Iterable, Mapping

from harness.data.prediction import Call
from harness.llm.batch.model_batches import ModelBatches
from harness.llm.cache import Cache
from harness.llm.completer import Completer
from harness.llm.ledger import Ledger
from harness.llm.model import Model
from harness.llm.model_registry import ModelRegistry
from harness.llm.policy import FailurePolicy
from harness.llm.request import Request


class BatchCompleter(Completer):
    """`complete` waits for nothing: it adds each request to the next round, and gives no reply.

    The caller asks for everything, calls `run_round`, and asks again, until no round is needed.
    By then the replies are in the cache, where the client finds them.
    """

    def __init__(
        self, models: ModelRegistry, cache: Cache, ledger: Ledger, timeout: float, owner: str
    ) -> None:
        self._models, self._cache, self._ledger = models, cache, ledger
        self._timeout, self._owner = timeout, owner
        self._batches: dict[str, ModelBatches] = {}

    def take_up(self, models: Iterable[Model]) -> None:
        """Take up the batches that an earlier process left open for these models."""
        for model in models:
            self._batches_of(model)

    def complete(self, requests: Mapping[str, Request]) -> dict[str, Call]:
        return {
            key: self._batches_of(request.model).add(key, request)
            for key, request in requests.items()
        }

    def run_round(self) -> bool:
        """Submit what has been gathered, and wait for it. False means that there was nothing."""
        for batches in self._batches.values():
            batches.submit()
        waiting = [batches for batches in self._batches.values() if batches.any_open]
        for batches in waiting:
            batches.collect()
        if not waiting:
            for batches in self._batches.values():
                batches.stop_if_over_budget()
        return bool(waiting)

    def policies(self) -> Collection[FailurePolicy]:
        return [batches.policy for batches in self._batches.values()]

    def _batches_of(self, model: Model) -> ModelBatches:
        registered = self._models[model]
        identity = registered.keys.identity
        if identity not in self._batches:
            self._batches[identity] = ModelBatches(
                registered, self._cache, self._ledger, self._timeout, self._owner
            )
        return self._batches[identity]
