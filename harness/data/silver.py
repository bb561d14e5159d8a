"""Telling a system's output from gold. Scores against such output are called a silver standard."""

from collections.abc import Iterable
from typing import get_args

from harness.data.post import Post
from harness.data.prediction import Status

MARKS = ("system", "status")
"""The fields by which each line of an extraction says where its keyphrases came from."""
_STATUSES = get_args(Status)


def extracted_by(posts: Iterable[Post]) -> list[str]:
    """The systems that wrote these posts' keyphrases. It is empty if people did."""
    systems = (
        post.metadata.get("system") for post in posts if post.metadata.get("status") in _STATUSES
    )
    return sorted({str(system) for system in systems if system})
