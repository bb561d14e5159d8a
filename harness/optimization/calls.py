"""Keeping a search within `--calls`. Cached calls count, so a resumed search chooses alike."""

from collections.abc import Mapping, Sequence

from harness.data.prediction import Call
from harness.llm.cache import Cache
from harness.llm.client import Client
from harness.llm.dry_run import DryRunClient
from harness.llm.request import Request
from harness.runtime.config import RuntimeConfig


class OutOfCallsError(Exception):
    """Requests were not sent, because they would have passed the limit."""


class LimitedClient(Client):
    """A client that is asked at most `limit` distinct requests."""

    def __init__(self, cache: Cache, config: RuntimeConfig, limit: int) -> None:
        super().__init__(cache, config)
        self._limit = limit
        self.keys: set[str] = set()

    @property
    def calls_left(self) -> int:
        return self._limit - len(self.keys)

    def start(self, requests: Sequence[Request]) -> None:
        self.keys |= self.new_keys(requests)
        super().start(requests)

    def new_keys(self, requests: Sequence[Request]) -> set[str]:
        """The keys that have not been asked for yet. Raise if there are too many."""
        keys = set(map(self.key, requests)) - self.keys
        if len(keys) > self.calls_left:
            raise OutOfCallsError
        return keys

    def _complete_once(self, requests: Sequence[Request]) -> list[Call]:
        self.keys |= self.new_keys(requests)
        return super()._complete_once(requests)


class PlanningClient(DryRunClient):
    """A dry run that knows only the replies that this search has already asked for."""

    plans_for_differing_replies = False  # No trial is skipped for calls that it may never make.

    def __init__(self, real: LimitedClient) -> None:
        super().__init__(real)
        self._known = real.keys

    def _uncached(self, requests: Mapping[str, Request]) -> dict[str, Request]:
        known = {key: request for key, request in requests.items() if key in self._known}
        unknown = {key: request for key, request in requests.items() if key not in known}
        return super()._uncached(known) | unknown
