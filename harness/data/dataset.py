"""Loading a set of posts, and choosing those that a run scores."""

import hashlib
import os
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from harness.data.columns import Layout
from harness.data.judgements.record import JUDGED_TEST_POST
from harness.data.merging import PlacedPost
from harness.data.post import Post, split_name
from harness.data.readers.formats import read_rows
from harness.data.readers.rows import split_in_name
from harness.data.readers.table import frame_rows
from harness.data.reading import PostReader
from harness.runtime.errors import InputError, suggest
from harness.runtime.files import json_line
from harness.runtime.memory import gc_paused

MAX_BYTES = 600_000_000
_POST_BYTES = 1500  # Python spends about this much on a post beyond its text.

T = TypeVar("T")


class Dataset:
    """Holds posts whose ids are distinct."""

    def __init__(
        self,
        posts: Iterable[Post],
        source: str = "the dataset",
        *,
        prepared: bool = False,
        partial: bool = False,
    ) -> None:
        self.posts = list(posts)
        self.source = source
        self.prepared = prepared
        """Whether a run kept these posts, with its task's gold and no column that gives it away."""
        self.partial = partial
        """Whether that run left out the posts that it did not need."""
        if not self.posts:
            raise InputError(f"There are no posts in {source}.")
        if len({post.id for post in self.posts}) < len(self.posts):
            _refuse_repeats(_numbered(self.posts), source)

    @classmethod
    def of(cls, posts: Any, layout: Layout | None = None) -> "Dataset":
        """Load a path, a frame or posts. A `Dataset` is returned as it is."""
        if isinstance(posts, Dataset):
            return posts
        stream, source = placed_posts(posts, layout)
        return cls.of_placed(load_posts(stream, source), source)

    @classmethod
    def of_placed(cls, placed: Sequence[PlacedPost], source: str) -> "Dataset":
        """Hold posts that come with their places in a file, which an error can then name."""
        _refuse_repeats(placed, source)
        return cls((post for _, post in placed), source)

    @classmethod
    def read(cls, path: str | Path, layout: Layout | None = None) -> "Dataset":
        return cls.of(path, layout)

    def __iter__(self) -> Iterator[Post]:
        return iter(self.posts)

    def __len__(self) -> int:
        return len(self.posts)

    def digest(self) -> str:
        return hashlib.sha256(b"".join(json_line(post.record()) for post in self)).hexdigest()

    def labelled(self, split: str | None = None) -> list[Post]:
        return [p for p in self.posts if p.keyphrases is not None and split in (None, p.split)]

    def check_labelled(self) -> None:
        if not self.labelled():
            raise InputError(
                f"No post in {self.source} has keyphrases. Add a `keyphrases` column, or name "
                "yours with --keyphrases-column. To label the posts, run `harness review` on them."
            )

    def to_score(self, split: str | None = None) -> list[Post]:
        """Return the named split, or else `dev`, or else every labelled post outside `train`."""
        self.check_labelled()
        if split is None:
            posts = self.labelled("dev") or [p for p in self.labelled() if p.split != "train"]
        else:
            posts = self.labelled(split_name(split))
        if not posts:
            splits = sorted({post.split for post in self.labelled() if post.split})
            where = f"in the split {split!r}" if split else "outside `train`; pass --split"
            hint = suggest(split or "", splits) if splits else "It has no splits: drop --split."
            raise InputError(f"{self.source} has no labelled posts {where}. {hint}")
        return posts


def placed_posts(posts: Any, layout: Layout | None) -> tuple[Iterable[PlacedPost], str]:
    """Return a stream of the posts of a path, a frame or an iterable, and a name for messages."""
    layout = layout or Layout()
    if isinstance(posts, str | os.PathLike):
        rows = partial(read_rows, Path(posts), layout.read_options())
        return PostReader(rows, os.fspath(posts), layout), os.fspath(posts)
    if hasattr(posts, "itertuples"):
        return PostReader(partial(frame_rows, posts), "the frame", layout), "the frame"
    return _numbered(posts), posts.source if isinstance(posts, Dataset) else "the posts"


def _numbered(posts: Any) -> Iterator[PlacedPost]:
    for number, post in enumerate(posts if isinstance(posts, Iterable) else [posts], 1):
        if not isinstance(post, Post):
            raise InputError(
                f"Expected a path, a frame or `Post`s, but got a {type(post).__name__}."
            )
        yield f"post {number}", post


def load_posts(posts: Iterable[PlacedPost], source: str) -> list[PlacedPost]:
    """Read all the posts into memory, unless they pass the limit."""
    placed, size = [], 0
    with gc_paused():
        for place, post in posts:
            extra = [*post.metadata.values(), *(post.keyphrases or ())]
            size += _POST_BYTES + len(post.text) + len(post.title) + sum(map(sys.getsizeof, extra))
            if size > MAX_BYTES:
                raise InputError(
                    f"{source} passes the limit of {MAX_BYTES // 10**6} MB for posts held in "
                    "memory. Take a sample with `harness data curate --sample N`."
                )
            placed.append((place, post))
    return placed


def is_test(post: Post, source: str | Path) -> bool:
    """A post that has no split takes it from the name of its file.

    A held-out post whose gold verdicts have changed is a test post, whatever its split is called.
    """
    split = post.split or split_in_name(Path(source))
    return split == "test" or bool(post.metadata.get(JUDGED_TEST_POST))


def may_be_test(post: Post, source: str | Path) -> bool:
    """Any split but `train` and `dev` may be held out too, such as `test2` or `holdout`."""
    return is_test(post, source) or post.split not in (None, "train", "dev")


def sample(
    items: Sequence[T], limit: int | None, seed: int, only: Callable[[T], bool] | None = None
) -> list[T]:
    """Draw a seeded sample, in file order, from the items for which `only` is true.

    A larger sample contains every smaller one, so the smaller one's cached replies are used again.
    """
    order = list(range(len(items)))
    if limit is not None:
        random.Random(seed).shuffle(order)
    if only:
        order = [position for position in order if only(items[position])]
    return [items[position] for position in sorted(order[:limit])]


def _refuse_repeats(placed: Iterable[tuple[str, Post]], source: str) -> None:
    first: dict[str, str] = {}
    for place, post in placed:
        if post.id in first:
            raise InputError(
                f"{source}, {place}: the id {post.id!r} was already used at {first[post.id]}. "
                "Give each post its own id."
            )
        first[post.id] = place
