"""An extraction's summary and a corpus's insights, in the terminal."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from harness.analysis.rows import Table
from harness.report.export import cell, money
from harness.report.numbers import p_cell
from harness.report.terminal.printing import MOST_ROWS, number, say, show_grid
from harness.runtime.executor import batched
from harness.runtime.progress import counted, note

if TYPE_CHECKING:
    from harness.analysis.corpus.insights import Insights
    from harness.extraction.extractor import Extraction

ESTIMATES = {
    "prevalence": "Share of all posts",
    "differences": "Share in subgroup a less share in subgroup b",
    "trends": "Share of each period's posts",
}
"""These tables can have corrected estimates. Each is given with its title."""

_INTERVAL = ("estimate", "low", "high")
_BARS, _SPARK_WIDTH = "▁▂▃▄▅▆▇█", 48
_NUMBERS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(
        ("posts", "authors", "phrases", "mentions", "of", "labelled", "more_labels"), number
    ),
    **dict.fromkeys(("uncorrected", *_INTERVAL), "{:.1%}".format),
    **dict.fromkeys(("share", "share_before", "share_since", "peak"), "{:.1%}".format),
    **dict.fromkeys(("expected", "g2"), "{:,.1f}".format),
    "npmi": "{:.2f}".format,
    "p": p_cell,
}


def show_extraction(extraction: "Extraction") -> None:
    answered = sum(count for status, count in extraction.statuses.items() if status != "failed")
    share = "" if extraction.complete else f"{answered:,} of "
    posts = counted(extraction.posts, "post")
    say(f"{extraction.system} answered {share}{posts}, in {extraction.out}", "bold")
    if extraction.statuses.keys() - {"ok"}:
        say(", ".join(f"{count:,} {status}" for status, count in extraction.statuses.items()) + ".")
    if extraction.calls or extraction.cached:
        calls, cost = counted(extraction.calls, "call"), money(extraction.spent_usd)
        say(f"{calls} and {extraction.cached:,} cached. Cost of the calls: {cost}.")


def show_insights(insights: "Insights", theme: str | None, phrase: str | None, limit: int) -> None:
    hidden = ["basis"] if insights.themed else ["basis", "theme", "theme_a", "theme_b"]
    raw = " (shares are uncorrected)" if insights.extracted else ""

    def show(title: str, name: str, **overrides: Any) -> None:
        only = dict[str, Any](theme=theme, phrase=phrase, limit=limit) | overrides
        rows = insights.rows(name, **only)
        _show(title + (raw if rows and "basis" in rows[0] else ""), rows, hidden)

    phrases = counted(insights.mentions.distinct, insights.phrase_noun)
    authors = f" by {counted(insights.design.authors, 'author')}" if insights.design.authors else ""
    say(f"{counted(insights.posts, 'post')}{authors} with {phrases}\n", "bold")
    if insights.estimates:
        show_prevalence(insights, theme, phrase, None)
    if phrase:
        show(f"Posts with {phrase}", "phrases", theme=None)
        show("What goes with it", "companions")
    else:
        if insights.themed:
            show("Themes", "themes", limit=None)
        if not insights.classifies:
            show("Commonest phrases", "phrases")
        if insights.themed:
            show("Commonest pairs within a theme", "pairs", scope="within")
            show("Commonest pairs across themes", "pairs", scope="across")
        else:
            show("Commonest pairs", "pairs")
        strongest = insights.strongest_pairs(limit, theme)
        _show("Strongest associations, each phrase once", strongest, hidden)
        show(f"Some of the phrases in at most {counted(insights.counting.rare, 'post')}", "rare")
    if insights.periods and len(names := insights.periods.names) > 1:
        rows = insights.rows(
            "trends", theme=None if phrase else theme, phrase=phrase, limit=limit * len(names)
        )
        title = f"Share of posts by {insights.periods.kind}, {names[0]} to {names[-1]}"
        sizes = insights.design.totals(insights.periods.of_post + 1, len(names) + 1)[1:].tolist()
        _show(title + raw, [_sparkline(series, sizes) for series in batched(rows, len(names))])
        if not phrase:
            show("Clearest changes", "changes")


def show_prevalence(
    insights: "Insights", theme: str | None, phrase: str | None, limit: int | None
) -> None:
    """With subgroups, their differences follow."""
    for name in "prevalence", *(["differences"] if insights.counting.by else []):
        show_estimates(insights, name, insights.rows(name, theme=theme, phrase=phrase), limit)


def show_estimates(insights: "Insights", name: str, rows: Table, limit: int | None) -> None:
    """Print one of the tables in `ESTIMATES`, with its raw share headed `uncorrected`."""
    hidden = ["basis", "positive", *([] if insights.sample else ["labelled", *_INTERVAL])]
    hidden += [key for key in ("theme", "phrase") if not any(row.get(key) for row in rows)]
    shown = [
        {"uncorrected" if key in ("extracted", "share") else key: row[key] for key in row}
        | ({"group": row["group"] or "(all)"} if "group" in row else {})
        for row in rows[: limit or MOST_ROWS]
    ]
    _show(ESTIMATES[name] + (", with 95% intervals" if insights.sample else ""), shown, hidden)
    if not limit and len(rows) > MOST_ROWS:
        note(f"These are the first {MOST_ROWS} rows; --table {name} --csv gives them all.")


def _show(title: str, rows: Table, hidden: Sequence[str] = ()) -> None:
    if rows:
        names = [name for name in rows[0] if name not in hidden]
        cells = [[_cell(name, row[name]) for name in names] for row in rows]
        header = [name.replace("_", " ") for name in names]
        show_grid(title, header, cells, [name in _NUMBERS for name in names])


def _cell(column: str, value: Any) -> str:
    return cell(value) if value is None else _NUMBERS.get(column, cell)(value)


def _sparkline(rows: Table, sizes: list[float]) -> dict[str, Any]:
    """Neighbouring periods are pooled, by their weighted sizes, until the line fits."""
    shares = [row["share"] or 0 for row in rows]
    spans = batched(zip(shares, sizes, strict=True), -(-len(rows) // _SPARK_WIDTH))
    pooled = [
        (sum(share * size for share, size in span), sum(size for _, size in span)) for span in spans
    ]
    peak = max(posts / of for posts, of in pooled if of)
    bars = (_BARS[round(7 * posts / of / (peak or 1))] if of else "·" for posts, of in pooled)
    name = rows[0]["phrase"] or f"theme: {rows[0]['theme']}"
    return {"": name, "trend": "".join(bars), "peak": peak}
