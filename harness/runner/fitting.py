"""Fitted systems, and asking them about posts."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from harness.data.pool import Pool
from harness.data.post import Post
from harness.data.prediction import FAILED, Prediction, Predictions
from harness.llm.request import Request
from harness.runner.splits import Splits, fold_of
from harness.runtime.executor import Executor, batched
from harness.runtime.memory import gc_paused
from harness.runtime.progress import tracked
from harness.systems.base import POSTS_AT_ONCE, Context, System, fit, predictions
from harness.systems.info import SystemInfo
from harness.systems.prompted import with_sampling
from harness.systems.theme_guessing import ThemeGuesser


class FittedSystem:
    """One system, fitted once for each draw and fold."""

    def __init__(
        self, system: System, splits: Splits, context: Context, first_draw: int = 0
    ) -> None:
        """There are folds only if the system reads labels and there is no training split."""
        pools = _pools(system, splits)
        draws = range(first_draw, count_draws(system, splits))
        self._fits = [[deepcopy(system) for _ in pools] for _ in draws]
        before = context.client.ledger.spending
        for repeat, copies in zip(draws, self._fits, strict=True):
            for copy, pool in zip(copies, pools, strict=True):
                fit(copy, replace(context, train=pool, repeat=repeat).limited(system.train_limit))
        self.system, self.name, self.draws = self._fits[0][0], system.name, len(draws)
        self.spending = context.client.ledger.spending - before
        """The calls that were made in fitting it."""
        self._learning = {"training_set": len(splits.training)}
        if len(pools) > 1:
            self._learning["folds"] = len(pools)
        if system.train_limit and system.learns:
            sizes = [min(system.train_limit, len(pool)) for pool in pools]
            self._learning["train_posts"] = round(sum(sizes) / len(sizes))
        self._guesser = ThemeGuesser(self.system, context)

    def info(self) -> SystemInfo:
        facts: dict[str, object] = {
            "fitting_calls": self.spending.calls,
            "themes_from": self._guesser.source,
        }
        facts |= {"train_limit": self.system.train_limit} | self._learning
        facts |= {"grid_cells": self.system.grid_cells}
        known = {name: value for name, value in facts.items() if value}
        return SystemInfo.model_validate(self.system.describe() | known)

    def with_themes(self, draws: list[list[Prediction]]) -> list[list[Prediction]]:
        """Its predictions, with themes if the task asks for them and the system gives none."""
        return list(map(self._guesser.complete, draws))

    def assign(self, posts: Sequence[Post]) -> "Assignment":
        """Give each post to the copies of the system that were fitted without it."""
        folds = len(self._fits[0])
        post_folds = [fold_of(post) for post in posts] if folds > 1 else [0] * len(posts)
        by_fold = [
            [place for place, post_fold in enumerate(post_folds) if post_fold == fold]
            for fold in range(folds)
        ]
        parts = [
            _Part(draw, system, places, [posts[place] for place in places])
            for draw, systems in enumerate(self._fits)
            for system, places in zip(systems, by_fold, strict=True)
            if places
        ]
        return Assignment(self.name, parts, self.draws, len(posts))


def count_draws(system: System, splits: Splits) -> int:
    """A system that learns from only some of the posts is given other ones in each draw."""
    repeats, limit = splits.config.systems.repeats, system.train_limit
    if limit and system.learns and limit < max(map(len, _pools(system, splits))):
        return repeats
    return system.draws(repeats)


def _pools(system: System, splits: Splits) -> list[Pool]:
    return splits.fold_pools if system.reads_labels and not splits.training else [splits.learnable]


class _Part(NamedTuple):
    draw: int
    system: System
    places: list[int]
    posts: list[Post]


class Assignment(NamedTuple):
    """A fitted system's work on one batch of posts."""

    name: str
    parts: list[_Part]
    draws: int
    size: int

    def requests(self) -> list[Request]:
        return [request for part in self.parts for request in part.system.requests(part.posts)]

    def predict(self) -> list[list[Prediction]]:
        draws = [[FAILED] * self.size for _ in range(self.draws)]
        for draw, system, places, posts in self.parts:
            for place, prediction in zip(places, predictions(system, posts), strict=True):
                draws[draw][place] = prediction
        return draws


def predict_all(
    systems: Sequence[FittedSystem], posts: Sequence[Post], context: Context
) -> Predictions:
    """Ask every system about the posts.

    Prompts are rendered and free systems are run first, so that a fault there costs no call.
    """
    portable = [fitted for fitted in systems if fitted.system.runs_on(context.executor)]
    assignments = [fitted.assign(posts) for fitted in systems if fitted not in portable]
    requests = [assignment.requests() for assignment in assignments]
    done = _predict_on_workers(portable, posts, context.executor) if portable else {}
    for assignment, its_requests in zip(assignments, requests, strict=True):
        if not its_requests:
            done[assignment.name] = assignment.predict()
    by_name = {fitted.name: fitted for fitted in systems}
    done = {name: by_name[name].with_themes(draws) for name, draws in done.items()}
    context.client.start([request for its_requests in requests for request in its_requests])
    del requests
    for assignment in assignments:
        if assignment.name not in done:
            done[assignment.name] = by_name[assignment.name].with_themes(assignment.predict())
    return {fitted.name: done[fitted.name] for fitted in systems}


def predict_draws(
    systems: Sequence[System], fits: Sequence[FittedSystem], splits: Splits, context: Context
) -> Predictions:
    """Predict every draw, and add draws for a model that turns out to reject temperature 0."""
    predictions = predict_all(fits, splits.asked, context)
    for system, fitted in zip(systems, fits, strict=True):
        single = fitted.draws == 1 < splits.config.systems.repeats
        if single and (sampling := with_sampling(system, predictions[fitted.name][0])):
            further = FittedSystem(sampling, splits, context, first_draw=1)
            fitted.spending += further.spending
            predictions[fitted.name] += predict_all([further], splits.asked, context)[fitted.name]
    return predictions


def _predict_on_workers(
    systems: Sequence[FittedSystem], posts: Sequence[Post], executor: Executor
) -> Predictions:
    """Each batch goes to all the systems at once, so that they share its analysis."""
    gathered = _predict(systems, [])
    answers = executor.map(partial(_predict, systems), batched(posts, POSTS_AT_ONCE))
    with gc_paused():
        for batch in tracked(answers, "baselines", len(posts), lambda _: POSTS_AT_ONCE):
            for name, draws in batch.items():
                for whole, draw in zip(gathered[name], draws, strict=True):
                    whole += draw
    return gathered


def _predict(systems: Sequence[FittedSystem], posts: Sequence[Post]) -> Predictions:
    return {fitted.name: fitted.assign(posts).predict() for fitted in systems}
