"""Choosing among candidate phrases from evidence about each, as learnt on labelled posts."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice

import numpy as np

from harness.data.post import MAX_PHRASES, Post
from harness.data.prediction import Prediction
from harness.scoring.alignment import Counts
from harness.scoring.arrays import Flags, Floats, Ints, places
from harness.scoring.matching import LEVELS, Side
from harness.scoring.scorer import Scorer
from harness.systems.base import Context

Evidence = Mapping[str, Sequence[float]]
"""For one post, each candidate phrase with its features."""
_PENALTY = 1.0
_NEWTON_STEPS = 25


class Selector:
    """A logistic regression, with the threshold on it that is best for the run's metric."""

    def __init__(
        self,
        posts: Sequence[Post],
        evidence: Sequence[Evidence],
        context: Context,
        prior: Sequence[float] = (),
    ) -> None:
        """`prior` holds the weights to shrink towards, in place of zeros."""
        self._task, self._depth, scorer = context.task, context.depth, context.scorer()
        evidence = [dict(islice(candidates.items(), MAX_PHRASES)) for candidates in evidence]
        right = _matching_gold(posts, evidence, scorer)
        self._weights: Floats | None = None
        self.threshold = 0.0
        if right.any():  # otherwise there is nothing to learn from, and every candidate is kept
            rows = np.concatenate([_rows(candidates) for candidates in evidence if candidates])
            self._weights = logistic_regression(rows, right, [0, *prior])
            self.threshold = _best_threshold(posts, evidence, sigmoid(rows @ self._weights), scorer)

    def select(self, evidence: Evidence) -> Prediction:
        chances = np.full(len(evidence), 0.5)
        if self._weights is not None and evidence:
            chances = sigmoid(_rows(evidence) @ self._weights)
        return self._task.decide(list(evidence), chances, self.threshold, self._depth)


def _rows(evidence: Evidence) -> Floats:
    """The features, after a first column of ones."""
    values = np.fromiter(chain.from_iterable(evidence.values()), float).reshape(len(evidence), -1)
    return np.column_stack([np.ones(len(values)), values])


def _matching_gold(posts: Sequence[Post], evidence: Sequence[Evidence], scorer: Scorer) -> Flags:
    """For each candidate of each post, whether it could be a hit."""
    matcher = scorer.matcher(posts, {"": [[Prediction(tuple(phrases)) for phrases in evidence]]})
    candidates, gold = matcher.phrases.predicted, matcher.phrases.gold
    sides = Side(candidates.owner, candidates.form), Side(gold.owner, gold.form)
    edges = matcher.edges(*sides, LEVELS.index(scorer.config.match[0]))
    return np.isin(np.arange(len(candidates.form)), edges.predicted)


def _best_threshold(
    posts: Sequence[Post], evidence: Sequence[Evidence], chances: Floats, scorer: Scorer
) -> float:
    """Lower the threshold past one candidate at a time, and see where the score is highest."""
    owners = np.repeat(np.arange(len(posts)), list(map(len, evidence)))
    order = np.lexsort((-chances, owners))
    ranked = iter(np.array(list(chain.from_iterable(evidence)), object)[order])
    answers = [Prediction(tuple(islice(ranked, len(phrases)))) for phrases in evidence]
    alignment, metric = scorer.align(posts, answers), scorer.metric
    gold, post = alignment.counts.gold[0], alignment.post

    def terms(hits: Ints, predicted: Ints, gold: Ints) -> Floats:
        return metric.terms(Counts(hits, predicted, gold, predicted, np.ones(len(gold), bool)))

    hits = np.cumsum(alignment.hit.astype(int))
    hits -= (hits - alignment.hit)[np.arange(len(post)) - places(post)]  # now within each post
    after = terms(hits, alignment.rank + 1, gold[post])
    steps = after - terms(hits - alignment.hit, alignment.rank, gold[post])
    chances = chances[order][alignment.predicted_rows]
    falling = np.argsort(-chances, kind="stable")
    empty = terms(0 * gold, 0 * gold, gold).sum(axis=0)
    scores = np.nan_to_num(metric.of_sums(empty + np.cumsum(steps[falling], axis=0)))
    # A formula varies less from sample to sample than the cut that happened to score best.
    by_formula = metric.best_threshold(float(scores.max()))
    best = np.flatnonzero(scores == scores.max())
    most_hits = best[np.cumsum(alignment.hit[falling])[best].argmax()]
    return by_formula or float(chances[falling][most_hits])


def logistic_regression(rows: Floats, right: Floats, prior: Sequence[float]) -> Floats:
    centre = np.pad(np.array(prior, float), (0, rows.shape[1] - len(prior)))
    weights, penalty = np.zeros(len(centre)), _PENALTY * np.eye(len(centre))
    for _ in range(_NEWTON_STEPS):
        chances = sigmoid(rows @ weights)
        curvature = (rows.T * chances * (1 - chances)) @ rows + penalty
        step = np.linalg.solve(curvature, rows.T @ (right - chances) - penalty @ (weights - centre))
        weights += step
        if np.abs(step).max() < 1e-6:
            break
    return weights


def sigmoid(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))
