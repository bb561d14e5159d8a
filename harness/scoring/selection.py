"""Choosing among systems: how far each may be behind the best, and the top score's optimism."""

from collections.abc import Sequence
from math import ceil, log

import numpy as np

from harness.scoring.arrays import Floats
from harness.scoring.contrasts import Scores, student_t
from harness.scoring.statistics import Z_POWER

ALPHA = 0.04  # under 5%, to leave room for small samples not being normal
_SIZES = np.geomspace(10, 1e9, 2000)  # numbers of posts, about 1% apart
_SPLITS = 2000
_SELECTION_NOISE = 0.5  # as if the winner were chosen on four fifths of the posts


def shortfall_bounds(scores: Scores, systems: Sequence[str], candidates: int) -> Floats:
    """For each system, the most by which it can be behind the truly best one.

    The true best need not be the one that scored highest, so a system is set against every other,
    and its worst bound counts. The bounds hold together for all the `candidates`, by Bonferroni's
    correction: only their comparisons with the true best can make one of them too small.
    """
    values, covariance = _moments(scores, systems)
    variances = np.diag(covariance)
    of_gaps = np.maximum(0, variances[:, None] + variances - 2 * covariance)
    posts = _posts_with_phrases(scores, systems)
    allowances = _allowance(of_gaps, posts, ALPHA / (candidates - 1), posts - 1)
    bounds = values - values[:, None] + allowances
    np.fill_diagonal(bounds, 0)
    return np.asarray(bounds.max(axis=1).clip(max=1))


def posts_to_settle(scores: Scores, system: str, rival: str, margin: float) -> int:
    """How many posts a run of these two alone needs, to show the first to be within the margin.

    That is with 80% power, if the two are truly level.
    """
    gap = scores.contrast({rival: 1, system: -1})
    share_with_phrases = _posts_with_phrases(scores, [system, rival]) / gap.posts
    variances = gap.variance * gap.posts / _SIZES
    allowances = _allowance(variances, share_with_phrases * _SIZES, ALPHA, np.inf)
    is_enough = allowances + Z_POWER * np.sqrt(variances) < margin
    return ceil(float(_SIZES[is_enough].min(initial=_SIZES[-1])))


def optimism(scores: Scores, systems: Sequence[str], seed: int) -> float:
    """By how much the highest score is expected to exceed that system's score on new posts.

    This is cross-validation of the choice, in its normal approximation: noise with the scores' own
    covariance splits them into two independent parts. One picks a winner, and the other scores it.
    """
    values, covariance = _moments(scores, systems)
    eigenvalues, vectors = np.linalg.eigh(covariance)
    normal = np.random.default_rng(seed).normal(size=(_SPLITS, len(systems)))
    noise = (normal * np.sqrt(eigenvalues.clip(0))) @ vectors.T
    noise = np.vstack([noise, -noise])
    winners = (values + _SELECTION_NOISE * noise).argmax(axis=1)
    held_out = values[winners] - noise[np.arange(len(noise)), winners] / _SELECTION_NOISE
    return max(0.0, float(values.max() - held_out.mean()))


def _allowance(
    variances: Floats, posts: Floats | int, alpha: float, degrees_of_freedom: float
) -> Floats:
    """By how much a true gap can exceed the one observed, except with probability `alpha`."""
    # Two systems that agree on every post seen may still differ on this share of all posts.
    unseen = -log(alpha) / posts
    critical = student_t(2 * alpha, degrees_of_freedom)
    return np.asarray(np.sqrt(critical**2 * variances + unseen**2))


def _moments(scores: Scores, systems: Sequence[str]) -> tuple[Floats, Floats]:
    """The systems' scores, with 0 for an undefined one as in the ranking, and their covariance."""
    alone = list(map(scores.of, systems))
    errors = np.array([score.errors.mean(axis=0) for score in alone])
    return np.nan_to_num([score.value for score in alone]), errors @ errors.T


def _posts_with_phrases(scores: Scores, systems: Sequence[str]) -> int:
    """A post that adds nothing to any score, such as an empty one, is no evidence."""
    adds = np.any([scores.terms[name].any(axis=(0, 2)) for name in systems], axis=0)
    return max(1, int(adds.sum()))
