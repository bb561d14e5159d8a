"""What mattered in a grid, the learning curve and the cost of each system, in the terminal."""

from typing import Any

from harness.report.conclusions import is_about_cost
from harness.report.export import cell, interval_cell, money, signed_cell
from harness.report.findings import metric_title
from harness.report.terminal.printing import MOST_SYSTEMS, number, say, show_rows
from harness.results.summary import Summary
from harness.runtime.progress import counted
from harness.systems.info import MODEL, PROMPT

_ADEQUATE = {True: "yes", False: "not shown"}


def show_sweep(summary: Summary) -> None:
    _effects(summary)
    _best_prompts(summary)
    _learning_curve(summary)
    if is_about_cost(summary):
        _adequacy(summary)


def _effects(summary: Summary) -> None:
    """An effect of one pair is in the ranking, and best prompts have a table of their own."""
    effects = [row for row in summary.effects if row["factor"] != f"{PROMPT} × {MODEL}"]
    if len(summary.systems) < 3 or all(row["pairs"] == 1 for row in effects):
        return
    has_draws = any(row["low_any_draw"] is not None for row in effects)
    is_partial = any(row["posts"] < summary.scored_posts for row in effects)
    rows = []
    for row in effects:
        cells = {"factor": row["factor"], "change": f"{row['against']} → {row['level']}"}
        if row["interaction"]:
            cells = {"factor": "interaction", "change": row["factor"]}
        cells |= {"effect": signed_cell(row["effect"]), "95% interval": _range(row, "low", "high")}
        if has_draws:
            cells["for any draw"] = _range(row, "low_any_draw", "high_any_draw")
        rows.append(cells | ({"posts": number(row["posts"])} if is_partial else {}))
    metric = metric_title(summary.metric)
    show_rows(f"What mattered: each effect on {metric}, averaged over the others", rows, "change")


def _best_prompts(summary: Summary) -> None:
    rows = []
    is_partial = any(row["posts"] < summary.scored_posts for row in summary.best_prompts)
    for best in (row for row in summary.best_prompts if row["best"]):
        others = [r for r in summary.best_prompts if r["model"] == best["model"] and r is not best]
        rows.append(
            {
                "model": best["model"],
                "best prompt": best["prompt"],
                metric_title(summary.metric): cell(best["score"]),
                "clearly beats": f"{sum(row['beaten'] for row in others)} of {len(others)}",
            }
            | ({"posts": number(best["posts"])} if is_partial else {})
        )
    show_rows("The best prompt on each model", rows, "best prompt")


def _learning_curve(summary: Summary) -> None:
    last_scores = {row["learner"]: row["score"] or 0 for row in summary.learning_curve}
    learners = sorted(last_scores, key=lambda name: -last_scores[name])
    rows = [
        {
            "system": learner,
            "labelled posts": number(row["labels"]),
            metric_title(summary.metric): cell(row["score"]),
            "95% interval": interval_cell(row["low"], row["high"]),
            "gain": signed_cell(row["gain"]),
            "lead": signed_cell(row["lead"]),
        }
        | ({"posts scored": number(row["posts"])} if summary.dropped else {})
        for learner in learners[: MOST_SYSTEMS // 2]
        for row in summary.learning_curve
        if row["learner"] == learner
    ]
    show_rows("Learning curve, with the lead over the best other system", rows)
    if len(rows) < len(summary.learning_curve):
        say("`harness audit RUN --table learning-curve` gives the other systems.\n", "dim")


def _adequacy(summary: Summary) -> None:
    """Of many systems, those that no cheaper one outscores are shown first."""
    table, highest = summary.adequacy, -1.0
    priority = {}
    for row in table:
        score = row["score"] or 0
        priority[row["system"]] = (not row["cheapest"], score <= highest, -score)
        highest = max(highest, score)
    shown = sorted(priority, key=priority.__getitem__)[:MOST_SYSTEMS]
    rows = [
        {
            "system": row["system"],
            "cost": money(row["cost_usd"]),
            "behind": cell(row["behind"]),
            "at most": cell(row["behind_at_most"]),
            "adequate": "cheapest" if row["cheapest"] else _ADEQUATE[row["adequate"]],
        }
        for row in table
        if row["system"] in shown
    ]
    corpus, margin = counted(table[0]["corpus_size"], "post"), table[0]["margin"]
    show_rows(f"Cost for {corpus}; adequate is within {margin:g} of the best", rows, "adequate")
    if len(rows) < len(summary.adequacy):
        say("`harness audit RUN --table adequacy` gives the other systems.\n", "dim")


def _range(row: dict[str, Any], low: str, high: str) -> str:
    return "–" if row[low] is None else f"{row[low]:+.3f} to {row[high]:+.3f}"
