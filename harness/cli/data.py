"""The commands for datasets: data and agree."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import click

from harness.cli import options
from harness.report import notes
from harness.runtime.errors import InputError
from harness.runtime.progress import note, printable

FOUND_ERRORS = 1
_out = options.together(
    click.option("--out", metavar="FILE", help="Write a new .jsonl, .json, .csv or .tsv file."),
    click.option("--overwrite", is_flag=True, help="Replace --out, unless it is an input."),
)
_STEPS = ("deleted", "link-only", "polls", "markdown", "names", "links")


@click.group()
def data() -> None:
    """Convert, check and curate datasets."""


@data.command()
@click.argument("file")
@_out
@options.columns
def convert(file: str, out: str | None, overwrite: bool, **arguments: Any) -> None:
    """Print any supported file as canonical JSON Lines, or write it as --out names."""
    from harness.api import datasets
    from harness.data.curation.flow import flow_of

    posts = datasets.read_posts(file, **options.settings(arguments))
    destination = _destination(out, [file], overwrite=overwrite)
    count = datasets.write_posts(posts, destination, overwrite=overwrite)
    if not count:
        note(f"There are no posts in {file}.")
    if out and (flow := flow_of(file, count)):
        flow.save_beside(Path(out))


@data.command()
@click.argument("file")
@options.schema
@options.language
@options.as_json
@options.columns
def check(file: str, as_json: bool, **arguments: Any) -> None:
    """Count a dataset and find its faults. The exit status is 1 if any would spoil a score."""
    from harness.api import datasets

    report = datasets.check(file, **options.settings(arguments))
    if as_json:
        click.echo(report.model_dump_json())
    else:
        from harness.report.terminal.datasets import show_check

        show_check(report)
    sys.exit(FOUND_ERRORS if report.errors else 0)


@data.command()
@click.argument("files", nargs=-1, required=True)
@options.choice("--keep", _STEPS, "Leave these as they are.", multiple=True)
@click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Keep the posts that have this value. With != keep those that do not.",
)
@click.option(
    "--contains",
    multiple=True,
    metavar="WORDS",
    help="Keep the posts that have any of these words or phrases, separated by commas.",
)
@click.option("--since", metavar="YYYY-MM-DD", help="Keep the posts from this day on.")
@click.option("--until", metavar="YYYY-MM-DD", help="Keep the posts up to and including this day.")
@options.dates
@options.flag("--dedupe", help="Drop copies and near-copies of an earlier post.")
@click.option("--sample", "--limit", type=int, help="Keep a seeded sample of this many posts.")
@click.option(
    "--stratify",
    metavar="COLUMN",
    help="Share the sample equally among this column's values, and record each post's weight.",
)
@options.flag("--pseudonyms", help="Keep authors, under pseudonyms that cannot be reversed.")
@click.option(
    "--salt-file", metavar="FILE", help="Keep the pseudonyms' secret here, to use it again."
)
@options.author_column
@click.option(
    "--splits",
    metavar="train=70,dev=15,test=15",
    help="Split, keeping an author's posts, and copies, together.",
)
@options.choice("--merge", ["union", "majority", "intersection"], "Merge the annotators this way.")
@options.missing_is_empty
@options.seed
@options.schema
@options.language
@_out
@options.columns
def curate(files: tuple[str, ...], out: str | None, overwrite: bool, **arguments: Any) -> None:
    """Clean, filter, sample and split posts.

    Deleted, link-only and poll posts are dropped, Markdown is stripped, and user names, e-mail
    addresses, phone numbers and links are replaced. Several FILES are each one annotator's.
    Without --out, the posts are printed.
    """
    from harness.api import datasets

    settings = options.settings(arguments)
    destination = _destination(out, files, overwrite=overwrite)
    curated = datasets.curate(files, **settings)
    datasets.write_posts(curated, destination, overwrite=overwrite)
    note(notes.after_curating(curated.flow))
    if "pseudonyms" in settings and "salt_file" not in settings:
        note(notes.FRESH_PSEUDONYMS)


@data.command()
@click.argument("file")
@options.schema
@options.language
@options.columns
def aliases(file: str, **arguments: Any) -> None:
    """Propose aliases for spelling variants, as YAML to approve."""
    from harness.api import datasets
    from harness.data.schema import Schema

    proposals = datasets.propose_aliases(file, **options.settings(arguments))
    click.echo(printable(Schema.of(arguments["schema"]).aliases_yaml(proposals)), nl=False)
    note(notes.ALIASES)


@click.command()
@click.argument("files", nargs=-1, required=True)
@options.missing_is_empty
@options.average
@options.schema
@options.language
@options.posts_listed
@click.option("--out", metavar="FILE", help="Write plots here.  [default: results/agreement.html]")
@options.paper
@options.as_json
@options.columns
def agree(
    files: tuple[str, ...],
    limit: int,
    out: str | None,
    paper: str | None,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Measure agreement between annotators.

    Give one file with several annotators, or one file or folder for each.
    """
    from harness.api import datasets
    from harness.data.dataset import Dataset
    from harness.data.schema import Schema
    from harness.report.html import write_page
    from harness.report.pages.agreement_page import agreement_page
    from harness.report.terminal.agreement import show_agreement

    settings = options.settings(arguments)
    columns, missing_is_empty = settings.pop("columns", None), settings.pop("missing_is_empty")
    posts = datasets.annotated_posts(files, columns, missing_is_empty=missing_is_empty)
    agreement = datasets.agree(Dataset(posts), **settings)
    page = None
    if out or not as_json:  # The page is written first, since `| head` may cut the printing short.
        schema, language = Schema.of(settings.get("schema")), settings.get("language", "en")
        content = agreement_page(agreement, posts, files, schema, language)
        page = write_page(Path(out or "results"), "agreement.html", content)
    if paper:
        from harness.api.paper import write_paper

        note(notes.after_paper(write_paper(agreement, paper)))
    if as_json:
        click.echo(agreement.model_dump_json())
    else:
        show_agreement(agreement, limit)
    if page:
        note(f"The plots and every post are in {page}")


def _destination(out: str | None, inputs: Sequence[str], *, overwrite: bool) -> str | BinaryIO:
    if out and Path(out).exists():
        if any(Path(out).resolve().is_relative_to(Path(name).resolve()) for name in inputs):
            raise InputError(f"{out} already exists, and is an input. Choose another --out.")
        if not overwrite:
            raise InputError(f"{out} already exists. Choose another name, or pass --overwrite.")
    return out or sys.stdout.buffer
