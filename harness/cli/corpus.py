"""The commands for a whole corpus: extract and insights."""

import sys
from typing import Any

import click

from harness.cli import options
from harness.cli.running import INCOMPLETE, print_estimates
from harness.report import notes
from harness.runtime.progress import note

_PERIODS = ("day", "week", "month", "quarter", "year", "none")


@click.command()
@click.argument("file")
@click.option("--out", metavar="FILE", help="Write this JSON Lines file, or carry on with it.")
@click.option("--overwrite", is_flag=True, help="Start afresh, whatever --out holds.")
@click.option("--run", metavar="RUN", help="Apply this finished run's best system.")
@click.option("--experiment", metavar="FILE", help="Apply a system of this experiment.")
@click.option(
    "--system",
    metavar="NAME",
    help="Apply this system of --run or --experiment, or your own as FILE.py:NAME or MODULE:NAME.",
)
@click.option("--prompt", "prompts", multiple=True, metavar="NAME|FILE", help="Use this prompt.")
@options.models_and_baselines
@options.train
@options.train_limit
@options.label
@options.typed
@options.metric
@options.match
@click.option("--k", metavar="N|M", help="Keep N phrases; M keeps the whole answer.  [default: M]")
@click.option(*options.SAMPLE, type=int, help="Take a seeded sample of this many posts.")
@options.schema
@options.language
@options.seed
@options.prompting
@options.calls
@click.option("--batch", is_flag=True, help="Use the provider's slower, discounted batch API.")
@options.executor
@options.dry_run
@options.as_json
@options.columns
def extract(
    file: str, out: str | None, overwrite: bool, dry_run: bool, as_json: bool, **arguments: Any
) -> None:
    """Apply one system to unlabelled posts.

    Name it as for `run`, or take the best of a finished run. A model with no --prompt gets `basic`.
    If it is interrupted, the same command resumes.
    """
    from harness.api import extracting

    settings = options.settings(arguments)
    if dry_run:
        print_estimates(
            [extracting.dry_extract(file, out, overwrite=overwrite, **settings)], as_json
        )
        return
    if not out:
        raise click.UsageError("Name the file to write with --out.")
    extraction = extracting.extract(file, out, overwrite=overwrite, **settings)
    if as_json:
        click.echo(extraction.model_dump_json())
    else:
        from harness.report.terminal.corpus import show_extraction

        show_extraction(extraction)
    note(notes.after_extraction(extraction, out))
    sys.exit(0 if extraction.complete else INCOMPLETE)


@click.command()
@click.argument("file")
@click.option(
    "--table",
    metavar="NAME",
    help="Print this table: themes, phrases, variants, mentions, pairs, associations, "
    "theme-pairs, companions, rare, trends, changes, prevalence or differences.",
)
@click.option("--phrase", help="Show what goes with this phrase, or keep only its rows of --table.")
@options.theme
@options.choice("--scope", ["within", "across"], "Keep the pairs within a theme, or across two.")
@click.option("--limit", type=click.IntRange(1), help="Show at most this many rows of each table.")
@options.choice("--match", ["exact", "stem"], "`stem` joins inflections.  [default: exact]")
@click.option(
    "--without",
    multiple=True,
    metavar="NAME",
    help="Leave out the mentions that have this attribute. Repeatable.",
)
@click.option("--min-posts", type=int, help="A pair must share this many posts.  [default: 2]")
@click.option("--rare", type=int, help="A rare phrase is in at most this many posts.  [default: 2]")
@options.choice("--period", _PERIODS, "Count trends by this period.  [default: by the dates' span]")
@click.option(
    "--labelled",
    multiple=True,
    metavar="FILE",
    help="Correct the shares by this labelled random sample. Repeatable.",
)
@click.option(
    "--label",
    multiple=True,
    metavar="COLUMN",
    help="Read the sample's classes from these columns, if they are not found.",
)
@click.option("--by", metavar="COLUMN", help="Estimate for each subgroup, and compare them.")
@click.option(
    "--width", type=float, help="Count the labels needed for intervals this wide, such as 0.05."
)
@click.option("--draw", metavar="FILE", help="Write a random sample to label, as a .csv file.")
@click.option(
    "--size",
    "--sample",
    type=click.IntRange(1),
    help="Draw this many, rather than 300 or what --width needs.",
)
@click.option("--seed", default=0, help="Draw another sample for each number.")
@options.dates
@options.author_column
@options.schema
@options.language
@click.option(
    "--out", metavar="FILE", help="Write the page here.  [default: results/insights.html]"
)
@options.paper
@options.table_format
@options.columns
def insights(
    file: str, table: str | None, limit: int | None, out: str | None, **arguments: Any
) -> None:
    """Show what a corpus is about, from gold or extracted phrases.

    With --table or a format, it prints one table, and writes the page only if given --out.
    Extracted shares carry the system's errors: --draw and --labelled correct them.
    """
    from harness.api import corpus
    from harness.report.prevalence_notes import after_drawing, corpus_caveats
    from harness.report.terminal.corpus import (
        ESTIMATES,
        show_estimates,
        show_insights,
        show_prevalence,
    )
    from harness.report.terminal.printing import MOST_ROWS, print_table

    form = options.pop_format(arguments)
    theme, phrase, scope = (arguments.pop(name) for name in ("theme", "phrase", "scope"))
    draw, size, seed = (arguments.pop(name) for name in ("draw", "size", "seed"))
    if size and not draw:
        raise click.UsageError("--size is that of a sample: name its file with --draw.")
    paper = arguments.pop("paper")
    counts = corpus.insights(file, **options.settings(arguments))
    if paper:  # It is written first, since `| head` may cut the printing short, but named last.
        from harness.api.paper import write_paper

        written = notes.after_paper(write_paper(counts, paper, phrase=phrase))
        click.get_current_context().call_on_close(lambda: note(written))
    if draw:
        drawn = counts.draw(draw, size, seed=seed, theme=theme, phrase=phrase)
        note(after_drawing(counts, drawn, draw))
        if not (table or out):
            return
    overview = form == "text" and not (table or scope)
    page = (out or overview) and corpus.write_insights(counts, out or "results", phrase)
    usual = "prevalence" if counts.estimates else "companions" if phrase else "phrases"
    table = table or ("pairs" if scope else usual)
    if overview:
        show_insights(counts, theme, phrase, limit or 10)
    elif form == "text" and table == "prevalence" and not scope:
        show_prevalence(counts, theme, phrase, limit)
    elif form == "text" and table in ESTIMATES and counts.sample:
        rows = counts.rows(table, theme=theme, phrase=phrase, scope=scope)
        show_estimates(counts, table, rows, limit)
    else:
        most = limit or (MOST_ROWS + 1 if form == "text" else None)
        rows = counts.rows(table, theme=theme, phrase=phrase, scope=scope, limit=most)
        print_table(table, rows, form, limit=limit)
    estimates = counts.rows("prevalence", theme=theme, phrase=phrase) if counts.estimates else []
    for line in corpus_caveats(counts, estimates):
        note(line)
    if page:
        note(f"Every phrase leads to its posts in {page}")
