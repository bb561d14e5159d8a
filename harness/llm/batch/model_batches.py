"""Which of one model's requests go into each batch, and what becomes of their outcomes."""

import json
import time

from harness.data.prediction import Call, Reply
from harness.llm.batch.backends.base import Outcome, open_backend
from harness.llm.batch.jobs import BatchJob
from harness.llm.batch.submitter import Submitter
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
MOST_REQUESTS, _MOST_BYTES = 10_000, 50_000_000  # every provider takes four times as much


class ModelBatches:
    def __init__(
        self, registered: RegisteredModel, cache: Cache, ledger: Ledger, timeout: float, owner: str
    ) -> None:
        self._identity, self._ledger, self._owner = registered.identity, ledger, owner
        self._backend = open_backend(registered.model, timeout)
        self.policy = FailurePolicy(registered, self._backend.key_variable, SUBMISSIONS)
        self._recorder = Recorder(self.policy, cache, ledger, batch=True)
        if not cache.claim(self._identity):
            raise IncompleteError(
                f"Another process is sending batches to {self.policy.name} from this cache. "
                "Run this when it has finished."
            )
        self.submitter = Submitter(self._backend, self.policy, cache.folder)
        ledger.reserve_for_batch(sum(batch.most_usd for batch in self.submitter.open))
        self._start_draft()
        self._jobs: dict[str, Job] = {}
        self._failures: dict[str, tuple[Failure, Changes]] = {}
        """The failures of the last round. Each is judged when its request is asked for again."""
        self._errors: dict[str, str] = {}
        """Why requests have been given up."""
        self._received: set[str] = set()
        self._queue_size = float("inf")
        """How many requests the provider's queue is thought to take."""
        self.over_budget: Failure | None = None

    def add(self, key: str, request: Request) -> Call:
        """A request that the queue or the budget has no room for is left to a later round."""
        job = self._jobs.get(key) or Job(key, request)
        if key in self._failures:
            failure, job.changes = self._failures.pop(key)
            self._jobs[key] = job
            if reply := self._judge(job, failure):
                return Call(key=key, reply=reply)
        pending = [batch.requests for batch in (self._draft, *self.submitter.open)]
        has_room = sum(map(len, pending)) < self._queue_size
        if has_room and not any(key in keys for keys in pending):
            self._add_to_draft(job)
        stopped = self.policy.stopped and self.policy.explain(self.policy.stopped)
        return Call(key=key, error=self._errors.get(key) or stopped or "its batch has not ended")

    def submit(self) -> None:
        try:
            if self._payloads:
                self.submitter.submit(self._draft, self._payloads)
        except Failure as failure:
            self._ledger.release_from_batch(self._draft.most_usd)
            self.policy.stop(failure)
        self._start_draft()

    def collect(self) -> None:
        """Wait for the open batches, and cache their replies."""
        load = sum(len(batch.requests) for batch in self.submitter.open)
        if load >= self._queue_size:  # it may have been other work that filled the queue
            self._queue_size *= 2
        self.over_budget = None
        for batch, status in self.submitter.wait(self._receive):
            if status.state == "queue_full" and load > 1:
                self._queue_size = load // 2
            elif status.state in ("failed", "cancelled", "queue_full"):
                self.policy.stop(Failure(Kind.BATCH, status.error or "it was cancelled"))
            else:
                failure = Failure(Kind.TRANSIENT, f"the batch ended as {status.state}")
                for key in batch.requests.keys() - self._received:
                    self._failures[key] = failure, batch.requests[key]
            self._received -= batch.requests.keys()
            self._ledger.release_from_batch(batch.most_usd)

    def _start_draft(self) -> None:
        """Begin to gather the next batch."""
        name = f"{self._identity}-{time.time_ns()}"
        self._draft = BatchJob(
            name=name, owner=self._owner, created=0, file="", most_usd=0, requests={}
        )
        self._payloads: dict[str, bytes] = {}
        self._payload_bytes = 0

    def _judge(self, job: Job, failure: Failure) -> Reply | None:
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
            self.over_budget = self._ledger.refusal(reserved)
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
        self._draft.most_usd += reserved
        self._draft.requests[job.key], self._payloads[job.key] = job.changes, payload
        self._payload_bytes += len(payload)
        if len(self._payloads) >= MOST_REQUESTS or self._payload_bytes >= _MOST_BYTES:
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
            self._recorder.record_failure(failure, reserved)
            self._failures[key] = failure.with_traceback(None), changes
            return
        self._jobs.pop(key, None)
        self.policy.answered(changes)
        self._recorder.record(key, reply, changes, reserved)
