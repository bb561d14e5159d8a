"""The tables of a corpus, after Romano et al. (2024). Rows are computed on demand."""

from collections.abc import Callable
from functools import partial
from math import comb
from typing import Any

import numpy as np

from harness.analysis.corpus import concordance
from harness.analysis.corpus.association import Association, fisher_p
from harness.analysis.corpus.counts import CorpusCounts
from harness.analysis.corpus.filters import COMMONEST, Filters, Rows
from harness.analysis.corpus.mentions import Index, Mentions
from harness.analysis.corpus.periods import Periods
from harness.analysis.corpus.prevalence import bands, differences, prevalence
from harness.analysis.corpus.subjects import Subject
from harness.data.dates import no_dates
from harness.runtime.errors import InputError
from harness.scoring.arrays import in_both, known, paired

_EXAMPLES = 5
_ENDS_OF_BLOCKS = (100, 10_000)


def _named(mentions: Mentions, column: Index) -> dict[str, Any]:
    return {"phrase": mentions.phrases[column], "theme": mentions.theme_of(column)}


def _measures(association: Association, row: Index) -> dict[str, Any]:
    return {name: known(values[row]) for name, values in association._asdict().items()}


def _counts(corpus: CorpusCounts, has: Any) -> Rows:
    """Count the posts in each column of a sparse matrix.

    If posts have authors or weights, a share comes with an interval that allows for them.
    """
    columns = {"posts": has.sum(axis=0)}
    if corpus.design.is_simple:
        columns["share"] = columns["posts"] / corpus.posts
    else:
        shares = corpus.design.shares(has)
        columns |= {"authors": shares.authors} if corpus.design.authors else {}
        columns |= zip(("share", "low", "high"), (shares.share, *shares.interval()), strict=True)
    for cells in zip(*(values.tolist() for values in columns.values()), strict=True):
        yield dict(zip(columns, cells, strict=True))


def _themes(corpus: CorpusCounts, only: Filters) -> Rows:
    mentions = corpus.mentions
    counts, wanted = list(_counts(corpus, mentions.by_theme.sign())), only.columns(mentions)
    for theme in np.unique(mentions.theme[wanted]).tolist():
        columns = np.flatnonzero(mentions.theme == theme)
        yield {
            "theme": mentions.themes[theme],
            **counts[theme],
            "phrases": len(columns),
            "mentions": int(mentions.counts[columns].sum()),
            "commonest": [mentions.phrases[column] for column in columns[:_EXAMPLES]],
        }


def _phrases(corpus: CorpusCounts, only: Filters) -> Rows:
    """Count the phrases in blocks of growing size, since most callers want only the first rows."""
    mentions, wanted = corpus.mentions, np.flatnonzero(only.columns(corpus.mentions))
    for columns in filter(len, np.split(wanted, _ENDS_OF_BLOCKS)):
        counts = _counts(corpus, mentions.by_phrase[columns].T)
        yield from (_named(mentions, n) | row for n, row in zip(columns, counts, strict=True))


def _rare(corpus: CorpusCounts, only: Filters) -> Rows:
    """Phrases are ordered by theme, then by their number of posts, then by their first post."""
    mentions = corpus.mentions
    is_rare = mentions.phrase_counts <= corpus.counting.rare
    columns = np.flatnonzero(only.columns(mentions) & is_rare)
    first_post = mentions.by_phrase.indices[mentions.by_phrase.indptr[columns]]
    kind = mentions.theme[columns] * (corpus.counting.rare + 1) + mentions.counts[columns]
    for column in columns[np.argsort(paired(kind, first_post), kind="stable")]:
        ids = [corpus.post(row)[0] for row in mentions.posts_with(column)]
        yield _named(mentions, column) | {"posts": len(ids), "ids": ids}


