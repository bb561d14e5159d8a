"""Choosing the labelled posts that a prompt shows."""

import random
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from harness.data.post import Post
from harness.runtime.memory import Memo
from harness.text.embeddings import Encoder
from harness.text.normal import Normaliser
from harness.text.search import Neighbours


class Examples(Protocol):
    def choose(self, posts: Sequence[Post]) -> list[list[Post]]:
        """For each post, its examples. They are never the post itself or a copy of it."""


class _Pool:
    def __init__(self, pool: Sequence[Post], count: int) -> None:
        self._pool, self._count = list(pool), count
        self._marks = Memo[int, set[str]](lambda index: self._pool[index].fingerprints())

    def _first(self, order: Iterable[int], post: Post, most_empty: int) -> list[Post]:
        chosen: list[Post] = []
        taken = post.fingerprints()
        for index in order:
            if len(chosen) == self._count:
                break
            example = self._pool[index]
            if not example.keyphrases and sum(not each.keyphrases for each in chosen) == most_empty:
                continue
            if taken.isdisjoint(self._marks[index]):
                chosen.append(example)
                taken |= self._marks[index]
        return chosen


class RandomExamples(_Pool):
    """One seeded draw, shown to every post, so that all prompts share their prefix.

    A post that is itself in the draw gets the next in line instead. At most one example is empty:
    more would teach the model to say nothing.
    """

    def __init__(self, pool: Sequence[Post], count: int, seed: str) -> None:
        super().__init__(pool, count)
        random.Random(seed).shuffle(self._pool)

    def choose(self, posts: Sequence[Post]) -> list[list[Post]]:
        return [self._first(range(len(self._pool)), post, most_empty=1) for post in posts]


class SimilarExamples(_Pool):
    """The nearest labelled posts, nearest last: by TF-IDF cosine, or by embedding."""

    def __init__(
        self, pool: Sequence[Post], count: int, normaliser: Normaliser, embed: Encoder | None = None
    ) -> None:
        super().__init__(pool, count)
        self._normaliser, self._embed = normaliser, embed
        if embed:
            self._vectors = embed([post.content for post in pool])
        else:
            self._index = Neighbours(list(map(self._stems, pool)))

    def choose(self, posts: Sequence[Post]) -> list[list[Post]]:
        if self._embed:
            found = (self._vectors @ each for each in self._embed([post.content for post in posts]))
        else:
            found = (self._index.similarities(self._stems(post)) for post in posts)
        return [
            self._first(np.argsort(-similarities, kind="stable"), post, self._count)[::-1]
            for post, similarities in zip(posts, found, strict=True)
        ]

    def _stems(self, post: Post) -> list[str]:
        return [self._normaliser.stems[word] for word in self._normaliser.words(post.content)]


def shortened(example: Post, words: int | None) -> Post:
    """With at most this many words of its text, to save tokens. The title stays whole."""
    if words is None or len(kept := example.text.split()) <= words:
        return example
    return example.model_copy(update={"text": " ".join(kept[:words]) + " ..."})
