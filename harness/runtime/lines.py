"""Writing JSON Lines."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import to_json

from harness.runtime.paths import replacing


def encoded(record: Any) -> bytes:
    return to_json(record, inf_nan_mode="null", fallback=str) + b"\n"


def write_lines(out: Path | BinaryIO, records: Iterable[Any]) -> int:
    """To a stream, or to a file that appears only once it is whole. Returns how many."""
    if isinstance(out, Path):
        with replacing(out) as draft, draft.open("wb") as file:
            return write_lines(file, records)
    count = 0
    for record in records:
        out.write(encoded(record))
        count += 1
    return count
