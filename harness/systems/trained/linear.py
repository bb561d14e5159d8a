"""Logistic regression on TF-IDF features, calibrated on held-out folds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.data.post import Post
from harness.systems.base import Context
from harness.systems.trained.classifier import Classifier, Share, platt, undersampled, word_counts
from harness.systems.trained.saved import Arrays

FOLDS = 5
_C = 10


class Linear(Classifier):
    name, saved_name = "linear", "Linear"

    def __init__(self, undersample: Share = 1) -> None:
        self.undersample = undersample

    def draws(self, repeats: int) -> int:
        return 1

    def train(self, context: Context, seed: int) -> Arrays:
        counts, targets = word_counts(context.train), self.targets(context.train)
        idf = np.log((1 + len(targets)) / (1 + counts.getnnz(axis=0))) + 1
        features = _weighted(counts, idf)
        kept = np.isin(np.arange(len(targets)), undersampled(context.train, self.undersample, seed))
        # Every post is held out once, undersampled or not, so chances match the true class shares.
        fold = np.random.default_rng(seed).permutation(len(targets)) % FOLDS
        held_out = np.zeros(targets.shape)
        for number in range(FOLDS):
            training = kept & (fold != number)
            weights, bias = _regress(features[training], targets[training])
            held_out[fold == number] = features[fold == number] @ weights + bias
        weights, bias = _regress(features[kept], targets[kept])
        calibration = platt(held_out, targets)
        return {"rarity": idf, "weights": weights, "bias": bias, "calibration": calibration}

    def load(self, arrays: Arrays) -> None:
        self._arrays, self.calibration = arrays, arrays["calibration"]

    def scores(self, posts: Sequence[Post]) -> np.ndarray:
        features = _weighted(word_counts(posts), self._arrays["rarity"])
        return np.asarray(features @ self._arrays["weights"] + self._arrays["bias"])


def _weighted(counts: Any, idf: np.ndarray) -> Any:
    from sklearn.preprocessing import normalize

    return normalize(counts.multiply(idf).tocsr())


def _regress(features: Any, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit each label against the rest. A label that all posts or none have gets a constant."""
    from sklearn.linear_model import LogisticRegression

    weights = np.zeros((features.shape[1], targets.shape[1]), np.float32)
    bias = np.where(targets.all(axis=0), 5.0, -5.0)
    for label, has_label in enumerate(targets.T):
        if has_label.any() and not has_label.all():
            model = LogisticRegression(
                C=_C, solver="liblinear", dual=True, max_iter=1000, random_state=0
            )
            model.fit(features, has_label)
            weights[:, label], bias[label] = model.coef_[0], model.intercept_[0]
    return weights, bias
