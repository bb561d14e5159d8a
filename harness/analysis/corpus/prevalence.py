"""The share of all posts that truly have a theme or a phrase, overall and in subgroups."""

from collections.abc import Iterator
from itertools import combinations, repeat
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from harness.analysis.corpus.association import fisher_p
from harness.analysis.corpus.counts import CorpusCounts
from harness.analysis.corpus.filters import COMMONEST, Filters, Rows
from harness.runtime.errors import InputError
from harness.scoring import ppi
from harness.scoring.arrays import Flags, Floats, Ints, known, ratio

UNANSWERED, SEEN, SEEN_AND_CHOSEN = 2, 3, 4
"""These strata follow `ppi`'s two. Each is estimated from its own labels alone."""
CORRECTED, UNCORRECTED = "corrected", "uncorrected"

_STRATA = 5
_BY_CHANCE = 0.01


class Subject(NamedTuple):
    """A theme or a phrase whose share is wanted."""

    theme: str | None
    phrase: str | None
    rows: Ints
    """It was extracted from these rows of `Mentions`."""
    truth: Flags | None
    """These posts of the sample have it. This is None if no label tells."""

    @classmethod
    def of_theme(cls, corpus: CorpusCounts, number: int) -> "Subject":
        theme = str(corpus.mentions.themes[number])
        truth = corpus.sample.has_theme(theme) if corpus.sample else None
        return cls(theme, None, corpus.mentions.posts_of_theme(number), truth)

    @classmethod
    def of_column(cls, corpus: CorpusCounts, column: int) -> "Subject":
        mentions, truth = corpus.mentions, None
        phrase, theme = mentions.phrases[column], mentions.theme_of(column)
        if corpus.sample:
            has_several_themes = len(mentions.find(phrase)) > 1
            truth = corpus.sample.has_phrase(phrase, theme if has_several_themes else None)
        return cls(theme, phrase, mentions.posts_with(column), truth)

    @classmethod
    def of_phrase(cls, corpus: CorpusCounts, wording: str, theme: int | None) -> "Subject":
        """Without `theme`, the phrase counts under any. It need not have been extracted."""
        mentions = corpus.mentions
        columns = [n for n in mentions.find(wording) if theme in (None, mentions.theme[n])]
        if len(columns) == 1:
            return cls.of_column(corpus, columns[0])
        name = None if theme is None else mentions.themes[theme]
        truth = corpus.sample.has_phrase(wording, name) if corpus.sample else None
        if columns:
            return cls(name, mentions.phrases[columns[0]], mentions.posts_with(*columns), truth)
        corpus.columns_of(wording)  # This suggests a spelling if no post has the phrase.
        return cls(name, mentions.normaliser.normal(wording), np.zeros(0, int), truth)


def prevalence(corpus: CorpusCounts, only: Filters) -> Rows:
    """Each subject has a row for the whole corpus, and then one for each subgroup."""
    posts, groups = corpus.all_posts, _named_groups(corpus)
    for subject in _subjects(corpus, only):
        strata = _strata(corpus, subject, posts.group, max(1, len(groups)))
        order = [number for _, number in groups]
        strata = ppi.Strata(*(np.vstack([counts.sum(0), counts[order]]) for counts in strata))
        shares = _extracted(corpus, subject)
        interval = ppi.share(strata)
        columns = zip(
            [None, *(name for name, _ in groups)],
            strata.posts.sum(1).tolist(),
            shares,
            _estimates(strata, interval, subject),
            _more_labels(strata, interval, corpus.counting.width),
            strict=False,
        )
        for group, size, share, estimate, more in columns:
            about = _about(subject) | ({"group": group} if groups else {})
            yield about | {"posts": int(size), "extracted": known(share)} | estimate | more


def differences(corpus: CorpusCounts, only: Filters) -> Rows:
    """Each row is the share in subgroup `a` less the share in subgroup `b`."""
    if not (groups := _named_groups(corpus)):
        raise InputError("Differences are between subgroups: name their column with --by.")
    pairs = list(combinations(range(len(groups)), 2))
    numbers = np.array([number for _, number in groups])[np.array(pairs, int).reshape(-1, 2)]
    for subject in _subjects(corpus, only):
        strata = _strata(corpus, subject, corpus.all_posts.group, len(groups))
        first, second = (ppi.Strata(*(counts[side] for counts in strata)) for side in numbers.T)
        intervals = np.column_stack(ppi.difference(first, second))
        shares = _extracted(corpus, subject)[1:]
        for (a, b), interval in zip(pairs, intervals, strict=True):
            about = _about(subject) | {"a": groups[a][0], "b": groups[b][0]}
            yield about | {"extracted": known(shares[a] - shares[b])} | _cells(interval, subject)


