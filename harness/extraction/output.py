"""An extraction's output file, to which a stopped extraction can go on writing."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from harness.data.curation.flow import Flow
from harness.data.post import Post
from harness.data.silver import state_path, text_hashes
from harness.extraction.records import OutputBatch
from harness.extraction.state import AGAIN, Checkpoint, State, resumable
from harness.runtime.errors import IncompleteError, InputError
from harness.runtime.locks import lock
from harness.runtime.paths import storing, write_text


class Output:
    def __init__(self, path: Path, file: BinaryIO, state: State) -> None:
        self._path, self._file = path, file
        self.lines_before = sum(state.written.statuses.values())
        """How many lines the file had. Those from the first failure on are written again."""
        self._cut_short = path.stat().st_size < state.written.size
        """A file that was cut short is made again, and checked against the lines that it has."""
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

    def append(self, batch: OutputBatch) -> None:
        existing = self._file.read(len(batch.lines)) if self._cut_short else b""
        self._check(batch.lines.startswith(existing))
        self._cut_short = existing == batch.lines
        with storing(self._path):
            self._file.write(batch.lines[len(existing) :])
            self._file.flush()
        state = self._state
        state.written = Checkpoint(
            statuses=self.statuses + batch.statuses,
            size=state.written.size + len(batch.lines),
            crc32=zlib.crc32(batch.lines, state.written.crc32),
        )
        if not self.statuses["failed"]:
            state.settled = state.written
        self._save()

    def record_labels_seen(self, posts: Iterable[Post]) -> None:
        """This is done last, since the list may be long and the state is saved after each batch."""
        self._state.labels_seen = tuple(sorted(set().union(*map(text_hashes, posts))))
        self._save()

    def mark_complete(self, flow: Flow | None) -> None:
        self._state.flow = flow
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
