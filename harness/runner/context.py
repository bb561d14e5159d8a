"""Opening the context in which systems are fitted: the cache, the client and the executor."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from harness.config.experiment import Config
from harness.data.prediction import Reply
from harness.llm.cache import Cache
from harness.llm.client import Client
from harness.runner.corpus import WatchedCorpus
from harness.runner.splits import Splits
from harness.runtime.config import RuntimeConfig
from harness.runtime.executor import Executor, Processes, cores
from harness.runtime.extras import require
from harness.systems.base import Context
from harness.tasks.base import Task
from harness.text.candidates import Analyser


@contextmanager
def open_context(
    config: Config, task: Task, splits: Splits | None, replayed: Mapping[str, Reply] | None = None
) -> Iterator[Context]:
    """Without `splits`, the context has no posts to learn from.

    `replayed` are the replies of a run that is being run again, by their cache keys.
    """
    runtime = config.runtime
    with (
        _executor(runtime) as executor,
        Cache(runtime.cache) as cache,
        Client(cache, runtime) as client,
    ):
        cache.replayed = replayed or {}
        corpus = WatchedCorpus(splits) if splits else ()
        asked = sum(len(post.content) for post in splits.posts) if splits else 0
        yield Context(
            train=splits.learnable if splits else (),
            dev=splits.development() if splits else (),
            corpus=corpus,
            experiment_posts=corpus,
            held_out=splits.held_out if splits else tuple,
            client=client,
            analyse=Analyser(config.scoring.language, config.systems.tagger, asked),
            cache=cache.folder,
            task=task,
            scoring=config.scoring.model_copy(update=task.scoring_settings),
            executor=executor,
        )


def _executor(config: RuntimeConfig) -> Executor:
    if not config.cluster:
        return Processes(config.workers or cores())
    require("cluster", "--cluster")
    from harness.runtime.cluster import Cluster

    return Cluster(config.cluster)
