"""Seeing one model's batches through, from submission to collection. None is submitted twice."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from harness.llm.batch.backends.base import BatchBackend, BatchStatus, Outcome
from harness.llm.batch.jobs import BatchJob, open_jobs
from harness.llm.failures import RETRIED, Failure, Kind
from harness.llm.policy import FailurePolicy, backoff
from harness.runtime.errors import IncompleteError
from harness.runtime.paths import write_text
from harness.runtime.progress import counted, note

T = TypeVar("T")

GRACE_SECONDS = 120
"""How long a batch may take to be listed, after the answer to its submission was lost."""
_ATTEMPTS = 12
_LONGEST_POLL_SECONDS = 60


class Submitter:
    def __init__(self, backend: BatchBackend, policy: FailurePolicy, cache: Path) -> None:
        self._backend, self._policy, self._cache = backend, policy, cache
        self.open = open_jobs(cache, policy.registered.identity)
        self._turned_down: dict[str, BatchStatus] = {}
        if self.open:
            note(f"{policy.name}: taking up {counted(len(self.open), 'batch', 'batches')}.")

    def submit(self, job: BatchJob, payloads: Mapping[str, bytes]) -> None:
        """This raises `Failure` only if nothing was submitted."""
        job.file, job.created = _retrying(self._backend.prepare, payloads), time.time()
        self._save(job, None)
        self.open.append(job)
        try:
            status = self._backend.submit(job.file, payloads)
        except Failure as failure:
            # After a transient failure, the batch may have started all the same.
            transient = failure.kind in RETRIED
            status = BatchStatus("unlisted" if transient else "failed", error=str(failure))
        job.created = time.time()
        self._save(job, status.batch)
        if status.ended and not status.batch:
            self._turned_down[job.name] = status

    def wait(
        self, keep: Callable[[BatchJob, Outcome], None]
    ) -> Iterator[tuple[BatchJob, BatchStatus]]:
        """Yield each batch as it ends, once all its outcomes have gone to `keep`."""
        started = time.monotonic()
        if self.open:
            batches = counted(len(self.open), "batch", "batches")
            note(f"Waiting for {batches}, up to 24 hours. It is safe to stop and resume.")
        while self.open:
            for job in list(self.open):
                try:
                    status = self._turned_down.get(job.name) or _retrying(self._poll, job, keep)
                except Failure as failure:
                    raise IncompleteError(
                        f"Cannot collect a batch of {self._policy.name}: "
                        f"{self._policy.quote(failure)}. The same command tries again; if the "
                        f"provider has lost the rest, delete {job.path(self._cache)}."
                    ) from None
                lost = status.state == "unlisted" and time.time() > job.created + GRACE_SECONDS
                if status.ended or lost:
                    yield job, status
                    self._close(job)
            if self.open:
                time.sleep(min(_LONGEST_POLL_SECONDS, 0.5 + (time.monotonic() - started) / 4))

    def _save(self, job: BatchJob, batch: str | None) -> None:
        job.batch = batch
        write_text(job.path(self._cache), job.model_dump_json())
        if job.batch:
            size = counted(len(job.requests), "request")
            note(f"{self._policy.name}: {size} in the batch {job.batch}.")

    def _poll(self, job: BatchJob, keep: Callable[[BatchJob, Outcome], None]) -> BatchStatus:
        status = self._backend.poll(job)
        if status.batch and not job.batch:
            self._save(job, status.batch)
        if status.ended:
            received = 0
            for outcome in self._backend.outcomes(job, status):
                keep(job, outcome)
                received += 1
            if received < status.expected:  # they are paid for, so never ask for them again
                message = f"it has given {received:,} of its {status.expected:,} results"
                raise Failure(Kind.TRANSIENT, message)
        return status

    def _close(self, job: BatchJob) -> None:
        job.path(self._cache).unlink()
        self.open.remove(job)
        with suppress(Failure):
            self._backend.clean_up(job)


def _retrying(step: Callable[..., T], *arguments: Any) -> T:
    """Repeat a step that costs nothing, for as long as its failures may be transient."""
    for attempt in range(1, _ATTEMPTS):
        try:
            return step(*arguments)
        except Failure as failure:
            if failure.kind not in RETRIED:
                raise
            time.sleep(backoff(attempt, failure))
    return step(*arguments)
