"""Which post has which phrase, as a sparse matrix."""

from bisect import bisect_left
from difflib import get_close_matches
from functools import cached_property, reduce
from itertools import chain
from typing import Any, Literal

import numpy as np
from scipy import sparse

from harness.analysis.corpus.spellings import Spellings
from harness.analysis.corpus.strings import Selection, ranked, strings
from harness.data.schema import Schema
from harness.data.themes import ThemeIndex
from harness.runtime.errors import InputError
from harness.scoring.arrays import Ints, Numbering, paired

Index = int | np.integer[Any]
Match = Literal["exact", "stem"]


class Mentions:
    """A column is one phrase under one theme. Columns are in order of frequency, then of name."""

    def __init__(self, spellings: Spellings, schema: Schema, match: Match) -> None:
        self.schema, self.normaliser = schema, spellings.normaliser
        self.key = self.normaliser.uninflected if match == "stem" else str
        """Two normal forms with the same key are one phrase."""
        marked = spellings.marked(np.flatnonzero(spellings.mark))
        index = ThemeIndex(schema, self.normaliser, marked)
        self.themes: list[str | None] = [*index.names, None]
        self.has_open_themes = index.is_open
        """If this is true, a theme is more than the phrases that the schema lists under it."""
        self._keys = names = spellings.forms
        key = spellings.form
        if match == "stem":
            self._keys, key_of_form = ranked(strings(map(self.key, spellings.forms)))
            names, key = _commonest(key_of_form, spellings), key_of_form[spellings.form]
        self.matrix, number, theme = self._merged(spellings, key, index)
        self.size: int = self.matrix.shape[0]
        order: Ints = np.arange(len(number), dtype=np.int32)
        if match == "stem":
            order = np.argsort(ranked(strings(names))[1][number], kind="stable")
        if names and not names[0]:  # Punctuation alone has an empty form.
            order = order[number[order] > 0]
        order = order[np.argsort(-self.matrix.sum(axis=0)[order], kind="stable")]
        self.matrix, self.theme, self.number = self.matrix[:, order], theme[order], number[order]
        self.phrases = names[self.number]
        self.by_phrase = self.matrix.T.tocsr()
        self.counts: Ints = np.diff(self.by_phrase.indptr).astype(np.int64)

    def posts_with(self, *columns: int) -> Ints:
        """Return the posts that have any of these columns, in order."""
        rows, starts = self.by_phrase.indices, self.by_phrase.indptr
        return reduce(np.union1d, (rows[starts[n] : starts[n + 1]] for n in columns))

    def find(self, phrase: str) -> list[int]:
        """Return a phrase's columns, one for each of its themes. It has none if no post has it."""
        for key in map(self.key, (phrase, self.normaliser.normal(phrase))):
            number = bisect_left(self._keys, key)
            if key and number < len(self._keys) and self._keys[number] == key:
                columns, starts = self._columns_by_number
                return list(columns[starts[number] : starts[number + 1]].tolist())
        return []

    def columns_of(self, phrase: str) -> list[int]:
        """Find a phrase that some post must have."""
        if columns := self.find(phrase):
            return columns
        close = get_close_matches(phrase, list(self.phrases[:5000]), n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(f"No post has the phrase {phrase!r}.{hint}")

    def posts_of_theme(self, theme: int) -> Ints:
        return np.asarray(self.by_theme[:, [theme]].nonzero()[0])

    def theme_of(self, column: Index) -> str | None:
        return self.themes[int(self.theme[column])]

    @cached_property
    def by_theme(self) -> Any:
        """Count the phrases of each theme in each post."""
        return self.matrix @ _one_hot(self.theme, len(self.themes))

    def themes_joined_by_one_phrase(self) -> Any:
        """For each two themes, count the posts in which both are due to the same single phrase."""
        post, column = self.matrix.nonzero()
        alone = self.by_theme[post, self.theme[column]] == 1 if len(post) else post
        post, column = post[alone], column[alone]
        mention = np.unique(paired(post, self.number[column]), return_inverse=True)[1]
        links = np.ones(len(post), np.int32), (mention, self.theme[column])
        themes = sparse.csr_array(links, (len(post), len(self.themes)))
        return sparse.triu(themes.T @ themes, 1)

    @cached_property
    def phrase_counts(self) -> Ints:
        """For each column, count the posts that have its phrase under any theme."""
        if self.distinct == len(self.number):
            return self.counts
        phrases = self.matrix @ _one_hot(self.number, len(self._keys))
        return np.asarray(phrases.sign().sum(axis=0)[self.number])

    @cached_property
    def distinct(self) -> int:
        """Count the phrases. A phrase with two themes counts once."""
        return int(np.count_nonzero(np.bincount(self.number)))

    @cached_property
    def _columns_by_number(self) -> tuple[Ints, Ints]:
        columns = _one_hot(self.number, len(self._keys)).tocsc()
        return columns.indices, columns.indptr

    def _merged(self, spellings: Spellings, key: Ints, index: ThemeIndex) -> tuple[Any, Ints, Ints]:
        """Return a matrix with a column for each key and theme, and those keys and themes."""
        if not index.names:
            number = np.arange(len(self._keys), dtype=np.int32)
            matrix = spellings.matrix @ _one_hot(key, len(number))
            return matrix.sign(), number, np.zeros_like(number)
        themes = Numbering({name: number for number, name in enumerate(self.themes)})
        of_spelling = [index.of(form, mark) or (None,) for form, mark in spellings.marked()]
        spelling = np.repeat(np.arange(len(key)), list(map(len, of_spelling)))
        pairs = paired(key[spelling], themes.of(chain.from_iterable(of_spelling)))
        merged, column = np.unique(pairs, return_inverse=True)
        entries = np.ones(len(column), np.int32), (spelling, column)
        links = sparse.csr_array(entries, (len(key), len(merged)))
        return (spellings.matrix @ links).sign(), (merged >> 32).astype("i"), merged.astype("i")


def _one_hot(targets: Ints, size: int) -> Any:
    rows = np.arange(len(targets) + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(len(targets), np.int32), targets, rows), (len(targets), size))


def _commonest(key_of_form: Ints, spellings: Spellings) -> Selection:
    """Name each key by its commonest form, or among equals by the first in the alphabet."""
    uses = np.bincount(spellings.form, spellings.matrix.sum(axis=0))
    order = np.lexsort((-uses, key_of_form))
    commonest: Ints = order[np.unique(key_of_form[order], return_index=True)[1]]
    return spellings.forms[commonest]
