"""The file that is kept for each open batch, so that no restart submits it again."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.llm.batch_backends.base import Submission
from harness.runtime.documents import read_stored
from harness.runtime.errors import IncompleteError
from harness.runtime.paths import write_text

FORMAT = 1


class BatchJob(BaseModel, defer_build=True):
    format: int = FORMAT
    name: str
    """The model's identity, a hyphen, and a number of its own."""
    owner: str
    """The output that it was submitted for."""
    created: float
    """When the batch was last asked for."""
    file: str
    """The backend's reference, by which the batch can be found."""
    batch: str | None = None
    """None from just before the batch is asked for until the provider's answer arrives."""
    most_usd: float
    """What it has reserved of the budget."""
    requests: dict[str, dict[str, Any]]
    """Each cache key, with the settings that were changed for it."""

    @property
    def submission(self) -> Submission:
        return Submission(self.file, self.requests, self.created, self.batch)


class BatchJobStore:
    def __init__(self, cache: Path) -> None:
        self._folder = cache / "batches"

    def path(self, job: BatchJob) -> Path:
        return self._folder / f"{job.name}.json"

    def of(self, identity: str) -> list[BatchJob]:
        paths = sorted(self._folder.glob(f"{identity}*.json"))
        return [read_stored(BatchJob, path) for path in paths]

    def check_not_open(self, identity: str, keys: Iterable[str]) -> None:
        """Refuse to make single calls for requests that are in an open batch."""
        for job in self.of(identity):
            if not job.requests.keys().isdisjoint(keys):
                raise IncompleteError(
                    f"Some of these posts are in an open batch for {job.owner}, and would be "
                    "paid for twice. Collect it first: run that extraction again with --batch."
                )

    def save(self, job: BatchJob) -> None:
        write_text(self.path(job), job.model_dump_json())

    def delete(self, job: BatchJob) -> None:
        self.path(job).unlink()
