"""A corpus's phrases, counted. Every count is of posts."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Annotated, Literal, TypedDict

import numpy as np
from pydantic import AfterValidator, Field, PositiveInt

from harness.analysis.corpus.answers import AnswerFilter, Stored
from harness.analysis.corpus.association import Pairs
from harness.analysis.corpus.labelled import LabelReader, with_all_themes
from harness.analysis.corpus.mentions import Match, Mentions
from harness.analysis.corpus.periods import READABLE, Period, Periods
from harness.analysis.corpus.posts import CorpusPosts
from harness.analysis.corpus.sample import Sample
from harness.analysis.corpus.spellings import SpellingCollector
from harness.data.dataset import Dataset
from harness.data.dates import DateOrder, Dates, no_dates
from harness.data.labels import LabelNormaliser
from harness.data.post import AnyPost, Post
from harness.data.schema import Schema
from harness.runtime.documents import Strict
from harness.runtime.errors import InputError
from harness.runtime.fields import Many
from harness.text.stems import language_code
from harness.text.wordings import WordingFinder

_FEW_PERIODS, _LABELS_PER_PERIOD = 6, 25


class Counting(Strict):
    language: Annotated[str, AfterValidator(language_code)] = "en"
    match: Match = "exact"
    min_posts: PositiveInt = 2
    """Two phrases must share this many posts to be listed as a pair."""
    rare: int = Field(2, ge=1, le=1000)
    """A rare phrase is in at most this many posts."""
    period: Literal[Period, "none"] | None = None
    date_column: str | None = None
    date_order: DateOrder | None = None
    author_column: str | None = None
    label: Many[str] = ()
    """These columns of the labelled sample hold its class labels."""
    by: str | None = None
    """The values of this column of the corpus are its subgroups."""
    width: float | None = Field(None, gt=0, lt=1)
    """This is the wanted distance from an interval's low end to its high end."""
    without: Many[str] = ()
    """A mention that has one of these attributes is not counted."""


class CountingSettings(TypedDict, total=False):
    """These are the fields of `Counting` as keyword arguments."""

    language: str
    match: Match
    min_posts: int
    rare: int
    period: Literal[Period, "none"]
    date_column: str
    date_order: DateOrder
    author_column: str
    label: str | Sequence[str]
    by: str
    width: float
    without: str | Sequence[str]


class CorpusCounts:
    def __init__(
        self,
        posts: Iterable[AnyPost],
        source: str,
        schema: Schema,
        counting: Counting,
        reread: Callable[[], Iterable[Post]],
        extracted_with: Schema | None = None,
        labelled: Sequence[Dataset] = (),
        separator: str | None = None,
    ) -> None:
        """`extracted_with` is the schema from which an extraction's phrases took their themes."""
        self.source, self.counting, self.classifies = source, counting, bool(schema.answer)
        self.theme_noun = "label" if self.classifies else "theme"
        """Each class label is counted as a theme, whose one phrase is the label."""
        self.phrase_noun = "label" if self.classifies else "distinct phrase"
        dates = None
        if counting.period != "none":
            dates = Dates(counting.date_column, counting.date_order, reread)
        language = counting.language
        normaliser = LabelNormaliser({}, language) if schema.answer else schema.normaliser(language)
        self.finder = WordingFinder(normaliser)
        self.answers = AnswerFilter(self.finder, counting.without)
        collector = SpellingCollector(schema, normaliser)

        def keep_answer(post: AnyPost) -> Stored:
            phrases, stored = self.answers(post)
            collector.add_post(phrases)
            return stored

        self.all_posts = CorpusPosts(posts, dates, counting.by, counting.author_column, keep_answer)
        self.design = self.all_posts.design.among(self.all_posts.counted)
        """This has the weight and the author of each row of `mentions`."""
        self.answers.check(source)
        spellings = collector.finish()
        self.extracted = self.all_posts.is_extraction
        if extracted_with:
            spellings = spellings.without_marks_from(extracted_with)
        labels = None
        self.unmarked_in_sample: list[str] = []
        """These attributes are to be left out, but the labelled sample says nothing of them."""
        if labelled:
            reader = LabelReader(schema, spellings, counting.label, separator, self.all_posts.size)
            labels = reader.read(labelled)
            self.unmarked_in_sample = [n for n in counting.without if not labels.has_attribute(n)]
            labels = labels._replace(posts=list(map(self.answers.labelled, labels.posts)))
        schema = with_all_themes(schema, labels, spellings.normaliser)
        self.mentions = Mentions(spellings, schema, counting.match)
        if not (self.mentions.phrases or (labels and self.mentions.size)):
            raise InputError(
                f"No post in {source} has keyphrases. `harness extract` finds them, and "
                "--keyphrases-column names a column that has them."
            )
        self.posts, self.left_out = self.mentions.size, dict(self.all_posts.left_out)
        self.themed = bool((self.mentions.theme < len(self.mentions.themes) - 1).any())
        self.sample = Sample(labels, self.all_posts, self.mentions) if labels else None
        self.all_periods = self._all_periods()
        self.periods = self.all_periods and self.all_periods.among(self.all_posts.counted)

    def _all_periods(self) -> Periods | None:
        """Divide all the posts into periods, even those that have no answer.

        With a labelled sample there are fewer periods, since each needs labelled posts of its own.
        """
        period, posts = self.counting.period, self.all_posts
        if period == "none":
            return None
        if not posts.days[posts.counted].any():
            if period or self.counting.date_column:
                raise no_dates(self.counting.date_column)
            return None
        if self.sample:
            most = max(_FEW_PERIODS, len(self.sample.positions) // _LABELS_PER_PERIOD)
            return Periods.of(posts.days, period, min(most, READABLE))
        days = np.zeros_like(posts.days)
        days[posts.counted] = posts.days[posts.counted]
        return Periods.of(days, period)

    def columns_of(self, phrase: str) -> list[int]:
        """Find a phrase that some post must have. It has no column if only the sample has it."""
        truth = self.sample.has_phrase(phrase) if self.sample else None
        is_labelled = truth is not None and truth.any()
        return self.mentions.find(phrase) if is_labelled else self.mentions.columns_of(phrase)

    def post(self, row: int) -> list[str]:
        """Return the id, title and text of a row of `mentions`."""
        return self.all_posts[self.all_posts.counted[row]]

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs.of(self.mentions.matrix, self.counting.min_posts)

    @cached_property
    def pairs_of_originals(self) -> Pairs:
        """The pairs that remain when reposts are left out."""
        if len(originals := self.all_posts.originals()) == self.posts:
            return self.pairs
        return Pairs.of(self.mentions.matrix[originals], self.counting.min_posts)
