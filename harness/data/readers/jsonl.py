"""JSON Lines, streamed."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic_core import from_json

from harness.data.readers.rows import Row, Wanted, lines
from harness.runtime.errors import InputError

_HALF_PAIR = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


def read(path: Path, wanted: Wanted | None = None) -> Iterator[Row]:
    for number, line in lines(path):
        try:
            fields = from_json(line)
        except ValueError as error:
            fields = _mended(line, f"{path}, line {number}", error)
        if not isinstance(fields, dict):
            raise InputError(f"{path}, line {number} should be a JSON object: {{...}}.")
        yield Row(f"line {number}", fields)


def _mended(line: str, place: str, error: ValueError) -> object:
    """A post cut inside an emoji has half a surrogate pair. JSON allows that; text does not."""
    try:
        return from_json(_HALF_PAIR.sub(lambda found: found[1] or r"\ufffd", line))
    except ValueError:
        reason = str(error).replace("line 1 ", "")
        raise InputError(
            f"{place} is not valid JSON ({reason}). Each line must hold one whole object."
        ) from None
