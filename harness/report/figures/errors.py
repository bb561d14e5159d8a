"""The figures that show where a run's systems fail: by cause, theme, label and kind of post."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from harness.analysis.rows import Row, Table
from harness.analysis.slices import LENGTH
from harness.analysis.typed_themes import NO_MATCH
from harness.data.themes import theme_name
from harness.report.figures.charts.grid import Cell, Grid
from harness.report.figures.figure import Figure
from harness.report.figures.scores import conventions, metric_heading
from harness.report.findings import metric_title, over_draws
from harness.report.numbers import UNKNOWN, fixed, percent, signed
from harness.results.summary import Summary

Content = tuple[float | None, str, Sequence[str]]
"""A cell's shade, text and notes."""
_EMPTY: Content = (None, UNKNOWN, ())


def causes(summary: Summary) -> Iterator[Figure]:
    gain, metric = f"{summary.metric}_cost", metric_title(summary.metric)
    caption = (
        f"A cell counts errors. Its shade, and any second number, is the {metric} gained if that "
        f"cause alone were fixed. {conventions(summary)}{over_draws(summary)}"
    )
    most = max((row[gain] or 0 for row in summary.causes), default=0)

    def content(row: Row) -> Content:
        return row[gain], f"{row['count']:,}", [signed(row[gain])] if row["count"] else []

    titles = {"spurious": "Why predictions are wrong", "missed": "Why gold phrases are missed"}
    for outcome, title in titles.items():
        if rows := [row for row in summary.causes if row["outcome"] == outcome]:
            names = {row["cause"]: row["cause"].replace("_", " ") for row in rows}
            chart = _by_system(summary, rows, "cause", names, content)
            grid = chart("causes", f"{metric_heading(summary)} gained", ".3f", most)
            yield Figure(f"causes-{outcome}", title, caption, grid)


def themes(summary: Summary) -> Iterator[Figure]:
    if all(row["theme"] is None for row in summary.themes):
        return

    def grid(totals: Sequence[str], content: Callable[[Row], Content]) -> Callable[..., Grid]:
        used = [row["theme"] for row in summary.themes if any(row[total] for total in totals)]
        names = {theme: theme_name(theme) for theme in used}
        return partial(_by_system(summary, summary.themes, "theme", names, content), "themes")

    scope = f"{conventions(summary)}{over_draws(summary)}"
    if summary.typed:
        chart = grid(["gold", "predicted"], partial(_score, "f1"))("F1", most=1)
        yield Figure("theme-scores", "F1 by theme", f"{_ABOUT_SCORES} {scope}", chart)
    caption = f"The share of each theme's gold phrases that a system missed. {_ABOUT_RATES} {scope}"
    chart = grid(["gold"], partial(_rate, "miss", "missed", "gold"))("Share missed", ".0%", 1)
    yield Figure("theme-misses", "Misses by theme", caption, chart)
    if any(row["predicted"] and row["spurious_rate"] is None for row in summary.themes):
        caption = "These are counts. Shares are unknown, as some predictions have no known theme."
        chart = grid(["predicted"], _wrong_count)("Wrong phrases", ",d")
    else:
        caption = f"The share of a system's phrases in each theme that were wrong. {_ABOUT_RATES}"
        content = partial(_rate, "spurious", "spurious", "predicted")
        chart = grid(["predicted"], content)("Share wrong", ".0%", 1)
    yield Figure("theme-spurious", "Spurious phrases by theme", f"{caption} {scope}", chart)


_ABOUT_SCORES = "A dash is undefined. Any P and R are precision and recall."
_ABOUT_RATES = "A dash means no phrases. Any range is a 95% interval."


def labels(summary: Summary) -> Iterator[Figure]:
    if summary.labels:
        heading, names = metric_heading(summary), {r["label"]: r["label"] for r in summary.labels}
        chart = _by_system(summary, summary.labels, "label", names, partial(_score, summary.metric))
        caption = f"{_ABOUT_SCORES} {conventions(summary)}"
        yield Figure(
            "label-scores", f"{heading} by label", caption, chart("labels", heading, most=1)
        )


