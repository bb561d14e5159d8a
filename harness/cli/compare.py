import sys

import click

from harness.cli import options

REGRESSION = 1


@click.command()
@click.argument("before")
@click.argument("after")
@click.option("--pair", "pairs", nargs=2, multiple=True, metavar="OLD NEW", help="Repeatable.")
@click.option("--limit", type=click.IntRange(0), default=5, help="Posts listed.  [default: 5]")
@options.metric
@options.as_json
def compare(
    before: str,
    after: str,
    pairs: tuple[tuple[str, str], ...],
    limit: int,
    metric: str | None,
    as_json: bool,
) -> None:
    """Show what changed between two runs.

    Systems are paired by name. Exits with 1 if any is significantly worse in AFTER.
    """
    from harness.api import runs
    from harness.report.terminal.audit import show_comparison

    found = runs.compare(before, after, pairs, metric=metric)
    if as_json:
        click.echo(found.model_dump_json())
    else:
        show_comparison(found, limit)
    if found.regression:
        sys.exit(REGRESSION)
