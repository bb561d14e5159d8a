"""A corpus's phrases, counted. Every count is of posts."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Annotated, Literal, TypedDict

from pydantic import AfterValidator, Field, PositiveInt

from harness.analysis.corpus.association import Pairs
from harness.analysis.corpus.mentions import Match, Mentions
from harness.analysis.corpus.periods import Period, Periods
from harness.data.dates import DateOrder, Dates, no_dates
from harness.data.post import Post
from harness.data.schema import Schema
from harness.runtime.documents import Strict
from harness.runtime.errors import InputError
from harness.text.stems import language_code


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


class CountingSettings(TypedDict, total=False):
    """These are the fields of `Counting` as keyword arguments."""

    language: str
    match: Match
    min_posts: int
    rare: int
    period: Literal[Period, "none"]
    date_column: str
    date_order: DateOrder


class CorpusCounts:
    def __init__(
        self,
        posts: Iterable[Post],
        source: str,
        schema: Schema,
        counting: Counting,
        reread: Callable[[], Iterable[Post]],
        extracted_with: Schema | None = None,
    ) -> None:
        self.source, self.counting = source, counting
        period, dates = counting.period, None
        if period != "none":
            dates = Dates(counting.date_column, counting.date_order, reread)
        self.mentions = Mentions(
            posts, schema, counting.language, counting.match, dates, extracted_with
        )
        if not self.mentions.phrases:
            raise InputError(
                f"No post in {source} has keyphrases. `harness extract` finds them, and "
                "--keyphrases-column names a column that has them."
            )
        self.posts, self.left_out = self.mentions.size, dict(self.mentions.left_out)
        self.themed = bool((self.mentions.theme < len(self.mentions.themes) - 1).any())
        self.periods = None
        if period != "none" and self.mentions.days.any():
            self.periods = Periods.of(self.mentions.days, period)
        elif dates and (period or counting.date_column):
            raise no_dates(counting.date_column)

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs.of(self.mentions.matrix, self.counting.min_posts)

    @cached_property
    def pairs_of_originals(self) -> Pairs:
        """These pairs would be there without reposts too."""
        if len(self.mentions.originals) == self.posts:
            return self.pairs
        return Pairs.of(self.mentions.matrix[self.mentions.originals], self.counting.min_posts)
