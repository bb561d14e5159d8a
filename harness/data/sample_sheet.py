"""The table on which people label a sample, whose ids have to survive a spreadsheet.

A spreadsheet saves the id 1450000000000000123 as 1.45E+18, and 007 as 7. So if any id looks like
such a number, each row has its id again, after a prefix that makes it plain text.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.data.cells import ROUNDED_NUMBER
from harness.data.columns import Layout
from harness.data.dataset import Dataset, load_posts, placed_posts
from harness.data.post import Post
from harness.data.writing import write_sheet

_COLUMN, _PREFIX = "id_as_text", "id:"
_MAY_CHANGE = re.compile(r"(?!(0|[1-9]\d{0,10})$)[\d\W]+([eE]\d+)?")


def write_sample(path: Path, posts: Sequence[Post], blank_columns: Sequence[str]) -> int:
    """Write the posts with empty columns to fill in, and return their number."""
    records = [post.record() for post in posts]
    if any(_MAY_CHANGE.fullmatch(post.id) for post in posts):
        records = [record | {_COLUMN: _PREFIX + record["id"]} for record in records]
    return write_sheet(path, records, blank_columns)


def read_sample(sample: Any, layout: Layout) -> Dataset:
    """Read a labelled sample, from that table or from any other source of posts."""
    placed, source = placed_posts(sample, layout)
    restored = [(place, _with_id(post, place)) for place, post in load_posts(placed, source)]
    return Dataset.of_placed(restored, source)


def _with_id(post: Post, place: str) -> Post:
    """Posts whose ids were rounded to one number are kept apart, to be found by their texts."""
    if (written := str(post.metadata.get(_COLUMN))).startswith(_PREFIX):
        return post.model_copy(update={"id": written.removeprefix(_PREFIX)})
    if ROUNDED_NUMBER.fullmatch(post.id):
        return post.model_copy(update={"id": f"{post.id} ({place})"})
    return post
