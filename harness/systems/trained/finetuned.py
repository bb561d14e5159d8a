"""A hub encoder fine-tuned as a classifier, as in Khademi et al. (2024)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from harness.data.post import Post
from harness.runtime.extras import require
from harness.runtime.hub import revision
from harness.systems.base import Context
from harness.systems.trained.classifier import Classifier, Share, platt, undersampled
from harness.systems.trained.saved import Arrays, train_and_dev


class FineTuned(Classifier):
    """A post longer than the encoder's window scores the mean over its windows."""

    name, saved_name = "finetuned", "FineTuned"
    threaded = True

    def __init__(
        self,
        encoder: str = "FacebookAI/roberta-base",
        epochs: PositiveInt = 4,
        rate: PositiveFloat = 2e-5,
        undersample: Share = 1,
    ) -> None:
        self.encoder, self.epochs, self.rate, self.undersample = encoder, epochs, rate, undersample

    def inputs(self, context: Context) -> Any:
        require("neural", self.name)
        return revision(self.encoder)

    def train(self, context: Context, seed: int) -> Arrays:
        import torch

        from harness.systems.trained.training_loop import train_network, weights_of

        posts, dev = train_and_dev(self.name, context, seed)
        posts = [posts[n] for n in undersampled(posts, self.undersample, seed)]
        targets, dev_targets = torch.from_numpy(self.targets(posts)).float(), self.targets(dev)
        torch.manual_seed(seed)
        self._build()

        def losses(batch: list[int]) -> Iterator[Any]:
            cross_entropy = torch.nn.functional.binary_cross_entropy_with_logits
            return (cross_entropy(self._logits(posts[n]), targets[n]) / len(batch) for n in batch)

        def validation_score() -> float:
            return float(-np.logaddexp(0, np.where(dev_targets, -1, 1) * self.scores(dev)).mean())

        lengths = [len(post.content) for post in posts]
        train_network(
            self._network,
            lengths,
            losses,
            validation_score,
            name=self.name,
            epochs=self.epochs,
            rate=self.rate,
            seed=seed,
        )
        return weights_of(self._network) | {"calibration": platt(self.scores(dev), dev_targets)}

    def load(self, arrays: Arrays) -> None:
        from harness.systems.trained.training_loop import restore

        self._build()
        restore(self._network, arrays)
        self.calibration = arrays["calibration"]

    def scores(self, posts: Sequence[Post]) -> np.ndarray:
        import torch

        with torch.inference_mode():
            return np.stack([self._logits(post).numpy() for post in posts])

    def _build(self) -> None:
        from harness.text.transformer import Transformer

        self._model = Transformer(self.encoder)
        self._network = self._model.classifier(len(self.context.schema.labels))

    def _logits(self, post: Post) -> Any:
        """Posts are read singly, so that memory stays small and no padding changes a score."""
        return self._network(**self._model.padded_windows(post.content)).logits.mean(dim=0)
