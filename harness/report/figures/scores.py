"""The figures that compare a run's systems as wholes."""

from collections.abc import Callable, Iterator

from harness.data.prediction import UNSCORED
from harness.report.figures.charts.intervals import Bars, Intervals, Reference, Value
from harness.report.figures.charts.marks import ORANGE, Symbol
from harness.report.figures.charts.points import Point, Scatter
from harness.report.figures.figure import Figure
from harness.report.findings import metric_title
from harness.report.numbers import fixed, interval, p_value, percent
from harness.report.standings import BEHIND, HIGHEST, LEVEL, standings
from harness.results.summary import Summary
from harness.results.usage import Usage
from harness.runtime.progress import counted
from harness.scoring.leaderboard import against_best, ranked
from harness.scoring.statistics import ALPHA

_PER_1000 = "US dollars per 1,000 posts"
_SYMBOLS = {
    None: Symbol(""),
    HIGHEST: Symbol(HIGHEST, "diamond", ORANGE),
    LEVEL: Symbol(LEVEL),
    BEHIND: Symbol(f"{BEHIND} (p < {ALPHA})", hollow=True),
}


def metric_heading(summary: Summary) -> str:
    return metric_title(summary.metric).capitalize()


def conventions(summary: Summary) -> str:
    """Say how the figure's scores were matched and cut, and how many posts they cover."""
    first, posts = summary.scores[0], counted(summary.scored_posts, "post")
    if summary.predicts == "labels":
        return f"Scored on {posts}."
    cuts = {"M": "whole answers", "O": "as many phrases as the gold has"}
    cut = cuts.get(first.k, f"k = {first.k}")
    return f"{'Typed ' * summary.typed}{first.match} match, {cut}, {posts}.".capitalize()


def ranking(summary: Summary) -> Figure:
    rivals, values = against_best(summary.scores, summary.comparisons), []
    standing_of = standings(summary.scores, summary.comparisons)
    for score in ranked(summary.scores):
        low, high, pair = score.value("_low"), score.value("_high"), rivals.get(score.system)
        notes, symbol = [interval(low, high)], list(_SYMBOLS).index(standing_of[score.system])
        if pair:
            notes.append(p_value(pair.p))
            notes += [] if pair.p_any_draw is None else [f"any draw: {p_value(pair.p_any_draw)}"]
        value, note = score.value(), ", ".join(filter(None, notes))
        values.append(
            Value(score.model_dump(), score.system, value, fixed(value), note, low, high, symbol)
        )
    annotators = None
    if summary.metric == "f1" and summary.annotator_f1 is not None:  # They are compared by F1.
        meaning = f"one annotator against another: {fixed(summary.annotator_f1)}"
        annotators = Reference(summary.annotator_f1, meaning)
    caption = f"{conventions(summary)} Lines are 95% bootstrap intervals."
    if rivals:
        caption += " Tests are paired and Holm-adjusted."
    if summary.most_draws > 1:
        caption += " The marks hold for the draws that were made."
    heading, symbols = metric_heading(summary), list(_SYMBOLS.values())
    chart = Intervals(values, heading, reference=annotators, symbols=symbols)
    return Figure("ranking", f"Systems ranked by {metric_title(summary.metric)}", caption, chart)


def judged_ranking(summary: Summary) -> Iterator[Figure]:
    if not summary.judged_scores:
        return
    judged = {"scores": summary.judged_scores, "comparisons": summary.judged_comparisons}
    figure = ranking(summary.model_copy(update=judged | {"annotator_f1": None}))
    caption = f"{figure.caption} {judged_shares(summary)}"
    title = f"{figure.title}, under the judgements"
    yield Figure("judged-ranking", title, caption, figure.chart)


def judged_shares(summary: Summary) -> str:
    shares = [row["judged_share"] for row in summary.judged if row["judged_share"] is not None]
    ends = " to ".join(dict.fromkeys(percent(end(shares, default=None)) for end in (min, max)))
    return f"Of each system's errors, {ends} have a verdict, and the rest still count against it."


