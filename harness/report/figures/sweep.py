"""The figures of a sweep: what each factor adds, the best prompts, labels and prices."""

from collections.abc import Iterator

from harness.report.conclusions import is_about_cost
from harness.report.export import money
from harness.report.figures.charts.curves import Curves, Step
from harness.report.figures.charts.grid import Cell, Grid
from harness.report.figures.charts.intervals import Intervals, Reference, Value
from harness.report.figures.charts.marks import ORANGE, Symbol
from harness.report.figures.figure import Figure
from harness.report.figures.scores import conventions, metric_heading
from harness.report.findings import metric_title
from harness.report.numbers import fixed, interval, signed
from harness.results.summary import Summary
from harness.runtime.progress import counted
from harness.scoring.leaderboard import ranked


def effects(summary: Summary) -> Iterator[Figure]:
    """With one pair for each effect, the figure would only repeat the ranking."""
    if all(row["pairs"] == 1 for row in summary.effects):
        return
    values = []
    for row in summary.effects:
        # An interaction is not the gap between its two combinations, so only the first is named.
        against = "" if row["interaction"] else f" against {row['against']}"
        name = f"{row['factor']}: {row['level']}{against}"
        effect, low, high = row["effect"], row["low"], row["high"]
        note = f"{interval(low, high, signed)}, {counted(row['pairs'], 'pair')}"
        includes_zero = int(low is None or low <= 0 <= high)
        values.append(Value(row, name, effect, signed(effect), note, low, high, includes_zero))
    caption = (
        "Each effect is a mean over pairs of systems that differ in that factor alone. Lines are "
        f"95% intervals. {conventions(summary)}"
    )
    if any(row["interaction"] for row in summary.effects):
        caption += " A row with × is an interaction: a difference between two effects."
    chart = Intervals(
        values,
        f"Change in {metric_title(summary.metric)}",
        reference=Reference(0, "no effect"),
        symbols=(Symbol("the interval excludes 0"), Symbol("the interval includes 0", hollow=True)),
    )
    yield Figure("effects", "What each factor changes", caption, chart)


def best_prompts(summary: Summary) -> Figure:
    rows, heading = summary.best_prompts, metric_heading(summary)
    models, prompts = (list(dict.fromkeys(row[key] for row in rows)) for key in ("model", "prompt"))
    cells = [
        Cell(
            row,
            models.index(row["model"]),
            prompts.index(row["prompt"]),
            row["score"],
            fixed(row["score"]) + ("*" if row["best"] else "" if row["beaten"] else "†"),
        )
        for row in rows
    ]
    caption = (
        "* marks the highest on each model, and † those that cannot be told from it, by "
        f"simultaneous 95% intervals. {conventions(summary)}"
    )
    chart = Grid(cells, models, prompts, "models", "prompts", heading, ".3f")
    return Figure("best-prompts", "The best prompt on each model", caption, chart)


def learning_curve(summary: Summary) -> Iterator[Figure]:
    rows = [row for row in summary.learning_curve if row["score"] is not None and row["labels"]]
    if not rows:
        return
    names, heading = list(dict.fromkeys(row["learner"] for row in rows)), metric_heading(summary)
    steps = [
        Step(
            row,
            names.index(row["learner"]),
            x=row["labels"],
            y=row["score"],
            low=row["low"],
            high=row["high"],
            about=f"{row['system']}: {fixed(row['score'])} ({interval(row['low'], row['high'])})",
        )
        for row in rows
    ]
    caption = f"Vertical lines are 95% intervals. {conventions(summary)}"
    learning = {row["system"] for row in summary.learning_curve}
    for score in ranked(summary.scores):
        if score.system not in learning and (value := score.value()) is not None:
            about = f"{score.system}: {fixed(value)}"
            steps.append(Step(score.model_dump(), len(names), None, value, None, None, about))
            names.append(score.system)
    if len(steps) > len(rows):
        caption += " Dashed lines are the systems whose number of labels was not varied."
    chart = Curves(steps, names, "Labelled posts to learn from (log scale)", heading)
    yield Figure("learning-curve", "Learning curve", caption, chart)


def adequacy(summary: Summary) -> Iterator[Figure]:
    if not is_about_cost(summary):
        return
    rows, heading = summary.adequacy, metric_heading(summary)
    values = [
        Value(
            row,
            row["system"],
            row["behind"],
            money(row["cost_usd"]),
            f"{fixed(row['behind'])} behind, at most {fixed(row['behind_at_most'])}",
            low=row["behind"],
            high=row["behind_at_most"],
            symbol=0 if row["cheapest"] else 1 if row["adequate"] else 2,
        )
        for row in rows
    ]
    symbols = (
        Symbol("the cheapest adequate system", "diamond", ORANGE),
        Symbol("shown to be within the margin"),
        Symbol("not shown to be within the margin", hollow=True),
    )
    caption = (
        "Each line runs to the most that a system may be behind the best, by simultaneous 95% "
        f"bounds. Costs are for {counted(rows[0]['corpus_size'], 'post')}. {conventions(summary)}"
    )
    margin = Reference(rows[0]["margin"], f"the margin: {rows[0]['margin']:g}")
    chart = Intervals(values, f"{heading} behind the highest", reference=margin, symbols=symbols)
    yield Figure("adequacy", "Adequate systems, cheapest first", caption, chart)
