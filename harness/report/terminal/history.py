"""The list of runs in the terminal."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from harness.report.export import cell, money
from harness.report.findings import metric_title
from harness.report.terminal.printing import say
from harness.results.history import ListedRun
from harness.runtime.progress import counted

_CHANGES_SHOWN = 3


def show_runs(runs: Sequence[ListedRun]) -> None:
    """Runs that can be compared are listed together, and the newest come last."""
    groups: dict[int | None, list[ListedRun]] = defaultdict(list)
    for run in reversed(runs):
        groups[run.group].insert(0, run)
    width = max(len(run.run) for run in runs)
    for number, group in reversed(groups.items()):
        say(_title(group[-1]) if number else "Not complete, so not comparable", "bold")
        scores = [run.score for run in group if run.score is not None]
        highest = max(scores) if number and len(set(scores)) > 1 else None
        for run in group:
            _show_run(run, width, is_highest=highest is not None and run.score == highest)
        say()
    if any(groups):
        say("The runs of a group can be compared. * marks the group's highest score.", "dim")


def against_earlier(earlier: ListedRun, folder: Path) -> str:
    """What to say after a run, if the one before it can be compared with it."""
    command = shlex.join(["harness", "compare", earlier.run, str(folder)])
    score = f"{metric_title(earlier.metric or '')} {cell(earlier.score)}"
    return f"The best of the run before scored {score}. To see what changed:\n  {command}"


def _title(run: ListedRun) -> str:
    posts = f"{counted(run.posts or 0, 'post')} of {Path(run.data or '').name}"
    return f"Group {run.group}: {posts}, {metric_title(run.metric or '')}@{run.k}, {run.match}"


def _show_run(run: ListedRun, width: int, *, is_highest: bool) -> None:
    """A path, a system's name and a note can each be long, so a run takes two lines."""
    date = f"{datetime.fromisoformat(run.date).astimezone():%Y-%m-%d %H:%M}"
    outcome = f"{cell(run.score)}{'*' if is_highest else ' '} {money(run.cost_usd):>8}"
    say(f"{run.run:<{min(width, 44)}}  {date}  {outcome if run.best else ''}".rstrip())
    best = run.best and run.best + (f", best of {run.systems}" if run.systems != 1 else "")
    more = len(run.changed) - _CHANGES_SHOWN
    changed = ", ".join(run.changed[:_CHANGES_SHOWN]) + (f" and {more} more" if more > 0 else "")
    details = [
        run.note and f'"{cell(run.note)}"',
        changed and f"changed {changed}",
        best,
        run.problem,
    ]
    say(" · ".join(filter(None, details)), "dim", indent=4)
