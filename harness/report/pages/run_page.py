"""The report of a run: which figures and tables it shows, and what each of their counts opens."""

from collections.abc import Iterator
from pathlib import Path

from harness.analysis import slices
from harness.analysis.rows import Row
from harness.data.themes import theme_name
from harness.report.figures.figure import Figure
from harness.report.figures.run import run_figures
from harness.report.findings import MEANINGS, metric_title
from harness.report.numbers import fixed
from harness.report.pages import typed_tables
from harness.report.pages.blocks import (
    Block,
    Selection,
    chart,
    folded,
    links_in,
    menu,
    section,
    side_by_side,
    text,
)
from harness.report.pages.cases import cell_name
from harness.report.pages.document import Document
from harness.report.pages.judged_tables import judged_tables
from harness.report.pages.run_posts import RunPosts, confusion_filter_name
from harness.report.pages.run_tables import RunTables
from harness.report.pages.sweep_tables import sweep_tables
from harness.report.redaction import Redaction
from harness.report.run import Run
from harness.results.summary import PartialScore
from harness.runtime.progress import counted


class RunPage:
    """With a `redaction`, the page is for publication and holds no text of any post."""

    def __init__(self, run: Run, redaction: Redaction | None = None) -> None:
        self._run, self._summary, self._redaction = run, run.summary, redaction
        self._systems = run.summary.ranking
        self._unplaced: list[Figure] = []

    def page(self) -> str:
        run, summary = self._run, self._summary
        sections, data = [], {}
        if summary.scores:
            tables = RunTables(run, self._redaction)
            sections = self._sections(tables)
            data = RunPosts(run, tables.linked, self._redaction).for_page(links_in(sections))
        title, about = self._heading()
        findings = list(self._findings())
        return Document(title, about, findings, summary.notes, sections).html("run", data)

    def _sections(self, tables: RunTables) -> list[Block]:
        """To show a new table, add it here. A figure that is not named goes under Ranking."""
        by = [slices.LENGTH] if self._redaction else []
        self._unplaced = list(run_figures(self._run, self._summary, by).values())
        failures = [
            *self._charts("label-scores", "theme-scores"),
            typed_tables.theme_scores(self._summary),
            self._confusions(),
            *self._charts("theme-misses"),
            folded("Overprediction by theme", *self._charts("theme-spurious")),
            *self._charts("phrases-per-post", "causes-spurious", "causes-missed"),
            self._meanings_of_causes(),
            tables.recurring_errors(),
        ]
        details = [
            tables.scores(),
            tables.comparisons(),
            folded("Scores by post length and metadata", *self._charts("slices")),
            tables.usage(),
            tables.label_gaps(),
            tables.matches(),
            tables.alias_hits(),
        ]
        overview = [
            *self._charts("ranking"),
            typed_tables.typed_against_untyped(self._summary),
            typed_tables.span_views(self._summary),
            typed_tables.attributes(self._summary),
            side_by_side(*self._charts("precision-recall", "cost", half=True)),
            side_by_side(*self._charts("deferral", "deferral-cost", half=True)),
            *map(chart, self._take("judged-ranking")),
            *judged_tables(self._summary),
            *map(chart, self._unplaced),
            *sweep_tables(self._summary),
        ]
        return [
            section("ranking", "Ranking", *overview),
            section("wins", "Wins", tables.wins()),
            section("failures", "Where it fails", *failures),
            section("tables", "Tables", *details),
        ]

    def _take(self, *kinds: str) -> list[Figure]:
        taken = [figure for figure in self._unplaced if figure.kind in kinds]
        self._unplaced = [figure for figure in self._unplaced if figure.kind not in kinds]
        return taken

    def _charts(self, *kinds: str, half: bool = False) -> list[Block]:
        return [self._chart(figure, half=half) for figure in self._take(*kinds)]

    def _chart(self, figure: Figure, *, half: bool = False) -> Block:
        def select(row: Row) -> Selection | None:
            if row.get("system") not in self._systems:
                return None
            return {"system": row["system"]} | self._counted_by(figure.kind, row)

        return chart(figure, select, half=half)

    def _counted_by(self, kind: str, row: Row) -> Selection:
        """Say which of its system's posts, answers or phrases a figure's mark stands for."""
        match kind:
            case "causes-spurious" | "causes-missed":
                return {"cause": row["cause"]}
            case "theme-misses":
                return {"theme": theme_name(row["theme"]), "outcome": "missed"}
            case "theme-spurious":
                return {"theme": theme_name(row["theme"]), "outcome": "spurious"}
            case "theme-scores":
                return {"theme": theme_name(row["theme"])}
            case "label-scores":
                return {"theme": row["label"]}
            case "confusion":
                cell = cell_name(row["gold"], row["predicted"])
                return {confusion_filter_name(row.get("label")): cell}
            case "slices":
                return {f"by:{row['column']}": row["value"]}
        rival = next((system for system in self._systems if system != row["system"]), None)
        return {"versus": rival} if rival else {}

    def _confusions(self) -> Block:
        """A system has one matrix, or a small one for each label."""
        matrices: dict[str, list[Block]] = {}
        for figure in self._take("confusion"):
            block = self._chart(figure, half=bool(figure.subject["label"]))
            matrices.setdefault(figure.subject["system"], []).append(block)
        return menu("Confusion of", {name: side_by_side(*row) for name, row in matrices.items()})

    def _meanings_of_causes(self) -> Block:
        if self._run.task.closed:
            return None
        present = {row["cause"] for row in self._summary.causes}
        meanings = [
            text(f"{cause.key.replace('_', ' ')} ({cause.outcome}): {meaning}.")
            for cause, meaning in MEANINGS.items()
            if cause.key in present
        ]
        return folded("What each cause means", *meanings)

    def _heading(self) -> tuple[str, list[str]]:
        """The title is the experiment's name, or else its task."""
        summary, manifest, task = self._summary, self._run.manifest, self._run.task.title
        name, source = manifest.settings.get("name"), manifest.settings.get("data")
        about = [
            task if name else "",
            Path(source).name if isinstance(source, str) and not self._redaction else "",
            counted(summary.scored_posts, "post"),
            counted(len(summary.systems), "system"),
            manifest.created[:10],
            summary.signature,
        ]
        return name or task, about

    def _findings(self) -> Iterator[str]:
        summary, metric = self._summary, metric_title(self._summary.metric)

        def partial_score(row: PartialScore, rival: str) -> str:
            ours, theirs = (fixed(getattr(row, side + summary.metric)) for side in ("", "best_"))
            return f"Its partial {metric} was {ours}, against the {rival}'s {theirs} on those."

        if not summary.scores:
            yield "Nothing could be scored."
        elif len(self._systems) == 1:
            yield f"{self._systems[0]} scores {metric} {fixed(summary.scores[0].value())}."
        yield from summary.verdict
        for row in summary.dropped:
            when = f"was dropped from the race after {counted(row.posts, 'post')}"
            yield f"{row.system} {when}. {partial_score(row, 'winner')}"
        for row in (row for row in summary.set_apart if row.posts):
            why = f"answered only {counted(row.posts, 'post')}, so it is set apart"
            yield f"{row.system} {why}. {partial_score(row, 'leader')}"
