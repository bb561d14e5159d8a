"""What each system keeps getting wrong: the error analyses of Romano et al. (2024)."""

import numpy as np

from harness.analysis.table import Table
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Ints, ratio

BLIND_SPOT_POSTS = 3  # a blind spot is gold in more posts than this
COMMONEST = 100


def overprediction(alignment: Alignment) -> Table:
    counts, rows = alignment.counts, []
    for system in alignment.phrases.systems:
        own = alignment.phrases.series_of(system)
        predicted, gold = counts.predicted[own], counts.gold[own]
        rows.append(
            {
                "system": system,
                "predicted_per_post": float(predicted.mean()),
                "predicted_sd": float(predicted.std()),
                "gold_per_post": float(gold.mean()),
                "share_of_posts_over": float((predicted > gold).mean()),
                "share_of_posts_under": float((predicted < gold).mean()),
            }
        )
    return rows


def spurious(alignment: Alignment) -> Table:
    """Each system's commonest wrong predictions."""
    phrases, rows = alignment.phrases, []
    for system in phrases.systems:
        own = phrases.series_of(system)[alignment.series]
        times = np.bincount(alignment.predicted.form[own], minlength=len(phrases.forms))
        wrong = np.bincount(alignment.predicted.form[own & ~alignment.hit])
        rows += [
            {
                "system": system,
                "phrase": phrases.forms[form],
                "spurious": int(wrong[form]),
                "predicted": int(times[form]),
            }
            for form in _largest(wrong)[:COMMONEST]
        ]
    return rows


def blind_spots(alignment: Alignment) -> Table:
    """Common gold phrases that a system misses more than half the time, in every draw."""
    phrases, forms, rows = alignment.phrases, alignment.gold.form, []
    posts = np.bincount(forms)
    for system in phrases.systems:
        draws = alignment.found[phrases.series_of(system)]
        missed = np.stack([np.bincount(forms[~found], minlength=len(posts)) for found in draws])
        blind = (posts > BLIND_SPOT_POSTS) & (2 * missed > posts).all(axis=0)
        total, rate = missed.sum(axis=0), ratio(missed.mean(axis=0), posts)
        rows += [
            {
                "system": system,
                "phrase": phrases.forms[form],
                "posts": int(posts[form]),
                "missed": int(total[form]),
                "miss_rate": float(rate[form]),
            }
            for form in _largest(total * blind)
        ]
    return rows


def _largest(counts: Ints) -> list[int]:
    """The indices of the counts above zero, largest first."""
    above = np.flatnonzero(counts)
    return list(above[np.argsort(-counts[above], kind="stable")].tolist())
