"""Misses and overprediction by theme."""

from functools import cached_property
from typing import Any

import numpy as np

from harness.analysis.table import Table
from harness.data.schema import Schema
from harness.data.themes import ThemeIndex
from harness.scoring.alignment import Alignment
from harness.scoring.metrics import known
from harness.scoring.phrases import Ints, Numbering
from harness.scoring.rates import Rates, rates
from harness.text.normal import tidy


class Themes:
    """A gold phrase has its own theme, or the schema's. A hit has its gold phrase's; any other
    prediction has the theme that the schema, or the gold of any post, gives that phrase."""

    def __init__(self, alignment: Alignment, schema: Schema) -> None:
        self._alignment = alignment
        phrases = alignment.phrases
        index = ThemeIndex(schema, phrases.normaliser)
        for label in schema.labels if schema.answer else ():
            index.learn(tidy(label), label)
        own = [
            phrase.theme and index.learn(phrases.forms[form], phrase.theme)
            for phrase, form in zip(
                (phrase for post in phrases.posts for phrase in post.keyphrases or ()),
                phrases.gold.form.tolist(),
                strict=True,
            )
        ]
        self.names: list[str | None] = [*index.names, None]
        numbers = Numbering({name: number for number, name in enumerate(self.names)})
        of_form = numbers.of(map(index.of, phrases.forms))
        given = numbers.of(name or None for name in own)[alignment.gold_rows]
        self.gold: Ints = np.where(given == numbers[None], of_form[alignment.gold.form], given)
        self.predicted: Ints = of_form[alignment.predicted.form]
        self.predicted[alignment.hit] = self.gold[alignment.partner[alignment.hit]]

    @cached_property
    def table(self) -> Table:
        """A row for each system and theme. A theme of None holds the phrases that have none."""
        alignment, size = self._alignment, len(self.names)
        rows = []
        for system in alignment.phrases.systems:
            series = alignment.phrases.series_of(system)
            draws, own = int(series.sum()), series[alignment.series]
            gold = np.tile(self.gold, draws), np.tile(alignment.gold.owner, draws)
            missed = rates(*gold, ~alignment.found[series].ravel(), size)
            spurious = rates(self.predicted[own], alignment.post[own], ~alignment.hit[own], size)
            rows += [
                {"system": system, "theme": name}
                | _columns(missed, number, "gold", "missed", "miss")
                | _columns(spurious, number, "predicted", "spurious", "spurious")
                for number, name in enumerate(self.names)
            ]
        return rows


def _columns(found: Rates, row: int, total: str, count: str, rate: str) -> dict[str, Any]:
    return {
        total: int(found.total[row]),
        count: int(found.flagged[row]),
        f"{rate}_rate": known(found.rate[row]),
        f"{rate}_low": known(found.low[row]),
        f"{rate}_high": known(found.high[row]),
    }
