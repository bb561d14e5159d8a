"""Reading users' text files."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import chardet

from harness.runtime.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_DOCUMENT_CHARACTERS = 200_000_000
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
_SAMPLE_BYTES = 16 << 20


def _zstandard(path: Path) -> Any:
    """Reddit's dumps are packed with the largest window, which has to be asked for."""
    return zstd.open(path, options={zstd.DecompressionParameter.window_log_max: 31})


PACKED: dict[str, Callable[[Path], Any]] = {
    ".zst": _zstandard,
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Stream a file as text, unpacked if need be, with its line ends left as they are."""
    try:
        with io.BufferedReader(
            PACKED.get(path.suffix.lower(), io.FileIO)(path), _SAMPLE_BYTES
        ) as raw:
            found = chardet.detect(
                raw.peek(), max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS
            )["encoding"]
            yield io.TextIOWrapper(raw, "utf-8" if found in (None, "ascii") else found, newline="")
    except UnicodeError as error:
        raise InputError(f"{path} is not readable as text. Save it as UTF-8.") from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from error


def read_text(path: Path) -> str:
    with open_text(path) as file:
        text = file.read(MAX_DOCUMENT_CHARACTERS + 1)
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise InputError(
            f"{path} passes the limit of {MAX_DOCUMENT_CHARACTERS:,} characters for a file that is "
            "read whole. JSON Lines and CSV have none."
        )
    return text
