"""One JSON document: a list of records, or the shapes that pandas and web APIs wrap them in."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from harness.data.readers import jsonl
from harness.data.readers.rows import MAX_RECORD_CHARACTERS, ReadOptions, Row, column_key
from harness.runtime.errors import InputError
from harness.runtime.files import open_text, read_text


def read(path: Path, wanted: ReadOptions) -> Iterator[Row]:
    if _is_lines(path, wanted):
        yield from jsonl.read(path, wanted)
        return
    try:
        records = _records(from_json(read_text(path, wanted.encoding).strip() or "[]"), wanted)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    for number, fields in enumerate(records, 1):
        yield Row(f"record {number}", jsonl.as_record(fields, path, f"record {number}"))


def _is_lines(path: Path, wanted: ReadOptions) -> bool:
    """Many tools give JSON Lines the ending .json."""
    with open_text(path, wanted.encoding) as file:
        first = file.readline(MAX_RECORD_CHARACTERS).strip()
        return first[:1] + first[-1:] == "{}" and file.read(4096).lstrip().startswith("{")


def _records(value: Any, wanted: ReadOptions) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    parts = list(value.values())
    if value.keys() == {"classes", "annotations"}:  # spaCy's pairs, with null for a skipped text
        return list(filter(None, value["annotations"]))
    if {"columns", "data"} <= value.keys():
        return [dict(zip(value["columns"], row, strict=True)) for row in value["data"]]
    if any(column_key(name) in wanted.names for name in value):
        if all(isinstance(part, dict) for part in parts):  # columns, each keyed by row
            return [{name: cells.get(row) for name, cells in value.items()} for row in parts[0]]
        if all(isinstance(part, list) for part in parts):
            return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    lists = [
        part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)
    ]
    if len(lists) == 1 and not value.keys() & {"text", "annotations", "completions"}:
        return lists[0]
    if all(isinstance(part, dict) for part in parts):
        return [{"id": name} | part for name, part in value.items()]
    return [value]
