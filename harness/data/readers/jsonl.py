"""JSON Lines."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from pydantic_core import from_json

from harness.data.readers.rows import MAX_RECORD_CHARACTERS, Row
from harness.runtime.errors import InputError
from harness.runtime.files import open_text


def read(path: Path, names: Collection[str] = ()) -> Iterator[Row]:
    with open_text(path) as file:
        lines = iter(partial(file.readline, MAX_RECORD_CHARACTERS), "")
        for number, line in enumerate(lines, 1):
            if len(line) == MAX_RECORD_CHARACTERS:
                raise InputError(
                    f"{path}, line {number} passes the limit of {MAX_RECORD_CHARACTERS:,} "
                    "characters. Put one record on each line."
                )
            if line.isspace():
                continue
            try:
                fields = from_json(line)
            except ValueError as error:
                reason = str(error).replace("line 1 ", "")
                raise InputError(
                    f"{path}, line {number} is not valid JSON ({reason}). "
                    "Each line must hold one whole object."
                ) from None
            if not isinstance(fields, dict):
                raise InputError(f"{path}, line {number} should be a JSON object: {{...}}.")
            yield Row(f"line {number}", fields)
