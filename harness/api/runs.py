"""Running experiments, and reading their results."""

import shutil
from collections.abc import Sequence
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.analysis.table import Table
from harness.data.dataset import Dataset
from harness.data.prediction import Message
from harness.results import comparison, folder
from harness.runner import running
from harness.results.comparison import RunComparison
from harness.config.systems import built, lineup
from harness.results.results import Run
from harness.config.experiment import Experiment
from harness.runner.splits import Splits
from harness.llm.dry_run import DryRunClient
from harness.llm.estimate import Estimate
from harness.llm.model import Model
from harness.prompting.sources import built_in
from harness.report.export import to_csv
from harness.report.html import write_page
from harness.report.payload import Payload
from harness.report.publication import publish
from harness.runtime.errors import InputError, suggest
from harness.runtime.memory import bulk, collecting_rarely
from harness.runtime.paths import bundled, replacing
from harness.systems.base import System

Where = str | Path


@collecting_rarely()
def run(experiment: Where | None = None, /, **settings: Any) -> Run:
    """Predict, score, compare and write the run folder. `settings` override the file's."""
    return run_and_save(Experiment.load(experiment, **settings))


def run_and_save(experiment: Experiment, part_of: object = None) -> Run:
    out = experiment.out
    with folder.claimed(out, overwrite=experiment.overwrite) if out else nullcontext():
        return _save(running.run(experiment, part_of), experiment)


@collecting_rarely()
def dry_run(experiment: Where | None = None, /, **settings: Any) -> list[Estimate]:
    """What `run` would send and cost, for each system."""
    return running.dry_run(Experiment.load(experiment, **settings))


def demo(**settings: Any) -> Run:
    """The study on the built-in posts and the embedded model."""
    return run(demo_experiment(), **settings)


def demo_experiment() -> Path:
    return bundled("datasets") / "demo" / "experiment.yaml"


def load_run(path: Where, *, cache: Where | None = None) -> Run:
    """Open a run folder. It needs neither the dataset nor cached replies."""
    return folder.load(path, cache)


def compare(
    before: Run | Where, after: Run | Where, pairs: Sequence[tuple[str, str]] = ()
) -> RunComparison:
    """What changed between two runs. Systems are paired by name, unless `pairs` says otherwise."""
    with bulk():
        return comparison.compare(_opened(before), _opened(after), pairs)


def write_report(run: Run | Where, out: Where | None = None, *, text: bool = True) -> Path:
    """Write the HTML report and return its path.

    Without `text`, `out` is a folder, which also gets predictions that can be scored again.
    """
    opened = _opened(run)
    home = opened.folder or Path()
    with bulk():
        if not text:
            return publish(opened, Path(out) if out else home / "public")
        return write_page(Path(out) if out else home, folder.REPORT, Payload(opened).page())


def coverage(
    data: Dataset | Where, predictions: Sequence[Where] | Where = (), **settings: Any
) -> Table:
    """The metrics that need no gold, for predictions or else for the posts' own keyphrases."""
    chosen = Experiment.load(data=data, predictions=predictions, **{"embeddings": True} | settings)
    return running.reference_free(chosen)


def init(directory: Where) -> Path:
    """Write an experiment to edit, and return the path of its file."""
    starter = Path(folder.__file__).with_name("starter")
    data = [demo_experiment().with_name(name) for name in ("posts.jsonl", "schema.yaml")]
    copies = {Path(directory, file.name): file for file in (*sorted(starter.iterdir()), *data)}
    for target in filter(Path.exists, copies):
        raise InputError(f"{target} already exists. Choose another folder.")
    for target, source in copies.items():
        with replacing(target) as draft:
            shutil.copyfile(source, draft)
    return Path(directory, "experiment.yaml")


def prompts() -> dict[str, str]:
    """The built-in prompts, each with a line about it."""
    return built_in()


def messages(
    prompt: Where, experiment: Where | None = None, *, post: str | None = None, **settings: Any
) -> tuple[Message, ...]:
    """Exactly what `run` would send for one post: the one with this id, or the first scored."""
    if experiment is None and settings.get("data") is None:
        experiment = demo_experiment()
    chosen = Experiment.load(experiment, **settings)
    named = [p for p in chosen.prompts if str(prompt) in (p.label, p.prompt)]
    wanted = named[0] if named else Experiment.load(prompts=prompt).prompts[0]
    splits = Splits(chosen)
    posts = {each.id: each for each in splits.data}
    if post is not None and post not in posts:
        raise InputError(f"There is no post {post!r}. {suggest(post, list(posts)[:10])}")
    target = splits.posts[0] if post is None else posts[post]
    with splits.context() as context:
        system = built(chosen, wanted.model_copy(update={"refine": None}), Model(model="any"))
        fitted = splits.fit(system, replace(context, client=DryRunClient(context.client)))
        requests = fitted.assign([splits.blinded(target)]).requests()
    return requests[0].messages if requests else ()


def fit(system: System | str, data: Any, **settings: Any) -> System:
    """A system fitted on a dataset's labelled posts, ready to `predict` new ones.

    It learns from the `train` split if there is one. It must be one that calls no model.
    """
    chosen = Experiment.load(data=data, systems=[system], **settings)
    [fitted] = deepcopy(lineup(chosen))
    if fitted.calls_models:
        raise InputError(f"{fitted.name} calls a model, so it can only be used in a run.")
    with Splits(chosen, scored=False).context() as context:
        fitted.fit(context)
    return fitted


def _opened(run: Run | Where) -> Run:
    return run if isinstance(run, Run) else load_run(run)


def _save(result: Run, experiment: Experiment) -> Run:
    out = result.folder = experiment.out or folder.new_folder(experiment.name or "run")
    with bulk():
        scores = to_csv(result.rows("scores"), result.signature)
        folder.save(result, out, {folder.SCORES: scores, folder.REPORT: Payload(result).page()})
    return result
