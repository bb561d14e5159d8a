"""A run's summary and a dry run's estimate, in the terminal."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from harness.llm.estimate import Estimate
from harness.llm.pricing import total
from harness.report.export import cell, interval_cell, money
from harness.report.findings import metric_title, ran_with
from harness.report.numbers import p_cell
from harness.report.terminal.abbreviations import Abbreviations
from harness.report.terminal.judged import show_judged
from harness.report.terminal.phrases import show_alias_hits, show_attributes
from harness.report.terminal.printing import (
    MOST_SYSTEMS,
    fits,
    number,
    say,
    show_grid,
    show_rows,
    show_signature,
    show_table,
)
from harness.report.terminal.sweep import show_sweep
from harness.results.summary import Summary
from harness.results.usage import Usage
from harness.runtime.executor import batched
from harness.runtime.progress import counted
from harness.scoring.leaderboard import against_best, ranked

_THEMES_SHOWN, _THEME_ROWS, _SETTINGS_PER_TABLE = 6, 12, 8
_LESSER_COLUMNS = ((), ("per post",), ("median latency",), ("tokens in", "tokens out"), ("P", "R"))
_SCORES = {"precision": "P", "recall": "R", "f1": "F1"}


def show_summary(summary: Summary, task_tables: Sequence[str] = ()) -> None:
    """A task that has tables of its own shows them in place of the misses by theme."""
    abbreviations = Abbreviations([usage.system for usage in summary.systems])
    abbreviations.show_key()
    summary = abbreviations.of_summary(summary)
    leaders = _leaders(summary)
    if summary.scores:
        _ranking(summary)
        _partial_scores(summary)
        show_judged(summary)
        if leaders is not summary:
            say(f"The next tables show the top {MOST_SYSTEMS}; the report has them all.\n", "dim")
        _other_settings(leaders)
        _spans(leaders)
        for name in task_tables or ["themes"]:
            _BREAKDOWNS[name](leaders)
        show_attributes(leaders)
        show_alias_hits(summary)
        for row in leaders.deferral:
            if row["chosen"]:
                say(f"{row['system']} deferred {row['deferred']:,} posts ({row['share']:.0%}).\n")
    _usage(summary.systems, leaders.systems)
    show_sweep(summary)
    for line in summary.verdict:
        say(line)
    if summary.annotator_f1 is not None:
        say(f"For reference, one annotator scores F1 {cell(summary.annotator_f1)} against another.")
    show_signature(summary.signature)


def show_estimates(estimates: Sequence[Estimate]) -> None:
    counts = [[e.calls, e.cached, e.shared, e.input_tokens, e.output_tokens] for e in estimates]
    costs = [[estimate.cost_usd, estimate.max_cost_usd] for estimate in estimates]
    counts.append([sum(column) for column in zip(*counts, strict=True)])
    costs.append([total(column) for column in zip(*costs, strict=True)])
    abbreviations = Abbreviations([estimate.system for estimate in estimates])
    abbreviations.show_key()
    names = [*(abbreviations.of_name(estimate.system) for estimate in estimates), "total"]
    rows = [
        [name, *map(number, count_row), *map(money, cost_row)]
        for name, count_row, cost_row in zip(names, counts, costs, strict=True)
    ]
    header = ["system", "calls", "cached", "shared", "tokens in", "tokens out", "cost", "at most"]
    if not any(estimate.shared for estimate in estimates):  # The names need the room more.
        column = header.index("shared")
        for row in (header, *rows):
            del row[column]
    _show("Dry run: nothing was sent. Tokens and cost are estimates for the calls.", header, rows)
    if any(estimate.cost_usd is None for estimate in estimates):
        say("For a cost that is unknown, give the model a `price` in an experiment file.", "dim")


def _show(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    show_grid(title, header, rows, [name not in ("system", "remarks") for name in header])


def _leaders(summary: Summary) -> Summary:
    """The summary of only the highest systems, if there are many."""
    if len(summary.systems) <= MOST_SYSTEMS or not summary.scores:
        return summary
    names = summary.ranking[:MOST_SYSTEMS]
    tables = {
        table: [row for row in getattr(summary, table) if row["system"] in names]
        for table in ("spans", "themes", "labels", "attributes", "deferral")
    }
    scores = [score for score in summary.scores if score.system in names]
    usages = [usage for usage in summary.systems if usage.system in names]
    return summary.model_copy(update=tables | {"scores": scores, "systems": usages})


def _ranking(summary: Summary) -> None:
    scores, metric = ranked(summary.scores), metric_title(summary.metric)
    rivals = against_best(summary.scores, summary.comparisons)
    guessed = {usage.system: usage.themes_from or "" for usage in summary.systems}
    sources = dict.fromkeys(filter(None, (guessed[score.system] for score in scores)))
    marks = {source: " " + "*" * count for count, source in enumerate(sources, 1)}
    columns = {
        "system": [score.system + marks.get(guessed[score.system], "") for score in scores],
        metric: [cell(score.value()) for score in scores],
        "95% interval": [interval_cell(s.value("_low"), s.value("_high")) for s in scores],
        "sd of draws": [cell(score.value("_sd")) for score in scores],
        f"untyped {metric}": [cell(getattr(s, f"untyped_{summary.metric}", None)) for s in scores],
        "F1": [cell(score.f1) for score in scores],
        "P": [cell(score.precision) for score in scores],
        "R": [cell(score.recall) for score in scores],
        "per post": [f"{score.predicted_per_post:.1f}" for score in scores],
        "p vs best": ["–", *(p_cell(pair.p) for pair in rivals.values())],
        "p, any draw": ["–", *(p_cell(pair.p_any_draw) for pair in rivals.values())],
    }
    columns.pop({"precision": "P", "recall": "R"}.get(metric, ""), None)  # It would be there twice.
    shown = [name for name, cells in columns.items() if set(cells) != {"–"} or name == metric]
    rows = [{name: columns[name][rank] for name in shown} for rank in range(len(scores))]
    match = f"typed {scores[0].match}" if summary.typed else scores[0].match
    title = (
        f"Ranking on {counted(summary.scored_posts, 'post')}: {match} match, "
        f"k = {scores[0].k}; the gold has {scores[0].gold_per_post:.1f} {summary.predicts} per post"
    )
    show_rows(title, _that_fit(rows, len(summary.systems)))
    for source, mark in marks.items():
        say(f"{mark.strip()} This system gives no themes. They come from {source}.\n", "dim")


def _that_fit(rows: Sequence[dict[str, str]], systems: int) -> Sequence[dict[str, str]]:
    """Leave out lesser columns if that keeps each system on one line: more, for many systems."""
    left_out: set[str] = set()
    for columns in _LESSER_COLUMNS if systems > MOST_SYSTEMS else _LESSER_COLUMNS[:2]:
        left_out.update(columns)
        kept = [{name: row[name] for name in row if name not in left_out} for row in rows]
        if kept and fits(kept):
            return kept
    return rows


def _partial_scores(summary: Summary) -> None:
    metric = summary.metric
    for title, scores in (
        ("Dropped from the race as clearly behind.", summary.dropped),
        ("Set apart for having answered too few posts.", summary.set_apart),
    ):
        rows = [
            {
                "system": score.system,
                "posts": number(score.posts),
                f"partial {metric_title(metric)}": cell(getattr(score, metric)),
                "the winner's on those": cell(getattr(score, f"best_{metric}")),
            }
            for score in scores
            if score.posts
        ]
        show_rows(f"{title} These scores are partial.", rows)


def _other_settings(summary: Summary) -> None:
    values = {(s.system, f"{s.match} @{s.k}"): s.value() for s in summary.scores}
    settings = list(dict.fromkeys(setting for _, setting in values))
    for shown in batched(settings, _SETTINGS_PER_TABLE) if len(settings) > 1 else ():
        rows = [
            [system, *(cell(values[system, setting]) for setting in shown)]
            for system in summary.ranking
        ]
        _show(f"{summary.metric.capitalize()} by match and k", ["system", *shown], rows)


def _spans(summary: Summary) -> None:
    """A view that is unknown, because the system gives no themes, is left out."""
    counts = ("correct", "incorrect", "partial", "missed", "spurious")
    rows = [
        {"system": row["system"], "view": row["view"]}
        | {heading: cell(row[name]) for name, heading in _SCORES.items()}
        | {name: number(row[name]) for name in counts}
        for row in summary.in_rank_order(summary.spans)
        if row["correct"] is not None
    ]
    show_rows("Four views of the spans", rows, "view")


def _theme_scores(summary: Summary) -> None:
    """Show the best system's scores for each theme, and then every system's F1."""
    best, *others = summary.ranking
    used = [r for r in summary.themes if r["system"] == best and (r["gold"] or r["predicted"])]
    used.sort(key=lambda row: -row["gold"])
    rows = [
        {"theme": row["theme"] or "no theme"}
        | {name: number(row[name]) for name in ("gold", "predicted")}
        | {heading: _with_interval(row, name) for name, heading in _SCORES.items()}
        for row in used[:_THEME_ROWS]
    ]
    show_rows(f"By theme, with 95% intervals: {best}", rows)
    if len(used) > _THEME_ROWS:
        say("`harness audit RUN --table themes` gives the other themes.\n", "dim")
    if others:
        _by_theme(summary, "F1 by theme", lambda row: cell(row["f1"]))


def _with_interval(row: dict[str, Any], name: str) -> str:
    value, low, high = row[name], row[f"{name}_low"], row[f"{name}_high"]
    return "–" if value is None else f"{value:.3f} ({low:.2f}–{high:.2f})"


def _labels(summary: Summary) -> None:
    columns = ("system", "label", "gold", "precision", "recall", "f1", summary.metric)
    show_table("By label", [{name: row[name] for name in columns} for row in summary.labels])


def _confusion(summary: Summary) -> None:
    hint = "`harness audit RUN --table confusion` and the report give the confusion matrices."
    say(f"{hint}\n", "dim")


def _themes(summary: Summary) -> None:
    if summary.typed:
        _theme_scores(summary)
    else:
        draws = ", added up over each system's draws" if summary.most_draws > 1 else ""
        title = f"Gold phrases missed, by theme{draws}"
        _by_theme(summary, title, lambda row: f"{row['missed']} ({row['miss_rate']:.0%})")


def _by_theme(summary: Summary, title: str, describe: Callable[[dict[str, Any]], str]) -> None:
    """Show a cell for each system, in the themes that have the most gold phrases."""
    sizes = {row["theme"]: row["gold"] for row in summary.themes if row["gold"]}
    if not any(sizes):
        return
    shown = sorted(sizes, key=lambda theme: (theme is None, -sizes[theme]))[:_THEMES_SHOWN]
    cells = {(row["system"], row["theme"]): describe(row) for row in summary.themes if row["gold"]}
    rows = [[system, *(cells[system, theme] for theme in shown)] for system in summary.ranking]
    _show(title, ["system", *(t or "no theme" for t in shown)], rows)


_BREAKDOWNS = {"themes": _themes, "labels": _labels, "confusion": _confusion}


def _usage(everyone: Sequence[Usage], leaders: Sequence[Usage]) -> None:
    """The systems that are not among the leaders are added up in a line."""
    has_remarks = any(map(_remarks, leaders))
    rows = [
        {
            "system": usage.system,
            "calls": number(usage.calls),
            "cached": number(usage.cached),
            "tokens in": number(usage.input_tokens),
            "tokens out": number(usage.output_tokens),
            "per 1,000 posts": money(usage.cost_per_1000_posts),
            "median latency": _seconds(usage.latency_seconds),
        }
        | ({"remarks": _remarks(usage)} if has_remarks else {})
        for usage in leaders
        if usage.calls or usage.cached or _remarks(usage)
    ]
    show_rows("Replies", _that_fit(rows, len(everyone)), "remarks")
    if len(leaders) < len(everyone) and any(u.calls or u.cached for u in everyone):
        statuses = sum((Counter(usage.statuses) for usage in everyone), Counter[str]())
        counts = [
            counted(sum(usage.calls for usage in everyone), "call"),
            f"{sum(usage.cached for usage in everyone):,} cached",
            *(f"{count:,} {status}" for status, count in statuses.items() if status != "ok"),
            f"spent {money(total(usage.spent_usd for usage in everyone))}",
        ]
        say(f"All {len(everyone)} systems: {', '.join(counts)}.\n")


def _seconds(seconds: float | None) -> str:
    return "–" if seconds is None else f"{seconds:.2f} s"


def _remarks(usage: Usage) -> str:
    others = [f"{count} {status}" for status, count in usage.statuses.items() if status != "ok"]
    return ", ".join(filter(None, [*others, ran_with(usage)]))
