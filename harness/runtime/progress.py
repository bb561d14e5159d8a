"""Notes and progress. Both go to stderr, so that stdout holds results alone."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import rich.progress

T = TypeVar("T")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LOG_SECONDS = 30

_silent = False


def printable(text: str) -> str:
    """Replace the control characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def silence() -> None:
    """Show no progress from now on. A worker leaves that to the process that it works for."""
    global _silent
    _silent = True


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str]) -> str:
    """Join one or more names as a sentence does: "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


class Progress:
    """Shows named bars on a terminal. Elsewhere, it prints a line now and then."""

    def __init__(self) -> None:
        self._counts: dict[str, list[int]] = {}
        self._bars: rich.progress.Progress | None = None
        self._tasks: dict[str, rich.progress.TaskID] = {}
        self._logged = time.monotonic()

    def expect(self, name: str, count: int) -> None:
        """Add to the total of a bar. A total of 0 means that it is not known."""
        counts = self._counts.setdefault(name, [0, 0])
        counts[1] += count
        if sys.stderr.isatty():
            self._bars = self._bars or _start_bars()
            if name not in self._tasks:
                self._tasks[name] = self._bars.add_task(printable(name), total=None)
            self._bars.update(self._tasks[name], total=counts[1] or None)

    def advance(self, name: str, count: int = 1) -> None:
        counts = self._counts[name]
        counts[0] += count
        if self._bars:
            self._bars.advance(self._tasks[name], count)
        elif time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            note(f"{name}: {counts[0]:,}" + (f" of {counts[1]:,}" if counts[1] else ""))

    def show_status(self, name: str, status: str) -> bool:
        """Show a status beside a bar, or clear it. Return False if there is no bar."""
        if self._bars:
            description = f"{name}: {status}" if status else name
            self._bars.update(self._tasks[name], description=printable(description))
        return bool(self._bars)

    def close(self) -> None:
        if self._bars:
            self._bars.stop()


def tracked(
    items: Iterable[T], name: str, total: int = 0, size: Callable[[T], int] = lambda _: 1
) -> Iterator[T]:
    """Yield `items`, with a bar once the work has proved slow enough to want one."""
    progress, due, shown, done = Progress(), time.monotonic() + 1, False, 0
    try:
        for item in items:
            yield item
            done += size(item)
            if time.monotonic() > due and not _silent:
                if not shown:
                    progress.expect(name, total)
                progress.advance(name, done)
                due, shown, done = time.monotonic() + 0.2, True, 0
    finally:
        progress.close()


def _start_bars() -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    bars.start()
    return bars
