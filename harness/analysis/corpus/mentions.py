"""Which post has which phrase, as a sparse matrix. The texts are kept on disk."""

from array import array
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property, reduce
from itertools import chain, compress
from tempfile import SpooledTemporaryFile
from typing import Any, Literal
from weakref import finalize

import numpy as np
from pydantic_core import from_json, to_json
from scipy import sparse

from harness.data.dates import Dates
from harness.data.post import Post
from harness.data.schema import Schema
from harness.data.themes import Marked, ThemeIndex
from harness.runtime.errors import InputError
from harness.scoring.arrays import Ints, Numbering, paired
from harness.text.normal import Normaliser

Index = int | np.integer[Any]
Match = Literal["exact", "stem"]

_UNANSWERED = ("truncated", "refused", "unparseable", "too_long")
_REPOST_CHARACTERS = 100  # Two people may well write the same shorter text.
_TEXT_BYTES = 50_000_000  # Texts stay in memory up to this size.


class Mentions:
    """A column is one phrase under one theme. Columns are in order of frequency, then of name."""

    def __init__(
        self,
        posts: Iterable[Post],
        schema: Schema,
        language: str,
        match: Match,
        dates: Dates | None,
        extracted_with: Schema | None = None,
    ) -> None:
        """`extracted_with` is the schema from which an extraction's phrases took their themes."""
        self.schema, self.normaliser = schema, Normaliser(schema.aliases, language)
        self._key = self.normaliser.uninflected if match == "stem" else str
        self.left_out: Counter[str] = Counter()
        self._texts = SpooledTemporaryFile(_TEXT_BYTES)  # noqa: SIM115
        finalize(self, self._texts.close)
        self._ends, starts, written, days = array("q", [0]), array("q", [0]), array("i"), array("i")
        spellings = Numbering()
        seen: set[int] = set()
        bodies = array("q")
        for post in posts:
            text = to_json([post.id, post.title, post.text])
            if reason := _reason_to_leave_out(post) or (hash(text) in seen and "repeated"):
                self.left_out[reason] += 1
                continue
            seen.add(hash(text))
            self._ends.append(self._ends[-1] + self._texts.write(text))
            written.extend(
                [spellings[(p.text, p.theme) if p.theme else p.text] for p in post.keyphrases or ()]
            )
            starts.append(len(written))
            bodies.append(hash(post.text if len(post.text) >= _REPOST_CHARACTERS else text))
            days.append(day.toordinal() if dates and (day := dates(post)) else 0)
        self.size, self.days = len(days), np.array(days)
        """A post's day is an ordinal, or 0 if it has no date."""
        self.originals: Ints = np.unique(bodies, return_index=True)[1]
        """This has one post for each distinct text, and so no repost."""
        shape = self.size, len(spellings)
        as_written = sparse.csr_array((np.ones(len(written), np.int32), written, starts), shape)
        pairs = ((key, None) if isinstance(key, str) else key for key in spellings)
        marked = [(self.normaliser.normal(text), theme) for text, theme in pairs]
        del spellings, seen
        if extracted_with:  # those themes were only looked up, so the present schema decides anew
            earlier = ThemeIndex(extracted_with, self.normaliser)
            marked = [(form, None if earlier.of(form) else theme) for form, theme in marked]
        self._merge(as_written, marked)

    def post(self, number: int) -> list[str]:
        """Return a post's id, title and text."""
        self._texts.seek(self._ends[number])
        return list(from_json(self._texts.read(self._ends[number + 1] - self._ends[number])))

    def posts_with(self, *columns: int) -> Ints:
        """Return the posts that have any of these columns, in order."""
        rows, starts = self.by_phrase.indices, self.by_phrase.indptr
        return reduce(np.union1d, (rows[starts[n] : starts[n + 1]] for n in columns))

    def columns_of(self, phrase: str) -> list[int]:
        """A phrase has one column for each of its themes."""
        keys = map(self._key, (phrase, self.normaliser.normal(phrase)))
        for number in (self._numbers[key] for key in keys if key and key in self._numbers):
            return list(np.flatnonzero(self.number == number).tolist())
        close = get_close_matches(phrase, self.phrases[:5000], n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(f"No post has the phrase {phrase!r}.{hint}")

    def theme_of(self, column: Index) -> str | None:
        return self.themes[int(self.theme[column])]

    @cached_property
    def by_theme(self) -> Any:
        """Count the phrases of each theme in each post."""
        return self.matrix @ _one_hot(self.theme, len(self.themes))

    def themes_joined_by_one_phrase(self) -> Any:
        """For each two themes, count the posts in which both are due to the same single phrase."""
        post, column = self.matrix.nonzero()
        alone = self.by_theme[post, self.theme[column]] == 1
        post, column = post[alone], column[alone]
        mention = np.unique(paired(post, self.number[column]), return_inverse=True)[1]
        links = np.ones(len(post), np.int32), (mention, self.theme[column])
        themes = sparse.csr_array(links, (len(post), len(self.themes)))
        return sparse.triu(themes.T @ themes, 1)

    @cached_property
    def phrase_counts(self) -> Ints:
        """For each column, count the posts that have its phrase under any theme."""
        phrases = self.matrix @ _one_hot(self.number, len(self._numbers))
        return np.asarray(phrases.sign().sum(axis=0)[self.number])

    @property
    def distinct(self) -> int:
        """Count the phrases. A phrase with two themes counts once."""
        return len(np.unique(self.number))

    def _merge(self, as_written: Any, marked: list[Marked]) -> None:
        """Turn a column for each spelling into a column for each phrase and theme."""
        index = ThemeIndex(self.schema, self.normaliser, marked)
        self.themes: list[str | None] = [*index.names, None]
        themes = Numbering({name: number for number, name in enumerate(self.themes)})
        of_spelling = [index.of(form, theme) or (None,) for form, theme in marked]
        spelling = np.repeat(np.arange(len(marked)), list(map(len, of_spelling)))
        forms, self._numbers = [form for form, _ in marked], Numbering()
        key = self._numbers.of(map(self._key, forms)).astype(np.int64)
        combined = key[spelling] * len(themes) + themes.of(chain.from_iterable(of_spelling))
        merged, column = np.unique(combined, return_inverse=True)
        number, theme = np.divmod(merged, len(themes))
        names = list(self._numbers)
        if self._key is not str:
            names = _commonest(key, forms, as_written.sum(axis=0))
        phrases = [names[n] for n in number.tolist()]
        links = np.ones(len(column), np.int32), (spelling, column)
        matrix = (as_written @ sparse.csr_array(links, (len(marked), len(merged)))).sign()
        nonempty = compress(range(len(phrases)), phrases)
        order = np.array(sorted(nonempty, key=phrases.__getitem__), int)
        order = order[np.argsort(-matrix.sum(axis=0)[order], kind="stable")]
        self.matrix, self.phrases = matrix[:, order], [phrases[n] for n in order.tolist()]
        self.theme, self.number = theme[order], number[order]
        self.by_phrase = self.matrix.T.tocsr()
        self.counts: Ints = np.diff(self.by_phrase.indptr).astype(np.int64)


def _reason_to_leave_out(post: Post) -> str | None:
    """A post that a system could not answer is not a post about nothing."""
    status = post.metadata.get("status") if "system" in post.metadata else None
    if post.keyphrases is None:
        return "failed" if status == "failed" else "unlabelled"
    return status if not post.keyphrases and status in _UNANSWERED else None


def _one_hot(targets: Ints, size: int) -> Any:
    rows = np.arange(len(targets) + 1)
    return sparse.csr_array((np.ones(len(targets), np.int32), targets, rows), (len(targets), size))


def _commonest(key: Ints, forms: list[str], uses: Ints) -> list[str]:
    """Name each key by its commonest form, or among equals by the first in the alphabet."""
    form = np.unique(np.array(forms, object), return_inverse=True)[1]
    order = np.lexsort((form, -np.bincount(form, uses)[form], key))
    return [forms[n] for n in order[np.unique(key[order], return_index=True)[1]].tolist()]
