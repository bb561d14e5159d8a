"""Misses and wrong predictions by theme."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from harness.analysis.rows import Table
from harness.data.themes import ThemeIndex, grouped, theme_number
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Flags, Ints, Numbering, known
from harness.scoring.rates import Rates, rates
from harness.tasks.base import Task


class ThemeSets(NamedTuple):
    """Each predicted and each gold phrase has the number of its set of themes."""

    predicted: Ints
    gold: Ints
    members: Flags
    """This has a row for each set of themes, and a column for each theme."""


class Themes:
    """This gives themes to each gold and predicted phrase. A hit has those of its gold phrase.

    A phrase may have several, so each distinct set of themes has a number.
    """

    def __init__(self, alignment: Alignment, task: Task) -> None:
        self._alignment, self._task, phrases = alignment, task, alignment.phrases
        index = ThemeIndex(task.theme_schema, phrases.normaliser, phrases.gold_marks())
        self.names: list[str | None] = [*index.names, None]
        """None stands for the phrases that have no theme."""
        sets = Numbering({(): 0})
        gold = self._of_gold(index) if index.names else [()] * len(alignment.gold.form)
        self._gold = sets.of(gold)
        self._predicted = sets.of(map(index.of, phrases.forms))[alignment.predicted.form]
        self._predicted[alignment.hit] = self._gold[alignment.partner[alignment.hit]]
        self._members = np.array(
            [[name in (themes or [None]) for name in self.names] for themes in sets]
        )
        self.sets = ThemeSets(self._predicted, self._gold, self._members)

    @cached_property
    def gold(self) -> np.ndarray:
        """Each gold phrase has a list of the positions of its themes in `names`."""
        return self._as_lists(self._gold)

    @cached_property
    def predicted(self) -> np.ndarray:
        """Each predicted phrase has such a list too."""
        return self._as_lists(self._predicted)

    def having(self, theme: str | None) -> tuple[Flags, Flags]:
        """Flag the predicted and the gold phrases that have the theme, or all if it is None."""
        wanted = np.ones(len(self._members), bool)
        if theme is not None:
            wanted = self._members[:, theme_number(theme, self.names)]
        return wanted[self._predicted], wanted[self._gold]

    @cached_property
    def table(self) -> Table:
        """The table has a row for each system and theme.

        Any predicted phrase with no theme might belong to any of them. Then nobody knows how many
        of a system's phrases are in a theme, and the share of those that are wrong is not given.
        """
        alignment, rows = self._alignment, []
        for system in alignment.phrases.systems:
            series = alignment.phrases.series_of(system)
            draws, of_system = int(series.sum()), series[alignment.series]
            gold = np.tile(self._gold, draws), np.tile(alignment.gold.owner, draws)
            missed = self._rates(*gold, ~alignment.found[series].ravel())
            predicted = self._predicted[of_system], alignment.post[of_system]
            spurious = self._rates(*predicted, ~alignment.hit[of_system])
            if spurious.total[-1] and len(self.names) > 1 and not self._task.closed:
                unknown = np.full(len(self.names), np.nan)
                spurious = spurious._replace(rate=unknown, low=unknown, high=unknown)
            rows += [
                {"system": system, "theme": name}
                | rate_columns(missed, number, "gold", "missed", "miss")
                | rate_columns(spurious, number, "predicted", "spurious", "spurious")
                for number, name in enumerate(self.names)
            ]
        return rows

    def _of_gold(self, index: ThemeIndex) -> list[tuple[str, ...]]:
        """A post's duplicates are scored as one gold phrase, which has the themes of them all."""
        alignment, gold = self._alignment, self._alignment.listed_gold
        keys, marked = alignment.keys(gold).tolist(), list(alignment.phrases.gold_marks())
        themes = grouped(
            (key, theme)
            for key, row in zip(keys, gold.row.tolist(), strict=True)
            for theme in index.of(*marked[row])
        )
        return [themes.get(keys[row], ()) for row in alignment.gold_rows.tolist()]

    def _rates(self, sets: Ints, posts: Ints, flagged: Flags) -> Rates:
        rows, themes = np.nonzero(self._members[sets])
        return rates(themes, posts[rows], flagged[rows], len(self.names))

    def _as_lists(self, sets: Ints) -> np.ndarray:
        lists = np.fromiter((np.flatnonzero(row).tolist() for row in self._members), object)
        return np.asarray(lists[sets])


def rate_columns(shares: Rates, row: int, total: str, count: str, rate: str) -> dict[str, Any]:
    return {
        total: int(shares.total[row]),
        count: int(shares.flagged[row]),
        f"{rate}_rate": known(shares.rate[row]),
        f"{rate}_low": known(shares.low[row]),
        f"{rate}_high": known(shares.high[row]),
    }
