"""Which reader opens which file."""

from collections.abc import Collection, Iterator
from pathlib import Path

from harness.data.readers import delimited, jsonl
from harness.data.readers.rows import Reader, Row
from harness.runtime.errors import InputError

_READERS: dict[str, Reader] = {
    ".jsonl": jsonl.read,
    ".ndjson": jsonl.read,
    ".csv": delimited.read,
    ".tsv": delimited.read,
}


def read_rows(path: Path, names: Collection[str]) -> Iterator[Row]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if reader := _READERS.get(path.suffix.lower()):
        return reader(path, names)
    raise InputError(f"Cannot tell the format of {path}. Use one of: {', '.join(_READERS)}.")
