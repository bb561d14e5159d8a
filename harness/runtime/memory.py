"""Doing bulk work quickly, in bounded memory."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_REMEMBERED = 500_000


@contextmanager
def bulk() -> Iterator[None]:
    """Pause collection while many long-lived objects are made; scanning them finds nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.freeze()  # and thaw: this makes the new objects old without a scan
            gc.unfreeze()
            gc.enable()


class Memo(dict[str, str]):
    """`memo[word]` is `function(word)`, at the speed of a dictionary and in bounded memory."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function

    def __missing__(self, word: str) -> str:
        if len(self) >= _REMEMBERED:
            self.clear()
        self[word] = found = self._function(word)
        return found
