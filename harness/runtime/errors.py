"""Errors meant for people: each says where the trouble is and how to mend it."""

from collections.abc import Iterable
from difflib import get_close_matches


class HarnessError(Exception):
    """This is shown without a traceback, and the command exits with `exit_status`."""

    exit_status = 2


class InputError(HarnessError, ValueError):
    """A file, option or setting is wrong."""


class IncompleteError(HarnessError):
    """The work is unfinished, and running it again would help."""

    exit_status = 3


class StorageError(IncompleteError):
    """Something could not be saved. What was saved before stays."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """Return a sentence that points from a wrong name to the right ones."""
    known = list(choices)
    if close := get_close_matches(name, known, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(known) or '(none)'}."
