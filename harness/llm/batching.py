"""One model's requests, sent in discounted batches. Their replies go into the usual cache."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import tenacity

from harness.data.prediction import Reply
from harness.llm.cache import Cache
from harness.llm.caller import ATTEMPTS, RETRY, Caller
from harness.llm.failures import FATAL, RETRIED, Failure, Kind
from harness.llm.limits import Budget, Gate
from harness.llm.model import Model
from harness.llm.receipts import Receipt, Receipts
from harness.llm.request import Keys, Request
from harness.llm.settling import answer_in, changes_for, with_changes
from harness.llm.transports.batches import Batches, Standing
from harness.runtime.errors import IncompleteError
from harness.runtime.progress import counted, note

T = TypeVar("T")
Changes = dict[str, Any]

MOST_REQUESTS, MOST_BYTES = 10_000, 50_000_000  # in a batch; OpenAI takes 50,000 and 200 MB
SUBMISSIONS = 3  # of a request that keeps failing
_LONGEST_POLL_SECONDS = 60


class _Setback(NamedTuple):
    failure: Failure
    changes: Changes
    submissions: int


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
        self._receipts = Receipts(cache.folder)
        self._open = self._receipts.of(keys.identity)
        for receipt in self._open:
            self._budget.reserve(receipt.most_usd)
        if self._open:
            note(
                f"{model.name}: taking up {counted(len(self._open), 'open batch', 'open batches')}."
            )
        self._changes: Changes = {}
        self._setbacks: dict[str, _Setback] = {}
        self._room = float("inf")
        """How many requests the provider's queue takes."""
        self._short: Failure | None = None
        """Why the budget left requests out of this round."""
        self._answered = False
        self._new_outbox()

    def add(self, key: str, request: Request) -> None:
        """Whatever the queue or the budget has no room for is left to a later round."""
        waiting = [self._outbox, *(receipt.requests for receipt in self._open)]
        if self.caller.stopped or any(key in each for each in waiting):
            return
        if (
            sum(map(len, waiting)) >= self._room
            or (changes := self._next_try(key, request)) is None
        ):
            return
        line, changes = self._line(key, request, changes)
        most = self.caller.most_cost(request, with_changes(request.body(), changes))
        if not self._budget.allows(most):
            self._short = self._budget.refusal(most)
        elif line:
            self._budget.reserve(most)
            self._most += most
            self._outbox[key] = changes
            self._lines += line
            if len(self._outbox) >= MOST_REQUESTS or len(self._lines) >= MOST_BYTES:
                self.submit()

    def submit(self) -> None:
        if not self._outbox:
            return
        requests, lines, most = self._outbox, bytes(self._lines), self._most
        self._new_outbox()
        try:
            receipt = Receipt(
                name=f"{self._keys.identity}-{time.time_ns()}",
                owner=self._owner,
                created=time.time(),
                file=_patiently(self._api.upload, lines),
                most_usd=most,
                requests=requests,
            )
        except Failure as failure:
            self._budget.settle(most, 0)
            self.caller.stop(failure)
            return
        self._receipts.keep(receipt)
        self._open.append(receipt)
        with suppress(Failure):  # `collect` finds out whether the batch was made all the same
            self._note_batch(receipt, self._api.create(receipt.file))

    def collect(self) -> list[Reply] | None:
        """Wait for the open batches, and return their replies. None if no round would help."""
        replies, started = [], time.monotonic()
        moved, short = bool(self._open) or self._answered, self._short
        self._answered, self._short = False, None
        load, shown = sum(len(receipt.requests) for receipt in self._open), None
        while self._open:
            for receipt in list(self._open):
                try:
                    standing = _patiently(self._standing, receipt)
                    if standing.ended:
                        replies += self._take(receipt, standing, load)
                except Failure as failure:
                    raise IncompleteError(
                        f"Cannot collect a batch of {self.caller.model.name}: "
                        f"{self.caller.said(failure)}. The same command tries again; if the "
                        f"provider has lost the batch, delete {self._receipts.path(receipt)}."
                    ) from None
            if self._open:
                if shown != (shown := len(self._open)):
                    waiting = counted(shown, "batch", "batches")
                    note(f"Waiting for {waiting}, up to 24 hours. It is safe to stop and resume.")
                time.sleep(min(_LONGEST_POLL_SECONDS, 0.5 + (time.monotonic() - started) / 4))
        if short and not moved:
            self.caller.stop(short)
        return replies if moved else None

    def _new_outbox(self) -> None:
        self._outbox: dict[str, Changes] = {}
        self._lines, self._most = bytearray(), 0.0

    def reason(self, key: str) -> str:
        failure = self._setbacks[key].failure if key in self._setbacks else self.caller.stopped
        return self.caller.reason(failure) if failure else "its batch has not ended"

    def _next_try(self, key: str, request: Request) -> Changes | None:
        """What to change in a request, or None if it is not to be sent again."""
        if key not in self._setbacks:
            return self._changes
        failure, changes, submissions = self._setbacks[key]
        if more := changes_for(failure, with_changes(request.body(), changes)):
            if failure.kind is Kind.REJECTED:  # of the model, not of this one post
                self._changes = self._changes | more
            return changes | more
        if answer := answer_in(failure):
            self._keep(key, answer, changes)
            self._answered = True
            del self._setbacks[key]
        return changes if failure.kind in RETRIED and submissions < SUBMISSIONS else None

    def _line(self, key: str, request: Request, changes: Changes) -> tuple[bytes, Changes]:
        """LiteLLM knows some settings that a model would reject. Empty if no change helps."""
        body = with_changes(request.body(), changes)
        try:
            return self._api.line(key, body), changes
        except Failure as failure:
            if more := changes_for(failure, body):
                self._changes = self._changes | more
                return self._line(key, request, changes | more)
            self.caller.stop(failure)
            return b"", changes

    def _standing(self, receipt: Receipt) -> Standing:
        """A batch that may or may not have been made is looked for before it is asked for again."""
        if not receipt.batch:
            found = self._api.find(receipt.file, receipt.created)
            try:
                self._note_batch(receipt, found or self._api.create(receipt.file))
            except Failure as failure:
                if failure.kind in RETRIED:
                    raise
                return Standing("failed", [], str(failure))
        return self._api.standing(str(receipt.batch))

    def _note_batch(self, receipt: Receipt, batch: str) -> None:
        receipt.batch = batch
        self._receipts.keep(receipt)
        size = counted(len(receipt.requests), "request")
        note(f"{self.caller.model.name}: {size} in the batch {batch}.")

    def _take(self, receipt: Receipt, standing: Standing, load: int) -> list[Reply]:
        """An expired or cancelled batch has replies too, and they are paid for."""
        outcomes = dict(
            pair for file in standing.files for pair in _patiently(self._api.outcomes, file)
        )
        missing = Failure(Kind.PASSING, f"the batch ended as {standing.status}")
        replies = []
        if "token_limit_exceeded" in standing.error and load > 1:
            self._room = load // 2
        elif standing.status in ("failed", "cancelled"):
            self.caller.stop(Failure(Kind.BATCH, standing.error or "it was cancelled"))
        for key, changes in receipt.requests.items() if standing.status != "failed" else ():
            outcome, before = outcomes.get(key, missing), self._setbacks.pop(key, None)
            if isinstance(outcome, Reply):
                replies.append(self._keep(key, outcome, changes))
                continue
            self._setbacks[key] = _Setback(
                outcome, changes, before.submissions + 1 if before else 1
            )
            if outcome.kind in FATAL:
                self.caller.stop(outcome)
        costs = [reply.cost_usd for reply in replies]
        cost = receipt.most_usd if None in costs else sum(filter(None, costs))
        self._budget.settle(receipt.most_usd, cost)
        self._receipts.drop(receipt)
        self._open.remove(receipt)
        with suppress(Failure):
            self._api.delete(receipt.file)  # it holds the posts
        return replies

    def _keep(self, key: str, reply: Reply, changes: Changes) -> Reply:
        reply = self.caller.recorded(reply, changes)
        if self.caller.price:
            reply = self.caller.price.applied(reply)
        return self._cache.keep(key, replace(reply, endpoint=self._keys.endpoint))


def _patiently(attempt: Callable[..., T], *arguments: Any) -> T:
    retrying = tenacity.Retrying(**RETRY, stop=tenacity.stop_after_attempt(ATTEMPTS))
    return retrying(attempt, *arguments)
