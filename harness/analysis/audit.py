"""The audit lists an alignment's phrases, each with its cause and its themes."""

from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from harness.analysis.causes import Cause, Causes
from harness.analysis.presence import Presence
from harness.analysis.rows import Table
from harness.analysis.slices import groups
from harness.analysis.themes import Themes
from harness.analysis.typed_themes import TypedThemes
from harness.runtime.errors import InputError, suggest
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Flags, Ints
from harness.scoring.config import ScoringConfig
from harness.scoring.matching import LEVELS
from harness.scoring.phrases import Column
from harness.tasks.base import Task


class WorstAnswers(NamedTuple):
    rows: Table
    """These are the errors of the worst answers alone."""
    cases: int
    answers: int
    """This counts every answer that has an error, and `cases` counts all their errors."""


class Audit:
    def __init__(self, alignment: Alignment, task: Task, config: ScoringConfig) -> None:
        self.alignment, self._task, self._config = alignment, task, config
        self.presence = Presence(alignment.phrases)
        self.groups = cache(partial(groups, alignment.phrases.posts))

    @cached_property
    def causes(self) -> Causes:
        return Causes(self.alignment, self.presence, self._task)

    @cached_property
    def themes(self) -> Themes | TypedThemes:
        return self.typed_themes if self.alignment.typed else Themes(self.alignment, self._task)

    @cached_property
    def typed_themes(self) -> TypedThemes:
        return TypedThemes(self.alignment, self._config)

    def rows(self, *, hits: bool, **only: str | None) -> Table:
        """List each predicted phrase and each miss, in order of system, draw and post."""
        return self._rows(*self._select(hits=hits, **only))

    def worst_answers(self, limit: int, **only: str | None) -> WorstAnswers:
        """Find the answers with most errors. Only those are made into rows, which is slow."""
        alignment, (predicted, missed) = self.alignment, self._select(hits=False, **only)
        errors = (alignment.per_answer(predicted) + alignment.gold_per_answer(missed)).ravel()
        is_worst = np.zeros(len(errors), bool)
        is_worst[np.argsort(-errors, kind="stable")[:limit]] = True
        predicted &= is_worst[alignment.predicted.owner]
        missed &= is_worst.reshape(alignment.shape)[:, alignment.gold.owner]
        return WorstAnswers(
            self._rows(predicted, missed), int(errors.sum()), int((errors > 0).sum())
        )

    def _select(
        self,
        *,
        hits: bool,
        system: str | None = None,
        theme: str | None = None,
        cause: str | None = None,
        phrase: str | None = None,
    ) -> tuple[Flags, Flags]:
        """Flag the predicted phrases that pass the filters, and each series' misses that do."""
        alignment, phrases = self.alignment, self.alignment.phrases
        wanted = np.array(
            [(hits or kind > 0) and cause in (None, kind.key, kind.outcome) for kind in Cause]
        )
        if not wanted.any():
            names = [kind.key for kind in Cause if kind] + ["spurious", "missed"]
            raise InputError(f"There is no cause {cause!r}. {suggest(cause or '', names)}")
        if system is not None and system not in phrases.systems:
            raise InputError(f"There is no system {system!r}. {suggest(system, phrases.systems)}")
        chosen = phrases.series_of(system) if system else np.ones(len(phrases.series), bool)
        predicted, missed = self.themes.having(theme)
        predicted &= wanted[self.causes.predicted] & chosen[alignment.series]
        predicted &= self._is_phrase(alignment.predicted.form, phrase)
        missed &= self._is_phrase(alignment.gold.form, phrase)
        return predicted, missed & wanted[self.causes.gold] & ~alignment.found & chosen[:, None]

    def _rows(self, predicted: Flags, missed: Flags) -> Table:
        alignment, (series, golds) = self.alignment, np.nonzero(missed)
        rows = [
            *map(self._predicted, np.flatnonzero(predicted).tolist()),
            *map(self._missed, series.tolist(), golds.tolist()),
        ]
        answers_of_misses = series * alignment.shape[1] + alignment.gold.owner[golds]
        answers = np.concatenate([alignment.predicted.owner[predicted], answers_of_misses])
        return [rows[n] for n in np.argsort(answers, kind="stable")]

    def _is_phrase(self, forms: Ints, phrase: str | None) -> Flags:
        """Flag the forms that are this phrase, or all of them if it is None."""
        phrases = self.alignment.phrases
        if phrase is None:
            return np.ones(len(forms), bool)
        normal = phrases.normaliser.normal(phrase)
        return np.asarray(np.array([form == normal for form in phrases.forms])[forms])

    def _predicted(self, row: int) -> dict[str, object]:
        alignment, spellings = self.alignment, self.alignment.phrases.spellings
        related = self.causes.related[row]
        cause, themes = Cause(self.causes.predicted[row]), self.themes.predicted[row]
        written = alignment.predicted.written[row]
        match = alignment.match if alignment.by_span else LEVELS[alignment.level[row]]
        return self._row(alignment.series[row], alignment.post[row], cause, written, themes) | {
            "gold": spellings[alignment.gold.written[related]] if related >= 0 else None,
            "match": match if alignment.hit[row] else None,
            "rank": int(alignment.rank[row]) + 1,
            **self._details(alignment.predicted, row, related),
        }

    def _missed(self, series: int, row: int) -> dict[str, object]:
        gold, cause = self.alignment.gold, Cause(self.causes.gold[series, row])
        fields = self._row(series, gold.owner[row], cause, gold.written[row], self.themes.gold[row])
        return fields | self._details(gold, row, -1)

    def _details(self, column: Column, row: int, related: int) -> dict[str, object]:
        """Return the columns that only typed runs have, and those that only spans have."""
        alignment = self.alignment
        details: dict[str, object] = {}
        if alignment.typed:
            names = alignment.matcher.themes.names
            details["gold_theme"] = names[alignment.gold.theme[related]] if related >= 0 else None
        if alignment.by_span:
            start, end = int(column.start[row]), int(column.end[row])
            details |= {"start": start if end else None, "end": end or None}
        return details

    def _row(
        self, series: int, post: int, cause: Cause, written: int, themes: list[int]
    ) -> dict[str, object]:
        phrases = self.alignment.phrases
        return {
            "system": phrases.series[series][0],
            "repeat": phrases.series[series][1],
            "id": phrases.posts[post].id,
            "outcome": cause.outcome,
            "cause": cause.key if cause else None,
            "phrase": phrases.spellings[written],
            "theme": "; ".join(self.themes.names[n] or "" for n in themes) or None,
            "gold": None,
            "match": None,
            "rank": None,
            "status": phrases.answers[series * len(phrases.posts) + post].status,
        }
