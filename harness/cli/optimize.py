import shlex
import sys
from typing import Any

import click

from harness.cli import options
from harness.cli.run import INCOMPLETE
from harness.runtime.progress import note


@click.command()
@click.argument("experiment", required=False)
@click.option("--data", metavar="FILE", help="The labelled posts, with the test split.")
@click.option("--train", metavar="FILE", help="More labelled posts, to learn and select on.")
@click.option("--split", help="The split to test on.  [default: test]")
@click.option("--limit", type=int, help="Development posts to select on.  [default: 200]")
@click.option(
    "--prompt", "prompts", metavar="NAME|FILE", help="To start from.  [default: few-shot]"
)
@click.option("--model", "models", help="With none, only systems without a model are tried.")
@click.option(
    "--calls", type=click.IntRange(0), default=2000, help="For the search.  [default: 2000]"
)
@click.option(
    "--rewrites", type=click.IntRange(0), default=2, help="Of instructions.  [default: 2]"
)
@click.option("--rewriter", metavar="MODEL", help="To write them.  [default: the same model]")
@click.option("--no-test", is_flag=True, help="Search only; leave the test split untouched.")
@options.schema
@options.language
@options.seed
@options.prompting
@options.scoring
@options.calls
@options.executor
@options.out
@options.as_json
@options.columns
def optimize(experiment: str | None, no_test: bool, as_json: bool, **chosen: Any) -> None:
    """Search for a better system, and test it once.

    The search may spend half of --budget, and the test the rest.
    """
    from harness.api import optimizing
    from harness.report.terminal.run import show_optimization

    experiment = options.experiment_file(experiment, chosen)
    search = optimizing.optimize(experiment, test=not no_test, **options.settings(chosen))
    if as_json:
        click.echo(search.model_dump_json())
    else:
        show_optimization(search)
    for line in search.test.notes if search.test else ():
        note(line)
    note(f"The systems and their templates are in {search.folder}/experiment.yaml")
    source = (
        ["--run", search.folder]
        if search.test
        else ["--experiment", search.folder, "--system", "optimized"]
    )
    note(f"To apply it: harness extract FILE {shlex.join(source)} --out OUT.jsonl")
    sys.exit(INCOMPLETE if search.test and not search.test.complete else 0)