def pairs(corpus: CorpusCounts, only: Filters, *, strongest: bool, once: bool = False) -> Rows:
    """With `once`, a pair is left out if either of its phrases is in an earlier row."""
    mentions, (first, second, posts) = corpus.mentions, corpus.pairs
    themes, named = mentions.theme, only._replace(theme=None).columns(mentions)
    wanted = only.of_theme(themes[first]) | only.of_theme(themes[second])
    wanted &= named[first] | named[second]
    wanted &= only.of_scope(mentions, themes[first], themes[second])
    wanted &= mentions.number[first] != mentions.number[second]  # one phrase under two themes
    first, second, posts = first[wanted], second[wanted], posts[wanted]
    counts = mentions.counts
    association = Association.of(posts, counts[first], counts[second], mentions.size)
    order = np.arange(len(posts))
    if strongest:
        originals = corpus.pairs_of_originals
        original = np.isin(paired(first, second), paired(originals.first, originals.second))
        order = order[original & (posts > association.expected)]
        order = order[np.argsort(-association.g2[order], kind="stable")]
    tested = comb(int((counts >= corpus.counting.min_posts).sum()), 2)
    listed: set[str] = set()
    for row in order:
        a, b = mentions.phrases[first[row]], mentions.phrases[second[row]]
        if once and (a in listed or b in listed):
            continue
        listed.update((a, b))
        pair = {
            "a": a,
            "b": b,
            "theme_a": mentions.theme_of(first[row]),
            "theme_b": mentions.theme_of(second[row]),
            "posts": int(posts[row]),
        } | _measures(association, row)
        if strongest:
            pair |= _test_of_pair(corpus, first[row], second[row], int(posts[row]), tested)
        yield pair


def _test_of_pair(
    corpus: CorpusCounts, first: int, second: int, posts: int, tested: int
) -> dict[str, Any]:
    """Fisher's test allows for the number of pairs tested.

    Where authors repeat the pair, the counts shrink until it has one post for each of them.
    """
    mentions, cells = corpus.mentions, {}
    counts = np.array([posts, mentions.counts[first], mentions.counts[second], mentions.size])
    if corpus.design.authors:
        both = in_both(mentions.posts_with(first), mentions.posts_with(second))
        writers = corpus.design.among(both)
        cells["authors"] = writers.authors
        counts = np.rint(counts * (writers.authors + writers.anonymous) / posts).astype(int)
        counts[3] = max(counts[3], counts[1] + counts[2] - counts[0])
    return cells | {"p": min(1.0, tested * fisher_p(*counts.tolist()))}


def _theme_pairs(corpus: CorpusCounts, only: Filters) -> Rows:
    """Two themes, or a theme and itself, go together in a post that has a phrase for each."""
    mentions = corpus.mentions
    has = mentions.by_theme.sign()
    both = (has.T @ has - mentions.themes_joined_by_one_phrase()).tocoo()
    twice = (mentions.by_theme > 1).sum(axis=0)
    first, second, sizes = both.row, both.col, has.sum(axis=0)
    association = Association.of(both.data, sizes[first], sizes[second], mentions.size)
    wanted = (first <= second) & (only.of_theme(first) | only.of_theme(second))
    wanted &= second < len(mentions.themes) - 1
    rows = np.flatnonzero(wanted & only.of_scope(mentions, first, second))
    for row in rows[np.lexsort((second[rows], first[rows]))]:
        a, b = first[row], second[row]
        yield {
            "theme_a": mentions.themes[a],
            "theme_b": mentions.themes[b],
            "posts": int(twice[a] if a == b else both.data[row]),
        } | (dict.fromkeys(association._fields) if a == b else _measures(association, row))


