"""`run.json`: how a run was made, and what it takes to score it again."""

import platform
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from harness.data.schema import Schema
from harness.config.experiment import Scoring
from harness.llm.ledger import Spending

FORMAT = 1
_LIBRARIES = {
    "jinja2", "json_repair", "litellm", "numpy", "onnxruntime", "pyspellchecker", "pystemmer",
    "rapidfuzz", "spacy", "stopwordsiso", "textblob", "torch", "transformers", "xllamacpp",
}  # fmt: skip


class Manifest(BaseModel, defer_build=True):
    format: int = FORMAT
    harness: str
    created: str
    complete: bool = False
    scoring: Scoring
    settings: dict[str, Any]
    schema_: Schema = Field(alias="schema")
    known_terms: list[str]
    directory: str = "."
    """What the paths in the settings are relative to."""
    inputs: dict[str, str]
    """The SHA-256 of each input file."""
    versions: dict[str, str]
    systems: dict[str, dict[str, Any]]
    spending: Spending | None = None
    """Every call that the run paid for. Versions up to 0.2.0 did not record this."""
    fitting: dict[str, Spending] = Field(default_factory=dict)
    """The part of those calls that fitted each system."""


def parts_of(described: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A system's description, its members', theirs, and so on."""
    yield described
    for member in described.get("members", ()):
        yield from parts_of(member)


def library_versions() -> dict[str, str]:
    """Of the installed libraries that can change a result, read from their folders' names."""
    found = {"python": platform.python_version()}
    for folder in sys.path:
        for info in Path(folder).glob("*.dist-info"):
            name, _, version = info.stem.lower().partition("-")
            if name in _LIBRARIES:
                found.setdefault(name, version)
    return dict(sorted(found.items()))
