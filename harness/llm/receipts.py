"""What is kept of each open batch, so that no restart submits it again."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.runtime.documents import read_stored
from harness.runtime.errors import IncompleteError
from harness.runtime.paths import write_text

FORMAT = 1


class Receipt(BaseModel, defer_build=True):
    format: int = FORMAT
    name: str
    """The model's identity, a hyphen, and a number of its own."""
    owner: str
    """What it was submitted for."""
    created: float
    """When the batch was last asked for."""
    file: str
    batch: str | None = None
    """None from just before the batch is asked for until the provider's answer arrives."""
    most_usd: float
    requests: dict[str, dict[str, Any]]
    """Each cache key, with the settings that were changed for it."""


class Receipts:
    def __init__(self, cache: Path) -> None:
        self._folder = cache / "batches"

    def path(self, receipt: Receipt) -> Path:
        return self._folder / f"{receipt.name}.json"

    def of(self, identity: str) -> list[Receipt]:
        return [read_stored(Receipt, p) for p in sorted(self._folder.glob(f"{identity}*.json"))]

    def check_none(self, identity: str, keys: Iterable[str]) -> None:
        """Refuse to make single calls that an open batch has."""
        for receipt in self.of(identity):
            if not receipt.requests.keys().isdisjoint(keys):
                raise IncompleteError(
                    f"Some of these posts are in an open batch for {receipt.owner}, and would be "
                    "paid for twice. Collect it first: run that extraction again with --batch."
                )

    def keep(self, receipt: Receipt) -> None:
        write_text(self.path(receipt), receipt.model_dump_json())

    def drop(self, receipt: Receipt) -> None:
        self.path(receipt).unlink()
