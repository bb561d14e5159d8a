"""What each system keeps getting wrong: the error analyses of Romano et al. (2024)."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from harness.analysis.causes import Cause, Causes
from harness.analysis.rows import Table
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Ints, paired, ratio
from harness.scoring.matching import EXACT, LEVELS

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


def label_gaps(alignment: Alignment, causes: Causes, most: int | None = None) -> Table:
    """Phrases that most systems give a post, though its gold has nothing like them."""
    phrases = alignment.phrases
    rows = np.flatnonzero(np.isin(causes.predicted, _UNRELATED))
    keys = paired(alignment.post[rows], phrases.stem_of[alignment.predicted.form[rows]])
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    votes = np.zeros(len(first), int)
    for system in phrases.systems:
        series = phrases.series_of(system)
        draws = np.bincount(group[series[alignment.series[rows]]], minlength=len(first))
        votes += 2 * draws >= series.sum()
    agreed = np.flatnonzero(votes > max(1, len(phrases.systems) / 2))
    return [
        {
            "id": phrases.posts[alignment.post[row]].id,
            "phrase": phrases.forms[alignment.predicted.form[row]],
            "systems": int(votes[gap]),
            "in_post": bool(causes.predicted[row] == Cause.NOT_KEY),
        }
        for gap in agreed[np.argsort(-votes[agreed], kind="stable")][:most]
        for row in [rows[first[gap]]]
    ]


def inexact_matches(alignments: Iterable[Alignment]) -> Table:
    """Every pair that was credited without being equal, loosest first."""
    posts: dict[tuple[int, str, str], dict[str, None]] = defaultdict(dict)
    for alignment in alignments:
        phrases, rows = alignment.phrases, np.flatnonzero(alignment.level > EXACT)
        columns = (
            alignment.level[rows],
            alignment.predicted.form[rows],
            alignment.gold.form[alignment.partner[rows]],
            alignment.post[rows],
        )
        for level, ours, gold, post in zip(*(column.tolist() for column in columns), strict=True):
            posts[level, phrases.forms[ours], phrases.forms[gold]][phrases.posts[post].id] = None
    return [
        {
            "match": LEVELS[level],
            "predicted": ours,
            "gold": gold,
            "posts": len(ids),
            "ids": list(ids),
        }
        for (level, ours, gold), ids in sorted(posts.items(), key=lambda e: (-e[0][0], -len(e[1])))
    ]


_UNRELATED = (Cause.COPIED, Cause.NOT_IN_POST, Cause.NOT_KEY, Cause.WRONG_LABEL)
