from typing import Any

import click

from harness.cli import options


@click.command()
@click.argument("file")
@click.option("--predictions", multiple=True, metavar="FILE", help="[default: FILE's keyphrases]")
@options.schema
@options.language
@options.cache
@options.table_format
@options.columns
def coverage(file: str, **given: Any) -> None:
    """Measure keyphrases without gold labels."""
    from harness.api import runs
    from harness.report.terminal.printing import print_table

    form = options.chosen_format(given)
    print_table("coverage", runs.coverage(file, **options.settings(given)), form)
