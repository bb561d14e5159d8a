"""Choosing the labelled posts that a prompt shows."""

import random
from collections.abc import Sequence
from functools import cache

from harness.data.post import Post


class RandomExamples:
    """One seeded draw, shown to every post, so that all prompts share their prefix.

    A post that is itself in the draw, or a copy of one that is, gets the next in line instead.
    """

    def __init__(self, pool: Sequence[Post], count: int, seed: str) -> None:
        self._line = list(pool)
        random.Random(seed).shuffle(self._line)
        self._count = count
        self._marks = cache(lambda index: self._line[index].fingerprints())

    def choose(self, post: Post) -> list[Post]:
        chosen: list[Post] = []
        taken = post.fingerprints()
        for index, example in enumerate(self._line):
            if len(chosen) == self._count:
                break
            if not example.keyphrases and any(not other.keyphrases for other in chosen):
                continue  # more than one empty example teaches the model to say nothing
            if taken.isdisjoint(self._marks(index)):
                chosen.append(example)
                taken |= self._marks(index)
        return chosen
