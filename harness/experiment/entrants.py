"""Fitted systems, and putting posts to them."""

import zlib
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from harness.data.post import Post
from harness.data.prediction import FAILED, Prediction, Predictions
from harness.llm.request import Request
from harness.runtime.executor import Executor, batched
from harness.runtime.memory import bulk
from harness.runtime.progress import tracked
from harness.systems.base import POSTS_AT_ONCE, Context, System, predictions

FOLDS = 5


def fold_of(post: Post) -> int:
    return zlib.crc32(post.id.encode()) % FOLDS


class Entrant:
    """One system, fitted once for each draw and fold."""

    def __init__(self, fits: list[list[System]], calls: int) -> None:
        self.system, self._fits, self._calls = fits[0][0], fits, calls
        self.name = self.system.name

    def describe(self) -> dict[str, Any]:
        return self.system.describe() | ({"fitting_calls": self._calls} if self._calls else {})

    def task(self, posts: Sequence[Post]) -> "Task":
        folds = len(self._fits[0])
        homes = [fold_of(post) for post in posts] if folds > 1 else [0] * len(posts)
        shares = [[n for n, home in enumerate(homes) if home == fold] for fold in range(folds)]
        parts = [
            _Part(draw, system, share, [posts[n] for n in share])
            for draw, systems in enumerate(self._fits)
            for system, share in zip(systems, shares, strict=True)
            if share
        ]
        return Task(self.name, parts, len(self._fits), len(posts))


class _Part(NamedTuple):
    draw: int
    system: System
    places: list[int]
    posts: list[Post]


class Task(NamedTuple):
    """An entrant's work on one batch of posts."""

    name: str
    parts: list[_Part]
    draws: int
    size: int

    def requests(self) -> list[Request]:
        return [request for part in self.parts for request in part.system.requests(part.posts)]

    def predict(self) -> list[list[Prediction]]:
        draws = [[FAILED] * self.size for _ in range(self.draws)]
        for draw, system, places, posts in self.parts:
            for place, each in zip(places, predictions(system, posts), strict=True):
                draws[draw][place] = each
        return draws


def perform(entrants: Sequence[Entrant], posts: Sequence[Post], context: Context) -> Predictions:
    """Whatever can fail for free goes first: rendering every prompt, then the call-free systems."""
    portable = [each for each in entrants if each.system.runs_on(context.executor)]
    tasks = [each.task(posts) for each in entrants if each not in portable]
    requests = [task.requests() for task in tasks]
    done = _spread(portable, posts, context.executor) if portable else {}
    done |= {t.name: t.predict() for t, asked in zip(tasks, requests, strict=True) if not asked}
    context.client.start([request for asked in requests for request in asked])
    del requests
    done |= {task.name: task.predict() for task in tasks if task.name not in done}
    return {each.name: done[each.name] for each in entrants}


def _spread(entrants: Sequence[Entrant], posts: Sequence[Post], executor: Executor) -> Predictions:
    """Each batch goes to all the entrants at once, so that they share its analysis."""
    found = _predict(entrants, [])
    answers = executor.map(partial(_predict, entrants), batched(posts, POSTS_AT_ONCE))
    with bulk():
        for batch in tracked(answers, "baselines", len(posts), lambda _: POSTS_AT_ONCE):
            for name, draws in batch.items():
                for whole, draw in zip(found[name], draws, strict=True):
                    whole += draw
    return found


def _predict(entrants: Sequence[Entrant], posts: Sequence[Post]) -> Predictions:
    return {each.name: each.task(posts).predict() for each in entrants}
