import click


@click.command()
@click.argument("run")
@click.option("--out", metavar="PATH", help="[default: RUN/report.html; RUN/public with --no-text]")
@click.option(
    "--no-text",
    is_flag=True,
    help="For publication: a report and rescorable predictions, with no post, prompt or reply.",
)
def report(run: str, out: str | None, no_text: bool) -> None:
    """Rebuild a run's HTML report."""
    from harness.api import runs

    click.echo(runs.write_report(run, out, text=not no_text))
