"""What systems answer for labelled posts that were held out of their training."""

from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

from harness.data.pool import Pool, without_copies
from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.runtime.errors import IncompleteError, InputError
from harness.systems.base import Context, System, predictions

POSTS = 100


class Holdout(NamedTuple):
    posts: list[Post]
    answers: list[list[Prediction]]
    """For each system, its answer for each post."""
    context: Context
    """A context with the rest of the training posts."""


def predict_holdout(system: System, context: Context, size: int) -> Holdout:
    """Ask a system's members. One seed holds out the same posts, so systems share these calls."""
    pool = Pool.of(context.dev or context.train)
    posts = pool.sample(size if context.dev else min(size, len(pool) // 2), context.seed)
    if not posts:
        raise InputError(
            f"{system.name} is fitted on labelled posts, and has too few. Pass --train."
        )
    rest = replace(context, train=without_copies(context.train, posts))
    unlabelled, members = [post.unlabelled() for post in posts], deepcopy(list(system.members))
    for member in members:
        member.fit(rest)
    context.client.start([request for member in members for request in member.requests(unlabelled)])
    answers = [predictions(member, unlabelled) for member in members]
    errors = (call.error for row in answers for answer in row for call in answer.calls)
    if error := next(filter(None, errors), None):
        raise IncompleteError(f"{system.name} could not be fitted: {error}.")
    return Holdout(posts, answers, rest)
