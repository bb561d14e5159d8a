"""Figures, and the bundle of tables, figures and methods for a paper."""

from os import PathLike
from pathlib import Path

from harness.analysis.corpus.insights import Insights
from harness.api.runs import AnyRun, load_run
from harness.report.figures.agreement import agreement_figures
from harness.report.figures.corpus import insights_figures
from harness.report.figures.figure import Figure
from harness.report.paper.agreement import agreement_bundle
from harness.report.paper.bundle import write_bundle
from harness.report.paper.corpus import insights_bundle
from harness.report.paper.run import run_bundle
from harness.report.run import Run
from harness.runtime.errors import InputError
from harness.runtime.memory import gc_paused
from harness.runtime.paths import FilePath
from harness.scoring.agreement import Agreement

Result = AnyRun | Insights | Agreement
"""What `run`, `optimize`, `insights` or `agree` returns, or a run's folder."""


def figures(result: Result, *, phrase: str | None = None) -> dict[str, Figure]:
    """Give every figure of a result by name. For insights, `phrase` gets figures of its own."""
    match _opened(result, phrase):
        case Run() as run:
            return run.figures
        case Insights() as insights:
            return insights_figures(insights, phrase)
        case agreement:
            return agreement_figures(agreement)


def write_paper(result: Result, folder: FilePath, *, phrase: str | None = None) -> Path:
    """Write a result's tables, figures and `methods.md` into a folder, and return its path.

    They hold no post text and no local path. For insights, `phrase` gets figures of its own.
    """
    with gc_paused():
        match _opened(result, phrase):
            case Run() as run:
                bundle = run_bundle(run)
            case Insights() as insights:
                bundle = insights_bundle(insights, phrase)
            case agreement:
                bundle = agreement_bundle(agreement)
    return write_bundle(bundle, Path(folder))


def _opened(result: Result, phrase: str | None) -> Run | Insights | Agreement:
    if not isinstance(result, Run | Insights | Agreement | str | PathLike):
        raise InputError("Pass what `run`, `insights` or `agree` returned, or a run's folder.")
    if phrase and not isinstance(result, Insights):
        raise InputError("Only the figures of insights can follow a `phrase`.")
    return result if isinstance(result, Run | Insights | Agreement) else load_run(result)
