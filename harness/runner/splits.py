"""An experiment's data, divided so that no system learns from a post that it is scored on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from harness.data.columns import Layout
from harness.data.copies import without_exact_copies
from harness.data.dataset import Dataset, sample
from harness.data.gold_columns import gold_columns, without_columns
from harness.data.labels import classified
from harness.data.pool import Pool
from harness.data.post import Post
from harness.data.schema import Schema
from harness.data.silver import extracted_by
from harness.runner.fitting import FOLDS, FittedSystem, fold_of
from harness.runner.context import services
from harness.config.experiment import Experiment
from harness.runtime.errors import InputError
from harness.runtime.memory import bulk
from harness.runtime.paths import file_hash
from harness.systems.base import Context, System


class Splits:
    def __init__(self, experiment: Experiment, *, scored: bool = True) -> None:
        """If nothing is to be `scored`, the data is only there to learn from."""
        self.experiment = experiment
        schema = Schema.of(experiment.schema_)
        sources = [experiment.data, *([experiment.train] if experiment.train else [])]
        sets = [dataset(source, experiment.layout()) for source in sources]
        if experiment.label:
            separator = experiment.columns.separator
            sets, self.schema = classified(sets, experiment.label, schema, separator)
        else:
            self.schema = schema.model_copy(update={"answer": None})
        self.sets = sets
        self.data, self._train = sets[0], sets[1] if experiment.train else None
        self._eligible = self.data.to_score(experiment.split) if scored else []
        self.posts = sample(self._eligible, experiment.limit, experiment.seed)
        """The posts that are scored."""
        self.extracted_by = extracted_by(self._eligible)
        """The systems whose output is the gold, if it is not people's."""
        if self.extracted_by and not experiment.silver:
            raise InputError(
                f"The keyphrases in {self.data.source} were extracted by {self.extracted_by[0]}, "
                "so they are not gold. If people's labels are in another column, name it with "
                "--keyphrases-column. To measure agreement with that system, pass --silver."
            )

    @cached_property
    def gold_columns(self) -> list[str]:
        """The metadata columns that hold a copy of the gold. No system is shown them."""
        labels = self.schema.labels if self.schema.answer else ()
        columns = (name for posts in self.sets for name in gold_columns(posts.posts, labels))
        return list(dict.fromkeys(columns))

    @cached_property
    def training(self) -> Pool:
        """Labelled posts set apart for learning, less any copy of a post that could be scored."""
        if not self._train:
            return self._pool(self.data.labelled("train")).without_copies(self._eligible)
        pool = self._pool(self._train.labelled("train") or self._train.labelled())
        if kept := pool.without_copies(self._eligible):
            return kept
        raise InputError(
            f"{self._train.source} has no labelled posts to learn from. The scored posts and "
            "copies of them cannot be used, nor can test posts while another split is scored."
        )

    @cached_property
    def corpus(self) -> list[Post]:
        """Every post, without its labels."""
        extra = without_exact_copies(self._train.posts, self.data) if self._train else []
        with bulk():
            return [self.blinded(post) for post in (*self.data, *extra)]

    @cached_property
    def asked(self) -> list[Post]:
        """The scored posts as systems see them."""
        blind = {post.id: post for post in self.corpus[: len(self.data)]}
        return [blind[post.id] for post in self.posts]

    def blinded(self, post: Post) -> Post:
        """A post as systems see it: without its labels, or any column that repeats them."""
        return without_columns(post, self.gold_columns).unlabelled()

    def _pool(self, posts: Iterable[Post]) -> Pool:
        """While `dev` or `train` is scored, the test posts' labels serve nothing."""
        pool = Pool(without_columns(post, self.gold_columns) for post in posts)
        splits = {post.split for post in self._eligible}
        return pool.without_test_posts() if splits and splits.isdisjoint((None, "test")) else pool

    def _development(self) -> Sequence[Post]:
        if not self.training:
            return []
        dev = self._pool(post for posts in self.sets for post in posts.labelled("dev"))
        return dev.without_copies([*self._eligible, *self.training.draw_order])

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
            train = self.training or self._pool(self.data.labelled())
            yield replace(context, train=train, dev=self._development(), corpus=self.corpus)

    def fit(self, system: System, context: Context, first_draw: int = 0) -> FittedSystem:
        """Fit a system for each of its draws and, if there is no training split, each fold."""
        pools = self._fold_pools if system.reads_labels and not self.training else [context.train]
        draws = range(first_draw, system.draws(self.experiment.repeats))
        fits = [[deepcopy(system) for _ in pools] for _ in draws]
        ledger = context.client.ledger
        before = ledger.spending
        for repeat, copies in zip(draws, fits, strict=True):
            for copy, pool in zip(copies, pools, strict=True):
                copy.fit(replace(context, train=pool, repeat=repeat))
        return FittedSystem(fits, ledger.spending - before)

    @cached_property
    def _fold_pools(self) -> list[Sequence[Post]]:
        pool = self._pool(self.data.labelled())
        return [
            pool.without_copies(post for post in pool.draw_order if fold_of(post) == fold)
            for fold in range(FOLDS)
        ]


def dataset(given: Path | Dataset | None, layout: Layout) -> Dataset:
    if given is None:
        raise InputError("There are no posts to read: pass --data, or an experiment file.")
    return Dataset.of(given, layout)
