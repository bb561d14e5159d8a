import json
import sys
from typing import TYPE_CHECKING, Any

import click

from harness.cli import options
from harness.runtime.progress import note

if TYPE_CHECKING:
    from harness.llm.estimate import Estimate
    from harness.report.run import Run

INCOMPLETE = 3


@click.command()
@click.argument("experiment", required=False)
@options.data
@options.systems
@click.option("--predictions", multiple=True, metavar="FILE", help="To score as is. Repeatable.")
@options.prompting
@click.option("--repeats", type=int, help="Draws of examples.  [default: 1]")
@options.flag("--race", help="Stop calling the systems that are clearly behind.")
@options.flag("--silver", help="Allow an extraction as the gold; the signature says so.")
@options.scoring
@options.calls
@options.executor
@options.out
@options.dry_run
@options.as_json
@options.columns
def run(experiment: str | None, dry_run: bool, as_json: bool, **given: Any) -> None:
    """Predict, score and compare systems.

    Options override the EXPERIMENT file. Every prompt runs on every model.
    """
    from harness.api import runs

    experiment, settings = options.experiment_file(experiment, given), options.settings(given)
    if dry_run:
        estimated(runs.dry_run(experiment, **settings), as_json)
    else:
        finish(runs.run(experiment, **settings), as_json)


def estimated(estimates: list["Estimate"], as_json: bool) -> None:
    if as_json:
        systems = [estimate.model_dump() for estimate in estimates]
        click.echo(json.dumps({"dry_run": True, "systems": systems}))
    else:
        from harness.report.terminal.run import show_estimates

        show_estimates(estimates)


def finish(result: "Run", as_json: bool) -> None:
    """Print a run, and exit with the status that says whether it is complete."""
    if as_json:
        click.echo(result.summary.model_dump_json())
    else:
        from harness.report.terminal.run import show_summary

        show_summary(result.summary)
    for line in result.summary.notes:
        note(line)
    note(f"Saved in {result.folder}. Open {result.folder}/report.html to see the posts.")
    sys.exit(0 if result.complete else INCOMPLETE)
