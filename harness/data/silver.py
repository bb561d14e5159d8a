"""Telling a system's output from gold. Scores against such output are called a silver standard."""

from collections.abc import Iterable
from hashlib import blake2s
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel

from harness.data.cells import parse_cell
from harness.data.copies import Fingerprint
from harness.data.post import Post
from harness.data.prediction import UNSCORED, Status
from harness.runtime.documents import read_stored

EXTRACTION_FORMAT = 1
MARKS = ("system", "status")
"""The fields by which each line of an extraction says where its keyphrases came from."""
SYSTEM_FIELDS = (*MARKS, "answered_by", "confidence", "trained_on", "shown_as_example", "wordings")
"""These are all the fields that an extraction adds to describe the system's answer."""
SUGGESTED_BY = "suggested_by"
"""This field names the systems whose suggestions people saw while they labelled a post."""
_ANSWERED = set(get_args(Status)) - set(UNSCORED)


def is_extracted(metadata: dict[str, Any]) -> bool:
    """Whether an extraction wrote this post. A user's own column may be called `system` too."""
    return "system" in metadata and metadata.get("status") in get_args(Status)


def extracted_by(posts: Iterable[Post]) -> list[str]:
    """The systems that wrote these labelled posts' keyphrases. It is empty if people did.

    A file may have columns of its own with those names, but then other statuses give it away.
    """
    marks = {
        (str(post.metadata["system"]), str(post.metadata.get("status")))
        for post in posts
        if post.metadata.get("system")
    }
    is_extraction = _ANSWERED.issuperset(status for _, status in marks)
    return sorted({system for system, _ in marks}) if is_extraction else []


def suggested_by(posts: Iterable[Post]) -> list[str]:
    """The systems from whose suggestions the labels of these posts began."""
    cells = (parse_cell(cell) for post in posts if (cell := post.metadata.get(SUGGESTED_BY)))
    lists = (cell if isinstance(cell, list) else [cell] for cell in cells)
    return sorted({str(system) for systems in lists for system in systems})


class Provenance(BaseModel, defer_build=True):
    """The part of an extraction's state that says whose labels its system saw."""

    format: int = EXTRACTION_FORMAT
    labels_seen: tuple[str, ...] = ()
    """The `text_hashes` of the posts that it was trained on, or showed as examples."""


def state_path(extraction: Path) -> Path:
    return extraction.parent / f"{extraction.name}.state"


def labels_seen(extraction: Path) -> set[str]:
    """It is empty if the extraction's state is missing, or is from an earlier release."""
    path = state_path(extraction)
    return set(read_stored(Provenance, path).labels_seen) if path.exists() else set()


def text_hashes(post: Post) -> set[str]:
    """A post shares one of these with each of its exact copies."""
    texts = (text.encode(errors="replace") for text in Fingerprint(post).exact)
    return {blake2s(text, digest_size=8).hexdigest() for text in texts}
