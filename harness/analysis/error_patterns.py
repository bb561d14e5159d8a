"""Recurring errors: those of systems (Romano et al., 2024), of the gold and of the matching."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from harness.analysis.causes import Cause, Causes
from harness.analysis.rows import Table
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Ints, firsts, paired, ratio
from harness.scoring.matching import EXACT, LEVELS

BLIND_SPOT_POSTS = 3  # A blind spot is gold in more posts than this.
COMMONEST = 100
_UNRELATED = (Cause.COPIED, Cause.NOT_IN_POST, Cause.NOT_KEY, Cause.WRONG_LABEL)


def overprediction(alignment: Alignment) -> Table:
    return [
        {
            "system": system,
            "predicted_per_post": float(counts.predicted.mean()),
            "predicted_sd": float(counts.predicted.std()),
            "gold_per_post": float(counts.gold.mean()),
            "share_of_posts_over": float((counts.predicted > counts.gold).mean()),
            "share_of_posts_under": float((counts.predicted < counts.gold).mean()),
        }
        for system, counts in alignment.by_system().items()
    ]


def spurious(alignment: Alignment) -> Table:
    """List each system's commonest wrong predictions."""
    phrases, rows = alignment.phrases, []
    for system in phrases.systems:
        of_system = phrases.series_of(system)[alignment.series]
        times = np.bincount(alignment.predicted.form[of_system], minlength=len(phrases.forms))
        wrong = np.bincount(alignment.predicted.form[of_system & ~alignment.hit])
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
    """List the common gold phrases that a system misses more than half the time, in every draw."""
    phrases, forms, rows = alignment.phrases, alignment.gold.form, []
    # A post can have a phrase several times: under several themes, or as several spans.
    times = np.bincount(forms)
    posts = np.bincount(forms[firsts(paired(alignment.gold.owner, forms))])
    for system in phrases.systems:
        draws = alignment.found[phrases.series_of(system)]
        missed = np.stack([np.bincount(forms[~hits], minlength=len(posts)) for hits in draws])
        blind = (posts > BLIND_SPOT_POSTS) & (2 * missed > times).all(axis=0)
        total, rate = missed.sum(axis=0), ratio(missed.mean(axis=0), times)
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
    """Return the forms with a count above zero, largest first. The empty form is no phrase."""
    above = 1 + np.flatnonzero(counts[1:])
    return list(above[np.argsort(-counts[above], kind="stable")].tolist())


def label_gaps(alignment: Alignment, causes: Causes, most: int | None = None) -> Table:
    """List the phrases that most systems give a post, though its gold has nothing like them."""
    phrases = alignment.phrases
    rows = np.flatnonzero(np.isin(causes.predicted, _UNRELATED) & (alignment.predicted.form != 0))
    rows = rows[firsts(paired(alignment.predicted.owner[rows], alignment.predicted.form[rows]))]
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
    """List every pair that was credited without being equal, loosest first."""
    posts: dict[tuple[int, str, str], dict[str, None]] = defaultdict(dict)
    for alignment in alignments:
        phrases, rows = alignment.phrases, np.flatnonzero(alignment.level > EXACT)
        columns = (
            alignment.level[rows],
            alignment.predicted.form[rows],
            alignment.gold.form[alignment.partner[rows]],
            alignment.post[rows],
        )
        for level, predicted, gold, post in np.column_stack(columns).tolist():
            pair = level, phrases.forms[predicted], phrases.forms[gold]
            posts[pair][phrases.posts[post].id] = None
    loosest_first = sorted(posts.items(), key=lambda item: (-item[0][0], -len(item[1])))
    return [
        {"match": LEVELS[level], "predicted": form, "gold": gold, "posts": len(ids), "ids": [*ids]}
        for (level, form, gold), ids in loosest_first
    ]
