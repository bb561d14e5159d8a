from pathlib import Path
from typing import Any

import click

from harness.cli import options
from harness.runtime.progress import note


@click.command()
@click.argument("files", nargs=-1, required=True)
@options.missing_is_empty
@options.average
@options.schema
@options.language
@click.option("--limit", type=click.IntRange(0), default=5, help="Posts listed.  [default: 5]")
@click.option("--out", metavar="FILE", help="The page of plots.  [default: results/agreement.html]")
@options.as_json
@options.columns
def agree(
    files: tuple[str, ...],
    missing_is_empty: bool,
    limit: int,
    out: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Measure agreement between annotators.

    Give one file with several annotators, or one file or folder for each.
    """
    from harness.api import datasets
    from harness.data.dataset import Dataset
    from harness.report.html import write_page
    from harness.report.terminal.datasets import agreement_page, show_agreement

    settings = options.settings(given)
    columns = settings.pop("columns", None)
    posts = datasets.annotated_posts(files, columns, missing_is_empty=missing_is_empty)
    found = datasets.agree(Dataset(posts), **settings)
    page = None
    if out or not as_json:  # before printing, which `| head` may cut short
        page = write_page(Path(out or "results"), "agreement.html", agreement_page(found, posts))
    if as_json:
        click.echo(found.model_dump_json())
    else:
        show_agreement(found, limit)
    if page:
        note(f"The plots and every post are in {page}")
