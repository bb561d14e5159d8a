"""A system's errors, and the changes between two runs, in the terminal."""

from collections import defaultdict
from textwrap import shorten
from typing import Any

from harness.analysis.audit import WorstAnswers
from harness.report import changes
from harness.report.export import cell
from harness.report.findings import MEANINGS, metric_title
from harness.report.run import Run
from harness.report.terminal.judged import show_judged
from harness.report.terminal.printing import say, show_grid, show_rows, show_signature
from harness.results.comparison import MovedPost, RunComparison
from harness.runtime.progress import counted
from harness.scoring.leaderboard import ranked

_EXCERPT = 290


def show_errors(run: Run, only: dict[str, str | None], limit: int) -> None:
    """Show why one system fails, by default the best, and then its worst posts."""
    scores = ranked(run.summary.scores)
    system = only["system"] or (scores[0].system if scores else next(iter(run.predictions)))
    worst = run.audit.worst_answers(limit, **only | {"system": system})
    meanings = {cause.key: meaning for cause, meaning in MEANINGS.items()}
    causes = [
        {
            "outcome": row["outcome"],
            "cause": row["cause"],
            "count": f"{row['count']:,}",
            f"{metric_title(run.scoring.metric)} cost": cell(row[f"{run.scoring.metric}_cost"]),
            "meaning": meanings[row["cause"]],
        }
        for row in sorted(run.rows("causes", system=system), key=lambda row: -row["count"])
        if row["count"]
    ]
    show_rows(f"Why {system} fails", causes, "cause", "meaning")
    _show_worst_posts(run, worst)
    if run.judged:
        say()
        show_judged(run.summary)
    show_signature(run.signature)


def _show_worst_posts(run: Run, worst: WorstAnswers) -> None:
    answers = defaultdict(list)
    for row in run.judged.with_verdicts(worst.rows) if run.judged else worst.rows:
        answers[row["system"], row["id"], row["repeat"]].append(row)
    posts = {post.id: post for post in run.posts}
    for (system, id, repeat), rows in sorted(answers.items(), key=lambda answer: -len(answer[1])):
        draw = f", draw {repeat + 1}" if len(run.predictions[system]) > 1 else ""
        status = "" if rows[0]["status"] == "ok" else f" ({rows[0]['status']})"
        say(f"Post {id}: {system}{draw}{status}", "bold")
        say(shorten(posts[id].content[: 2 * _EXCERPT], _EXCERPT, placeholder=" ..."), "dim")
        causes = defaultdict(list)
        for row in rows:
            causes[row["outcome"], row["cause"]].append(_case(row, typed=run.scoring.typed))
        for (outcome, cause), phrases in causes.items():
            say(f"  {outcome}, {cause}: {'; '.join(phrases)}")
        say()
    total = f"{counted(worst.cases, 'case')} in {counted(worst.answers, 'answer')}"
    say(f"{total}; showing {len(answers)}.")


def _case(row: dict[str, Any], *, typed: bool) -> str:
    """Write a phrase, its theme and offsets if they are scored, and the gold that it is near."""
    theme = f" [{row['theme'] or 'no theme'}]" if typed else ""
    place = f" at {row['start']}–{row['end']}" if row.get("end") else ""
    gold_theme = f" [{row['gold_theme']}]" if row.get("gold_theme") else ""
    gold = f" (gold: {row['gold']}{gold_theme})" if row["gold"] else ""
    verdict = f" (judged: {row['verdict']})" if row.get("verdict") else ""
    return f"{row['phrase']}{theme}{place}{gold}{verdict}"


def show_comparison(comparison: RunComparison, limit: int) -> None:
    show_rows("Paired comparison", changes.change_rows(comparison), "verdict")
    show_rows("Under the judgements", changes.change_rows(comparison, judged=True), "verdict")
    for change in comparison.changes:
        name = changes.change_name(change)
        if change.diff:
            say(f"What changed in {name}", "bold")
            for line in change.diff.splitlines()[2:]:
                say(line, {"+": "green", "-": "red"}.get(line[:1], ""))
            say()
        _show_moved(f"{name} regressed", change.regressed, limit)
        _show_moved(f"{name} improved", change.improved, limit)
    if comparison.unpaired:
        advice = " `--pair OLD NEW` compares two systems whose names differ."
        say(changes.unpaired(comparison) + (advice if len(comparison.unpaired) > 1 else ""))
    for line in changes.outcome(comparison):
        say(line, "" if comparison.passed else "bold")
    show_signature(comparison.signature)


def _show_moved(title: str, posts: list[MovedPost], limit: int) -> None:
    if rows := changes.moved_rows(posts[:limit]):
        cells = [list(map(cell, row.values())) for row in rows]
        title = f"{title} on {counted(len(posts), 'post')}"
        show_grid(title, list(rows[0]), cells, [False, True, True, False, False, False])
