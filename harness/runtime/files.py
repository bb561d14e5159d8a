"""Reading users' text files."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from harness.runtime.errors import InputError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_SAMPLE_BYTES = 16 << 20


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Stream a file as text, with its line ends left as they are."""
    try:
        with io.BufferedReader(io.FileIO(path), _SAMPLE_BYTES) as raw:
            found = chardet.detect(
                raw.peek(), max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS
            )
            yield io.TextIOWrapper(raw, found["encoding"] or "utf-8", newline="")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not readable as text. Save it as UTF-8.") from error


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()