def confusions(summary: Summary) -> Iterator[Figure]:
    """There is a matrix for each system; and for each label, if a post can have several."""
    matrices: dict[str, dict[str | None, Table]] = {name: {} for name in summary.ranking}
    for row in summary.confusion:
        matrices[row["system"]].setdefault(row.get("label"), []).append(row)
    unit, noun = ("phrases", "theme") if summary.typed else ("posts", "label")
    caption = f"A cell counts {unit}, and an empty one has none."
    if summary.typed:
        caption += (
            f" The column {NO_MATCH} has gold phrases not found under any theme, and the row has "
            "predictions with no gold phrase; these are not shaded."
        )
    order = [row["theme"] for row in summary.themes] if summary.typed else []
    for system, by_label in matrices.items():
        for label, rows in by_label.items():
            chart = _matrix(rows, order, unit, "answer" if label else noun)
            title = f"Confusion of {system}" + (f" on {label}" if label else f" between {noun}s")
            subject = {"system": system, "label": label}
            yield Figure("confusion", title, caption + over_draws(summary), chart, subject)


def slices(summary: Summary, table: Table) -> Iterator[Figure]:
    metric, heading = summary.metric, metric_heading(summary)

    def content(row: Row) -> Content:
        span = _span(row[f"{metric}_low"], row[f"{metric}_high"], partial(fixed, digits=2))
        return row[metric], fixed(row[metric]), span

    caption = f"Headings count the posts. Any range is a 95% interval. {conventions(summary)}"
    for column in dict.fromkeys(row["column"] for row in table):
        rows = [row for row in table if row["column"] == column]
        names = {row["value"]: f"{row['value']} ({row['posts']:,})" for row in rows}
        factor = "words in the post" if column == LENGTH else column
        chart = _by_system(summary, rows, "value", names, content)(factor, heading, ".3f")
        yield Figure("slices", f"{heading} by {factor}", caption, chart, {"column": column})


def _by_system(
    summary: Summary,
    rows: Table,
    column: str,
    names: dict[Any, str],
    content: Callable[[Row], Content],
) -> Callable[..., Grid]:
    """Begin a grid with a row for each system, and a column for each of `names`."""
    systems = summary.ranking
    positions = {value: position for position, value in enumerate(names)}
    cells = [
        Cell(row, systems.index(row["system"]), positions[row[column]], *content(row))
        for row in rows
        if row[column] in positions
    ]
    return partial(Grid, cells, systems, list(names.values()), "systems")


def _matrix(rows: Table, order: Sequence[str | None], unit: str, noun: str) -> Grid:
    """Both sides list the same names in the same order, so that agreement is the diagonal."""
    golds, predicted = ([row[side] for row in rows] for side in ("gold", "predicted"))
    present = {*golds, *predicted}
    names = [name for name in dict.fromkeys([*order, *golds, *predicted]) if name in present]
    names.sort(key=lambda name: name == NO_MATCH)
    row_names = [name for name in names if name in golds or name in order]
    cells = [
        Cell(
            row,
            row_names.index(row["gold"]),
            names.index(row["predicted"]),
            None if NO_MATCH in (row["gold"], row["predicted"]) else row[unit],
            f"{row[unit]:,}",
        )
        for row in rows
    ]
    down, across = (list(map(theme_name, side)) for side in (row_names, names))
    return Grid(cells, down, across, f"gold {noun}", f"predicted {noun}", unit.capitalize(), ",d")


def _score(metric: str, row: Row) -> Content:
    notes = [f"P {fixed(row['precision'], 2)}", f"R {fixed(row['recall'], 2)}"]
    return _EMPTY if row[metric] is None else (row[metric], fixed(row[metric]), notes)


def _rate(rate: str, count: str, total: str, row: Row) -> Content:
    if not row[total]:
        return _EMPTY
    span = _span(row[f"{rate}_low"], row[f"{rate}_high"], partial(percent, digits=0))
    share = row[f"{rate}_rate"]
    return share, percent(share, 0), [f"{row[count]:,} of {row[total]:,}", *span]


def _wrong_count(row: Row) -> Content:
    return (
        row["spurious"],
        f"{row['spurious']:,}",
        [f"{row['predicted'] - row['spurious']:,} right"],
    )


def _span(low: float | None, high: float | None, form: Callable[[float], str]) -> list[str]:
    return [] if low is None or high is None else [f"{form(low)}–{form(high)}"]
