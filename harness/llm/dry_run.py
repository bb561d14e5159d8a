"""A client that sends nothing, and notes what it was asked."""

from collections.abc import Mapping, Sequence

from harness.data.prediction import Call, Reply
from harness.llm.client import Client
from harness.llm.completer import Completer
from harness.llm.prompt_caching import mark_shared_prefixes
from harness.llm.request import Request
from harness.runtime.config import RuntimeConfig

_PLACEHOLDER = Reply(text='{"keyphrases": ["a phrase", "another phrase", "a third phrase"]}')


class DryRunCompleter(Completer):
    """It makes up each reply, so that the steps which depend on one are asked for too."""

    def complete(self, requests: Mapping[str, Request]) -> dict[str, Call]:
        return {key: Call(key=key, reply=_PLACEHOLDER, placeholder=True) for key in requests}


class DryRunClient(Client):
    """It reads the same cache as a real client, so it asks for what that one would."""

    def __init__(self, real: Client) -> None:
        super().__init__(real.cache, RuntimeConfig(offline=True))
        self.models = real.models
        self._completer = DryRunCompleter(self.models, self.ledger, self._config)
        self.asked: list[Request] = []

    def start(self, requests: Sequence[Request]) -> None:
        """Nothing is sent, so there is nothing to begin early."""

    def _complete_once(self, requests: Sequence[Request]) -> list[Call]:
        numbered = {str(place): request for place, request in enumerate(requests)}
        self.asked += mark_shared_prefixes(numbered).values()
        return super()._complete_once(requests)
