"""A search's trials, its choice and its test, in the terminal."""

from typing import TYPE_CHECKING

from harness.report.export import cell, money
from harness.report.findings import metric_title
from harness.report.numbers import p_cell
from harness.report.terminal.printing import number, say, show_grid
from harness.report.terminal.run import show_summary
from harness.runtime.progress import counted
from harness.scoring.statistics import ALPHA

if TYPE_CHECKING:
    from harness.optimization.search import Optimization

_REMARKS = {
    "finished": "",
    "behind": "stopped: behind",
    "no_better_on_feedback": "stopped: no better",
    "over_limit": "over --calls or --budget",
}


def show_optimization(search: "Optimization") -> None:
    metric = metric_title(search.metric)
    rows = [
        [
            trial.name,
            cell(trial.score),
            number(trial.posts),
            number(trial.calls),
            "" if trial.p is None else f"{trial.p:.3f}",
            "chosen" if trial.name == search.chosen else _REMARKS[trial.outcome],
        ]
        for trial in search.trials
    ]
    cost = f"{counted(search.search_calls, 'call')}, cost {money(search.search_cost_usd)}"
    header = ["system", metric, "posts", "calls", "p", "remarks"]
    is_number = [name not in ("system", "remarks") for name in header]
    show_grid(f"Search on the training posts: {cost}", header, rows, is_number)
    if p_values := [trial.p for trial in search.trials if trial.p is not None]:
        say("p is for a lead over the best free system, allowing for the number of trials.")
        if min(p_values) >= ALPHA:
            say("No system that calls the model is clearly ahead, so a free one is chosen.")
    if search.test:
        show_summary(search.test)
    if (gain := search.gain) and gain.difference is not None:
        direction = "A gain" if gain.difference > 0 else "A loss"
        say(
            f"\n{direction if gain.p < ALPHA else 'No clear gain'} over the start on the test "
            f"posts: {metric} {gain.difference:+.3f} (95% interval {gain.low:+.3f} to "
            f"{gain.high:+.3f}; p {p_cell(gain.p)}).",
            "bold",
        )
