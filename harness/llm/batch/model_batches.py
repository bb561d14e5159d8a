"""Which of one model's requests go into each batch, and what becomes of their outcomes."""

import json
import time
from dataclasses import dataclass, field

from harness.data.prediction import Call, Reply
from harness.llm.batch.jobs import BatchJob, BatchJobStore
from harness.llm.batch.submitter import Submitter
from harness.llm.batch_backends.base import BatchStatus, Outcome
from harness.llm.batch_backends.choice import open_backend
from harness.llm.cache import Cache
from harness.llm.failures import Failure, Kind, from_response
from harness.llm.ledger import Ledger
from harness.llm.model_registry import RegisteredModel
from harness.llm.policy import FailurePolicy, Job, Remedy
from harness.llm.recorder import Recorder
from harness.llm.request import Changes, Request
from harness.llm.transports.base import read_completion
from harness.runtime.errors import IncompleteError

SUBMISSIONS = 3  # of a request that keeps failing


@dataclass
class _Draft:
    """The batch that is being gathered."""

    payloads: dict[str, bytes] = field(default_factory=dict)
    changes: dict[str, Changes] = field(default_factory=dict)
    size: int = 0
    reserved: float = 0


class ModelBatches:
    def __init__(
        self, registered: RegisteredModel, cache: Cache, ledger: Ledger, timeout: float, owner: str
    ) -> None:
        model, self._identity = registered.model, registered.keys.identity
        self._registered, self._ledger, self._owner = registered, ledger, owner
        self._backend = open_backend(model, timeout)
        variable = self._backend.key_variable
        endpoint = registered.keys.endpoint
        self._recorder = Recorder(model, endpoint, variable, cache, ledger, batch=True)
        self.policy = FailurePolicy(model.name, self._recorder.redactor, variable, SUBMISSIONS)
        if not cache.claim(self._identity):
            raise IncompleteError(
                f"Another process is sending batches to {model.name} from this cache. "
                "Run this when it has finished."
            )
        store = BatchJobStore(cache.folder)
        self._submitter = Submitter(self._backend, self.policy, store, self._identity)
        ledger.reserve_for_batch(sum(batch.most_usd for batch in self._submitter.open))
        self._draft = _Draft()
        self._jobs: dict[str, Job] = {}
        self._failures: dict[str, tuple[Failure, Changes]] = {}
        """The failures of the last round. Each is judged when its request is asked for again."""
        self._errors: dict[str, str] = {}
        """Why requests have been given up."""
        self._received: set[str] = set()
        self._queue_size = float("inf")
        """How many requests the provider's queue is thought to take."""
        self._over_budget: Failure | None = None

    @property
    def any_open(self) -> bool:
        return bool(self._submitter.open)

    def add(self, key: str, request: Request) -> Call:
        """A request that the queue or the budget has no room for is left to a later round."""
        job = self._jobs.get(key) or Job(key, request)
        if key in self._failures:
            failure, job.changes = self._failures.pop(key)
            self._jobs[key] = job
            if reply := self._judge(job, failure):
                return Call(key=key, reply=reply)
        pending = [self._draft.changes, *(batch.requests for batch in self._submitter.open)]
        has_room = sum(map(len, pending)) < self._queue_size
        if has_room and not any(key in keys for keys in pending):
            self._add_to_draft(job)
        stopped = self.policy.stopped and self.policy.explain(self.policy.stopped)
        return Call(key=key, error=self._errors.get(key) or stopped or "its batch has not ended")

    def submit(self) -> None:
        draft, self._draft = self._draft, _Draft()
        if not draft.payloads:
            return
        try:
            self._submitter.submit(
                draft.payloads,
                name=f"{self._identity}-{time.time_ns()}",
                owner=self._owner,
                most_usd=draft.reserved,
                requests=draft.changes,
            )
        except Failure as failure:
            self._ledger.release_from_batch(draft.reserved)
            self.policy.stop(failure)

    def collect(self) -> None:
        """Wait for the open batches, and cache their replies."""
        load = sum(len(batch.requests) for batch in self._submitter.open)
        if load >= self._queue_size:  # it may have been other work that filled the queue
            self._queue_size *= 2
        self._over_budget = None
        for batch, status in self._submitter.wait(self._receive):
            if status.state == "queue_full" and load > 1:
                self._queue_size = load // 2
            elif status.state in ("failed", "cancelled", "queue_full"):
                self.policy.stop(Failure(Kind.BATCH, status.error or "it was cancelled"))
            else:
                self._mark_missing(batch, status)
            self._received -= batch.requests.keys()
            self._ledger.release_from_batch(batch.most_usd)

    def stop_if_over_budget(self) -> None:
        """No open batch is left whose end could free money for the requests that were left out."""
        if self._over_budget:
            self.policy.stop(self._over_budget)

    def _judge(self, job: Job, failure: Failure) -> Reply | None:
        self.policy.has_cached_replies = self._registered.has_cached_replies
        decision = self.policy.decide(job, failure)
        if isinstance(decision, Reply):
            del self._jobs[job.key]
            return self._recorder.record(job.key, decision, job.changes, 0)
        if decision is Remedy.FAIL:
            self._errors[job.key] = self.policy.explain(failure)
        return None

    def _add_to_draft(self, job: Job) -> None:
        if self.policy.stopped or job.key in self._errors:
            return
        body = self.policy.body(job)
        reserved = self._recorder.ceiling(job) + self._ledger.margin
        if not self._ledger.allows(reserved):
            self._over_budget = self._ledger.refusal(reserved)
            return
        try:
            payload = self._backend.encode(body)
        except Failure as failure:  # LiteLLM knows some settings that a model would reject
            if self.policy.decide(job, failure) is Remedy.RESEND:
                self._add_to_draft(job)
            else:
                self.policy.stop(failure)
            return
        self._ledger.reserve_for_batch(reserved)
        draft = self._draft
        draft.payloads[job.key], draft.changes[job.key] = payload, job.changes
        draft.size += len(payload)
        draft.reserved += reserved
        if (
            len(draft.payloads) >= self._backend.max_requests
            or draft.size >= self._backend.max_bytes
        ):
            self.submit()

    def _receive(self, batch: BatchJob, outcome: Outcome) -> None:
        """An incomplete download is repeated, so the same outcome can arrive twice."""
        key = outcome.key
        if key in self._received:
            return
        self._received.add(key)
        reserved, changes = batch.most_usd / len(batch.requests), batch.requests[key]
        try:
            if outcome.status != 200:
                raise from_response(outcome.status, json.dumps(outcome.body))
            reply = read_completion(outcome.body)
        except Failure as failure:
            if failure.may_be_billed:
                self._ledger.record_unconfirmed(reserved)
            self._failures[key] = failure.with_traceback(None), changes
            return
        self._jobs.pop(key, None)
        self.policy.answered(changes)
        self._recorder.record(key, reply, changes, reserved)

    def _mark_missing(self, batch: BatchJob, status: BatchStatus) -> None:
        failure = Failure(Kind.TRANSIENT, f"the batch ended as {status.state}")
        for key in batch.requests.keys() - self._received:
            self._failures[key] = failure, batch.requests[key]
