"""What systems say about labelled posts that they were not fitted on."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

from harness.data.pool import Pool, without_copies
from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.runtime.errors import IncompleteError, InputError
from harness.systems.base import Context, System, predictions

POSTS = 100


class Calibration(NamedTuple):
    posts: list[Post]
    answers: list[tuple[Prediction, ...]]
    """For each post, every system's."""
    context: Context
    """With the rest of the training posts."""


def calibrate(name: str, systems: Sequence[System], context: Context, size: int) -> Calibration:
    """The same seed holds out the same posts, so every system fitted this way shares the calls."""
    pool = Pool.of(context.dev or context.train)
    posts = pool.sample(size if context.dev else min(size, len(pool) // 2), context.seed)
    if not posts:
        raise InputError(f"{name} is fitted on labelled posts, and has too few. Pass --train.")
    rest = replace(context, train=without_copies(context.train, posts))
    blind, copies = [post.unlabelled() for post in posts], deepcopy(list(systems))
    for system in copies:
        system.fit(rest)
    context.client.start([request for system in copies for request in system.requests(blind)])
    answers = list(zip(*(predictions(system, blind) for system in copies), strict=True))
    for call in (call for row in answers for each in row for call in each.calls if call.error):
        raise IncompleteError(f"{name} could not be fitted: {call.error}.")
    return Calibration(posts, answers, rest)
