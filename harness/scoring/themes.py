"""The theme of every gold and predicted phrase, as a number."""

from itertools import chain

import numpy as np

from harness.data.themes import ThemeIndex
from harness.scoring.arrays import Numbering, joined
from harness.scoring.phrases import Column, Phrases
from harness.text.normal import tidy

UNTHEMED = 0


def theme_key(theme: str | None) -> str | None:
    """Two names with the same key, such as "Drugs" and "drugs", are one theme."""
    return (tidy(theme) or theme.strip()) if theme else None


class ThemeNumbers:
    """The gold gets its themes from its marks and the schema, and a prediction from its system."""

    def __init__(self, phrases: Phrases) -> None:
        marked = list(phrases.gold_marks())
        index = ThemeIndex(phrases.schema, phrases.normaliser, marked)
        spellings = Numbering({None: UNTHEMED})
        spellings.of(index.names)
        gold = [index.of_typed_gold(*mark) or (None,) for mark in marked]
        gold_spellings = spellings.of(chain.from_iterable(gold))
        predicted_spellings = spellings.of(
            chain.from_iterable(a.themes or [None] * len(a.keyphrases) for a in phrases.answers)
        )
        number_of = Numbering().of(theme_key(name) or None for name in spellings)
        first_spellings = np.unique(number_of, return_index=True)[1]
        self.names: list[str | None] = np.array(list(spellings), object)[first_spellings].tolist()
        """None, then the themes of the schema and the gold, then any that only systems gave."""
        self._gold_rows = np.repeat(phrases.gold.row, list(map(len, gold)))
        self._gold, self._predicted = number_of[gold_spellings], number_of[predicted_spellings]

    def on_gold(self, gold: Column) -> Column:
        """These gold phrases, each once for each of its themes."""
        rows, themes = joined(gold.row, self._gold_rows)
        return gold.take(rows)._replace(theme=self._gold[themes])

    def on_predicted(self, predicted: Column) -> Column:
        return predicted._replace(theme=self._predicted[predicted.row])
