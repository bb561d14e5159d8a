"""The parts of `harness review` that serve a page, or hand posts to an annotation tool."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli import options
from harness.cli.browser import open_on_desktop
from harness.report import labelling_notes
from harness.runtime.progress import note

if TYPE_CHECKING:
    from harness.report.review_pages.server import ReviewServer

_PARTS = ("text", "title", "id")
_FOR_POSTS = {
    *("out", "blind", "export", "schema", "language", "seed", "encoding"),
    *(f"{part}_column" for part in _PARTS),
}
_FOR_BOTH = {"run", "by", "sample", "port", "no_browser", "as_json"}

page_options = options.together(
    click.option(
        "--port", type=click.IntRange(0, 65535), default=0, help="Serve the page on this port."
    ),
    click.option("--no-browser", is_flag=True, help="Print the page's address, and open nothing."),
)
labelling_options = options.together(
    click.option("--out", metavar="FILE", help="Save labels here.  [default: POSTS.gold.jsonl]"),
    options.flag("--blind", help="Label posts without seeing a system's suggestions."),
    options.choice(
        "--export", ["label-studio", "doccano"], "Write the posts to label for this tool instead."
    ),
    options.schema,
    options.language,
    options.seed,
    *(
        click.option(f"--{part}-column", metavar="NAME", help=f"This column has the {part}.")
        for part in _PARTS
    ),
    click.option("--encoding", metavar="NAME", help="Name the encoding.  [default: detected]"),
)


def holds_posts(source: str) -> bool:
    """Posts are a file or a folder of text files. Anything else has to be a run."""
    path = Path(source)
    if path.is_dir():
        return not (path / "run.json").exists() and any(path.glob("*.txt"))
    return path.is_file() and path.name not in ("run.json", "report.html")


def fitting_options(arguments: dict[str, Any], *, for_posts: bool) -> dict[str, Any]:
    """Keep the options for posts or those for a run, and refuse any of the others."""
    context = click.get_current_context()
    unfit = {name for name in context.params if (name in _FOR_POSTS) != for_posts} - _FOR_BOTH
    for option in context.command.params:
        if option.name in unfit and context.params[option.name] not in (None, False, ()):
            wanted = "judging a run" if for_posts else "labelling a file of posts"
            raise click.UsageError(
                f"{option.opts[0]} is for {wanted}, which {context.params['run']} is not."
            )
    return {name: value for name, value in arguments.items() if name not in unfit}


def judge(
    run: str,
    judgements: tuple[str, ...],
    by: str | None,
    sample: int | None,
    *,
    port: int,
    no_browser: bool,
) -> None:
    from harness.api import review_pages, reviewing, runs
    from harness.report.terminal.judged import show_judged

    opened = runs.load_run(run)
    review = reviewing.open_review(opened, judgements, by=by)
    server = review_pages.serve_review(review, sample=sample, port=port)
    _serve(server, review.log.path, no_browser=no_browser, as_json=False)
    review.refresh()
    if review.judgements:
        show_judged(opened.with_judgements(review.judgements).summary)
        note(f"To apply the verdicts to any run, pass --judgements {review.log.path}")


def label(file: str, *, no_browser: bool, as_json: bool, **arguments: Any) -> None:
    from harness.api import review_pages
    from harness.review.first_gold.exporting import ENDINGS
    from harness.review.first_gold.gold_file import GoldFile

    settings = options.settings(arguments)
    out, by, port = (settings.pop(name, None) for name in ("out", "by", "port"))
    if tool := settings.pop("export", None):
        out = out or _beside(file, f"{tool}{ENDINGS[tool]}")
        exported = review_pages.export_suggestions(file, out, tool, **settings)
        if as_json:
            click.echo(json.dumps(exported._asdict(), default=str))
        note(labelling_notes.after_export(exported))
        return
    out = Path(out or _beside(file, "gold.jsonl"))
    server = review_pages.serve_labelling(file, out, by=by, port=port, **settings)
    _serve(server, out, no_browser=no_browser, as_json=as_json)
    finished = list(GoldFile(out).posts().values())
    schema, language = settings.get("schema"), settings.get("language")
    note(labelling_notes.after_labelling(finished, file, out, schema, language))


def _serve(server: "ReviewServer", saved_in: Path, *, no_browser: bool, as_json: bool) -> None:
    """Print the address, open it if there is a desktop, and wait for Ctrl-C."""
    with server, suppress(KeyboardInterrupt):
        note(f"Your work is saved in {saved_in} as you go. Stop with Ctrl-C. The page is at:")
        click.echo(json.dumps({"url": server.url, "out": str(saved_in)}) if as_json else server.url)
        if not no_browser:
            open_on_desktop(server.url)
        while True:
            time.sleep(3600)


def _beside(file: str, ending: str) -> Path:
    """The labels of `phrases.jsonl` go in `phrases.gold.jsonl`."""
    path = Path(file)
    return path.parent / f"{path.stem}.{ending}"
