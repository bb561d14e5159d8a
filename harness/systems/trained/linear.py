"""Logistic regression on TF-IDF features, calibrated on held-out folds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.data.post import Post
from harness.systems.base import Context
from harness.systems.trained.classifier import Classifier, Share, platt, undersampled, word_counts
from harness.systems.trained.saved import Array, Arrays

FOLDS = 5
_C = 10


class Linear(Classifier):
    name, saved_name = "linear", "Linear"

    def __init__(self, undersample: Share = 1) -> None:
        self.undersample = undersample

    def options(self) -> dict[str, Any]:
        return {"undersample": self.undersample}

    def draws(self, repeats: int) -> int:
        return 1

    def train(self, context: Context, seed: int) -> Arrays:
        counts, targets = word_counts(context.train), self.targets(context.train)
        rarity = np.log((1 + len(targets)) / (1 + counts.getnnz(axis=0))) + 1
        features = _weighted(counts, rarity)
        kept = np.isin(np.arange(len(targets)), undersampled(context.train, self.undersample, seed))
        # Every post is held out once, undersampled or not, so chances match the true class shares.
        fold, held_out = (
            np.random.default_rng(seed).permutation(len(targets)) % FOLDS,
            np.zeros(targets.shape),
        )
        for number in range(FOLDS):
            weights, bias = _regress(
                features[kept & (fold != number)], targets[kept & (fold != number)]
            )
            held_out[fold == number] = features[fold == number] @ weights + bias
        weights, bias = _regress(features[kept], targets[kept])
        return {
            "rarity": rarity,
            "weights": weights,
            "bias": bias,
            "calibration": platt(held_out, targets),
        }

    def load(self, arrays: Arrays) -> None:
        self._arrays, self.calibration = arrays, arrays["calibration"]

    def scores(self, posts: Sequence[Post]) -> Array:
        features = _weighted(word_counts(posts), self._arrays["rarity"])
        return np.asarray(features @ self._arrays["weights"] + self._arrays["bias"])


def _weighted(counts: Any, rarity: Array) -> Any:
    from sklearn.preprocessing import normalize

    return normalize(counts.multiply(rarity).tocsr())


def _regress(features: Any, targets: Array) -> tuple[Array, Array]:
    """Each label against the rest. One that all or none of the posts have gets a constant."""
    from sklearn.linear_model import LogisticRegression

    weights = np.zeros((features.shape[1], targets.shape[1]), np.float32)
    bias = np.where(targets.all(axis=0), 5.0, -5.0)
    for label, right in enumerate(targets.T):
        if right.any() and not right.all():
            model = LogisticRegression(
                C=_C, solver="liblinear", dual=True, max_iter=1000, random_state=0
            )
            model.fit(features, right)
            weights[:, label], bias[label] = model.coef_[0], model.intercept_[0]
    return weights, bias
