"""A run as users get it: its results, with a summary in words and every table by name."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Unpack

from harness.analysis.rows import Table, frame
from harness.data.dataset import Dataset
from harness.report import findings
from harness.report.conclusions import conclusions
from harness.report.figures.figure import Figure
from harness.report.figures.run import run_figures
from harness.report.notebook.run import run_html
from harness.results import tables
from harness.results.results import Results
from harness.results.summary import Summary, summarise
from harness.runtime.documents import validate
from harness.runtime.errors import InputError
from harness.runtime.signatures import lists_settings
from harness.scoring.config import ScoringConfig, ScoringSettings

if TYPE_CHECKING:
    import pandas as pd


class Run(Results):
    @classmethod
    def of(cls, results: Results) -> "Run":
        run = cls.__new__(cls)
        vars(run).update(vars(results))
        return run

    def __repr__(self) -> str:
        systems, posts = len(self.predictions), len(self.posts)
        return f"<Run {self.folder or ''}: {systems} systems, {posts} posts>"

    def __fspath__(self) -> str:
        """It stands for its folder wherever a run is named, as in `run(earlier_run)`."""
        if not self.folder:
            raise InputError("This run has not been saved in a folder.")
        return str(self.folder)

    def _repr_html_(self) -> str:
        return run_html(self.summary)

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        """This holds `data` and `train` if they were objects, which no folder can point to."""
        return {}

    @cached_property
    def summary(self) -> Summary:
        verdict = findings.verdict(*self.leaderboard, some_dropped=bool(self.dropped_systems))
        summary = summarise(self, verdict, list(findings.caveats(self)))
        summary.verdict += conclusions(summary)
        return summary

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """Every figure by name. A notebook shows one, and its `save` writes it."""
        return run_figures(self, self.summary)

    def rows(
        self, name: str, *, by: Sequence[str] = (), limit: int | None = None, **only: str | None
    ) -> Table:
        """Return one of the audit's tables as a list of rows, or only the first `limit` of them."""
        return tables.table(self, name, by, **only)[:limit]

    def table(
        self, name: str, *, by: Sequence[str] = (), limit: int | None = None, **only: str | None
    ) -> "pd.DataFrame":
        """Return one of the audit's tables as a pandas frame."""
        return frame(self.rows(name, by=by, limit=limit, **only))

    @property
    def scores(self) -> "pd.DataFrame":
        return self.table("scores")

    @lists_settings(ScoringConfig)
    def rescored(self, **settings: Unpack[ScoringSettings]) -> "Run":
        """Score the same predictions under other settings, such as `match` or `metric`."""
        scoring = validate(ScoringConfig, self.scoring.model_dump() | dict(settings))
        manifest = self.manifest.model_copy(update={"scoring": scoring})
        return Run(manifest, self.posts, self.predictions, self.folder, self.cache)
