"""Collecting the phrases of a corpus as its posts are read."""

from array import array
from collections.abc import Sequence
from itertools import repeat
from sys import intern
from typing import Any

import numpy as np
from scipy import sparse

from harness.analysis.corpus.strings import Strings, strings
from harness.data.labels import LabelNormaliser
from harness.data.post import Keyphrase
from harness.data.schema import Schema
from harness.data.themes import Marked, ThemeIndex
from harness.scoring.arrays import Numbering
from harness.text.normal import Normaliser, tidy

_PHRASES_AT_ONCE = 10_000


class Spellings:
    """A spelling is a phrase as it is written, with the theme that its post marks it with.

    Equal spellings are joined only within a batch. Most phrases of a large corpus occur once, and
    one dictionary of them all would take longer to fill, and more memory, than all else together.
    """

    def __init__(self, schema: Schema, language: str) -> None:
        kind = LabelNormaliser if schema.answer else Normaliser
        self.normaliser = kind(schema.aliases, language)
        self._only_tidies = not (schema.aliases or schema.answer)
        self.forms = strings(())
        """This has each spelling's normal form, once `finish` has been called."""
        self.marks: dict[int, str] = {}
        """This has the theme of each spelling that is marked with one."""
        self._batches: list[Strings] = []
        self._waiting: list[str | Keyphrase] = []
        self._written, self._starts = array("i"), array("i", [0])

    def add_post(self, phrases: Sequence[str | Keyphrase]) -> None:
        self._waiting += phrases
        self._starts.append(self._starts[-1] + len(phrases))
        if len(self._waiting) > _PHRASES_AT_ONCE:
            self._take_in_batch()

    def finish(self) -> None:
        self._take_in_batch()
        self.forms, self._batches = np.concatenate(self._batches), []

    def _take_in_batch(self) -> None:
        numbers, first = Numbering(), sum(map(len, self._batches))
        if {str}.issuperset(map(type, self._waiting)):
            written, texts = numbers.of(self._waiting), list(numbers)
        else:
            pairs = ((p, None) if isinstance(p, str) else (p.text, p.theme) for p in self._waiting)
            written, texts = numbers.of(pairs), [text for text, _ in numbers]
            self.marks |= {first + n: intern(theme) for (_, theme), n in numbers.items() if theme}
        self._written.frombytes((written + first).tobytes())
        self._waiting = []
        if self._only_tidies:  # This gives the same forms in half the time.
            self._batches.append(strings(map(tidy, texts, repeat(self.normaliser.language))))
        else:
            self._batches.append(strings(map(self.normaliser.normal, texts)))

    def marked(self) -> list[Marked]:
        return [(self.forms[spelling], theme) for spelling, theme in self.marks.items()]

    def drop_marks_from(self, schema: Schema) -> None:
        """Forget the themes that were only looked up in this schema."""
        listed = ThemeIndex(schema, self.normaliser)
        self.marks = {n: theme for n, theme in self.marks.items() if not listed.of(self.forms[n])}

    def matrix(self) -> Any:
        """Return a row for each post, and a column for each spelling."""
        entries = np.ones(len(self._written), np.int32), self._written, self._starts
        return sparse.csr_array(entries, (len(self._starts) - 1, len(self.forms)))
