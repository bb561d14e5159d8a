"""What the client asks for the replies that are not in the cache."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping

from harness.data.prediction import Call
from harness.llm.policy import FailurePolicy
from harness.llm.request import Request


class Completer(ABC):
    """Requests are given by cache key. A completer stores each reply that it pays for."""

    @abstractmethod
    def complete(self, requests: Mapping[str, Request]) -> dict[str, Call]:
        """Return a call for each request, holding either its reply or the reason for none."""

    def start(self, requests: Mapping[str, Request]) -> None:  # noqa: B027
        """Begin on requests that `complete` is about to be asked for."""

    def check(self, request: Request) -> None:  # noqa: B027
        """Raise if the request's model lacks a key, a price or an extra."""

    def started(self, key: str) -> bool:
        """Whether `start` has taken up this request, and `complete` has yet to hand it over."""
        return False

    def policies(self) -> Collection[FailurePolicy]:
        """The policy of each model that has been called."""
        return ()

    def close(self) -> None:  # noqa: B027
        """Cancel whatever is still in flight."""


class OfflineCompleter(Completer):
    def complete(self, requests: Mapping[str, Request]) -> dict[str, Call]:
        error = "the reply is not in the cache, and --offline allows no call"
        return {key: Call(key=key, error=error) for key in requests}
