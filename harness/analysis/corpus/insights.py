"""A corpus's counts, with each of their tables by name."""

from itertools import islice
from typing import TYPE_CHECKING, Any

from harness.analysis.corpus.counts import CorpusCounts
from harness.analysis.corpus.tables import TABLES, Only
from harness.analysis.rows import Table, frame
from harness.data.themes import theme_number
from harness.runtime.errors import InputError, suggest

if TYPE_CHECKING:
    import pandas as pd

_SCOPED = ("pairs", "associations", "theme-pairs")


class Insights(CorpusCounts):
    def __repr__(self) -> str:
        return f"<Insights: {self.posts} posts, {self.mentions.distinct} phrases>"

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
