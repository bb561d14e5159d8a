"""The command that takes verdicts on a run's errors: review."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import options, review_pages
from harness.cli.running import INCOMPLETE, print_estimates
from harness.report.notes import other_log
from harness.results.locating import located
from harness.runtime.progress import counted, note


@click.command()
@click.argument("run", metavar="RUN|POSTS")
@click.option(
    "--judgements",
    multiple=True,
    metavar="FILE",
    help="Add verdicts to this file in place of RUN/judgements.jsonl, and read any others.",
)
@click.option(
    "--annotator", "by", metavar="NAME", help="Work under this name, in place of your user name."
)
@click.option(
    "--sample",
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help="Judge a random sample of N phrases, or label one of N posts.",
)
@click.option("--sheet", metavar="FILE", help="Write the cases as .csv or .xlsx, to be filled in.")
@click.option("--corrected", metavar="FILE", help="Write the posts with their corrected gold.")
@click.option("--judge", metavar="MODEL", help="Ask this model for the verdicts.")
@click.option("--experiment", metavar="FILE", help="Take that model's settings from this file.")
@options.calls
@options.dry_run
@review_pages.page_options
@review_pages.labelling_options
@options.as_json
def review(
    run: str,
    judgements: tuple[str, ...],
    by: str | None,
    sample: int | None,
    sheet: str | None,
    corrected: str | None,
    judge: str | None,
    port: int,
    no_browser: bool,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Judge a run's errors, or label posts, in a local page.

    A phrase is `correct` though the gold lacks it, the `same` as a gold phrase, or `wrong`; and
    `remove` takes a phrase out of the gold. Other commands apply the verdicts with --judgements.
    With --json, it prints the scores under the verdicts, and serves no page.

    Given posts in place of a run, it makes their first gold. An extraction's phrases are suggested.
    """
    for_posts = review_pages.holds_posts(run)
    arguments = review_pages.fitting_options(arguments, for_posts=for_posts)
    if for_posts:
        arguments |= {"by": by, "sample": sample, "port": port}
        review_pages.label(run, no_browser=no_browser, as_json=as_json, **arguments)
        return
    if sum(map(bool, (sheet, corrected, judge))) > 1:
        raise click.UsageError("Pass only one of --sheet, --corrected and --judge.")
    if arguments["dry_run"] and not judge:
        raise click.UsageError("--dry-run counts the calls of --judge, so it needs that option.")
    if sheet:
        _write_sheet(run, sheet, judgements, sample, by, as_json)
    elif corrected:
        _write_corrected_gold(run, corrected, judgements, as_json)
    elif judge:
        _ask_model(run, judge, judgements, as_json, sample=sample, **options.settings(arguments))
    elif as_json:
        from harness.api import reviewing
        from harness.report.terminal.printing import print_table

        session = reviewing.open_review(run, judgements, by=by)
        print_table("judged", session.scores(), "json", session.run.signature)
    else:
        review_pages.judge(run, judgements, by, sample, port=port, no_browser=no_browser)


def _write_sheet(
    run: str,
    sheet: str,
    judgements: tuple[str, ...],
    sample: int | None,
    by: str | None,
    as_json: bool,
) -> None:
    from harness.api import reviewing
    from harness.review.sheet import INSTRUCTIONS

    cases = reviewing.write_sheet(run, sheet, judgements, sample=sample, by=by)
    click.echo(json.dumps({"file": sheet, "cases": cases}) if as_json else sheet)
    folder, earlier = located(run), list(map(Path, judgements))
    files = filter(None, [other_log(folder, earlier), *earlier, sheet])
    passed = [word for path in files for word in ("--judgements", str(path))]
    apply = shlex.join(["harness", "audit", str(folder), *passed])
    note("\n".join([f"It has {counted(cases, 'case')}.", *INSTRUCTIONS, f"Then run: {apply}"]))


def _write_corrected_gold(run: str, out: str, judgements: tuple[str, ...], as_json: bool) -> None:
    from harness.api import reviewing

    gold = reviewing.write_corrected_gold(run, out, judgements)
    click.echo(gold.model_dump_json() if as_json else out)
    note(
        f"People's verdicts changed {gold.changed_posts:,} of {counted(gold.posts, 'post')}: "
        f"{gold.added:,} added to the gold, and {gold.removed:,} removed."
    )


def _ask_model(
    run: str, model: str, judgements: tuple[str, ...], as_json: bool, dry_run: bool, **settings: Any
) -> None:
    from harness.api import reviewing, runs
    from harness.report.terminal.judged import show_judged, show_judging

    opened = runs.load_run(run, cache=settings.get("cache"))
    if dry_run:
        print_estimates([reviewing.dry_judge(opened, model, judgements, **settings)], as_json)
        return
    judging = reviewing.judge(opened, model, judgements, **settings)
    summary = opened.with_judgements(reviewing.open_review(opened, judgements).judgements).summary
    if as_json:
        click.echo(json.dumps(summary.model_dump(mode="json") | judging.model_dump()))
    else:
        show_judging(judging)
        show_judged(summary)
    note(
        "\n".join(
            [*summary.notes, f"To apply the verdicts to any run, pass --judgements {judging.file}"]
        )
    )
    sys.exit(0 if judging.complete else INCOMPLETE)
