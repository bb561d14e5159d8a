"""An experiment's data, divided so that no system learns from a post that it is scored on."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from harness.data.columns import Layout
from harness.data.dataset import Dataset, sample, without_copies
from harness.data.labels import classified
from harness.data.post import Post
from harness.data.prediction import FAILED, Prediction, Predictions
from harness.data.schema import Schema
from harness.experiment.settings import Experiment
from harness.llm.cache import Cache, cache_folder
from harness.llm.client import Client
from harness.llm.request import Request
from harness.runtime.errors import InputError
from harness.runtime.memory import bulk
from harness.runtime.paths import file_hash
from harness.systems.base import Context, System, predictions
from harness.text.candidates import Analyser

FOLDS = 5


class Study:
    def __init__(self, experiment: Experiment, *, scored: bool = True) -> None:
        """If nothing is to be `scored`, the data is only there to learn from."""
        self.experiment = experiment
        schema = Schema.of(experiment.schema_)
        sets = [dataset(experiment.data, experiment.columns)]
        sets += [dataset(experiment.train, experiment.columns)] if experiment.train else []
        if experiment.label:
            sets, self.schema = classified(sets, experiment.label, schema)
        else:
            self.schema = schema.model_copy(update={"answer": None})
        self.data, self._train = sets[0], sets[1] if experiment.train else None
        self._eligible = self.data.to_score(experiment.split) if scored else []
        self.posts = sample(self._eligible, experiment.limit, experiment.seed)
        """The posts that are scored."""

    @cached_property
    def training(self) -> list[Post]:
        """Labelled posts set apart for learning, less any copy of a post that could be scored."""
        if not self._train:
            return without_copies(self.data.labelled("train"), self._eligible)
        posts = self._train.labelled("train") or self._train.labelled()
        if kept := without_copies(posts, self._eligible):
            return kept
        raise InputError(f"{self._train.source} has no labelled posts apart from the scored ones.")

    @cached_property
    def corpus(self) -> list[Post]:
        """Every post, without its labels."""
        extra = without_copies(self._train.posts, self.data) if self._train else []
        with bulk():
            return [post.unlabelled() for post in (*self.data, *extra)]

    @cached_property
    def asked(self) -> list[Post]:
        """The scored posts as systems see them."""
        blind = {post.id: post for post in self.corpus[: len(self.data)]}
        return [blind[post.id] for post in self.posts]

    def _development(self) -> list[Post]:
        dev = [post for each in (self.data, self._train) if each for post in each.labelled("dev")]
        return without_copies(dev, [*self._eligible, *self.training]) if self.training else []

    def known_terms(self) -> list[str]:
        """Real terms, which fuzzy matching must not take for misspellings of one another."""
        return sorted(
            {*self.schema.known_terms(), *(p for post in self.training for p in post.gold)}
        )

    def input_hashes(self) -> dict[str, str]:
        given = (self.experiment.data, self.experiment.train, self.experiment.schema_)
        return {str(path): file_hash(path) for path in given if isinstance(path, Path)}

    @contextmanager
    def context(self) -> Iterator[Context]:
        experiment = self.experiment
        with (
            Cache(experiment.cache) as cache,
            Client(
                cache,
                concurrency=experiment.concurrency,
                timeout=experiment.timeout,
                budget=experiment.budget,
                offline=experiment.offline,
            ) as client,
        ):
            yield Context(
                train=self.training or self.data.labelled(),
                dev=self._development(),
                corpus=self.corpus,
                client=client,
                analyse=Analyser(experiment.language, experiment.tagger),
                cache=cache_folder(experiment.cache),
                schema=self.schema,
                language=experiment.language,
                seed=experiment.seed,
                depth=max([Context.depth, *(int(k) for k in experiment.k if k.isdigit())]),
            )

    def enter(self, system: System, context: Context) -> "Entrant":
        """Fit a system for each of its draws and, if there is no training split, each fold."""
        pools = self._fold_pools if system.reads_labels and not self.training else [context.train]
        draws = system.draws(self.experiment.repeats)
        fits = [[deepcopy(system) for _ in pools] for _ in range(draws)]
        sent = context.client.sent
        for repeat, copies in enumerate(fits):
            for copy, pool in zip(copies, pools, strict=True):
                copy.fit(replace(context, train=pool, repeat=repeat))
        return Entrant(fits, context.client.sent - sent)

    @cached_property
    def _fold_pools(self) -> list[Sequence[Post]]:
        labelled = self.data.labelled()
        held_out = [[post for post in labelled if _fold(post) == fold] for fold in range(FOLDS)]
        return [without_copies(labelled, posts) for posts in held_out]


def dataset(given: Path | Dataset | None, layout: Layout) -> Dataset:
    if given is None:
        raise InputError("There are no posts to read: pass --data, or an experiment file.")
    return given if isinstance(given, Dataset) else Dataset.read(given, layout)


def _fold(post: Post) -> int:
    return zlib.crc32(post.id.encode()) % FOLDS


class Entrant:
    """One system, fitted once for each draw and fold."""

    def __init__(self, fits: list[list[System]], calls: int) -> None:
        self.name, self._fits, self._calls = fits[0][0].name, fits, calls

    def describe(self) -> dict[str, Any]:
        return self._fits[0][0].describe() | ({"fitting_calls": self._calls} if self._calls else {})

    def task(self, posts: Sequence[Post]) -> "Task":
        folds = len(self._fits[0])
        homes = [_fold(post) for post in posts] if folds > 1 else [0] * len(posts)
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


def perform(tasks: Sequence[Task], client: Client) -> Predictions:
    """Whatever can fail for free goes first: rendering every prompt, then the call-free systems."""
    requests = [task.requests() for task in tasks]
    done = {t.name: t.predict() for t, asked in zip(tasks, requests, strict=True) if not asked}
    client.start([request for asked in requests for request in asked])
    del requests
    return {task.name: done.get(task.name) or task.predict() for task in tasks}
