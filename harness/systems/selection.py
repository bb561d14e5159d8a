"""Choosing among candidate phrases from evidence about each, as learnt on labelled posts."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data.prediction import Prediction

Evidence = Mapping[str, Sequence[float]]
Array = NDArray[Any]
_PENALTY = 1.0
_NEWTON_STEPS = 25


class Selector:
    """A logistic regression, and the threshold on it that gave the best micro F1."""

    def __init__(
        self,
        evidence: Sequence[Evidence],
        gold: Sequence[Collection[str]],
        belief: Sequence[float] = (),
    ) -> None:
        """`belief` is the weights to shrink towards, in place of zeros."""
        right = np.array([p in own for each, own in zip(evidence, gold, strict=True) for p in each])
        self._weights: Array | None = None
        self.threshold = 0.0
        if right.any():  # otherwise there is nothing to learn from, and every candidate is kept
            rows = np.concatenate([_rows(each) for each in evidence if each])
            self._weights = logistic_regression(rows, right, [0, *belief])
            chances = sigmoid(rows @ self._weights)
            self.threshold = best_threshold(chances, right, sum(map(len, gold)))

    def chances(self, evidence: Evidence) -> Array:
        if self._weights is None or not evidence:
            return np.full(len(evidence), 0.5)
        return sigmoid(_rows(evidence) @ self._weights)

    def select(self, evidence: Evidence, depth: int) -> Prediction:
        return thresholded(list(evidence), self.chances(evidence), self.threshold, depth)


def _rows(evidence: Evidence) -> Array:
    """With a first column of ones."""
    values = np.fromiter(chain.from_iterable(evidence.values()), float).reshape(len(evidence), -1)
    return np.column_stack([np.ones(len(values)), values])


def thresholded(phrases: Sequence[str], chances: Array, threshold: float, depth: int) -> Prediction:
    """Ranked, and cut at the threshold. The confidence is the chance of the least sure decision."""
    order = np.argsort(-chances, kind="stable")[:depth]
    kept = chances >= threshold
    return Prediction(
        keyphrases=tuple(phrases[n] for n in order),
        cut=min(depth, int(kept.sum())),
        chances=tuple(chances[order].round(4).tolist()),
        confidence=round(float(np.where(kept, chances, 1 - chances).min(initial=1)), 6),
    )


def micro_f1(answers: Sequence[Collection[str]], gold: Sequence[set[str]]) -> float:
    """For fitting. The phrases are normalised and distinct already."""
    hits = sum(len(own.intersection(answer)) for answer, own in zip(answers, gold, strict=True))
    return 2 * hits / (sum(map(len, answers)) + sum(map(len, gold)) or 1)


def best_threshold(scores: Array, right: Array, gold: int) -> float:
    """Half the best F1: for true chances that is the optimum (Lipton et al., 2014), and it moves
    less from sample to sample than the cut that happened to score best."""
    kept = right[np.argsort(-scores, kind="stable")]
    return float((np.cumsum(kept) / (np.arange(1, len(kept) + 1) + gold)).max())


def logistic_regression(rows: Array, right: Array, belief: Sequence[float]) -> Array:
    centre = np.pad(np.array(belief, float), (0, rows.shape[1] - len(belief)))
    weights, penalty = np.zeros(len(centre)), _PENALTY * np.eye(len(centre))
    for _ in range(_NEWTON_STEPS):
        chances = sigmoid(rows @ weights)
        curvature = (rows.T * chances * (1 - chances)) @ rows + penalty
        step = np.linalg.solve(curvature, rows.T @ (right - chances) - penalty @ (weights - centre))
        weights += step
        if np.abs(step).max() < 1e-6:
            break
    return weights


def sigmoid(values: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))
