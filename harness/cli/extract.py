import shlex
import sys
from typing import Any

import click

from harness.cli import options
from harness.cli.run import INCOMPLETE, estimated
from harness.runtime.progress import note


@click.command()
@click.argument("file")
@click.option("--out", metavar="FILE", help="The JSON Lines file to write, or to carry on with.")
@click.option("--overwrite", is_flag=True, help="Start afresh, whatever --out holds.")
@click.option("--run", metavar="DIR", help="Apply this finished run's best system.")
@click.option("--experiment", metavar="FILE", help="Apply a system of this experiment.")
@click.option("--system", metavar="NAME", help="Which system of --run or --experiment.")
@click.option("--prompt", "prompts", multiple=True, metavar="NAME|FILE", help="[default: basic]")
@click.option(
    "--model", "models", multiple=True, help="A LiteLLM model, direct/NAME or local/REPOSITORY."
)
@click.option("--baseline", "baselines", multiple=True, metavar="NAME", help="Such as tfidf.")
@options.tagger
@options.train
@options.label
@options.metric
@click.option("--k", metavar="N|M", help="Phrases to keep.  [default: M, the system's answer]")
@click.option("--limit", type=int, help="Take a seeded sample of this many posts.")
@options.schema
@options.language
@options.seed
@options.prompting
@options.calls
@click.option("--batch", is_flag=True, help="Use the provider's slower, discounted batch API.")
@options.executor
@options.dry_run
@options.as_json
@options.columns
def extract(
    file: str, out: str | None, overwrite: bool, dry_run: bool, as_json: bool, **chosen: Any
) -> None:
    """Apply one system to unlabelled posts.

    Name it as for `run`, or take the best of a finished run. The same command resumes.
    """
    from harness.api import extracting

    settings = options.settings(chosen)
    if "experiment" in settings:
        settings["experiment"] = options.experiment_file(settings["experiment"], {})
    if dry_run:
        estimated([extracting.dry_extract(file, out, overwrite=overwrite, **settings)], as_json)
        return
    if not out:
        raise click.UsageError("Name the file to write with --out.")
    extraction = extracting.extract(file, out, overwrite=overwrite, **settings)
    if as_json:
        click.echo(extraction.model_dump_json())
    else:
        from harness.report.terminal.corpus import show_extraction

        show_extraction(extraction)
    if not extraction.complete:
        reason = max(extraction.errors, key=extraction.errors.__getitem__, default="no answer")
        note(f"The extraction is incomplete: {reason}.\nMend that, and run it again.")
        sys.exit(INCOMPLETE)
    note(f"To see what the posts are about: harness insights {shlex.quote(out)}")
