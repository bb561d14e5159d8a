"""The cache, the client and the executor that an experiment's settings ask for."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.data.schema import Schema
from harness.config.experiment import Experiment
from harness.llm.cache import Cache
from harness.llm.client import Client
from harness.runtime.executor import open_executor
from harness.systems.base import Context
from harness.text.candidates import Analyser


@contextmanager
def services(experiment: Experiment, schema: Schema) -> Iterator[Context]:
    """A context that has no posts yet."""
    with (
        open_executor(experiment.workers, experiment.cluster) as executor,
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
            train=(),
            corpus=(),
            client=client,
            analyse=Analyser(experiment.language, experiment.tagger),
            cache=cache.folder,
            schema=schema,
            language=experiment.language,
            seed=experiment.seed,
            depth=max([Context.depth, *(int(k) for k in experiment.k if k.isdigit())]),
            executor=executor,
        )
