"""The notes that commands print on stderr beside their output, even when that output is JSON."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from harness.results.locating import JUDGEMENTS
from harness.runtime.progress import counted

if TYPE_CHECKING:
    from harness.data.curation.flow import Flow
    from harness.extraction.extractor import Extraction
    from harness.optimization.search import Optimization
    from harness.report.run import Run

DEMO_REPLAY = (
    "These are a real model's recorded replies (SmolLM3-3B) on synthetic, model-labelled posts.\n"
    "Nothing is downloaded or called. To try a model yourself, add --model.\n"
)
DEMO_TRIAL = "The posts are synthetic and model-labelled, so this shows only how the tool works.\n"
FRESH_PSEUDONYMS = (
    "These pseudonyms hold for this output alone. To follow authors across files, pass --salt-file."
)
ALIASES = "Check each before pasting it into the schema. None come from test posts."


def after_run(run: "Run") -> str:
    saved = f"Saved in {run.folder}. Open {run.folder}/report.html to see the posts."
    return "\n".join([*run.summary.notes, saved])


def unapplied_verdicts(run: "Run", passed: Sequence[str]) -> list[str]:
    """Point to the verdicts that `review` saved in the run's folder, unless they were applied."""
    made_with = run.manifest.settings.get("judgements", ())
    applied = list(map(Path, passed)) or [Path(run.manifest.directory, name) for name in made_with]
    if log := other_log(run.folder, applied):
        return [f"This leaves out the verdicts in {log}. To apply them, pass --judgements {log}"]
    return []


def other_log(folder: Path | None, files: Sequence[Path]) -> Path | None:
    """Return the file of verdicts in a run's folder, if there is one that is not among `files`."""
    log = folder and folder / JUDGEMENTS
    return log if log and log.exists() and log.resolve() not in map(Path.resolve, files) else None


def after_search(search: "Optimization") -> str:
    if search.test:
        notes, source = search.test.notes, ["--run", search.folder]
    else:
        notes, source = [], ["--experiment", search.folder, "--system", "optimized"]
    saved = f"The systems and their templates are in {search.folder}/experiment.yaml"
    apply = f"To apply it: harness extract FILE {shlex.join(source)} --out OUT.jsonl"
    return "\n".join([*notes, saved, apply])


def after_extraction(extraction: "Extraction", out: str) -> str:
    if extraction.complete:
        return f"To see what the posts are about: harness insights {shlex.quote(out)}"
    reason = max(extraction.errors, key=extraction.errors.__getitem__, default="no answer")
    return f"The extraction is incomplete: {reason}.\nMend that, and run it again."


def after_paper(folder: Path) -> str:
    return f"The tables, the figures and methods.md are in {folder}"


def after_curating(flow: "Flow") -> str:
    reasons = [f"{step.removed:,} {step.reason}" for step in flow.steps if step.removed]
    strata = [f"{stratum.name} {stratum.drawn:,} of {stratum.posts:,}" for stratum in flow.strata]
    splits = [f"{name} {count:,}" for name, count in flow.splits.items()]
    lists = {"Dropped": reasons, "Drawn": strata, "Splits": splits}
    details = [f"{label}: {', '.join(items)}." for label, items in lists.items() if items]
    return " ".join([f"Kept {flow.kept:,} of {counted(flow.read, 'post')}.", *details])
