"""The file beside an extraction's output: how it was made, and how far it has got."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from harness.data.curation.flow import Flow
from harness.data.silver import Provenance, state_path
from harness.runtime.documents import read_stored
from harness.runtime.errors import InputError

_ENDINGS = (".jsonl", ".ndjson", ".json", "")
AGAIN = "Choose another --out, or pass --overwrite; cached replies cost nothing."


class Checkpoint(BaseModel, defer_build=True):
    """A position in the output, with the statuses and the checksum of the lines before it."""

    statuses: dict[str, int] = Field(default_factory=dict)
    size: int = 0
    crc32: int = 0


class State(Provenance, defer_build=True):
    complete: bool = False
    made_of: dict[str, Any]
    """Every input and setting that decides the output."""
    flow: Flow | None = None
    """How the posts were curated, if that was saved beside them."""
    written: Checkpoint = Field(default_factory=Checkpoint)
    settled: Checkpoint = Field(default_factory=Checkpoint)
    """Where the extraction resumes, which is before the first batch in which a post failed."""


def state_of(out: Path) -> State | None:
    path = state_path(out)
    return read_stored(State, path) if path.exists() else None


def resumable(out: Path, made_of: dict[str, Any], *, overwrite: bool) -> State | None:
    """The state of the extraction in `out`, if it has one. One made otherwise is refused."""
    if out.suffix.lower() not in _ENDINGS or out.is_dir():
        raise InputError("The output is a JSON Lines file: name one, such as phrases.jsonl.")
    if overwrite or not (out.exists() and out.stat().st_size):
        return None
    if not (state := state_of(out)):
        raise InputError(
            f"{out} already exists, and is no extraction that can be resumed. Choose another --out."
        )
    for name, value in made_of.items():
        if (stored := state.made_of.get(name)) != value:
            release = f" ({stored})" if name == "harness version" else ""
            raise InputError(f"{out} holds an extraction with a different {name}{release}. {AGAIN}")
    return state