def _companions(corpus: CorpusCounts, only: Filters) -> Rows:
    """`share` is of the posts that have the chosen phrase."""
    if only.phrase is None:
        raise InputError("Companions are those of one phrase: pass --phrase.")
    if not only.phrase:
        return
    mentions = corpus.mentions
    with_phrase = mentions.posts_with(*only.phrase)
    columns, posts = np.unique(mentions.matrix[with_phrase].indices, return_counts=True)
    wanted = only.of_theme(mentions.theme[columns]) & ~np.isin(columns, only.phrase)
    columns, posts = columns[wanted], posts[wanted]
    association = Association.of(posts, len(with_phrase), mentions.counts[columns], mentions.size)
    weights = corpus.design.weights[with_phrase]
    shares = (weights @ mentions.matrix[with_phrase])[columns] / weights.sum()
    for row in np.lexsort((-association.npmi, -posts)):
        counts = {"posts": int(posts[row]), "share": float(shares[row])}
        yield _named(mentions, columns[row]) | counts | _measures(association, row)


def _trends(corpus: CorpusCounts, only: Filters) -> Rows:
    """The themes come first, as rows with no phrase, and then the commonest phrases."""
    mentions, periods = corpus.mentions, _dated(corpus)
    columns = np.flatnonzero(only.columns(mentions))
    listed = 0 if corpus.classifies and only.phrase is None else COMMONEST  # Labels are themes.
    subjects = [Subject.of_column(corpus, column) for column in columns[:listed].tolist()]
    if only.phrase is None:
        themes = np.unique(mentions.theme[columns]).tolist()
        subjects[:0] = [Subject.of_theme(corpus, n) for n in themes if mentions.themes[n]]
    elif only.wording and not only.phrase:
        subjects = [Subject.of_phrase(corpus, only.wording, only.theme)]
    totals = periods.posts.tolist()
    for subject in subjects:
        about = {"phrase": subject.phrase, "theme": subject.theme}
        counts = np.bincount(periods.of_post[subject.rows] + 1, minlength=len(totals) + 1)[1:]
        shares = corpus.design.shares_by_group(subject.rows, periods.of_post + 1, len(totals) + 1)
        by_period = zip(periods.names, counts.tolist(), totals, bands(corpus, subject), strict=True)
        for n, (name, count, total, band) in enumerate(by_period, 1):
            share = known(shares[n])
            yield about | {"period": name, "posts": count, "of": total, "share": share} | band


def _changes(corpus: CorpusCounts, only: Filters) -> Rows:
    """Compare the shares before and since the period that divides the dated posts most evenly."""
    mentions, periods = corpus.mentions, _dated(corpus)
    if np.count_nonzero(periods.posts) < 2:
        return
    dated = int(periods.posts.sum())
    turn = 1 + int(np.abs(periods.posts.cumsum()[:-1] - dated / 2).argmin())
    later = int(periods.posts[turn:].sum())
    overall, since = (mentions.by_phrase @ (periods.of_post >= n).astype(int) for n in (0, turn))
    columns = np.flatnonzero(only.columns(mentions) & (overall >= corpus.counting.min_posts))
    g2 = Association.of(since[columns], overall[columns], later, dated).g2
    halves = (periods.of_post >= 0) & (periods.of_post < turn), periods.of_post >= turn
    weights = [corpus.design.weights * half for half in halves]
    share_before, share_since = (mentions.by_phrase @ half / half.sum() for half in weights)
    for row in np.argsort(-g2, kind="stable"):
        column = columns[row]
        yield _named(mentions, column) | {
            "turn": periods.names[turn],
            "share_before": float(share_before[column]),
            "share_since": float(share_since[column]),
            "g2": float(g2[row]),
        }


def _dated(corpus: CorpusCounts) -> Periods:
    if not corpus.periods:
        raise no_dates(None)
    return corpus.periods


TABLES: dict[str, Callable[[CorpusCounts, Filters], Rows]] = {
    "themes": _themes,
    "phrases": _phrases,
    "variants": concordance.variants,
    "mentions": concordance.mentions,
    "pairs": partial(pairs, strongest=False),
    "associations": partial(pairs, strongest=True),
    "theme-pairs": _theme_pairs,
    "companions": _companions,
    "rare": _rare,
    "trends": _trends,
    "changes": _changes,
    "prevalence": prevalence,
    "differences": differences,
}
