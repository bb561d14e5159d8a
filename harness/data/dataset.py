"""A set of posts, and which of them a run scores."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from harness.data.columns import Layout
from harness.data.post import Post, split_name
from harness.data.readers.formats import read_rows
from harness.data.reading import PostReader
from harness.runtime.errors import InputError, suggest
from harness.runtime.memory import bulk

T = TypeVar("T")


class Dataset:
    """Posts with distinct ids."""

    def __init__(self, posts: Iterable[Post], source: str = "the dataset") -> None:
        self.posts = list(posts)
        self.source = source
        if not self.posts:
            raise InputError(f"There are no posts in {source}.")
        if len({post.id for post in self.posts}) < len(self.posts):
            _refuse_repeats(((f"post {n}", post) for n, post in enumerate(self.posts, 1)), source)

    @classmethod
    def read(cls, path: str | Path, layout: Layout | None = None) -> "Dataset":
        layout = layout or Layout()
        rows = partial(read_rows, Path(path), layout.known_names())
        with bulk():
            placed = list(PostReader(rows, str(path), layout))
        _refuse_repeats(placed, str(path))
        return cls((post for _, post in placed), str(path))

    def __iter__(self) -> Iterator[Post]:
        return iter(self.posts)

    def __len__(self) -> int:
        return len(self.posts)

    def labelled(self, split: str | None = None) -> list[Post]:
        return [p for p in self.posts if p.keyphrases is not None and split in (None, p.split)]

    def to_score(self, split: str | None = None) -> list[Post]:
        """The named split; else `dev` if there is one; else every labelled post outside `train`."""
        if not self.labelled():
            raise InputError(
                f"No post in {self.source} has keyphrases. Add a `keyphrases` column, or name "
                "yours with --keyphrases-column."
            )
        if split is None:
            posts = self.labelled("dev") or [p for p in self.labelled() if p.split != "train"]
        else:
            posts = self.labelled(split_name(split))
        if not posts:
            splits = sorted({post.split for post in self.labelled() if post.split})
            wanted = f"in the split {split!r}" if split else "outside `train`; pass --split"
            hint = suggest(split or "", splits) if splits else "It has no splits: drop --split."
            raise InputError(f"{self.source} has no labelled posts {wanted}. {hint}")
        return posts


def sample(posts: Sequence[T], limit: int | None, seed: int) -> list[T]:
    """A seeded sample in file order. A larger one contains every smaller one, so replies carry."""
    order = list(range(len(posts)))
    if limit is not None:
        random.Random(seed).shuffle(order)
    return [posts[index] for index in sorted(order[:limit])]


def without_copies(pool: Sequence[Post], posts: Iterable[Post]) -> list[Post]:
    """The posts of `pool` whose text is not that of any of `posts`."""
    taken = {mark for post in posts for mark in post.fingerprints()} if pool else set()
    return [post for post in pool if taken.isdisjoint(post.fingerprints())]


def _refuse_repeats(placed: Iterable[tuple[str, Post]], source: str) -> None:
    first: dict[str, str] = {}
    for place, post in placed:
        if post.id in first:
            raise InputError(
                f"{source}, {place}: the id {post.id!r} was already used at {first[post.id]}. "
                "Give each post its own id."
            )
        first[post.id] = place
