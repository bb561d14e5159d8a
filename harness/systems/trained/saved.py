"""What trained systems share: training once for given inputs, and saving without pickle."""

import hashlib
import json
import zipfile
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data.dataset import sample
from harness.data.pool import without_copies
from harness.data.post import Post
from harness.runtime.errors import InputError
from harness.runtime.paths import replacing
from harness.systems.base import Context, System

FORMAT = 1
Array = NDArray[Any]
Arrays = dict[str, Array]
_DEV_SHARE = 0.1


class Trained(System):
    """A model is a set of named arrays, kept in the cache under the hash of all that made it."""

    cpu_bound = True
    saved_name: str
    """Part of that hash, so it must stay the same when the class is moved or renamed."""

    @abstractmethod
    def options(self) -> dict[str, Any]: ...

    @abstractmethod
    def train(self, context: Context, seed: int) -> Arrays: ...

    @abstractmethod
    def load(self, arrays: Arrays) -> None: ...

    def inputs(self, context: Context) -> Any:
        """Anything else that training reads."""
        return None

    def draws(self, repeats: int) -> int:
        return repeats  # each from its own seed

    def fit(self, context: Context) -> None:
        self.context = context
        seed = context.seed + 1000 * context.repeat
        posts = [
            [(post.content, post.gold) for post in part] for part in (context.train, context.dev)
        ]
        task = [context.language, list(context.schema.labels), context.schema.answer]
        made_of = [
            FORMAT,
            self.saved_name,
            self.options(),
            seed,
            task,
            posts,
            self.inputs(context),
        ]
        self._path = (
            context.cache
            / "models"
            / f"{hashlib.sha256(json.dumps(made_of).encode()).hexdigest()}.npz"
        )
        if not self._path.exists():
            arrays = self.train(context, seed)
            with replacing(self._path) as draft, draft.open("wb") as file:
                np.savez(file, allow_pickle=False, format=np.array(FORMAT), **arrays)
        try:
            with np.load(self._path, allow_pickle=False) as saved:
                arrays = {name: saved[name] for name in saved if name != "format"}
        except (OSError, ValueError, zipfile.BadZipFile):
            raise InputError(f"{self._path} is damaged. Delete it, to train again.") from None
        self.load(arrays)

    def describe(self) -> dict[str, Any]:
        return super().describe() | self.options() | {"saved_as": self._path.name}


def train_and_dev(name: str, context: Context, seed: int) -> tuple[Sequence[Post], Sequence[Post]]:
    """The `dev` split if it is not being scored; otherwise a tenth of the training posts."""
    dev = context.dev or sample(context.train, max(1, int(_DEV_SHARE * len(context.train))), seed)
    if train := without_copies(context.train, dev):
        return train, dev
    raise InputError(f"{name} has too few labelled posts to train on. Pass --train.")
