"""The commands that look into predictions: compare, audit, report and coverage."""

import sys
from typing import Any

import click

from harness.cli import options
from harness.report import notes
from harness.runtime.progress import note, printable

GATE_FAILED = 1


@click.command()
@click.argument("before")
@click.argument("after")
@click.option(
    "--pair", "pairs", nargs=2, multiple=True, metavar="OLD NEW", help="Pair these systems."
)
@click.option(
    "--max-drop",
    type=float,
    metavar="F1",
    help="Fail if a score drops by more than this, in place of the test of significance.",
)
@click.option("--min-f1", type=float, metavar="F1", help="Fail if an F1 in AFTER is below this.")
@options.posts_listed
@options.metric
@options.judgements
@options.cache
@options.table_format
def compare(
    before: str, after: str, pairs: tuple[tuple[str, str], ...], limit: int, **arguments: Any
) -> None:
    """Show what changed between two runs.

    Systems are paired by name. The exit status is 1 if any is significantly worse in AFTER, or
    fails a gate. Under a gate, a system fails if AFTER lacks it or its score is undefined.
    --format markdown gives a comment for a pull request.
    """
    from harness.api import runs
    from harness.report import changes
    from harness.report.terminal.audit import show_comparison
    from harness.report.terminal.printing import print_table

    form = options.pop_format(arguments)
    comparison = runs.compare(before, after, pairs, **options.settings(arguments))
    if form == "json":
        click.echo(comparison.model_dump_json())
    elif form == "markdown":
        click.echo(printable(changes.comment(comparison, limit)), nl=False)
    elif form == "text":
        show_comparison(comparison, limit)
    else:
        details = {"improved", "regressed", "diff"}
        rows = [change.model_dump(exclude=details) for change in comparison.changes]
        print_table("changes", rows, form, comparison.signature)
    if not comparison.passed:
        if form != "text":
            note("\n".join(changes.outcome(comparison)))
        sys.exit(GATE_FAILED)


@click.command()
@click.argument("run")
@click.option(
    "--table",
    metavar="NAME",
    default="cases",
    show_default=True,
    help="Print this table: cases, alignment, scores, comparisons, systems, causes, themes, "
    "overprediction, spurious, blind-spots, slices, label-gaps, matches, aliases, presence, "
    "alias-hits, attributes, wins, wins-by-post, "
    "judged, judged-scores, judged-comparisons, judged-precision, judges, "
    "metrics, spans, labels, confusion, deferral, effects, best-prompts, learning-curve or "
    "adequacy.",
)
@click.option("--system", help="Keep only this system. Cases in text default to the best.")
@options.theme
@click.option("--cause", help="Keep only this cause, or all that are `missed` or `spurious`.")
@click.option("--phrase", help="Keep only this phrase.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Slice the scores by these columns.")
@click.option("--limit", type=options.COUNT, help="Show at most this many posts or rows.")
@options.table_format
@options.scoring
@options.judgements
@options.cache
def audit(run: str, table: str, by: tuple[str, ...], limit: int | None, **arguments: Any) -> None:
    """Show where and why systems fail.

    The audit is at the run's first match and k, unless options say otherwise.
    """
    from harness.api import runs
    from harness.report.judged_notes import judged_caveats
    from harness.report.terminal.audit import show_errors
    from harness.report.terminal.printing import print_table

    form = options.pop_format(arguments)
    only = {name: arguments.pop(name) for name in ("system", "theme", "cause", "phrase")}
    judgements = arguments.pop("judgements")
    results = runs.load_run(run, cache=arguments.pop("cache"), judgements=judgements)
    results = results.rescored(**options.settings(arguments))
    table = "slices" if by and table == "cases" else table
    if form == "text" and table == "cases":
        show_errors(results, only, 5 if limit is None else limit)
    elif form == "text" and table == "aliases":
        aliases: dict[str, list[str]] = {}
        for row in results.rows(table, by=by, **only):
            aliases.setdefault(row["name"], []).append(row["alias"])
        click.echo(printable(results.manifest.schema_.aliases_yaml(aliases)), nl=False)
        note(notes.ALIASES)
    else:
        judged = {"judged_scores": results.rows("judged-scores")} if results.judged else {}
        rows = results.rows(table, by=by, **only)
        print_table(table, rows, form, results.signature, limit, **judged)
    caveats = judged_caveats(results.judged) if results.judged else ()
    for caveat in (*caveats, *notes.unapplied_verdicts(results, judgements)):
        note(caveat)


@click.command()
@click.argument("run")
@click.option("--out", metavar="PATH", help="Write the report here.  [default: in RUN]")
@click.option("--no-text", is_flag=True, help="Leave out every post, prompt and reply.")
@options.paper
@options.cache
@options.judgements
def report(
    run: str,
    out: str | None,
    no_text: bool,
    paper: str | None,
    cache: str | None,
    judgements: tuple[str, ...],
) -> None:
    """Rebuild a run's HTML report, or export the run for a paper.

    With --no-text, RUN/public gets a report and predictions that can be published and rescored.
    With --paper, a report is written only if --out or --no-text asks for one.
    """
    from harness.api import runs

    opened = runs.load_run(run, cache=cache, judgements=judgements)
    if out or no_text or not paper:
        click.echo(runs.write_report(opened, out, text=not no_text))
    if paper:
        from harness.api.paper import write_paper

        click.echo(folder := write_paper(opened, paper))
        note(notes.after_paper(folder))
    for caveat in notes.unapplied_verdicts(opened, judgements):
        note(caveat)


@click.command()
@click.argument("file")
@click.option("--predictions", multiple=True, metavar="FILE", help="Measure these predictions.")
@options.schema
@options.language
@options.cache
@options.table_format
@options.columns
def coverage(file: str, **arguments: Any) -> None:
    """Measure a file's keyphrases without gold labels."""
    from harness.api import runs
    from harness.report.terminal.printing import print_table

    form = options.pop_format(arguments)
    print_table("coverage", runs.coverage(file, **options.settings(arguments)), form)
