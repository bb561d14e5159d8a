"""The tables of a run whose phrases have themes, spans or attributes."""

from collections.abc import Callable
from typing import Any

from harness.analysis.rows import Row
from harness.data.themes import theme_name
from harness.report.findings import metric_title, over_draws
from harness.report.numbers import fixed
from harness.report.pages.blocks import (
    Block,
    Columns,
    Link,
    folded_table,
    interval_of,
    link,
    table,
)
from harness.results.summary import Summary
from harness.scoring.leaderboard import ranked


def attributes(summary: Summary) -> Block:
    def hits(key: str, option: str) -> Callable[[Row], Link]:
        return lambda row: link(
            row[key], system=row["system"], **{f"attribute:{row['attribute']}": option}
        )

    columns: Columns = {
        "System": "system",
        "Attribute": "attribute",
        "Matched": hits("matched", "matched"),
        "Gold": hits("gold", "yes in the gold"),
        "Unknown": hits("unknown", "unknown"),
        **{key.capitalize(): key for key in ("accuracy", "precision", "recall", "f1")},
    }
    caption = (
        "These are the hits whose gold says yes or no. Gold counts the yeses, and Unknown the "
        f"values that the system did not give.{over_draws(summary)}"
    )
    rows = summary.in_rank_order(summary.attributes)
    return table("Attributes of the matched phrases", rows, caption, columns)


def typed_against_untyped(summary: Summary) -> Block:
    wrong = {r["system"]: r["count"] for r in summary.causes if r["cause"] == "wrong_theme"}
    sources = {usage.system: usage.themes_from for usage in summary.systems}
    columns: Columns = {
        "System": "system",
        f"Typed {metric_title(summary.metric)}": _with_interval(summary.metric),
        f"Untyped {metric_title(summary.metric)}": _with_interval(f"untyped_{summary.metric}"),
        "Wrong themes": lambda row: link(
            wrong[row["system"]], system=row["system"], cause="wrong_theme"
        ),
        "Themes from": lambda row: sources[row["system"]] or "the system itself",
    }
    caption = (
        "A typed hit needs the gold's theme, and an untyped one does not. In brackets are 95% "
        f"intervals.{over_draws(summary)}"
    )
    rows = [score.model_dump() for score in ranked(summary.scores)] if summary.typed else []
    return table("With and without themes", rows, caption, columns)


def theme_scores(summary: Summary) -> Block:
    def phrases(key: str) -> Callable[[Row], Link]:
        return lambda row: link(
            row[key], system=row["system"], theme=theme_name(row["theme"]), outcome=key
        )

    columns: Columns = {
        "System": "system",
        "Theme": lambda row: theme_name(row["theme"]),
        **{key.capitalize(): phrases(key) for key in ("predicted", "spurious", "missed")},
        **{key.capitalize(): _with_interval(key) for key in ("precision", "recall", "f1")},
    }
    rows = summary.themes if summary.typed else []
    used = summary.in_rank_order([row for row in rows if row["gold"] or row["predicted"]])
    caption = f"In brackets are 95% intervals.{over_draws(summary)}"
    return folded_table("Precision, recall and F1 by theme", used, caption, columns)


def span_views(summary: Summary) -> Block:
    rows = summary.in_rank_order([r for r in summary.spans if r["correct"] is not None])
    caption = (
        "Strict needs a gold span's characters and theme, and exact only its characters. "
        "Partial gives half a hit for an overlap. Type needs an overlap and the theme."
    )
    if len(rows) < len(summary.spans):
        caption += " Strict and type are left out for a system that gives no themes."
    counts = ("correct", "incorrect", "partial", "missed", "spurious")
    columns = {
        **{key.capitalize(): key for key in ("system", "view", "precision", "recall", "f1")},
        "95% interval": interval_of("f1"),
        **{key.capitalize(): key for key in counts},
    }
    return table("Four views of the spans", rows, caption + over_draws(summary), columns)


def _with_interval(key: str) -> Callable[[Row], Any]:
    bounds = interval_of(key)
    return lambda row: f"{fixed(row[key])} ({bounds(row)})" if bounds(row) else row[key]
