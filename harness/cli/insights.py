from typing import Any

import click

from harness.cli import options
from harness.runtime.progress import note

_FILTERS = ("theme", "phrase", "scope")
_PERIODS = ("day", "week", "month", "quarter", "year", "none")


@click.command()
@click.argument("file")
@click.option(
    "--table",
    metavar="NAME",
    help="themes, phrases, pairs, associations, theme-pairs, companions, rare, trends or changes.",
)
@click.option("--phrase", help="What goes with this phrase; with --table, only its rows.")
@click.option("--theme", help="Only this theme, or none.")
@click.option("--scope", type=click.Choice(["within", "across"]), help="Pairs, by their themes.")
@click.option("--limit", type=click.IntRange(1), help="Most rows of each table.")
@click.option(
    "--match",
    type=click.Choice(["exact", "stem"]),
    help="With stem, inflections count as one phrase.  [default: exact]",
)
@click.option("--min-posts", type=int, help="The fewest posts that a pair is in.  [default: 2]")
@click.option("--rare", type=int, help="The most posts that a rare phrase is in.  [default: 2]")
@click.option(
    "--period", type=click.Choice(_PERIODS), help="The step of trends.  [default: by the span]"
)
@options.dates
@options.schema
@options.language
@click.option("--out", metavar="FILE", help="The page.  [default: results/insights.html]")
@options.table_format
@options.columns
def insights(
    file: str, table: str | None, limit: int | None, out: str | None, **arguments: Any
) -> None:
    """Show what a corpus is about, from gold or extracted phrases.

    With --table or a format, it prints one table, and writes the page only if given --out.
    """
    from harness.api import corpus
    from harness.report.terminal import printing as terminal
    from harness.report.terminal.corpus import caveats, show_insights

    form, only = options.chosen_format(arguments), {name: arguments.pop(name) for name in _FILTERS}
    counts = corpus.insights(file, **options.settings(arguments))
    overview = form == "text" and not (table or only["scope"])
    page = (out or overview) and corpus.write_insights(counts, out or "results", only["phrase"])
    table = table or ("pairs" if only["scope"] else "companions" if only["phrase"] else "phrases")
    if overview:
        show_insights(counts, only["theme"], only["phrase"], limit or 10)
    else:
        most = limit or (terminal.MOST_ROWS + 1 if form == "text" else None)
        terminal.print_table(table, counts.rows(table, limit=most, **only), form, limit=limit)
    for line in caveats(counts):
        note(line)
    if page:
        note(f"Every phrase leads to its posts in {page}")
