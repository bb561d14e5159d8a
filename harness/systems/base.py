"""The one interface behind prompts, baselines, imported files and users' own classes."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass, field, replace
from inspect import signature
from itertools import chain, repeat
from pathlib import Path
from typing import Any, TypeVar, cast

from harness.data.phrase_records import Phrase
from harness.data.pool import Pool
from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.data.schema import Schema
from harness.llm.client import Client
from harness.llm.request import Request
from harness.runtime.errors import HarnessError, InputError
from harness.runtime.executor import Executor
from harness.scoring.config import ScoringConfig
from harness.scoring.scorer import Scorer
from harness.systems.user_answers import USER_ERRORS, cause, failure, read_answer
from harness.tasks.base import Task
from harness.text.candidates import Analyser

T = TypeVar("T")

POSTS_AT_ONCE = 500
"""How many posts a worker is given at a time."""
_SENT_TO_WORKERS = ("task", "scoring", "analyse", "cache", "repeat")
_FEWEST_RANKS = 50


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a system may learn from, and the services of the run it is part of."""

    train: Sequence[Post]
    """Labelled posts to learn from."""
    dev: Sequence[Post] = ()
    """Labelled posts for choosing among models: the `dev` split, unless it is being scored."""
    corpus: Collection[Post]
    """Every post, without labels. An extraction reads them from its file at each pass."""
    experiment_posts: Collection[Post] = ()
    """The corpus, less the posts that an extraction adds to it."""
    held_out: Callable[[], Sequence[Post]] = tuple
    """Returns the posts that could be scored, and any test posts, without their labels."""
    client: Client
    analyse: Analyser
    """Tags texts and finds their candidates, once for all systems."""
    cache: Path
    task: Task
    scoring: ScoringConfig
    repeat: int = 0
    executor: Executor = field(default_factory=Executor)
    _results: dict[Any, Any] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        """Workers only predict, so they are sent no posts and no client."""
        return {name: getattr(self, name) for name in _SENT_TO_WORKERS}

    def once(self, work: Callable[["Context"], T], *inputs: Hashable) -> T:
        """Compute `work(self)` once for all the systems, draws and folds with the same `inputs`."""
        if (key := (work, *inputs)) not in self._results:
            self._results[key] = work(self)
        return cast(T, self._results[key])

    def limited(self, size: int | None) -> "Context":
        """The same, with only a sample of the training posts. Each draw has a sample of its own.

        It has no `dev` posts, since a system that chose by them would have used more labels.
        """
        if size is None:
            return self
        train = Pool.of(self.train).limited(size, self.seed + self.repeat)
        return replace(self, train=train, dev=())

    @property
    def read_every_post(self) -> bool:
        """Whether a system has read `corpus`. A corpus that keeps no track counts as read."""
        return getattr(self.corpus, "was_read", True)

    @property
    def schema(self) -> Schema:
        return self.task.schema

    @property
    def language(self) -> str:
        return self.scoring.language

    @property
    def seed(self) -> int:
        return self.scoring.seed

    @property
    def depth(self) -> int:
        """How many ranks are worth keeping."""
        return max([_FEWEST_RANKS, *(int(k) for k in self.scoring.k if k.isdigit())])

    def scorer(self) -> Scorer:
        """Scores answers as the run will, so that a system can be fitted for the run's metric."""
        terms = chain(self.schema.known_terms(), *(post.gold for post in self.train))
        return Scorer(self.scoring, self.task.normaliser, terms, self.cache, self.task.schema)


