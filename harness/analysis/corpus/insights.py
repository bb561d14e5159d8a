"""A corpus's counts, with each of their tables by name."""

from itertools import islice
from typing import TYPE_CHECKING, Any

from harness.analysis.corpus.counts import CorpusCounts
from harness.analysis.corpus.tables import TABLES, Filters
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
        """Return one of the tables, with only the rows that have this theme, phrase or scope."""
        name = name.replace("_", "-")
        if name not in TABLES:
            raise InputError(f"There is no table {name!r}. {suggest(name, TABLES)}")
        if scope and (scope not in ("within", "across") or name not in _SCOPED):
            raise InputError(f"The scope is within or across, in the tables {', '.join(_SCOPED)}.")
        only = Filters(
            theme_number(theme, self.mentions.themes) if theme else None,
            self.mentions.columns_of(phrase) if phrase else None,
            scope,
        )
        return list(islice(TABLES[name](self, only), limit))

    def table(self, name: str, **only: Any) -> "pd.DataFrame":
        """Return one of the tables as a pandas frame."""
        return frame(self.rows(name, **only))

    def strongest_pairs(self, limit: int, theme: str | None = None) -> Table:
        """Each phrase is listed once, or one post that was often copied would fill the list."""
        seen: set[str] = set()
        kept = []
        for row in self.rows("associations", theme=theme, limit=50 * limit):
            if seen.isdisjoint(pair := (row["a"], row["b"])):
                seen.update(pair)
                kept.append(row)
        return kept[:limit]
