"""The figures of a corpus: prevalence, frequency, co-occurrence and trends."""

from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from harness.analysis.corpus.insights import Insights
from harness.analysis.rows import Table
from harness.data.themes import NO_THEME, theme_name
from harness.report.figures.charts.grid import Cell, Grid
from harness.report.figures.charts.intervals import Bars, Intervals, Value
from harness.report.figures.charts.marks import SOFT, Symbol
from harness.report.figures.charts.periods import Period, Periods
from harness.report.figures.figure import Figure, by_name
from harness.report.figures.flow import flow_diagram
from harness.report.numbers import fixed, interval, percent
from harness.runtime.progress import counted

_BARS, _TRENDS = 15, 8
_RAW = "uncorrected share"

MayName = Callable[[str], bool]


def insights_figures(
    insights: Insights, phrase: str | None = None, may_name: MayName | None = None
) -> dict[str, Figure]:
    """`phrase` gets a trend and an estimate. Any other phrase is shown only if `may_name` it."""
    themes = sorted(insights.rows("themes"), key=lambda row: (not row["theme"], -row["posts"]))
    figures = [
        *flow_diagram(insights.flow),
        *_prevalence(insights, estimates(insights, "prevalence", phrase, may_name)),
        *_posts_by_theme(insights, themes),
        *(_commonest(insights, theme, may_name) for theme in themes if not insights.classifies),
        *_themes_together(insights, [row["theme"] for row in themes if row["theme"]]),
        *_trends(insights, _trend_rows(insights, phrase, may_name)),
    ]
    return by_name(figure for figure in figures if figure.rows)


def estimates(
    insights: Insights, table: str, phrase: str | None, may_name: MayName | None = None
) -> Table:
    """Give the phrase's rows of `prevalence` or `differences`, then the usual ones, each once."""
    if not insights.estimates or (table == "differences" and not insights.counting.by):
        return []
    rows = insights.rows(table, phrase=phrase) if phrase else []
    rows += _named(insights.rows(table), may_name)
    rows = [{"theme": None, "phrase": None} | row for row in rows]
    keys = ("theme", "phrase", "group", "a", "b")
    return list({tuple(map(row.get, keys)): row for row in rows}.values())


def subject_name(row: dict[str, Any]) -> str:
    if not row.get("phrase"):
        return str(row["theme"])
    return f"“{row['phrase']}”" + (f" ({row['theme']})" if row["theme"] else "")


def basis(insights: Insights) -> str:
    uncorrected = ", and are not corrected for errors of extraction" * insights.extracted
    weighted = " Shares are weighted." * insights.design.is_weighted
    return f"Counts cover {counted(insights.posts, 'post')}{uncorrected}.{weighted}"


def _named(rows: Table, may_name: MayName | None) -> Table:
    return [r for r in rows if not (may_name and r.get("phrase")) or may_name(r["phrase"])]


def _prevalence(insights: Insights, rows: Table) -> Iterator[Figure]:
    symbols = [Symbol("corrected estimate"), Symbol(_RAW, "diamond", SOFT, hollow=True)]
    caption = f"No labelled sample corrects these shares of {counted(insights.posts, 'post')}."
    if any(row["estimate"] is not None for row in rows):
        labelled = counted(max(row["labelled"] for row in rows), "labelled post")
        caption = f"Estimates are corrected with {labelled}. Lines are 95% intervals."
        caption += " The sample may not be random, so they are doubtful." * bool(insights.doubt)

    if any(row["estimate"] is None for row in rows):
        caption += " A share in brackets is uncorrected."

    def chart(names: list[str], rows: Table) -> Intervals:
        values = [_estimate(name, row) for name, row in zip(names, rows, strict=True)]
        return Intervals(values, "Share of posts", "~%", symbols=symbols)

    overall = [row for row in rows if row.get("group") is None]
    yield Figure(
        "prevalence", "Prevalence", caption, chart(list(map(subject_name, overall)), overall)
    )
    for whole in overall:
        subject = {"theme": whole["theme"], "phrase": whole["phrase"]}
        parts = [r for r in rows if r is not whole and subject == {k: r[k] for k in subject}]
        title = f"Prevalence of {subject_name(whole)} by {insights.counting.by}"
        names = [f"{row['group']} ({row['posts']:,})" for row in parts]
        about = f"{caption} Each name is followed by its number of posts."
        yield Figure("subgroups", title, about, chart(names, parts), subject)


def _estimate(name: str, row: dict[str, Any]) -> Value:
    if row["estimate"] is None:
        text = f"({percent(row['extracted'])})"
        return Value(row, name, None, text, _RAW, second=row["extracted"])
    note = f"{interval(row['low'], row['high'], percent)}, {_RAW} {percent(row['extracted'])}"
    estimate, bounds = row["estimate"], (row["low"], row["high"])
    return Value(row, name, estimate, percent(estimate), note, *bounds, second=row["extracted"])


