"""The `harness` command. Commands import the library only when they run, so help is instant."""

import io
import os
import sys
from contextlib import suppress
from typing import Any

import click

from harness import __version__
from harness.cli.cache import cache
from harness.cli.corpus import extract, insights
from harness.cli.data import agree, data
from harness.cli.history import runs
from harness.cli.inspecting import audit, compare, coverage, report
from harness.cli.reviewing import review
from harness.cli.running import demo, init, optimize, prompts, run
from harness.runtime.errors import HarnessError
from harness.runtime.memory import infrequent_gc
from harness.runtime.progress import note

INTERRUPTED = 130
_EXPERIMENT_COMMANDS = (
    demo,
    init,
    run,
    runs,
    prompts,
    compare,
    audit,
    review,
    report,
    coverage,
    optimize,
)
_OTHER_STEPS = {
    "label": "review POSTS",
    "judge": "review RUN",
    "prevalence": "insights FILE --labelled SAMPLE",
    "paper": "report RUN --paper DIR",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # They are listed in the order of use, not by name.

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        """A step of the study that is not a command of its own leads to the one that does it."""
        elsewhere = _OTHER_STEPS | {step: f"data {step}" for step in data.commands}
        if name in elsewhere and not ctx.resilient_parsing:
            ctx.fail(f"No such command {name!r}. Did you mean `harness {elsewhere[name]}`?")
        return super().get_command(ctx, name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HarnessError as error:
            note(f"Error: {error}")
            sys.exit(error.exit_status)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except OSError as error:
            note(f"Error: {error.filename or 'A file'}: {error.strerror}.")
            sys.exit(HarnessError.exit_status)
        except KeyboardInterrupt:
            note("\nInterrupted. Every reply that arrived is cached; the same command resumes.")
            sys.exit(INTERRUPTED)


@click.group(
    cls=_Commands,
    commands=[*_EXPERIMENT_COMMANDS, extract, insights, data, agree, cache],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="harness")
def harness() -> None:
    """Compare prompts, models and baselines that extract keyphrases from posts."""


@infrequent_gc()
def main() -> None:
    # Looking for plugins and starting BLAS threads slow every start, and gain nothing here.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A locale's encoding may lack our tables' signs.
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    try:
        harness()
    except SystemExit as exit_request:
        # Files are closed by now. Freeing a large run object by object would take seconds.
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(exit_request.code if isinstance(exit_request.code, int) else 0)
