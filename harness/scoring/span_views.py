"""The four views of span scores of SemEval-2013 task 9: strict, exact, partial and type."""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Flags, Ints
from harness.scoring.config import ScoringConfig
from harness.scoring.leaderboard import intervals, means
from harness.scoring.matching import same_theme
from harness.scoring.spans import overlapping

_COUNTS = ("correct", "incorrect", "partial", "missed", "spurious")


class _View(NamedTuple):
    """Each count has a row for each series and a column for each post."""

    alignment: Alignment
    correct: Ints
    incorrect: Ints
    partial: Ints


def span_views(typed: Alignment, untyped: Alignment, config: ScoringConfig) -> list[dict[str, Any]]:
    """A row for each system and view, from the span alignments with and without themes.

    The views that need themes are unknown for a system that gives none, if the gold has any and
    the run did not ask for them.
    """
    none = np.zeros(typed.shape, int)
    overlaps = untyped.per_answer(_paired_by_overlap(untyped, by_theme=False)[0])
    typed_overlaps = typed.per_answer(_paired_by_overlap(typed, by_theme=False)[0])
    paired, alike = map(typed.per_answer, _paired_by_overlap(typed, by_theme=True))
    views = {
        "strict": _View(typed, typed.counts.hits, typed_overlaps, none),
        "exact": _View(untyped, untyped.counts.hits, overlaps, none),
        "partial": _View(untyped, untyped.counts.hits, none, overlaps),
        "type": _View(typed, typed.counts.hits + alike, paired - alike, none),
    }
    rows, samples, phrases = [], [], typed.phrases
    for system in phrases.systems:
        series = phrases.series_of(system)
        for name, (alignment, correct, incorrect, partial) in views.items():
            counts, met = alignment.counts, correct + incorrect + partial
            cells = correct, incorrect, partial, counts.gold - met, counts.predicted - met
            totals = {n: int(cell[series].sum()) for n, cell in zip(_COUNTS, cells, strict=True)}
            samples.append(counts._replace(hits=correct + partial / 2).take(series))
            rows.append(({"system": system, "view": name}, means(samples[-1], config), totals))
    table = []
    for (about, scores, totals), bounds in zip(rows, intervals(samples, config), strict=True):
        figures = scores | bounds | totals
        needs_themes = views[about["view"]].alignment is typed and not config.typed
        is_unknown = needs_themes and _lacks_themes(typed, about["system"])
        table.append(about | (dict.fromkeys(figures) if is_unknown else figures))
    return table


def _lacks_themes(alignment: Alignment, system: str) -> bool:
    rows = alignment.phrases.series_of(system)[alignment.series]
    return bool(alignment.gold.theme.any() and not alignment.predicted.theme[rows].any())


def _paired_by_overlap(alignment: Alignment, *, by_theme: bool) -> tuple[Flags, Flags]:
    """Which wrong predictions are paired with a missed gold span, and which of those in its theme.

    In reading order, each takes the first free gold span that it overlaps; or, `by_theme`, the
    nearest one in its own theme if there is one.
    """
    predicted, gold, wrong = alignment.predicted, alignment.gold, np.flatnonzero(~alignment.hit)
    rows, golds = overlapping(alignment.post[wrong], predicted.take(wrong), gold)
    is_free = ~alignment.found[alignment.series[wrong[rows]], golds]
    rows, golds = wrong[rows[is_free]], golds[is_free]
    ours, theirs = predicted.take(rows), gold.take(golds)
    is_alike = same_theme(ours.theme, theirs.theme) & by_theme
    distance = np.abs(ours.start - theirs.start).astype(float) + np.abs(ours.end - theirs.end)
    preference = theirs.end, theirs.start, np.where(is_alike, distance, np.inf)
    order = np.lexsort((*preference, rows, ours.end, ours.start, ours.owner))
    paired, alike = np.zeros((2, len(alignment.hit)), bool)
    columns = (column[order].tolist() for column in (ours.owner, rows, golds, is_alike))
    for _, pairs in groupby(zip(*columns, strict=True), key=lambda pair: pair[0]):
        taken = set()
        for _, row, gold_row, has_theme in pairs:
            if not (paired[row] or gold_row in taken):
                paired[row], alike[row] = True, has_theme
                taken.add(gold_row)
    return paired, alike
