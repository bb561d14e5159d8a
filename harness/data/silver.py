"""Telling a system's output from gold. Scores against such output are called a silver standard."""

from collections.abc import Iterable
from typing import Any, get_args

from harness.data.cells import parse_cell
from harness.data.post import Post
from harness.data.prediction import UNSCORED, Status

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