def bands(corpus: CorpusCounts, subject: Subject) -> list[dict[str, Any]]:
    """Give each period's estimate, from that period's labelled posts alone."""
    periods = corpus.all_periods
    if not (periods and corpus.sample):
        return [{}] * len(periods.names if periods else ())
    dated = _strata(corpus, subject, periods.of_post + 1, len(periods.names) + 1)
    strata = ppi.Strata(*(counts[1:] for counts in dated))
    return list(_estimates(strata, ppi.share(strata), subject))


def strata_of_posts(corpus: CorpusCounts) -> Ints:
    """Give each post's stratum for a subject that was extracted from none.

    A sample with more than its share of the posts that the system saw did not draw them at random.
    Their labels then count for themselves, and say nothing of the others that it saw.
    """
    posts = corpus.all_posts
    strata = np.full(posts.size, UNANSWERED)
    strata[posts.counted], strata[posts.seen] = ppi.PASSED, SEEN
    if corpus.sample:
        labelled = corpus.sample.positions
        seen = labelled[strata[labelled] == SEEN]
        if fisher_p(len(seen), len(posts.seen), len(labelled), posts.size) < _BY_CHANCE:
            strata[seen] = SEEN_AND_CHOSEN
    return strata


def _subjects(corpus: CorpusCounts, only: Filters) -> Iterator[Subject]:
    """A corpus with no themes has its commonest phrases in their place."""
    mentions = corpus.mentions
    if only.wording:
        yield Subject.of_phrase(corpus, only.wording, only.theme)
    elif themes := [n for n in range(len(mentions.themes) - 1) if only.theme in (None, n)]:
        yield from (Subject.of_theme(corpus, number) for number in themes)
    else:
        columns = np.flatnonzero(only.columns(mentions))[:COMMONEST].tolist()
        yield from (Subject.of_column(corpus, column) for column in columns)


def _about(subject: Subject) -> dict[str, Any]:
    return {"theme": subject.theme} | ({"phrase": subject.phrase} if subject.phrase else {})


def _named_groups(corpus: CorpusCounts) -> list[tuple[str, int]]:
    return sorted((name, number) for number, name in enumerate(corpus.all_posts.groups))


def _extracted(corpus: CorpusCounts, subject: Subject) -> Floats:
    """Give the raw share of the answered posts: of all, and then of each subgroup by name."""
    posts, order = corpus.all_posts, [number for _, number in _named_groups(corpus)]
    group = posts.group[posts.counted]
    flagged, answered = (np.bincount(g, minlength=len(order)) for g in (group[subject.rows], group))
    return np.append(len(subject.rows) / corpus.posts, ratio(flagged[order], answered[order]))


def _strata(corpus: CorpusCounts, subject: Subject, group: Ints, groups: int) -> ppi.Strata:
    stratum, flagged = strata_of_posts(corpus), corpus.all_posts.counted[subject.rows]
    stratum[flagged[stratum[flagged] == ppi.PASSED]] = ppi.FLAGGED
    cell = group * _STRATA + stratum
    labelled = positive = cell[:0]
    if corpus.sample and subject.truth is not None:
        labelled = cell[corpus.sample.positions]
        positive = labelled[subject.truth]
    counts = (np.bincount(c, minlength=groups * _STRATA) for c in (cell, labelled, positive))
    return ppi.Strata(*(count.reshape(groups, _STRATA).astype(float) for count in counts))


def _estimates(strata: ppi.Strata, interval: ppi.Interval, subject: Subject) -> Rows:
    for labelled, positive, cells in zip(
        strata.labelled.sum(1), strata.positive.sum(1), np.column_stack(interval), strict=True
    ):
        yield {"labelled": int(labelled), "positive": int(positive)} | _cells(cells, subject)


def _cells(interval: Floats, subject: Subject) -> dict[str, Any]:
    estimate, low, high = [None] * 3 if subject.truth is None else map(known, interval)
    basis = UNCORRECTED if estimate is None else CORRECTED
    return {"estimate": estimate, "low": low, "high": high, "basis": basis}


def _more_labels(strata: ppi.Strata, interval: ppi.Interval, width: float | None) -> Rows:
    """Posts are drawn from the whole corpus, so a subgroup gets only its share of them."""
    if width is None:
        yield from repeat({})
        return
    sizes, drawn = strata.posts.sum(1), strata.labelled[:, :SEEN_AND_CHOSEN].sum(1)
    lacking = np.maximum(1, ppi.labels_for_width(strata, width) - drawn) * sizes[0] / sizes
    lacking = np.minimum(lacking, sizes[0] - strata.labelled[0].sum())
    for count in np.where(interval.high - interval.low <= width, 0, lacking).tolist():
        yield {"more_labels": None if np.isnan(count) else ceil(count)}
