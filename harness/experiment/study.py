"""An experiment's data, divided so that no system learns from a post that it is scored on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from harness.data.columns import Layout
from harness.data.dataset import Dataset, sample, without_copies
from harness.data.labels import classified
from harness.data.post import Post
from harness.data.schema import Schema
from harness.experiment.entrants import FOLDS, Entrant, fold_of
from harness.experiment.services import services
from harness.experiment.settings import Experiment
from harness.runtime.errors import InputError
from harness.runtime.memory import bulk
from harness.runtime.paths import file_hash
from harness.systems.base import Context, System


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
        self.sets = sets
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
        with services(self.experiment, self.schema) as context:
            train = self.training or self.data.labelled()
            yield replace(context, train=train, dev=self._development(), corpus=self.corpus)

    def enter(self, system: System, context: Context) -> Entrant:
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
        held_out = [[post for post in labelled if fold_of(post) == fold] for fold in range(FOLDS)]
        return [without_copies(labelled, posts) for posts in held_out]


def dataset(given: Path | Dataset | None, layout: Layout) -> Dataset:
    if given is None:
        raise InputError("There are no posts to read: pass --data, or an experiment file.")
    return Dataset.of(given, layout)
