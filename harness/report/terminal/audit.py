"""Failures and changes between runs, in the terminal."""

from collections import defaultdict
from textwrap import shorten

from harness.analysis.rows import Table
from harness.report.export import cell
from harness.report.findings import MEANINGS, metric_title
from harness.report.run import Run
from harness.report.terminal.printing import say, show_grid
from harness.results.comparison import Change, MovedPost, RunComparison
from harness.runtime.progress import counted
from harness.scoring.leaderboard import ranked
from harness.scoring.statistics import ALPHA

_EXCERPT = 290


def show_causes(run: Run, system: str) -> None:
    meanings = {cause.key: meaning for cause, meaning in MEANINGS.items()}
    causes = sorted(run.rows("causes", system=system), key=lambda row: -row["count"])
    rows = [
        [
            row["outcome"],
            row["cause"],
            f"{row['count']:,}",
            cell(row[f"{run.scoring.metric}_cost"]),
            meanings[row["cause"]],
        ]
        for row in causes
        if row["count"]
    ]
    header = ["outcome", "cause", "count", f"{metric_title(run.scoring.metric)} cost", "meaning"]
    show_grid(f"Why {system} fails", header, rows, [False, False, True, True, False])


def show_cases(run: Run, cases: Table, limit: int) -> None:
    """The posts with the most of these errors, each with its own."""
    answers = defaultdict(list)
    for row in cases:
        answers[row["system"], row["id"], row["repeat"]].append(row)
    posts = {post.id: post for post in run.posts}
    worst = sorted(answers.items(), key=lambda answer: -len(answer[1]))[:limit]
    for (system, id, repeat), rows in worst:
        draw = f", draw {repeat + 1}" if len(run.predictions[system]) > 1 else ""
        status = "" if rows[0]["status"] == "ok" else f" ({rows[0]['status']})"
        say(f"Post {id}: {system}{draw}{status}", "bold")
        say(shorten(posts[id].content[: 2 * _EXCERPT], _EXCERPT, placeholder=" ..."), "dim")
        causes = defaultdict(list)
        for row in rows:
            gold = f" (gold: {row['gold']})" if row["gold"] else ""
            causes[row["outcome"], row["cause"]].append(row["phrase"] + gold)
        for (outcome, cause), phrases in causes.items():
            say(f"  {outcome}, {cause}: {'; '.join(phrases)}")
        say()
    say(
        f"{counted(len(cases), 'case')} in {counted(len(answers), 'answer')}; showing {len(worst)}."
    )


def best_system(run: Run) -> str:
    return (
        ranked(run.summary.scores)[0].system if run.summary.scores else next(iter(run.predictions))
    )


def show_comparison(comparison: RunComparison, limit: int) -> None:
    rows = [
        [
            _name(change),
            cell(getattr(change, f"{comparison.metric}_before")),
            cell(getattr(change, f"{comparison.metric}_after")),
            _signed(change.difference),
            f"{_signed(change.low)} to {_signed(change.high)}",
            cell(change.p),
            "no clear change" if change.p >= ALPHA else "WORSE" if change.regression else "better",
        ]
        for change in comparison.changes
    ]
    metric = metric_title(comparison.metric)
    header = [
        "system",
        f"{metric} before",
        f"{metric} after",
        "change",
        "95% interval",
        "p",
        "verdict",
    ]
    show_grid("Paired comparison", header, rows, [False, *[True] * 5, False])
    for change in comparison.changes:
        if change.diff:
            say(f"What changed in {_name(change)}", "bold")
            for line in change.diff.splitlines()[2:]:
                say(line, {"+": "green", "-": "red"}.get(line[:1], ""))
            say()
        _show_moved(f"{_name(change)} regressed", change.regressed, limit)
        _show_moved(f"{_name(change)} improved", change.improved, limit)
    if comparison.unpaired:
        say(f"Not paired, so not compared: {', '.join(comparison.unpaired)}.")
    say(comparison.signature, "dim")


def _show_moved(title: str, posts: list[MovedPost], limit: int) -> None:
    rows = [list(map(cell, post.model_dump().values())) for post in posts[:limit]]
    if rows:
        header = ["post", "before", "after", "now found", "now missed", "now spurious"]
        title = f"{title} on {counted(len(posts), 'post')}"
        show_grid(title, header, rows, [False, True, True, False, False, False])


def _name(change: Change) -> str:
    return change.after if change.before == change.after else f"{change.before} → {change.after}"


def _signed(value: float | None) -> str:
    return "–" if value is None else f"{value:+.3f}"
