"""The `cache` command."""

import json
from typing import TYPE_CHECKING

import click

from harness.cli import options
from harness.runtime.errors import InputError
from harness.runtime.progress import counted

if TYPE_CHECKING:
    from harness.llm.cache import Cache


@click.command()
@click.argument("action", type=click.Choice(["show", "export", "import", "clear"]), default="show")
@click.argument("file", required=False)
@click.option("--model", help="Export or clear only this model's replies.")
@click.option("--yes", is_flag=True, help="Clear without asking.")
@click.option("--overwrite", is_flag=True, help="Replace FILE when exporting.")
@options.cache
@options.as_json
def cache(
    action: str,
    file: str | None,
    model: str | None,
    yes: bool,
    overwrite: bool,
    cache: str | None,
    as_json: bool,
) -> None:
    """Show, export, import or clear cached replies."""
    from harness.llm.cache import Cache

    if bool(file) != (action in ("export", "import")):
        raise click.UsageError(f"`{action}` takes {'no' if file else 'a'} FILE.")
    with Cache(cache) as replies:
        if action == "show":
            _show(replies, as_json)
            return
        if file and action == "export":
            count = replies.export(file, model, overwrite=overwrite)
        elif file:
            count = replies.load(file)
        elif yes or _confirmed(f"Delete the replies in {replies.folder}, for good?"):
            count = replies.clear(model)
        else:
            raise InputError("Nothing was deleted. Pass --yes to clear without being asked.")
    done = f"{action.title()}ed {counted(count, 'reply', 'replies')}."
    click.echo(json.dumps({"replies": count}) if as_json else done)


def _confirmed(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        return False


def _show(replies: "Cache", as_json: bool) -> None:
    from harness.report.export import money
    from harness.report.terminal.printing import number, say, show_grid

    totals = replies.holdings()
    total = sum(entry.replies for entry in totals)
    if as_json:
        models = [entry._asdict() for entry in totals]
        about = {"folder": str(replies.folder), "bytes": replies.size(), "replies": total}
        click.echo(json.dumps(about | {"models": models}))
        return
    title = f"{replies.folder}: {counted(total, 'reply', 'replies')}, {replies.size() / 1e6:.1f} MB"
    rows = [[str(model), number(count), money(cost)] for model, count, cost in totals]
    if rows:
        show_grid(title, ["model", "replies", "original cost"], rows, [False, True, True])
    else:
        say(title)