def precision_and_recall(summary: Summary) -> Iterator[Figure]:
    scores = ranked(summary.scores)
    points = [
        Point(
            score.model_dump(),
            score.system,
            score.recall,
            score.precision,
            f"{score.system}: precision {fixed(score.precision)}, recall {fixed(score.recall)}",
        )
        for score in scores
        if score.recall is not None and score.precision is not None
    ]
    caption = f"{conventions(summary)} Up and to the right is better."
    caption += _left_out(summary.ranking, points, "an undefined ratio")
    if points:
        chart = Scatter(points, "Recall", "Precision")
        yield Figure("precision-recall", "Precision against recall", caption, chart)


def quality_and_cost(summary: Summary) -> Iterator[Figure]:
    """Tokens stand in for a price where no system has one."""
    usages = {usage.system: usage for usage in summary.systems}
    measures: dict[str, Callable[[Usage], float | None]] = {
        _PER_1000: lambda usage: usage.cost_per_1000_posts,
        "Tokens per post": _tokens_per_post,
    }
    scores, heading = ranked(summary.scores), metric_heading(summary)
    for unit, measure in measures.items():
        costs = [measure(usages[score.system]) for score in scores]
        points = [
            Point(
                score.model_dump(),
                score.system,
                cost,
                value,
                f"{score.system}: {heading} {fixed(value)}. {unit}: {cost:,.4g}",
            )
            for score, cost in zip(scores, costs, strict=True)
            if cost is not None and (value := score.value()) is not None
        ]
        if any(point.x for point in points):
            caption = f"{conventions(summary)} Up and to the left is better."
            caption += _left_out(summary.ranking, points, "an unknown cost or score")
            chart = Scatter(points, unit, heading, x_from_zero=True)
            yield Figure("cost", f"{heading} against cost", caption, chart)
            return


def phrases_per_post(summary: Summary) -> Figure:
    scores = ranked(summary.scores)
    values = [
        Value(s.model_dump(), s.system, s.predicted_per_post, fixed(s.predicted_per_post, 1))
        for s in scores
    ]
    gold = Reference(scores[0].gold_per_post, f"the gold: {fixed(scores[0].gold_per_post, 1)}")
    caption = f"{conventions(summary)} A bar that passes the line is overprediction."
    chart = Bars(values, "Mean phrases per post", reference=gold)
    return Figure("phrases-per-post", "Predicted phrases against gold phrases", caption, chart)


def deferral_curves(summary: Summary) -> Iterator[Figure]:
    heading = metric_heading(summary)
    for system in dict.fromkeys(row["system"] for row in summary.deferral):
        rows = [row for row in summary.deferral if row["system"] == system]
        costs = [row["cost_per_1000_posts"] for row in rows]
        priced = any(costs) and None not in costs
        cost = ("cost_per_1000_posts", _PER_1000) if priced else ("calls", "Calls")
        order = "The least confident posts are deferred first."
        if rows[-1]["share"] < 1:
            order += " The curve ends where the run did, as the second system did not run alone."
        for kind, title, (column, unit), caption in (
            ("deferral", heading, (summary.metric, heading), order),
            ("deferral-cost", "Cost", cost, "Only the deferred posts are counted."),
        ):
            known = [row for row in rows if row[column] is not None]
            points = [
                Point(row, name, row["share"], row[column], f"{name}: {row[column]:,.4g}")
                for row in known
                if (name := _deferral_name(row["share"], chosen=row["chosen"]))
            ]
            if points and any(row[column] for row in known):
                curve = [(row["share"], row[column]) for row in known]
                chart = Scatter(points, "Share of posts deferred", unit, x_format="~%", curve=curve)
                yield Figure(kind, f"{title} of {system}", caption, chart, {"system": system})


def _left_out(systems: list[str], points: list[Point], reason: str) -> str:
    missing = [name for name in systems if all(point.name != name for point in points)]
    return f" Left out for {reason}: {', '.join(missing)}." if missing else ""


def _deferral_name(share: float, *, chosen: bool) -> str:
    return "as run" if chosen else {0.0: "first alone", 1.0: "second alone"}.get(share, "")


def _tokens_per_post(usage: Usage) -> float | None:
    answered = sum(n for status, n in usage.statuses.items() if status not in UNSCORED)
    if usage.input_tokens is None or usage.output_tokens is None or not answered:
        return None
    return (usage.input_tokens + usage.output_tokens) / answered
