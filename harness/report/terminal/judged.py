"""Scores under judgements, and how far the judges agree, in the terminal."""

from typing import TYPE_CHECKING, Any

from harness.analysis.rows import Table
from harness.report.export import cell, interval_cell, money
from harness.report.findings import metric_title
from harness.report.judged_notes import judged_percent
from harness.report.terminal.printing import say, show_rows, show_table
from harness.results.summary import Summary
from harness.runtime.progress import counted
from harness.scoring.judged.precision_estimate import SMALLEST_SAMPLE
from harness.scoring.leaderboard import ranked

if TYPE_CHECKING:
    from harness.review.model_judge import Judging


def show_judged(summary: Summary) -> None:
    """Nothing is shown for a run without judgements."""
    metric, progress = metric_title(summary.metric), {row["system"]: row for row in summary.judged}
    rows = [
        {
            "system": score.system,
            f"plain {metric}": cell(progress[score.system][summary.metric]),
            f"judged {metric}": cell(score.value()),
            "95% interval": interval_cell(score.value("_low"), score.value("_high")),
            "P": cell(score.precision),
            "R": cell(score.recall),
            "spurious judged": _judged_of(progress[score.system], "spurious"),
            "misses judged": _judged_of(progress[score.system], "missed"),
        }
        for score in ranked(summary.judged_scores)
    ]
    show_rows("Under the judgements", rows)
    _show_estimates(summary.judged_precision)
    if summary.judges:
        show_table("Agreement between judges, with Cohen's kappa", summary.judges)


def _show_estimates(table: Table) -> None:
    rows = [
        {
            "system": row["system"],
            "precision": cell(row["estimate"]),
            "95% interval": interval_cell(row["low"], row["high"]) if row["high"] else "–",
            "cases sampled": f"{row['sampled']:,}",
            "judged by": cell(row["judges"]),
        }
        for row in table
        if row["estimate"] is not None
    ]
    show_rows("If every spurious phrase were judged, as the random sample shows it", rows)
    if lacking := len(table) - len(rows):
        say(
            f"Fully judged precision is not estimated for {counted(lacking, 'system')}. A system "
            f"needs verdicts on all its spurious phrases, or on {SMALLEST_SAMPLE} in the random "
            "order of `harness review --sample N`.\n",
            "dim",
        )


def show_judging(judging: "Judging") -> None:
    verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in judging.verdicts.items())
    spent = judging.spent_usd
    cost = "an unknown cost" if spent is None else f"a cost of {money(spent)}"
    say(
        f"{judging.judge} was asked about {counted(judging.cases, 'phrase')}, at {cost}: "
        f"{verdicts or 'no verdicts'}."
    )
    if judging.unreadable:
        say(f"No verdict could be read in {counted(judging.unreadable, 'answer')}.")
    for reason, count in judging.errors.items():
        say(f"{counted(count, 'call')} failed: {reason}. Run this again to make them.")
    say()


def _judged_of(row: dict[str, Any], outcome: str) -> str:
    errors, judged = row[outcome], row[f"{outcome}_judged"]
    return f"{judged_percent(judged / errors)} of {errors:,}" if errors else "–"
