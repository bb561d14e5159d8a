"""The four views of span scores of SemEval-2013 task 9: strict, exact, partial and type."""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from harness.scoring.alignment import Alignment, Counts
from harness.scoring.arrays import Ints
from harness.scoring.config import ScoringConfig
from harness.scoring.leaderboard import intervals, means
from harness.scoring.matching import same_theme
from harness.scoring.spans import overlapping


class _View(NamedTuple):
    """Each count has a row for each series and a column for each post."""

    alignment: Alignment
    correct: Ints
    paired: Ints
    """These are the correct predictions, and those that only overlap their gold span."""
    gives_half_credit: bool = False

    def counts(self, system: str) -> Counts:
        hits = self.correct + self.gives_half_credit * (self.paired - self.correct) / 2
        series = self.alignment.phrases.series_of(system)
        return self.alignment.counts._replace(hits=hits).take(series)

    def totals(self, system: str) -> dict[str, int]:
        series, counts = self.alignment.phrases.series_of(system), self.counts(system)
        correct, paired = int(self.correct[series].sum()), int(self.paired[series].sum())
        return {
            "correct": correct,
            "incorrect": 0 if self.gives_half_credit else paired - correct,
            "partial": paired - correct if self.gives_half_credit else 0,
            "missed": int(counts.gold.sum()) - paired,
            "spurious": int(counts.predicted.sum()) - paired,
        }


def span_views(scored: Alignment, typed: Alignment, config: ScoringConfig) -> list[dict[str, Any]]:
    """Give a row for each system and view.

    `scored` is the run's own alignment of spans, and `typed` the same with themes. If the run did
    not ask for themes, the views that need them are unknown for a system that gives none.
    """
    by_place = _pair(scored, by_theme=False)
    strict = by_place if typed is scored else _pair(typed, by_theme=False)
    views = {
        "strict": strict._replace(correct=typed.counts.hits),
        "exact": by_place,
        "partial": by_place._replace(gives_half_credit=True),
        "type": _pair(typed, by_theme=True),
    }
    cells = [(system, name) for system in typed.phrases.systems for name in views]
    samples = [views[name].counts(system) for system, name in cells]
    rows = []
    for (system, name), sample, bounds in zip(
        cells, samples, intervals(samples, config), strict=True
    ):
        figures = means(sample, config) | bounds | views[name].totals(system)
        if views[name].alignment is not scored and _lacks_themes(typed, system):
            figures = dict.fromkeys(figures)
        rows.append({"system": system, "view": name} | figures)
    return rows


def _lacks_themes(alignment: Alignment, system: str) -> bool:
    rows = alignment.phrases.series_of(system)[alignment.series]
    return bool(alignment.gold.theme.any() and not alignment.predicted.theme[rows].any())


def _pair(alignment: Alignment, *, by_theme: bool) -> _View:
    """Keep the hits, and pair the other predictions with the missed gold spans that they overlap.

    Those with a gold span's exact characters choose first, and then the rest in reading order.
    Each takes the first free gold span, unless a correct one is free: one with the same characters
    or, `by_theme`, the nearest with the same theme.
    """
    wrong = np.flatnonzero(~alignment.hit)
    rows, golds = overlapping(
        alignment.post[wrong], alignment.predicted.take(wrong), alignment.gold
    )
    is_free = ~alignment.found[alignment.series[wrong[rows]], golds]
    rows, golds = wrong[rows[is_free]], golds[is_free]
    predicted, gold = alignment.predicted.take(rows), alignment.gold.take(golds)
    distance = np.abs(predicted.start - gold.start).astype(float) + np.abs(predicted.end - gold.end)
    is_correct = same_theme(predicted.theme, gold.theme) if by_theme else distance == 0
    chooses_later = ~np.isin(rows, rows[distance == 0])
    turn = predicted.owner, chooses_later, predicted.start, predicted.end, rows
    preference = np.where(is_correct, distance, np.inf), gold.start, gold.end
    order = np.lexsort((*turn, *preference)[::-1])

    paired, correct = alignment.hit.copy(), alignment.hit.copy()
    columns = (column[order].tolist() for column in (predicted.owner, rows, golds, is_correct))
    for _, pairs in groupby(zip(*columns, strict=True), key=lambda pair: pair[0]):
        taken = set()
        for _, row, gold_row, pair_is_correct in pairs:
            if not (paired[row] or gold_row in taken):
                paired[row], correct[row] = True, pair_is_correct
                taken.add(gold_row)
    return _View(alignment, alignment.per_answer(correct), alignment.per_answer(paired))
