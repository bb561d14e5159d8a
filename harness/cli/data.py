import sys
from collections import Counter
from typing import Any

import click

from harness.cli import options
from harness.runtime.progress import counted, note, printable

FOUND_ERRORS = 1
_out = click.option(
    "--out", metavar="FILE", help="A new .jsonl, .json, .csv or .tsv file.  [default: stdout]"
)


@click.group()
def data() -> None:
    """Convert, check and curate datasets."""


@data.command()
@click.argument("file")
@_out
@options.columns
def convert(file: str, out: str | None, **chosen: Any) -> None:
    """Print any supported file as canonical JSON Lines, or write it as --out names."""
    from harness.api import datasets

    posts = datasets.read_posts(file, **options.settings(chosen))
    if not datasets.write_posts(posts, out or sys.stdout.buffer):
        note(f"There are no posts in {file}.")


@data.command()
@click.argument("file")
@options.schema
@options.language
@options.as_json
@options.columns
def check(file: str, as_json: bool, **chosen: Any) -> None:
    """Count a dataset and find its faults. Exits with 1 if any would make a score wrong."""
    from harness.api import datasets

    report = datasets.check(file, **options.settings(chosen))
    if as_json:
        click.echo(report.model_dump_json())
    else:
        from harness.report.terminal.datasets import show_check

        show_check(report)
    sys.exit(FOUND_ERRORS if report.errors else 0)


@data.command()
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--keep",
    multiple=True,
    type=click.Choice(["deleted", "link-only", "polls", "markdown", "names", "links"]),
    help="Leave this as it is. Repeatable.",
)
@click.option("--since", metavar="YYYY-MM-DD", help="The first day to keep.")
@click.option("--until", metavar="YYYY-MM-DD", help="The last day to keep.")
@options.dates
@click.option("--sample", type=int, help="Keep a seeded sample of this many posts.")
@click.option("--splits", metavar="train=70,dev=15,test=15", help="Copies stay in one split.")
@click.option(
    "--merge", type=click.Choice(["union", "majority", "intersection"]), help="Annotators."
)
@options.missing_is_empty
@options.seed
@options.schema
@_out
@options.columns
def curate(files: tuple[str, ...], out: str | None, missing_is_empty: bool, **chosen: Any) -> None:
    """Clean, filter, sample and split posts.

    Deleted, link-only and poll posts are dropped, Markdown is stripped, and user names, e-mail
    addresses, phone numbers and links are replaced. Several FILES are each one annotator's.
    """
    from harness.api import datasets

    settings, counts = options.settings(chosen), Counter[str]()
    posts: Any = files[0]
    if len(files) > 1 or "merge" in settings:
        columns = settings.pop("columns", None)
        posts = datasets.annotated_posts(files, columns, missing_is_empty=missing_is_empty)
    kept = datasets.write_posts(
        datasets.curate(posts, counts=counts, **settings), out or sys.stdout.buffer
    )
    read = counts.pop("read", 0)
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
    note(
        f"Kept {kept:,} of {counted(read, 'post')}." + (f" Dropped: {dropped}." if dropped else "")
    )


@data.command()
@click.argument("file")
@options.schema
@options.language
@options.columns
def aliases(file: str, **chosen: Any) -> None:
    """Propose aliases for spelling variants, as YAML to approve."""
    from harness.api import datasets
    from harness.data.schema import Schema

    proposals = datasets.propose_aliases(file, **options.settings(chosen))
    click.echo(printable(Schema.of(chosen["schema"]).aliases_yaml(proposals)), nl=False)
    note("Check each before pasting it into the schema. None come from test posts.")
