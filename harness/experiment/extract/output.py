"""An extraction's output file, which takes up where it was left."""

import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from harness.experiment.extract.records import Piece
from harness.experiment.extract.state import AGAIN, State, resumable, state_path
from harness.runtime.errors import IncompleteError, InputError
from harness.runtime.locks import lock
from harness.runtime.paths import storing, write_text


class Output:
    def __init__(self, path: Path, file: BinaryIO, state: State) -> None:
        self._path, self._file = path, file
        self._cut_short = path.stat().st_size < state.size
        """If so, it is all worked out again, and what the file has is checked on the way."""
        self._state = State(made_of=state.made_of) if self._cut_short else state
        crc32, left = 0, self._state.size
        while block := file.read(min(left, 1 << 20)):
            crc32, left = zlib.crc32(block, crc32), left - len(block)
        self._check(crc32 == self._state.crc32 and not (self._state.complete and file.read(1)))
        if not self._cut_short:
            file.truncate(self._state.size)
        self.statuses = Counter(self._state.statuses)
        self._save()

    def append(self, piece: Piece) -> None:
        there = self._file.read(len(piece.lines)) if self._cut_short else b""
        self._check(piece.lines.startswith(there))
        self._cut_short = there == piece.lines
        with storing(self._path):
            self._file.write(piece.lines[len(there) :])
            self._file.flush()
        self.statuses += piece.statuses
        if not self.statuses["failed"]:
            state = self._state
            state.statuses, state.size = dict(self.statuses), state.size + len(piece.lines)
            state.crc32 = zlib.crc32(piece.lines, state.crc32)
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
