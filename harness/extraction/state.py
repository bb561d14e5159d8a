"""The file beside an extraction's output: how it was made, and how far it has got."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from harness.runtime.documents import read_stored
from harness.runtime.errors import InputError

FORMAT = 1

_ENDINGS = (".jsonl", ".ndjson", ".json", "")
AGAIN = "Choose another --out, or pass --overwrite; cached replies cost nothing."


class Mark(BaseModel, defer_build=True):
    """A point in the output, and what comes before it."""

    statuses: dict[str, int] = Field(default_factory=dict)
    size: int = 0
    crc32: int = 0


class State(BaseModel, defer_build=True):
    format: int = FORMAT
    complete: bool = False
    made_of: dict[str, Any]
    """All that decides the output."""
    written: Mark = Field(default_factory=Mark)
    settled: Mark = Field(default_factory=Mark)
    """Where to resume: before the first piece in which a post failed."""


def state_of(out: Path) -> State | None:
    path = state_path(out)
    return read_stored(State, path) if path.exists() else None


def resumable(out: Path, made_of: dict[str, Any], *, overwrite: bool) -> State | None:
    """What is already in `out`, if it is of an extraction that agrees in these respects."""
    if out.suffix.lower() not in _ENDINGS or out.is_dir():
        raise InputError("The output is a JSON Lines file: name one, such as phrases.jsonl.")
    if overwrite or not (out.exists() and out.stat().st_size):
        return None
    if not (state := state_of(out)):
        raise InputError(
            f"{out} already exists, and is no extraction that can be resumed. Choose another --out."
        )
    for name, value in made_of.items():
        if name == "harness version" and state.made_of.get(name) != value:
            raise InputError(
                f"{out} was written by harness {state.made_of.get(name)}, and this version may "
                f"write its phrases differently. {AGAIN}"
            )
        if state.made_of.get(name) != value:
            raise InputError(f"{out} holds an extraction with a different {name}. {AGAIN}")
    return state


def state_path(out: Path) -> Path:
    return out.parent / f"{out.name}.state"
