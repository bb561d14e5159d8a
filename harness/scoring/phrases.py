"""Every gold and predicted phrase of a run, as integer columns.

Each distinct phrase is normalised once, and everything after that is array arithmetic. A *series*
is one draw of one system; an *answer* is one series' prediction for one post, and is numbered
`series * posts + post`.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from harness.data.post import Post
from harness.data.prediction import Predictions
from harness.data.schema import Schema
from harness.data.themes import Marked
from harness.scoring.arrays import Flags, Ints, Numbering, numbered
from harness.text.normal import Normaliser

_WITHHELD = "withheld #"


def placeholder(stem: int, form: int) -> str:
    """What stands for a phrase that is not published. Its numbers tell which are duplicates."""
    return f"{_WITHHELD}{stem}.{form}" if form > 1 else f"{_WITHHELD}{stem}"


class Column(NamedTuple):
    owner: Ints
    """The post of a gold phrase, or the answer of a predicted one. Never decreases."""
    row: Ints
    """Where the phrase stands among all the gold phrases, or among all the predicted ones."""
    written: Ints
    form: Ints
    theme: Ints
    """This and the offsets are 0 where they are unknown, or where they are not being scored."""
    start: Ints
    end: Ints

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]], written: Ints, form: Ints) -> "Column":
        owner = np.repeat(np.arange(len(lists), dtype=np.int32), list(map(len, lists)))
        unknown = np.zeros(len(owner), np.int8)
        return cls(owner, np.arange(len(owner), dtype=np.int32), written, form, *[unknown] * 3)

    @property
    def placed(self) -> Flags:
        """Which phrases have offsets."""
        return self.end > 0

    def take(self, rows: Ints | Flags) -> "Column":
        return Column(*(values[rows] for values in self))


class Phrases:
    def __init__(
        self,
        posts: Sequence[Post],
        predictions: Predictions,
        normaliser: Normaliser,
        schema: Schema,
    ) -> None:
        self.posts, self.normaliser, self.schema = posts, normaliser, schema
        self.systems = list(predictions)
        self.series = [(name, n) for name, draws in predictions.items() for n in range(len(draws))]
        self.system_of = np.array([self.systems.index(name) for name, _ in self.series])
        self.answers = list(chain.from_iterable(chain(*predictions.values())))
        self.ok = np.array([answer.status == "ok" for answer in self.answers])

        lists: list[list[Sequence[str]]] = [
            [post.gold for post in posts],
            [answer.keyphrases for answer in self.answers],
        ]
        self.spellings: list[str]
        self.forms: list[str]
        """The first form is the empty one."""
        all_written, self.spellings = numbered(chain.from_iterable(chain(*lists)))
        form_of, self.forms = numbered(chain([""], map(normaliser.normal, self.spellings)))
        written, form_of = np.split(all_written, [sum(map(len, lists[0]))]), form_of[1:]
        self.stem_of = Numbering().of(
            form.partition(".")[0] if form.startswith(_WITHHELD) else normaliser.stem(form)
            for form in self.forms
        )
        self.gold, self.predicted = (
            Column.of(items, numbers, form_of[numbers])
            for items, numbers in zip(lists, written, strict=True)
        )

    def gold_marks(self) -> Iterator[Marked]:
        """Give each gold phrase's normal form, with the theme that it was marked with, if any."""
        themes = (phrase.theme for post in self.posts for phrase in post.keyphrases or ())
        forms = map(self.forms.__getitem__, self.gold.form.tolist())
        return zip(forms, themes, strict=True)

    def series_of(self, system: str) -> Flags:
        return np.asarray(self.system_of == self.systems.index(system))
