from typing import Any

import click

from harness.cli import options
from harness.runtime.progress import note, printable

_FILTERS = ("system", "theme", "cause", "phrase")


@click.command()
@click.argument("run")
@click.option(
    "--table",
    metavar="NAME",
    default="cases",
    help="cases (default), alignment, scores, comparisons, systems, causes, themes, "
    "overprediction, spurious, blind-spots, slices, label-gaps, matches, aliases, presence "
    "or metrics; labels, confusion or deferral.",
)
@click.option("--system", help="Only this system.  [default in the terminal: the best]")
@click.option("--theme", help="Only this theme, or none.")
@click.option("--cause", help="Only this cause; or missed, or spurious.")
@click.option("--phrase", help="Only this phrase.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Slice scores by this. Repeatable.")
@click.option("--limit", type=click.IntRange(0), help="Most posts or rows.")
@options.table_format
@options.scoring
@options.cache
def audit(run: str, table: str, by: tuple[str, ...], limit: int | None, **given: Any) -> None:
    """Show where and why systems fail.

    The audit is at the run's first match and k, unless options say otherwise.
    """
    from harness.api import runs
    from harness.report.terminal import audit as cases
    from harness.report.terminal import printing as terminal

    form, only = options.chosen_format(given), {name: given.pop(name) for name in _FILTERS}
    opened = runs.load_run(run, cache=given.pop("cache")).rescored(**options.settings(given))
    table = "slices" if by and table == "cases" else table
    if form == "text" and table == "cases":
        only["system"] = only["system"] or cases.best_system(opened)
    rows = opened.rows(table, by=by, **only)
    if form == "text" and table == "cases":
        cases.show_causes(opened, only["system"])
        cases.show_cases(opened, rows, 5 if limit is None else limit)
        terminal.say(opened.signature, "dim")
    elif form == "text" and table == "aliases":
        found = {
            row["name"]: [r["alias"] for r in rows if r["name"] == row["name"]] for row in rows
        }
        click.echo(printable(opened.manifest.schema_.aliases_yaml(found)), nl=False)
        note("Check each before pasting it into the schema. None come from test posts.")
    else:
        terminal.print_table(table, rows, form, opened.signature, limit)
