"""A client that sends nothing and notes what it was asked, for dry runs and budgets."""

from collections.abc import Sequence

from harness.data.prediction import Call, Reply
from harness.llm.client import Client
from harness.llm.request import Request

_STAND_IN = Reply(text='{"keyphrases": ["a phrase", "another phrase"]}')


class Rehearsal(Client):
    """A reply that is not cached gets a stand-in, so that later steps are asked for too."""

    def __init__(self, real: Client) -> None:
        self._real, self.sent = real, 0
        self.asked: list[Request] = []

    def start(self, requests: Sequence[Request]) -> list[str]:
        return list(map(self._real.key, requests))

    def complete(self, requests: Sequence[Request]) -> list[Call]:
        self.asked += requests
        return [
            Call(key=key, reply=self._real.cached(key) or _STAND_IN) for key in self.start(requests)
        ]
