"""Choosing among candidate phrases from evidence about each, as learnt on labelled posts."""

from array import array
from collections.abc import Collection, Container, Iterable, Sequence
from itertools import chain, islice

import numpy as np

from harness.data.post import MAX_PHRASES, Post
from harness.data.prediction import Prediction
from harness.scoring.alignment import Counts
from harness.scoring.arrays import Floats, Ints, places
from harness.scoring.matching import Match, one_to_one
from harness.scoring.scorer import Scorer
from harness.systems.base import Context

Evidence = dict[str, list[float]]
"""For one post, each candidate phrase with its features."""
_PENALTY = 1.0
_NEWTON_STEPS = 25
_ROWS_AT_ONCE = 50_000
_UNFITTED_THRESHOLD = 0.5


class Selector:
    """A logistic regression, with the threshold on it that is best for the run's metric."""

    def __init__(
        self,
        posts: Sequence[Post],
        evidence: Iterable[Evidence],
        context: Context,
        match: Match,
        prior: Sequence[float] = (),
    ) -> None:
        """The regression learns which candidates are gold at `match`, and shrinks its weights
        towards `prior`."""
        self._task, self._depth, scorer = context.task, context.depth, context.scorer().untyped()
        candidates, values = [], array("d")  # Lists of floats would take five times the memory.
        for of_post in evidence:
            candidates.append(tuple(of_post)[:MAX_PHRASES])
            if of_post:
                values.frombytes(_rows(of_post)[:MAX_PHRASES].tobytes())
        is_gold = scorer.could_hit(posts, list(map(Prediction, candidates)), match)
        self._weights: Floats | None = None
        self.threshold = _UNFITTED_THRESHOLD
        if is_gold.any():
            rows = np.frombuffer(values).reshape(len(is_gold), -1)
            self._weights = logistic_regression(rows, is_gold, [0, *prior])
            chances = sigmoid(rows @ self._weights)
            del rows, values
            threshold, score = _best_threshold(posts, candidates, chances, scorer)
            # A formula varies less from sample to sample than the cut that happened to score best.
            # It holds only if the chances are those of a hit.
            by_formula = match == scorer.config.match[0] and scorer.metric.best_threshold(score)
            self.threshold = by_formula or threshold

    def select(self, evidence: Evidence, fallback: Container[str]) -> Prediction:
        """If no training candidate was gold, nothing was learnt, and `fallback` is the answer."""
        if self._weights is not None and evidence:
            chances = sigmoid(_rows(evidence) @ self._weights)
        else:
            chances = self.threshold * np.array([1 if p in fallback else 0.5 for p in evidence])
        return self._task.decide(list(evidence), chances, self.threshold, self._depth)


def _rows(evidence: Evidence) -> Floats:
    """The features, after a first column of ones."""
    values = np.fromiter(chain.from_iterable(evidence.values()), float).reshape(len(evidence), -1)
    return np.column_stack([np.ones(len(values)), values])


def _best_threshold(
    posts: Sequence[Post], candidates: Sequence[Collection[str]], chances: Floats, scorer: Scorer
) -> tuple[float, float]:
    """The threshold with the best score, and that score. A tie goes to the most hits, and then to
    the fewest phrases."""
    owners = np.repeat(np.arange(len(posts)), list(map(len, candidates)))
    order = np.lexsort((-chances, owners))
    ranked = iter(np.array(list(chain.from_iterable(candidates)), object)[order])
    answers = [Prediction(tuple(islice(ranked, len(phrases)))) for phrases in candidates]
    alignment, metric = scorer.align(posts, answers), scorer.metric
    gold, post = alignment.counts.gold[0], alignment.post

    def terms(hits: Ints, predicted: Ints, gold: Ints) -> Floats:
        return metric.terms(Counts(hits, predicted, gold, predicted, np.ones(len(gold), bool)))

    # The alignment would give a gold phrase to a later exact match, which a threshold may cut off.
    edges = alignment.edges()
    rows = edges.predicted
    paired = one_to_one(edges._replace(level=0 * edges.level), post[rows], alignment.rank[rows])
    hit = np.bincount(rows[paired], minlength=len(post))
    hits = np.cumsum(hit)
    hits -= (hits - hit)[np.arange(len(post)) - places(post)]  # now within each post
    after = terms(hits, places(post) + 1, gold[post])
    steps = after - terms(hits - hit, places(post), gold[post])
    # Candidates with the same chance are kept or dropped together. The first level keeps none.
    chances = chances[order][alignment.predicted_rows].round(9)
    levels, level = np.unique(-chances, return_inverse=True)
    sums = np.zeros((1 + len(levels), steps.shape[1]))
    sums[0] = terms(0 * gold, 0 * gold, gold).sum(axis=0)
    np.add.at(sums, 1 + level, steps)
    scores = np.nan_to_num(metric.of_sums(sums.cumsum(axis=0)))
    best = np.flatnonzero(np.isclose(scores, scores.max(), rtol=1e-9))
    most_hits = best[np.bincount(1 + level, hit).cumsum()[best].argmax()]
    midway = np.r_[1, -levels, 0][most_hits : most_hits + 2].mean()
    return float(midway), float(scores.max())


def logistic_regression(rows: Floats, targets: Floats, prior: Sequence[float]) -> Floats:
    """Fit weights by Newton's method, with a penalty on their distance from `prior`."""
    centre = np.pad(np.array(prior, float), (0, rows.shape[1] - len(prior)))
    weights, penalty = np.zeros(len(centre)), _PENALTY * np.eye(len(centre))
    for _ in range(_NEWTON_STEPS):
        chances = sigmoid(rows @ weights)
        curvature = _curvature(rows, chances) + penalty
        gradient = rows.T @ (targets - chances) - penalty @ (weights - centre)
        step = np.linalg.solve(curvature, gradient)
        weights += step
        if np.abs(step).max() < 1e-6:
            break
    return weights


def _curvature(rows: Floats, chances: Floats) -> Floats:
    """Sum over blocks of rows, since weighting them all at once would make a second copy."""
    cuts = range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)
    blocks = zip(np.split(rows, cuts), np.split(chances, cuts), strict=True)
    return np.asarray(sum((block.T * p * (1 - p)) @ block for block, p in blocks))


def sigmoid(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))
