"""A corpus's counts, with each of their tables by name."""

from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from harness.analysis.corpus.concordance import Concordance
from harness.analysis.corpus.counts import CorpusCounts
from harness.analysis.corpus.drawing import draw_sample
from harness.analysis.corpus.filters import Filters
from harness.analysis.corpus.prevalence import CORRECTED, UNCORRECTED
from harness.analysis.corpus.randomness import check_sample
from harness.analysis.corpus.tables import TABLES, pairs
from harness.analysis.rows import Table, frame
from harness.data.curation.flow import Flow
from harness.data.themes import theme_number
from harness.runtime.errors import InputError, suggest

if TYPE_CHECKING:
    import pandas as pd

_SCOPED = ("pairs", "associations", "theme-pairs")
_ESTIMATED = ("prevalence", "differences")
_WITH_SHARES = ("themes", "phrases", "companions", "trends", "changes")
_USUAL_SAMPLE = 300


class Insights(CorpusCounts):
    doubt: str | None = None
    """This says why the labelled sample may not be random."""
    flow: Flow | None = None
    """This says how the posts were curated, if that is known."""

    def __repr__(self) -> str:
        return f"<Insights: {self.posts} posts, {self.mentions.distinct} phrases>"

    @property
    def estimates(self) -> bool:
        """Say whether any setting asks for the table `prevalence`."""
        return bool(self.sample or self.counting.by or self.counting.width)

    @cached_property
    def concordance(self) -> Concordance:
        return Concordance(self)

    def checked(self) -> Self:
        """Refuse a labelled sample that cannot correct these counts."""
        self.doubt = check_sample(self, self.sample) if self.sample else None
        return self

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
            self._theme_number(theme),
            self.columns_of(phrase) if phrase and name not in _ESTIMATED else None,
            scope,
            phrase,
        )
        rows = list(islice(TABLES[name](self, only), limit))
        for row in rows:
            if self.extracted and name in _WITH_SHARES:
                row.setdefault("basis", UNCORRECTED)
            if self.doubt and row.get("basis") == CORRECTED:
                row["basis"] = "doubtful"
        return rows

    def table(self, name: str, **only: Any) -> "pd.DataFrame":
        """Return one of the tables as a pandas frame."""
        return frame(self.rows(name, **only))

    def draw(
        self,
        out: str | Path,
        size: int | None = None,
        *,
        seed: int = 0,
        theme: str | None = None,
        phrase: str | None = None,
    ) -> int:
        """Write a random sample to label, and return its number of posts.

        By default it has as many as the setting `width` needs, for `theme` or `phrase` or for all.
        """
        if size is not None and size < 1:
            raise InputError("`size` is a number of posts, at least 1.")
        if size is None and self.counting.width:
            needs = [
                row["more_labels"] for row in self.rows("prevalence", theme=theme, phrase=phrase)
            ]
            size = self.all_posts.size if None in needs else max(needs, default=0)
        if size == 0:
            return 0
        return draw_sample(self, Path(out), size or _USUAL_SAMPLE, seed)

    def strongest_pairs(self, limit: int, theme: str | None = None) -> Table:
        """List the strongest pairs with each phrase once, so that one post cannot fill the list."""
        only = Filters(self._theme_number(theme), None, None, None)
        return list(islice(pairs(self, only, strongest=True, once=True), limit))

    def _theme_number(self, theme: str | None) -> int | None:
        return theme_number(theme, self.mentions.themes) if theme else None
