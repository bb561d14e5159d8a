"""Which post has which phrase, as a sparse matrix. The texts wait on disk."""

from array import array
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property, reduce
from itertools import compress
from tempfile import SpooledTemporaryFile
from typing import Any, Literal
from weakref import finalize

import numpy as np
from pydantic_core import from_json, to_json
from scipy import sparse

from harness.data.dates import Dates
from harness.data.post import Post
from harness.data.schema import Schema
from harness.data.themes import ThemeIndex
from harness.runtime.errors import InputError
from harness.scoring.phrases import Ints, Numbering
from harness.text.normal import Normaliser

Index = int | np.integer[Any]
Match = Literal["exact", "stem"]

_UNANSWERED = ("truncated", "refused", "unparseable", "too_long")
_TEXT_BYTES = 50_000_000  # held in memory


class Mentions:
    """A column is one phrase under one theme. Columns are in order of frequency, then of name."""

    def __init__(
        self,
        posts: Iterable[Post],
        schema: Schema,
        language: str,
        match: Match,
        dates: Dates | None,
    ) -> None:
        self.schema, self.normaliser = schema, Normaliser(schema.aliases, language)
        self._key = self.normaliser.stem if match == "stem" else str
        self.left_out: Counter[str] = Counter()
        self._texts = SpooledTemporaryFile(_TEXT_BYTES)  # noqa: SIM115
        finalize(self, self._texts.close)
        self._ends, starts, written, days = array("q", [0]), array("q", [0]), array("i"), array("i")
        spellings = Numbering()
        seen: set[int] = set()
        for post in posts:
            text = to_json([post.id, post.title, post.text])
            if reason := _unusable(post) or (hash(text) in seen and "repeated"):
                self.left_out[reason] += 1
                continue
            seen.add(hash(text))
            self._ends.append(self._ends[-1] + self._texts.write(text))
            written.extend(
                [spellings[(p.text, p.theme) if p.theme else p.text] for p in post.keyphrases or ()]
            )
            starts.append(len(written))
            days.append(day.toordinal() if dates and (day := dates(post)) else 0)
        self.size, self.days = len(days), np.array(days)
        """Each post's day as an ordinal, or 0."""
        shape = self.size, len(spellings)
        as_written = sparse.csr_array((np.ones(len(written), np.int32), written, starts), shape)
        texts = [each if isinstance(each, str) else each[0] for each in spellings]
        themes = [None if isinstance(each, str) else each[1] for each in spellings]
        del spellings, seen
        self._merge(as_written, texts, themes)

    def post(self, number: int) -> list[str]:
        """Its id, title and text."""
        self._texts.seek(self._ends[number])
        return list(from_json(self._texts.read(self._ends[number + 1] - self._ends[number])))

    def posts_with(self, *columns: int) -> Ints:
        """In order."""
        rows, starts = self.by_phrase.indices, self.by_phrase.indptr
        return reduce(np.union1d, (rows[starts[n] : starts[n + 1]] for n in columns))

    def columns_of(self, phrase: str) -> list[int]:
        """One for each theme that the phrase has."""
        keys = map(self._key, (phrase, self.normaliser.normal(phrase)))
        for number in (self._numbers[key] for key in keys if key and key in self._numbers):
            return list(np.flatnonzero(self.number == number).tolist())
        close = get_close_matches(phrase, self.phrases[:5000], n=1)
        raise InputError(
            f"No post has the phrase {phrase!r}." + "".join(f" Did you mean {c!r}?" for c in close)
        )

    def theme_of(self, column: Index) -> str | None:
        return self.themes[int(self.theme[column])]

    @cached_property
    def by_theme(self) -> Any:
        """For each post, how many phrases of each theme it has."""
        return self.matrix @ _mapping(self.theme, len(self.themes))

    def _merge(self, as_written: Any, texts: list[str], given: list[str | None]) -> None:
        """A phrase has its own theme; or else the schema's, or the first that any post gives it."""
        forms = list(map(self.normaliser.normal, texts))
        index = ThemeIndex(self.schema, self.normaliser)
        own = [t and index.learn(form, t) for form, t in zip(forms, given, strict=True)]
        self.themes: list[str | None] = [*index.names, None]
        themes = Numbering({name: number for number, name in enumerate(self.themes)})
        theme = themes.of(each or index.of(form) for each, form in zip(own, forms, strict=True))
        self._numbers = Numbering()
        key = self._numbers.of(map(self._key, forms)).astype(np.int64)
        merged, column = np.unique(key * len(themes) + theme, return_inverse=True)
        number, theme = np.divmod(merged, len(themes))
        names = (
            list(self._numbers)
            if self._key is str
            else _commonest(key, forms, as_written.sum(axis=0))
        )
        phrases = [names[each] for each in number.tolist()]
        matrix = (as_written @ _mapping(column, len(merged))).sign()
        order = np.array(
            sorted(compress(range(len(phrases)), phrases), key=phrases.__getitem__), int
        )
        order = order[np.argsort(-matrix.sum(axis=0)[order], kind="stable")]
        self.matrix, self.phrases = matrix[:, order], [phrases[n] for n in order.tolist()]
        self.theme, self.number = theme[order], number[order]
        self.by_phrase = self.matrix.T.tocsr()
        self.counts: Ints = np.diff(self.by_phrase.indptr).astype(np.int64)


def _unusable(post: Post) -> str | None:
    """A post that a system could not answer is not a post about nothing."""
    status = post.metadata.get("status") if "system" in post.metadata else None
    if post.keyphrases is None:
        return "failed" if status == "failed" else "unlabelled"
    return status if not post.keyphrases and status in _UNANSWERED else None


def _mapping(targets: Ints, size: int) -> Any:
    rows = np.arange(len(targets) + 1)
    return sparse.csr_array((np.ones(len(targets), np.int32), targets, rows), (len(targets), size))


def _commonest(key: Ints, forms: list[str], uses: Ints) -> list[str]:
    """For each key in turn, the form that is used most."""
    form = Numbering().of(forms)
    order = np.lexsort((-np.bincount(form, uses)[form], key))
    return [forms[n] for n in order[np.unique(key[order], return_index=True)[1]].tolist()]