def _posts_by_theme(insights: Insights, themes: Table) -> Iterator[Figure]:
    noun = insights.theme_noun
    bars = _bars(insights, [row for row in themes if row["theme"]], "theme")
    caption = f"A post counts once under each {noun} that it has. {basis(insights)}"
    yield Figure("themes", f"Posts by {noun}", caption, bars)


def _commonest(insights: Insights, theme: dict[str, Any], may_name: MayName | None) -> Figure:
    rows = insights.rows("phrases", theme=theme["theme"] or NO_THEME, limit=_BARS)
    bars = _bars(insights, _named(rows, may_name), "phrase")
    title = "Commonest phrases" + f": {theme_name(theme['theme'])}" * insights.themed
    caption = (
        f"{len(bars.values)} of the {counted(theme['phrases'], 'phrase')}, which are in "
        f"{counted(theme['posts'], 'post')} ({percent(theme['share'])}). {basis(insights)}"
    )
    return Figure("phrases", title, caption, bars, {"theme": theme["theme"]})


def _themes_together(insights: Insights, themes: list[str]) -> Iterator[Figure]:
    cells = [
        Cell(row, *position, row["posts"], f"{row['posts']:,}", notes)
        for row in insights.rows("theme-pairs")
        if row["posts"]
        for a, b in [(themes.index(row["theme_a"]), themes.index(row["theme_b"]))]
        for notes in [[] if row["npmi"] is None else [fixed(row["npmi"], 2)]]
        for position in sorted({(a, b), (b, a)})
    ]
    caption = (
        "A cell counts the posts with both themes, and an empty one has none. Any second number "
        "is their NPMI. The diagonal counts posts with two phrases of the theme."
    )
    chart = Grid(cells, themes, themes, "themes", "themes", "Posts", ",d")
    yield Figure("theme-pairs", "Themes together", caption, chart)


def _trend_rows(insights: Insights, phrase: str | None, may_name: MayName | None) -> Table:
    """Follow every theme, and a few phrases: the chosen, the most changed and the commonest."""
    if not insights.periods or len(insights.periods.names) < 2:
        return []
    rows = [row for row in insights.rows("trends") if not row["phrase"]]
    changing = [row["phrase"] for row in insights.rows("changes", limit=_TRENDS // 2)]
    others = filter(may_name, [*changing, *insights.mentions.phrases[:_TRENDS]])
    # A phrase that was never extracted can still be in the labelled sample.
    columns = insights.columns_of(phrase) if phrase else []
    chosen = insights.mentions.phrases[columns[0]] if columns else phrase
    phrases = list(dict.fromkeys(filter(None, [chosen, *others])))
    for name in () if insights.classifies else phrases[:_TRENDS]:
        rows += insights.rows("trends", phrase=name)
    return rows


def _trends(insights: Insights, rows: Table) -> Iterator[Figure]:
    kinds = "uncorrected " * insights.extracted + "weighted " * insights.design.is_weighted
    meaning = f"{kinds}share of the period's posts"
    for (theme, phrase), series in groupby(rows, itemgetter("theme", "phrase")):
        assert insights.periods
        periods, kind = list(map(_period, series)), insights.periods.kind
        subject = {"theme": theme, "phrase": phrase}
        noun = "phrase" if phrase else insights.theme_noun
        caption = f"The share of each {kind}'s posts that have the {noun}."
        chart = Periods(periods, kind.capitalize(), meaning)
        yield Figure("trend", f"Trend of {subject_name(subject)}", caption, chart, subject)


def _period(row: dict[str, Any]) -> Period:
    counts = f"{row['posts']:,} of {counted(row['of'], 'post')}" if row["of"] else "no posts"
    band = (row.get(name) for name in ("estimate", "low", "high"))
    return Period(row, row["period"], row["share"], row["of"], f"{row['period']}: {counts}", *band)


def _bars(insights: Insights, rows: Table, key: str) -> Bars:
    """With weights, the bars are shares, since counts would exaggerate the small strata."""
    if not insights.design.is_weighted:
        counts = [
            Value(row, row[key], row["posts"], f"{row['posts']:,}", percent(row["share"]))
            for row in rows
        ]
        return Bars(counts, "Posts", ",d")
    shares = [
        Value(row, row[key], row["share"], percent(row["share"]), counted(row["posts"], "post"))
        for row in sorted(rows, key=itemgetter("share"), reverse=True)
    ]
    return Bars(shares, "Weighted share of posts", "~%")
