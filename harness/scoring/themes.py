"""The theme of every gold and predicted phrase, as a number."""

from itertools import chain

import numpy as np

from harness.data.themes import ThemeIndex
from harness.scoring.arrays import Numbering, joined
from harness.scoring.phrases import Column, Phrases
from harness.text.normal import tidy

UNTHEMED = 0


class ThemeNumbers:
    """The gold gets its themes from its marks and the schema, and a prediction from its system.

    Names that differ only as the spellings of one phrase may, such as in case, are one theme.
    """

    def __init__(self, phrases: Phrases) -> None:
        marks = (phrase.theme for post in phrases.posts for phrase in post.keyphrases or ())
        forms = map(phrases.forms.__getitem__, phrases.gold.form.tolist())
        marked = list(zip(forms, marks, strict=True))
        index = ThemeIndex(phrases.schema, phrases.normaliser, marked)
        spellings = Numbering({None: UNTHEMED})
        spellings.of(index.names)
        gold = [index.of_typed_gold(*mark) or (None,) for mark in marked]
        gold_spellings = spellings.of(chain.from_iterable(gold))
        predicted_spellings = spellings.of(
            chain.from_iterable(a.themes or [None] * len(a.keyphrases) for a in phrases.answers)
        )
        keys = (name and (tidy(name) or name.strip()) for name in spellings)
        number_of = Numbering().of(key or None for key in keys)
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
