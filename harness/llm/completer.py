"""The client asks a completer for the replies that are not in the cache."""

from collections.abc import Mapping

from harness.data.prediction import Call
from harness.llm.ledger import Ledger
from harness.llm.model_registry import ModelRegistry
from harness.llm.policy import FailurePolicy
from harness.llm.request import Request
from harness.runtime.config import RuntimeConfig


class Completer:
    """This base class makes no call, as `--offline` asks. A subclass stores each reply it buys."""

    def __init__(self, models: ModelRegistry, ledger: Ledger, config: RuntimeConfig) -> None:
        self._models, self._ledger, self._config = models, ledger, config
        self.policies: list[FailurePolicy] = []
        """The policy of each model that has been called."""

    def complete(self, requests: Mapping[str, Request]) -> dict[str, Call]:
        """Return a call for each cache key, holding either its reply or the reason for none."""
        error = "the reply is not in the cache, and --offline allows no call"
        return {key: Call(key=key, error=error) for key in requests}

    def start(self, requests: Mapping[str, Request]) -> None:
        """Begin on requests that `complete` is about to be asked for."""

    def check(self, request: Request) -> None:
        """Raise if the request's model lacks a key, a price or an extra."""

    def started(self, key: str) -> bool:
        """Whether `start` has taken up this request, and `complete` has yet to hand it over."""
        return False

    def close(self) -> None:
        """Cancel whatever is still in flight."""
