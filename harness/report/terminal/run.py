"""A run's summary and a dry run's estimate, in the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from harness.llm.estimate import Estimate
from harness.llm.pricing import total
from harness.report.export import cell
from harness.report.findings import metric_title, ran_with
from harness.report.terminal.printing import money, number, say, show_grid, show_table
from harness.results.summary import Summary
from harness.results.usage import Usage
from harness.runtime.progress import counted
from harness.scoring.leaderboard import against_best, ranked
from harness.scoring.statistics import ALPHA

if TYPE_CHECKING:
    from harness.optimization.search import Optimization

_THEMES_SHOWN = 6


def show_summary(summary: Summary) -> None:
    if summary.scores:
        _ranking(summary)
        _partial_scores(summary)
        _other_settings(summary)
        (_labels if summary.labels else _themes)(summary)
        _deferred(summary)
    _usage(summary.systems)
    for line in summary.verdict:
        say(line)
    if summary.annotator_f1 is not None:
        say(f"For reference, one annotator scores F1 {cell(summary.annotator_f1)} against another.")
    say(summary.signature, "dim")


def show_optimization(found: "Optimization") -> None:
    rows = [
        [
            trial.name,
            cell(trial.score),
            number(trial.calls),
            "chosen"
            if trial.name == found.chosen
            else ""
            if trial.score is not None
            else "over --calls or --budget",
        ]
        for trial in found.trials
    ]
    cost = f"{counted(found.search_calls, 'call')}, cost {money(found.search_cost_usd)}"
    title = f"Search on the development posts: {cost}"
    _show(title, ["system", metric_title(found.metric), "calls", "remarks"], rows)
    if found.test:
        show_summary(found.test)
    if (gain := found.gain) and gain.difference is not None:
        verdict = (
            "No clear gain" if gain.p >= ALPHA else "A gain" if gain.difference > 0 else "A loss"
        )
        say(
            f"\n{verdict} over the start on the test posts: {metric_title(found.metric)} "
            f"{gain.difference:+.3f} (95% interval {gain.low:+.3f} to {gain.high:+.3f}; "
            f"p {_p(gain.p)}).",
            "bold",
        )


def show_estimates(estimates: Sequence[Estimate]) -> None:
    counts = [[e.calls, e.cached, e.shared, e.input_tokens, e.output_tokens] for e in estimates]
    costs = [[estimate.cost_usd, estimate.max_cost_usd] for estimate in estimates]
    counts.append([sum(column) for column in zip(*counts, strict=True)])
    costs.append([total(column) for column in zip(*costs, strict=True)])
    names = [*(estimate.system for estimate in estimates), "total"]
    rows = [
        [name, *map(number, its_counts), *map(money, its_costs)]
        for name, its_counts, its_costs in zip(names, counts, costs, strict=True)
    ]
    header = ["system", "calls", "cached", "shared", "tokens in", "tokens out", "cost", "at most"]
    _show("Dry run: nothing was sent. Tokens and cost are estimates for the calls.", header, rows)


def _show(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    show_grid(title, header, rows, [name not in ("system", "remarks") for name in header])


def _ranking(summary: Summary) -> None:
    scores, metric = ranked(summary.scores), metric_title(summary.metric)
    rivals = against_best(summary.scores, summary.comparisons)
    columns = {
        "system": [score.system for score in scores],
        metric: [cell(score.value()) for score in scores],
        "95% interval": [f"{cell(s.value('_low'))}–{cell(s.value('_high'))}" for s in scores],
        "sd of draws": [cell(score.value("_sd")) for score in scores],
        "F1": [cell(score.f1) for score in scores],
        "P": [cell(score.precision) for score in scores],
        "R": [cell(score.recall) for score in scores],
        "per post": [f"{score.predicted_per_post:.1f}" for score in scores],
        "p vs best": ["–", *(_p(each.p) for each in rivals.values())],
        "p, any draw": ["–", *(_p(each.p_any_draw) for each in rivals.values())],
    }
    columns = {
        name: cells for name, cells in columns.items() if set(cells) != {"–"} or name == metric
    }
    title = (
        f"Ranking on {counted(summary.scored_posts, 'post')}: {scores[0].match} match, "
        f"k = {scores[0].k}; the gold has {scores[0].gold_per_post:.1f} {summary.predicts} per post"
    )
    _show(title, list(columns), list(zip(*columns.values(), strict=True)))


def _partial_scores(summary: Summary) -> None:
    fields = summary.metric, f"best_{summary.metric}"
    for title, scores in (
        ("Dropped from the race as clearly behind.", summary.dropped),
        ("Set apart for having answered too few posts.", summary.set_apart),
    ):
        rows = [
            [s.system, number(s.posts), *(cell(getattr(s, name)) for name in fields)]
            for s in scores
            if s.posts
        ]
        if rows:
            header = [
                "system",
                "posts",
                f"partial {metric_title(summary.metric)}",
                "the winner's on those",
            ]
            _show(f"{title} These scores are partial.", header, rows)


def _p(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else cell(p)


def _other_settings(summary: Summary) -> None:
    values = {
        (score.system, f"{score.match} @{score.k}"): score.value() for score in summary.scores
    }
    settings = list(dict.fromkeys(setting for _, setting in values))
    for start in range(0, len(settings) if len(settings) > 1 else 0, 8):
        shown = settings[start : start + 8]
        rows = [
            [score.system, *(cell(values[score.system, setting]) for setting in shown)]
            for score in ranked(summary.scores)
        ]
        _show(f"{metric_title(summary.metric)} by match and k", ["system", *shown], rows)


def _labels(summary: Summary) -> None:
    columns = ("system", "label", "gold", "precision", "recall", "f1", summary.metric)
    show_table("By label", [{name: row[name] for name in columns} for row in summary.labels])
    say(
        "`harness audit RUN --table confusion` and the report give the confusion matrices.\n", "dim"
    )


def _deferred(summary: Summary) -> None:
    for row in summary.deferral:
        if row["chosen"]:
            say(f"{row['system']} deferred {row['deferred']:,} posts ({row['share']:.0%}).\n")


def _themes(summary: Summary) -> None:
    """The themes with the most gold phrases."""
    sizes = {row["theme"]: row["gold"] for row in summary.themes if row["gold"]}
    if not any(sizes):
        return
    shown = sorted(sizes, key=lambda theme: (theme is None, -sizes[theme]))[:_THEMES_SHOWN]
    cells = {
        (row["system"], row["theme"]): f"{row['missed']} ({row['miss_rate']:.0%})"
        for row in summary.themes
        if row["gold"]
    }
    rows = [[s.system, *(cells[s.system, t] for t in shown)] for s in ranked(summary.scores)]
    _show("Gold phrases missed, by theme", ["system", *(t or "no theme" for t in shown)], rows)


def _usage(systems: Sequence[Usage]) -> None:
    rows = [
        [
            each.system,
            *map(number, (each.calls, each.cached, each.input_tokens, each.output_tokens)),
            money(each.cost_per_1000_posts),
            "–" if each.latency_seconds is None else f"{each.latency_seconds:.2f} s",
            _remarks(each),
        ]
        for each in systems
        if each.calls or each.cached or _remarks(each)
    ]
    header = [
        "system",
        "calls",
        "cached",
        "tokens in",
        "tokens out",
        "per 1,000 posts",
        "median latency",
        "remarks",
    ]
    if rows:
        width = len(header) if any(row[-1] for row in rows) else -1
        _show("Replies", header[:width], [row[:width] for row in rows])


def _remarks(usage: Usage) -> str:
    others = [f"{count} {status}" for status, count in usage.statuses.items() if status != "ok"]
    return ", ".join(filter(None, [*others, ran_with(usage)]))
