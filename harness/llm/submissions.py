"""One model's batches, from upload to collection. Each is submitted once, whatever goes wrong."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import tenacity

from harness.data.prediction import Reply
from harness.llm.caller import ATTEMPTS, RETRY, Caller
from harness.llm.failures import RETRIED, Failure, Kind
from harness.llm.receipts import Receipt, Receipts
from harness.llm.transports.batches import Batches, Standing
from harness.runtime.errors import IncompleteError
from harness.runtime.progress import counted, note

T = TypeVar("T")
Outcomes = dict[str, Reply | Failure]

GRACE_SECONDS = 120
"""How long a batch may take to be listed, after the answer to its submission was lost."""
_CREATIONS = 3
_LONGEST_POLL_SECONDS = 60


class Submissions:
    def __init__(self, api: Batches, caller: Caller, receipts: Receipts, identity: str) -> None:
        self._api, self._caller, self._receipts = api, caller, receipts
        self.open = receipts.of(identity)
        self._creations: Counter[str] = Counter()
        self._refusals: dict[str, Failure] = {}
        if self.open:
            note(f"{caller.model.name}: taking up {counted(len(self.open), 'batch', 'batches')}.")

    def submit(self, lines: bytes, **about: Any) -> None:
        """Raises `Failure` only if nothing was submitted."""
        receipt = Receipt(file=_patiently(self._api.upload, lines), created=time.time(), **about)
        self.open.append(receipt)
        self._create(receipt)

    def ended(
        self, keep: Callable[[Receipt, Outcomes], None]
    ) -> Iterator[tuple[Receipt, Standing]]:
        """Wait for each batch. Its outcomes go to `keep` before its receipt is dropped."""
        started = time.monotonic()
        if self.open:
            waiting = counted(len(self.open), "batch", "batches")
            note(f"Waiting for {waiting}, up to 24 hours. It is safe to stop and resume.")
        while self.open:
            for receipt in list(self.open):
                try:
                    standing = _patiently(self._poll, receipt, keep)
                except Failure as failure:
                    raise IncompleteError(
                        f"Cannot collect a batch of {self._caller.model.name}: "
                        f"{self._caller.said(failure)}. The same command tries again; if the "
                        f"provider has lost the rest, delete {self._receipts.path(receipt)}."
                    ) from None
                if standing.ended:
                    self._close(receipt)
                    yield receipt, standing
            if self.open:
                time.sleep(min(_LONGEST_POLL_SECONDS, 0.5 + (time.monotonic() - started) / 4))

    def _create(self, receipt: Receipt) -> None:
        self._creations[receipt.name] += 1
        self._record(receipt, None)
        try:
            self._record(receipt, self._api.create(receipt.file))
        except Failure as failure:
            self._record(receipt, None)
            if failure.kind not in RETRIED:
                self._refusals[receipt.name] = failure

    def _record(self, receipt: Receipt, batch: str | None) -> None:
        receipt.batch, receipt.created = batch, time.time()
        self._receipts.keep(receipt)
        if batch:
            size = counted(len(receipt.requests), "request")
            note(f"{self._caller.model.name}: {size} in the batch {batch}.")

    def _poll(self, receipt: Receipt, keep: Callable[[Receipt, Outcomes], None]) -> Standing:
        if not receipt.batch:
            return self._look_for(receipt)
        standing = self._api.standing(receipt.batch, len(receipt.requests))
        if standing.ended:
            outcomes = dict(pair for file in standing.files for pair in self._api.outcomes(file))
            keep(receipt, outcomes)
            if len(outcomes) < standing.outcomes:  # they are paid for, so never ask for them again
                lacking = f"it has given {len(outcomes):,} of its {standing.outcomes:,} results"
                raise Failure(Kind.PASSING, lacking)
        return standing

    def _look_for(self, receipt: Receipt) -> Standing:
        """The batch may have been made, although the provider's answer never said so."""
        if refusal := self._refusals.get(receipt.name):
            return Standing("failed", error=str(refusal))
        if found := self._api.find(receipt.file, receipt.created):
            self._record(receipt, found)
        elif time.time() > receipt.created + GRACE_SECONDS:
            if self._creations[receipt.name] >= _CREATIONS:
                return Standing("failed", error="the provider keeps failing to take it")
            self._create(receipt)
        return Standing("submitting")

    def _close(self, receipt: Receipt) -> None:
        self._receipts.drop(receipt)
        self.open.remove(receipt)
        with suppress(Failure):
            self._api.delete(receipt.file)  # it holds the posts


def _patiently(attempt: Callable[..., T], *arguments: Any) -> T:
    retrying = tenacity.Retrying(**RETRY, stop=tenacity.stop_after_attempt(ATTEMPTS))
    return retrying(attempt, *arguments)
