"""JSON Lines, streamed."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from harness.data.readers.rows import ReadOptions, Row, lines
from harness.runtime.errors import InputError

_HALF_PAIR = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


def read(path: Path, wanted: ReadOptions | None = None) -> Iterator[Row]:
    for number, line in lines(path, wanted.encoding if wanted else None):
        try:
            fields = from_json(line)
        except ValueError as error:
            fields = _mended(line, f"{path}, line {number}", error)
        place = f"line {number}"
        yield Row(place, fields if isinstance(fields, dict) else as_record(fields, path, place))


def as_record(value: Any, path: Path, place: str) -> dict[str, Any]:
    """A JSON object, or one made from spaCy's pair of a text and its annotations."""
    match value:
        case dict():
            return value
        case [str(text), dict(annotations)]:
            return {"text": text} | annotations
    raise InputError(f"{path}, {place} should be a JSON object: {{...}}.")


def _mended(line: str, place: str, error: ValueError) -> object:
    """A post cut inside an emoji has half a surrogate pair. JSON allows that; text does not."""
    try:
        return from_json(_HALF_PAIR.sub(lambda match: match[1] or r"\ufffd", line))
    except ValueError:
        reason = str(error).replace("line 1 ", "")
        raise InputError(
            f"{place} is not valid JSON ({reason}). Each line must hold one whole object."
        ) from None
