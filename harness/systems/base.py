"""The one interface behind prompts, baselines, imported files and users' own classes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.data.schema import Schema
from harness.llm.client import Client
from harness.llm.request import Request
from harness.text.candidates import Analyser


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a system may learn from, and the services of the run it is part of."""

    train: Sequence[Post]
    """Labelled posts."""
    corpus: Sequence[Post]
    """Every post in the experiment, without labels."""
    client: Client
    analyse: Analyser
    """Tags texts and finds their candidates, once for all systems."""
    cache: Path
    schema: Schema = field(default_factory=Schema)
    language: str = "en"
    seed: int = 0
    repeat: int = 0
    depth: int = 50
    """How many ranks are worth keeping."""


class System(ABC):
    """Subclass this, give it a `name`, and write `predict`."""

    name: str
    cross_fitted = True
    """With no training split, `fit` sees only posts from the folds that are not being scored.
    Turn this off only if the system itself keeps each post's labels away from that post."""
    calls_models = False
    """Whether `requests` has anything to say. A dry run fits only such systems."""

    def fit(self, context: Context) -> None:  # noqa: B027
        """Learn whatever the system needs. It is called before `predict`."""

    @abstractmethod
    def predict(self, posts: Sequence[Post]) -> Sequence[Prediction | Sequence[str]]:
        """A prediction, or just a ranked list, for each post. The posts carry no labels."""

    def draws(self, repeats: int) -> int:
        """How many of the experiment's repeats would differ from one another."""
        return 1

    def requests(self, posts: Sequence[Post]) -> Sequence[Request]:
        """The calls that `predict` is certain to make, so that they can be costed and begun."""
        return ()

    def describe(self) -> dict[str, Any]:
        """What the run folder should record about this system."""
        return {"class": type(self).__qualname__}
