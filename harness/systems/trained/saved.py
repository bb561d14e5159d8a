"""What trained systems share: training once for given inputs, and saving without pickle."""

import hashlib
import json
import zipfile
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.data.dataset import sample
from harness.data.pool import without_copies
from harness.data.post import Post
from harness.runtime.errors import InputError
from harness.runtime.paths import replacing
from harness.systems.base import Context, System, options_of

FORMAT = 1
Arrays = dict[str, np.ndarray]
_DEV_SHARE = 0.1


class Trained(System):
    """A model is a set of named arrays, kept in the cache under a hash of its inputs."""

    cpu_bound = True
    saved_name: str
    """It is part of that hash, so it must stay the same when the class is moved or renamed."""

    @abstractmethod
    def train(self, context: Context, seed: int) -> Arrays: ...

    @abstractmethod
    def load(self, arrays: Arrays) -> None: ...

    def training_options(self) -> dict[str, Any]:
        """Return the options on which the trained model depends."""
        return options_of(self)

    def inputs(self, context: Context) -> Any:
        """Return anything else that training reads."""
        return None

    def draws(self, repeats: int) -> int:
        return repeats  # each draw is trained from another seed

    def fit(self, context: Context) -> None:
        self.context = context
        seed = context.seed + 1000 * context.repeat
        posts = [[(p.content, p.gold) for p in split] for split in (context.train, context.dev)]
        task = [context.language, list(context.schema.labels), context.schema.answer]
        settings = [FORMAT, self.saved_name, self.training_options(), seed, task]
        digest = hashlib.sha256(json.dumps([*settings, posts, self.inputs(context)]).encode())
        self._path = context.cache / "models" / f"{digest.hexdigest()}.npz"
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
        return super().describe() | options_of(self) | {"saved_as": self._path.name}


def train_and_dev(name: str, context: Context, seed: int) -> tuple[Sequence[Post], Sequence[Post]]:
    """Development posts are the `dev` split or, if that is being scored, a tenth of training."""
    dev = context.dev or sample(context.train, max(1, int(_DEV_SHARE * len(context.train))), seed)
    if train := without_copies(context.train, dev):
        return train, dev
    raise InputError(
        f"{name} has too few labelled posts to train on. Pass --train, or raise any --train-limit."
    )
