"""An extraction's output file, which takes up where it was left."""

import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from harness.extraction.records import Piece
from harness.extraction.state import AGAIN, Mark, State, resumable, state_path
from harness.runtime.errors import IncompleteError, InputError
from harness.runtime.locks import lock
from harness.runtime.paths import storing, write_text


class Output:
    def __init__(self, path: Path, file: BinaryIO, state: State) -> None:
        self._path, self._file = path, file
        self.had = sum(state.written.statuses.values())
        """How many lines there were. Those after the settled ones are written again."""
        self._cut_short = path.stat().st_size < state.written.size
        """If so, it is all worked out again, and what the file has is checked on the way."""
        if self._cut_short:
            state = State(made_of=state.made_of)
        else:
            self._check(_crc32(file, state.written.size) == state.written.crc32)
            self._check(not (state.complete and file.read(1)))
            file.seek(state.settled.size)
            file.truncate()
        self._state = state.model_copy(update={"written": state.settled})
        self._save()

    @property
    def statuses(self) -> Counter[str]:
        return Counter(self._state.written.statuses)

    def append(self, piece: Piece) -> None:
        there = self._file.read(len(piece.lines)) if self._cut_short else b""
        self._check(piece.lines.startswith(there))
        self._cut_short = there == piece.lines
        with storing(self._path):
            self._file.write(piece.lines[len(there) :])
            self._file.flush()
        state = self._state
        state.written = Mark(
            statuses=self.statuses + piece.statuses,
            size=state.written.size + len(piece.lines),
            crc32=zlib.crc32(piece.lines, state.written.crc32),
        )
        if not self.statuses["failed"]:
            state.settled = state.written
        self._save()

    def seal(self) -> None:
        self._state.complete, self._cut_short = True, False
        self._save()

    def _check(self, unchanged: bool) -> None:
        if not unchanged:
            raise InputError(f"{self._path} has been edited since it was written. {AGAIN}")

    def _save(self) -> None:
        if not self._cut_short:
            write_text(state_path(self._path), self._state.model_dump_json(indent=2) + "\n")


@contextmanager
def opened(out: Path, made_of: dict[str, Any], *, overwrite: bool) -> Iterator[Output]:
    with storing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        out.touch()
    with out.open("r+b") as file:
        if not lock(file.fileno()):
            raise IncompleteError(f"Another process is writing {out}. Wait for it to finish.")
        state = resumable(out, made_of, overwrite=overwrite)
        yield Output(out, file, state or State(made_of=made_of))


def _crc32(file: BinaryIO, size: int) -> int:
    crc32 = 0
    while block := file.read(min(size, 1 << 20)):
        crc32, size = zlib.crc32(block, crc32), size - len(block)
    return crc32
