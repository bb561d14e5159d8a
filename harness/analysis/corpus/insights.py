"""A corpus's phrases, counted. Every count is of posts."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from pydantic import AfterValidator, Field, PositiveInt

from harness.analysis.corpus.association import Pairs
from harness.analysis.corpus.mentions import Match, Mentions
from harness.analysis.corpus.periods import Period, Periods
from harness.analysis.corpus.tables import TABLES, Only
from harness.analysis.table import Table, frame
from harness.data.dates import DateOrder, Dates, no_dates
from harness.data.post import Post
from harness.data.schema import Schema
from harness.data.themes import theme_number
from harness.runtime.documents import Strict
from harness.runtime.errors import InputError, suggest
from harness.text.stems import language_code

if TYPE_CHECKING:
    import pandas as pd

_SCOPED = ("pairs", "associations", "theme-pairs")


class Counting(Strict):
    language: Annotated[str, AfterValidator(language_code)] = "en"
    match: Match = "exact"
    min_posts: PositiveInt = 2
    """The fewest posts that two phrases must share to be listed as a pair."""
    rare: int = Field(2, ge=1, le=1000)
    """The most posts that a rare phrase is in."""
    period: Literal[Period, "none"] | None = None
    date_column: str | None = None
    date_order: DateOrder | None = None


class CountingSettings(TypedDict, total=False):
    """The same, as keyword arguments."""

    language: str
    match: Match
    min_posts: int
    rare: int
    period: Literal[Period, "none"]
    date_column: str
    date_order: DateOrder


class Insights:
    def __init__(
        self,
        posts: Iterable[Post],
        source: str,
        schema: Schema,
        counting: Counting,
        every: Callable[[], Iterable[Post]],
        extracted_with: Schema | None = None,
    ) -> None:
        self.source, self.counting = source, counting
        period = counting.period
        dates = (
            None if period == "none" else Dates(counting.date_column, counting.date_order, every)
        )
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

    def __repr__(self) -> str:
        return f"<Insights: {self.posts} posts, {self.mentions.distinct} phrases>"

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs.of(self.mentions.matrix, self.counting.min_posts)

    @cached_property
    def pairs_of_originals(self) -> Pairs:
        """The pairs that there would be without reposts."""
        if len(self.mentions.originals) == self.posts:
            return self.pairs
        return Pairs.of(self.mentions.matrix[self.mentions.originals], self.counting.min_posts)

    def rows(
        self,
        name: str,
        *,
        theme: str | None = None,
        phrase: str | None = None,
        scope: str | None = None,
        limit: int | None = None,
    ) -> Table:
        """One of the tables, with only the rows that have this theme, phrase or scope."""
        name = name.replace("_", "-")
        if name not in TABLES:
            raise InputError(f"There is no table {name!r}. {suggest(name, TABLES)}")
        if scope and (scope not in ("within", "across") or name not in _SCOPED):
            raise InputError(f"The scope is within or across, in the tables {', '.join(_SCOPED)}.")
        only = Only(
            theme_number(theme, self.mentions.themes) if theme else None,
            self.mentions.columns_of(phrase) if phrase else None,
            scope,
        )
        return list(islice(TABLES[name](self, only), limit))

    def table(self, name: str, **only: Any) -> "pd.DataFrame":
        """The same as a frame."""
        return frame(self.rows(name, **only))
