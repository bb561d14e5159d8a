import json
from typing import Any

import click

from harness.cli import options
from harness.runtime.progress import printable


@click.command()
@click.argument("name", required=False, metavar="[PROMPT]")
@click.option("--prompt", metavar="NAME|FILE", help="The same as PROMPT.")
@click.option("--post", metavar="ID", help="[default: the first scored post]")
@click.option("--experiment", metavar="FILE", help="Take the posts and settings from this file.")
@options.data
@options.prompting
@options.as_json
@options.columns
def prompts(
    name: str | None, prompt: str | None, experiment: str | None, as_json: bool, **given: Any
) -> None:
    """List the prompts, or show what one would send.

    The post comes from --data, an experiment.yaml in this folder, or else the demo set.
    """
    from harness.api import runs

    if not (prompt := prompt or name):
        listed = runs.prompts()
        lines = [f"{name:<27}{about}" for name, about in listed.items()]
        click.echo(json.dumps(listed) if as_json else "\n".join(lines))
        return
    experiment = options.experiment_file(experiment, given)
    messages = runs.messages(prompt, experiment, **options.settings(given))
    if as_json:
        click.echo(json.dumps({"messages": [message._asdict() for message in messages]}))
        return
    for role, content in messages:
        click.secho(f"--- {role} ---", bold=True)
        click.echo(printable(content) + "\n")