class System(ABC):
    """Subclass this, give it a `name`, and write `predict`."""

    name: str
    members: Sequence["System"] = ()
    """The systems that this one is made of. The default methods below ask them."""
    train_limit: int | None = None
    """How many training posts it is given. A run sets this, from its own setting."""
    grid_cells: Sequence[dict[str, str]] = ()
    """The combinations of a grid's levels that it stands for. A run sets this too."""
    code_version: str | None = None
    """A hash of a user's code. Loading the code sets this."""

    @abstractmethod
    def predict(self, posts: Sequence[Post]) -> Sequence[Prediction | Sequence[Phrase]]:
        """Return a prediction, or just a ranked list, for each post. The posts carry no labels."""

    def fit(self, context: Context) -> None:
        """Learn whatever the system needs. It is called before `predict`."""
        for member in self.members:
            member.fit(context)

    def parts(self) -> Iterator["System"]:
        """Yield this system and every system inside it."""
        yield self
        for member in self.members:
            yield from member.parts()

    @property
    def is_built_in(self) -> bool:
        return type(self).__module__.startswith("harness.")

    @property
    def reads_labels(self) -> bool:
        """Whether `fit` reads labels. With no training split, it then sees only the other folds.

        Return False only if the system itself keeps each post's labels away from that post.
        """
        return type(self).fit is not System.fit or any(part.reads_labels for part in self.members)

    @property
    def learns(self) -> bool:
        """Whether its answers depend on the labelled posts that it is given, examples included."""
        return self.reads_labels or any(member.learns for member in self.members)

    @property
    def calls_models(self) -> bool:
        """Whether it calls a language model. A dry run skips the systems that do not."""
        return any(member.calls_models for member in self.members)

    @property
    def gives_themes(self) -> bool:
        """Whether it chooses its phrases' themes. If not, a phrase without one is given one."""
        return bool(self.members) and all(member.gives_themes for member in self.members)

    @property
    def cpu_bound(self) -> bool:
        """Whether a pickled copy may `predict` in other processes or on a cluster."""
        parts = self.members
        return bool(parts) and all(part.cpu_bound for part in parts) and not self.calls_models

    @property
    def threaded(self) -> bool:
        """Whether it keeps every core busy by itself, so that only a cluster would help it."""
        return any(member.threaded for member in self.members)

    def runs_on(self, executor: Executor) -> bool:
        return self.cpu_bound and (executor.remote or not self.threaded)

    def draws(self, repeats: int) -> int:
        """How many of the experiment's repeats would differ from one another."""
        return max((member.draws(repeats) for member in self.members), default=1)

    def requests(self, posts: Sequence[Post]) -> Sequence[Request]:
        """The calls that `predict` is certain to make, so that they can all begin at once."""
        return [request for member in self.members for request in member.requests(posts)]

    def describe(self) -> dict[str, Any]:
        """What the run folder records about this system. Reports read it as a `SystemInfo`."""
        parts = {"members": [member.describe() for member in self.members]} if self.members else {}
        code = {"code": self.code_version} if self.code_version else {}
        origin = {} if self.is_built_in else {"is_users_class": True}
        return {"class": type(self).__qualname__} | origin | code | parts


class Wrapper(System):
    """A system made of one other."""

    def __init__(self, system: System, name: str) -> None:
        self.system, self.members, self.name = system, [system], name


def options_of(system: System) -> dict[str, Any]:
    """The arguments of a system's constructor, which it keeps under the same names."""
    return {name: getattr(system, name) for name in signature(type(system)).parameters}


def fit(system: System, context: Context) -> None:
    """Call `system.fit`. An exception in code that was loaded by name is put into a sentence."""
    is_loaded = any(part.code_version and not part.is_built_in for part in system.parts())
    try:
        with redirect_stdout(sys.stderr) if is_loaded else nullcontext():
            system.fit(context)
    except USER_ERRORS as error:
        if not is_loaded or isinstance(error, HarnessError):
            raise
        raise InputError(f"{system.name} could not be fitted: {cause(error)}.") from error


def predictions(system: System, posts: Sequence[Post]) -> list[Prediction]:
    """Call `system.predict`, check its answers, and turn plain lists into predictions.

    An exception in a user's system fails only the posts that raise it when asked about alone.
    """
    try:
        with nullcontext() if system.is_built_in else redirect_stdout(sys.stderr):
            returned = system.predict(posts)
            answers = list(returned) if isinstance(returned, Iterable) else None
    except USER_ERRORS as error:
        if system.is_built_in or isinstance(error, HarnessError):
            raise
        if len(posts) == 1:
            return [failure(error)]
        return [answer for post in posts for answer in predictions(system, [post])]
    if answers is None or len(answers) != len(posts) or any(isinstance(a, str) for a in answers):
        raise InputError(f"{system.name} must return one list of phrases for each post.")
    return list(map(read_answer, answers, repeat(system.name), posts))
