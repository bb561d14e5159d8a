"""The completer that gathers requests into batches, in rounds."""

from collections.abc import Mapping

from harness.data.prediction import Call
from harness.llm.batch.model_batches import ModelBatches
from harness.llm.completer import Completer
from harness.llm.ledger import Ledger
from harness.llm.model import Model
from harness.llm.model_registry import ModelRegistry
from harness.llm.request import Request
from harness.runtime.config import RuntimeConfig


class BatchCompleter(Completer):
    """`complete` waits for nothing: it adds each request to the next round, and gives no reply.

    The caller asks for everything, calls `run_round`, and asks again, until no round is needed.
    By then the replies are in the cache, where the client finds them.
    """

    def __init__(
        self, models: ModelRegistry, ledger: Ledger, config: RuntimeConfig, owner: str
    ) -> None:
        super().__init__(models, ledger, config)
        self._owner = owner
        self._batches: dict[str, ModelBatches] = {}

    def batches_of(self, model: Model) -> ModelBatches:
        """The first call for a model takes up the batches that an earlier process left open."""
        registered = self._models[model]
        if registered.identity not in self._batches:
            cache, timeout = self._models.cache, self._config.timeout
            batches = ModelBatches(registered, cache, self._ledger, timeout, self._owner)
            self._batches[registered.identity] = batches
            self.policies.append(batches.policy)
        return self._batches[registered.identity]

    def complete(self, requests: Mapping[str, Request]) -> dict[str, Call]:
        return {
            key: self.batches_of(request.model).add(key, request)
            for key, request in requests.items()
        }

    def run_round(self) -> bool:
        """Submit what has been gathered, and wait for it. False means that there was nothing."""
        for batches in self._batches.values():
            batches.submit()
        waiting = [batches for batches in self._batches.values() if batches.submitter.open]
        for batches in waiting:
            batches.collect()
        for batches in self._batches.values():
            if batches.over_budget and not waiting:  # no batch is left whose end could free money
                batches.policy.stop(batches.over_budget)
        return bool(waiting)
