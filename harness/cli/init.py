import click

from harness.runtime.progress import note


@click.command()
@click.argument("directory")
def init(directory: str) -> None:
    """Write an experiment to edit."""
    import shlex

    from harness.api import runs

    path = runs.init(directory)
    click.echo(path)
    note(
        "The posts beside it are synthetic and model-labelled. Put in your own posts, schema and "
        f"models, then:\n  harness run {shlex.quote(str(path))} --dry-run"
    )
