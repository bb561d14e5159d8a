from typing import Any

import click

from harness.cli import options
from harness.cli.run import finish
from harness.runtime.progress import note


@click.command()
@click.option("--limit", type=int, help="How many of the 40 dev posts to score.  [default: 16]")
@click.option("--model", "models", multiple=True, help="In place of the embedded one. Repeatable.")
@options.calls
@options.out
@options.as_json
def demo(as_json: bool, **given: Any) -> None:
    """Run a whole study on built-in posts, with no key."""
    from harness.api import runs

    note(
        "The posts are synthetic and model-labelled, and the embedded SmolLM2-360M is a tiny "
        "model.\nThis shows the tool; it proves nothing about models or prompts.\n"
    )
    finish(runs.demo(**options.settings(given)), as_json)
