"""The file that is kept in the cache for each open batch, so that no restart submits it again."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.runtime.documents import read_stored
from harness.runtime.errors import IncompleteError


class BatchJob(BaseModel, defer_build=True):
    format: int = 1
    name: str
    """The model's identity, a hyphen, and a number that is unique to this batch."""
    owner: str
    """The output that it is submitted for."""
    created: float
    """When it was submitted, in seconds since 1970."""
    file: str
    """What the backend's `prepare` returned. It finds the batch even if the id never arrived."""
    batch: str | None = None
    """The provider's id for it, once that is known."""
    most_usd: float
    """What it has reserved of the budget."""
    requests: dict[str, dict[str, Any]]
    """Each cache key, with the settings that were changed for it."""

    def path(self, cache: Path) -> Path:
        return cache / "batches" / f"{self.name}.json"


def open_jobs(cache: Path, identity: str) -> list[BatchJob]:
    return [read_stored(BatchJob, path) for path in sorted(cache.glob(f"batches/{identity}*.json"))]


def check_not_in_a_batch(cache: Path, identity: str, keys: Iterable[str]) -> None:
    for job in open_jobs(cache, identity):
        if not job.requests.keys().isdisjoint(keys):
            raise IncompleteError(
                f"Some of these posts are in an open batch for {job.owner}, and would be "
                "paid for twice. Collect it first: run that extraction again with --batch."
            )
