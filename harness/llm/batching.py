"""Which of one model's requests go into a batch. Their replies go into the usual cache."""

import time
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from harness.data.prediction import Reply
from harness.llm.cache import Cache
from harness.llm.caller import Caller
from harness.llm.failures import FATAL, RETRIED, Failure, Kind
from harness.llm.limits import Budget, Gate
from harness.llm.model import Model, total
from harness.llm.receipts import Receipt, Receipts
from harness.llm.request import Keys, Request
from harness.llm.settling import answer_in, changes_for, with_changes
from harness.llm.submissions import Outcomes, Submissions
from harness.llm.transports.batches import Batches, Standing
from harness.runtime.errors import IncompleteError

Changes = dict[str, Any]

MOST_REQUESTS, MOST_BYTES = 10_000, 50_000_000  # in a batch; OpenAI takes 50,000 and 200 MB
SUBMISSIONS = 3  # of a request that keeps failing


class _Setback(NamedTuple):
    failure: Failure
    changes: Changes
    submissions: int


@dataclass
class _Outbox:
    requests: dict[str, Changes] = field(default_factory=dict)
    lines: bytearray = field(default_factory=bytearray)
    most_usd: float = 0


class Batcher:
    """A round is `add` for each missing reply, then `submit`, then `collect`."""

    def __init__(
        self,
        model: Model,
        keys: Keys,
        cache: Cache,
        budget: Budget | None,
        timeout: float,
        owner: str,
    ) -> None:
        self._api = Batches(model, timeout)
        self.caller = Caller(model, self._api, Gate(1), budget)
        self._keys, self._cache, self._owner = keys, cache, owner
        self._budget = budget or Budget(float("inf"))
        if not cache.claim(keys.identity):
            raise IncompleteError(
                f"Another process is sending batches to {model.name} from this cache. "
                "Run this when it has finished."
            )
        self._submissions = Submissions(
            self._api, self.caller, Receipts(cache.folder), keys.identity
        )
        self._budget.reserve(sum(receipt.most_usd for receipt in self._submissions.open))
        self._outbox = _Outbox()
        self._changes: Changes = {}
        self._setbacks: dict[str, _Setback] = {}
        self._arrived: dict[str, Reply | Failure] = {}
        self._room = float("inf")
        """How many requests the provider's queue is thought to take."""
        self._short: Failure | None = None
        """Why the budget left requests out of this round."""

    @property
    def waiting(self) -> bool:
        return bool(self._submissions.open)

    def add(self, key: str, request: Request) -> Reply | None:
        """Whatever the queue or the budget has no room for is left to a later round.

        Returns the reply, if an earlier round's failure turns out to be one.
        """
        changes = self._changes
        if key in self._setbacks:
            failure, changes, submissions = self._setbacks[key]
            if more := self._mend(failure, request, changes):
                changes = changes | more
            elif answer := answer_in(failure):
                return self._keep(key, answer, changes)
            elif failure.kind not in RETRIED or submissions >= SUBMISSIONS:
                return None
        sent = [self._outbox.requests, *(receipt.requests for receipt in self._submissions.open)]
        full = self.caller.stopped or sum(map(len, sent)) >= self._room
        if not (full or any(key in each for each in sent)):
            self._post(key, request, changes)
        return None

    def submit(self) -> None:
        outbox, self._outbox = self._outbox, _Outbox()
        if not outbox.requests:
            return
        try:
            self._submissions.submit(
                bytes(outbox.lines),
                name=f"{self._keys.identity}-{time.time_ns()}",
                owner=self._owner,
                most_usd=outbox.most_usd,
                requests=outbox.requests,
            )
        except Failure as failure:
            self._budget.settle(outbox.most_usd, 0)
            self.caller.stop(failure)

    def collect(self) -> list[Reply]:
        """Wait for the open batches, and return their replies."""
        load = sum(len(receipt.requests) for receipt in self._submissions.open)
        self._room *= 2 if load >= self._room else 1  # it may have been other work that filled it
        self._short, replies = None, []
        for receipt, standing in self._submissions.ended(self._store):
            if "token_limit_exceeded" in standing.error and load > 1:
                self._room = load // 2
            elif standing.status in ("failed", "cancelled"):
                self.caller.stop(Failure(Kind.BATCH, standing.error or "it was cancelled"))
            replies += self._account(receipt, standing)
        return replies

    def finish(self, *, answered: bool) -> None:
        """No round is left. Stop if the budget is why, or if the model has never `answered`."""
        setback = None if answered else next(iter(self._setbacks.values()), None)
        if failure := self._short or (setback and setback.failure):
            self.caller.stop(failure)

    def reason(self, key: str) -> str:
        failure = self._setbacks[key].failure if key in self._setbacks else self.caller.stopped
        return self.caller.reason(failure) if failure else "its batch has not ended"

    def _mend(self, failure: Failure, request: Request, changes: Changes) -> Changes:
        more = changes_for(failure, with_changes(request.body(), changes))
        if failure.kind is Kind.REJECTED:  # of the model, not of this one post
            self._changes = self._changes | more
        return more

    def _post(self, key: str, request: Request, changes: Changes) -> None:
        body = with_changes(request.body(), changes)
        if not self._budget.allows(most := self.caller.most_cost(request, body)):
            self._short = self._budget.refusal(most)
            return
        try:
            self._outbox.lines += self._api.line(key, body)
        except Failure as failure:  # LiteLLM knows some settings that a model would reject
            if more := self._mend(failure, request, changes):
                self._post(key, request, changes | more)
            else:
                self.caller.stop(failure)
            return
        self._budget.reserve(most)
        self._outbox.most_usd += most
        self._outbox.requests[key] = changes
        if len(self._outbox.requests) >= MOST_REQUESTS or len(self._outbox.lines) >= MOST_BYTES:
            self.submit()

    def _store(self, receipt: Receipt, outcomes: Outcomes) -> None:
        for key in receipt.requests.keys() & outcomes.keys():
            if isinstance(outcome := outcomes[key], Reply):
                outcome = self._keep(key, outcome, receipt.requests[key])
            self._arrived[key] = outcome

    def _account(self, receipt: Receipt, standing: Standing) -> list[Reply]:
        missing, replies = Failure(Kind.PASSING, f"the batch ended as {standing.status}"), []
        unread = 0.0
        for key, changes in receipt.requests.items():
            outcome = self._arrived.pop(key, missing)
            if isinstance(outcome, Failure) and (
                outcome.status == 200 or outcome.kind is Kind.BROKEN_OFF
            ):
                unread += receipt.most_usd / len(receipt.requests)  # it may be billed all the same
            if isinstance(outcome, Reply):
                replies.append(outcome)
            elif standing.status != "failed":  # or it was never tried
                tries = self._setbacks[key].submissions if key in self._setbacks else 0
                self._setbacks[key] = _Setback(outcome, changes, tries + 1)
                if outcome.kind in FATAL:
                    self.caller.stop(outcome)
        cost = total([*(reply.cost_usd for reply in replies), unread])
        self._budget.settle(receipt.most_usd, receipt.most_usd if cost is None else cost)
        return replies

    def _keep(self, key: str, reply: Reply, changes: Changes) -> Reply:
        self._setbacks.pop(key, None)
        reply = self.caller.model.priced(self._api.priced(self.caller.recorded(reply, changes)))
        return self._cache.keep(key, replace(reply, endpoint=self._keys.endpoint))
