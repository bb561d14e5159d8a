"""Running experiments, and reading their results."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from harness.analysis.rows import Table
from harness.api.settings import CoverageSettings, RunSettings, Settings, with_settings
from harness.config import grid, json_schema
from harness.config.experiment import Config
from harness.config.specs import PromptSpec, Spec
from harness.data.config import Posts
from harness.data.dataset import Dataset
from harness.data.judgements.reading import Judgements
from harness.data.post import Post
from harness.data.prediction import Message, Prediction
from harness.llm.cache import Cache
from harness.llm.dry_run import DryRunClient
from harness.llm.estimate import Estimate
from harness.llm.model import Model
from harness.prompting.sources import built_in
from harness.report.export import to_csv
from harness.report.html import write_page
from harness.report.pages.run_page import RunPage
from harness.report.publication import publish
from harness.report.run import Run
from harness.results import folder, tables
from harness.results.comparison import RunComparison
from harness.results.editable import editable_files
from harness.results.gates import Gates, gated
from harness.results.locating import names_run
from harness.results.rerun import NO_REPLAY, Replay, rerun
from harness.runner import running
from harness.runner.context import open_context
from harness.runner.fitting import FittedSystem
from harness.runner.kept_posts import kept_posts
from harness.runner.splits import Splits
from harness.runtime.documents import validate
from harness.runtime.errors import InputError, suggest
from harness.runtime.memory import gc_paused, infrequent_gc
from harness.runtime.paths import FilePath, bundled, write_text
from harness.runtime.progress import note
from harness.systems.base import System
from harness.systems.imported import Imported

AnyRun = str | PathLike[str]
"""A run's folder or name, or what `run` or `optimize` returned."""
_NEED_NO_GOLD = (
    "system", "coverage", "faithful_words", "faithful_meaning", "repeated_words",
    "mutual_similarity",
)  # fmt: skip


@with_settings
@infrequent_gc()
def run(experiment: AnyRun | None = None, /, **settings: Unpack[RunSettings]) -> Run:
    """Predict, score, compare and write the run folder. `settings` override the file's.

    `experiment` may also name a run, such as `latest`, which is then run again as it was.
    """
    config, replay = _load(experiment, settings)
    return run_and_save(config, replay=replay)


def run_and_save(config: Config, part_of: object = None, replay: Replay = NO_REPLAY) -> Run:
    runtime = config.runtime
    with folder.claimed(runtime.out, overwrite=runtime.overwrite) if runtime.out else nullcontext():
        splits = Splits(config)
        result = Run.of(running.run(splits, part_of, replay))
        result.folder = runtime.out or folder.new_folder(runtime.name or "run")
        with gc_paused():
            scores, page = to_csv(result.rows("scores"), result.signature), RunPage(result).page()
            derived = {folder.SCORES: scores, folder.REPORT: page}
            posts = kept_posts(splits, every_post=result.manifest.read_every_post)
            folder.save(result, result.summary, result.folder, derived, posts)
    inputs = {"data": config.data.posts, "train": config.data.train}
    result.datasets = {name: posts for name, posts in inputs.items() if isinstance(posts, Dataset)}
    return result


@with_settings
@infrequent_gc()
def dry_run(experiment: AnyRun | None = None, /, **settings: Unpack[RunSettings]) -> list[Estimate]:
    """What `run` would send and cost, for each system."""
    return running.dry_run(*_load(experiment, settings))


@with_settings
def demo(**settings: Unpack[RunSettings]) -> Run:
    """Replay the reference study: a real model's recorded replies on the built-in posts.

    With `models`, run a short trial of those models on the same posts instead.
    """
    if settings.get("models"):
        return run(demo_experiment(), **settings)
    config = Config.load(demo_experiment().with_name("reference.yaml"), **settings)
    with Cache(config.runtime.cache) as cache:
        cache.load(demo_experiment().with_name("replies.jsonl"))
    return run_and_save(config.updated(offline=True))


def demo_experiment() -> Path:
    return bundled("datasets") / "demo" / "experiment.yaml"


def load_run(path: AnyRun, *, cache: FilePath | None = None, judgements: Judgements = ()) -> Run:
    """Open a run folder. It needs neither the dataset nor cached replies.

    `judgements` take the place of any that the run was made with.
    """
    return _opened(Run.of(folder.load(path, cache)), judgements)


def compare(
    before: AnyRun,
    after: AnyRun,
    pairs: Sequence[tuple[str, str]] = (),
    *,
    metric: str | None = None,
    max_drop: float | None = None,
    min_f1: float | None = None,
    cache: FilePath | None = None,
    judgements: Judgements = (),
) -> RunComparison:
    """What changed between two runs, in their own metric or in `metric`.

    Systems are paired by name, unless `pairs` says otherwise. The result has `passed` unless a
    system is significantly worse, or drops by more than `max_drop` if that is set, or has an F1
    below `min_f1`. Both are also compared under `judgements`, or else under those of `after`.
    """
    gates = validate(Gates, {"max_drop": max_drop, "min_f1": min_f1})
    with gc_paused():
        sides = (s if isinstance(s, Run) else load_run(s, cache=cache) for s in (before, after))
        first, second = (side.rescored(metric=metric) if metric else side for side in sides)
        return gated(first, _opened(second, judgements), pairs, gates)


def write_report(
    run: AnyRun,
    out: FilePath | None = None,
    *,
    text: bool = True,
    judgements: Judgements = (),
) -> Path:
    """Write the HTML report and return its path.

    Without `text`, `out` is a folder, which also gets predictions that can be scored again.
    """
    opened = _opened(run, judgements)
    home = opened.folder or Path()
    with gc_paused():
        if not text:
            return publish(opened, Path(out) if out else home / "public")
        return write_page(Path(out) if out else home, folder.REPORT, RunPage(opened).page())


@with_settings
def coverage(
    data: Posts,
    predictions: Sequence[FilePath] | FilePath = (),
    **settings: Unpack[CoverageSettings],
) -> Table:
    """The metrics that need no gold, for predictions or else for the posts' own keyphrases."""
    config = Config.load(data=data, predictions=predictions, **{"embeddings": True, **settings})
    dataset = config.data.read(config.data.posts)
    phrases = {post.id: Prediction(tuple(post.gold)) for post in dataset.labelled()}
    if not (phrases or predictions):
        raise InputError(f"No post in {dataset.source} has keyphrases. Pass --predictions.")
    posts = dataset.posts if predictions else dataset.labelled()
    no_gold = Dataset(Post(id=p.id, title=p.title, text=p.text, keyphrases=()) for p in posts)
    systems = [] if predictions else [Imported(Path(dataset.source).stem, [phrases], {})]
    results = running.run(Splits(config.updated(data=no_gold, systems=systems)))
    return [
        {name: row[name] for name in _NEED_NO_GOLD} | {"posts": len(results.scored_posts)}
        for row in tables.table(results, "metrics")
    ]


def init(directory: FilePath, *, run: AnyRun | None = None) -> Path:
    """Write an experiment to edit, and return the path of its file.

    It is a starter, or else that of `run`, with its schema and templates as they were.
    """
    starter = sorted(Path(json_schema.__file__).with_name("starter").iterdir())
    data = [demo_experiment().with_name(name) for name in ("posts.jsonl", "schema.yaml")]
    files = (
        editable_files(Path(run)) if run else {f.name: f.read_text("utf-8") for f in starter + data}
    )
    texts = {Path(directory, name): text for name, text in files.items()}
    texts[Path(directory, json_schema.FILE_NAME)] = json_schema.experiment_schema()
    for target in filter(Path.exists, texts):
        raise InputError(f"{target} already exists. Choose another folder.")
    for target, text in texts.items():
        write_text(target, text)
    return Path(directory, "experiment.yaml")


def prompts() -> dict[str, str]:
    """The built-in prompts, each with a line about it."""
    return built_in()


@with_settings
def messages(
    prompt: FilePath,
    experiment: AnyRun | None = None,
    *,
    post: str | None = None,
    **settings: Unpack[RunSettings],
) -> tuple[Message, ...]:
    """Exactly what `run` would send for one post: the one with this id, or the first scored."""
    if experiment is None and settings.get("data") is None:
        experiment = demo_experiment()
    config, _ = _load(experiment, settings)
    spec = _prompt_named(str(prompt), config).model_copy(update={"refine": None})
    entries = grid.entries(spec.resolved(config.prompt, lambda _: Model(model="any")))
    limits = config.data.train_limits
    first, *others = (e for entry in entries for e in grid.at_train_limits(entry, limits))
    if others:
        levels = ", ".join(f"{name}={level}" for name, level in first.levels.items())
        note(f"This is the first of {1 + len(others)} combinations: {levels}.")
    splits = Splits(config)
    posts = {known.id: known for known in splits.data}
    if post is not None and post not in posts:
        raise InputError(f"There is no post {post!r}. {suggest(post, list(posts)[:10])}")
    target = splits.posts[0] if post is None else posts[post]
    with open_context(config, splits.task, splits) as context:
        fitted = FittedSystem(
            first.system, splits, replace(context, client=DryRunClient(context.client))
        )
        requests = fitted.assign([splits.blinded(target)]).requests()
    return requests[0].messages if requests else ()


@with_settings
def fit(system: System | str, data: Posts, **settings: Unpack[Settings]) -> System:
    """A system fitted on a dataset's labelled posts, ready to `predict` new ones.

    It learns from the `train` split if there is one. It must be one that calls no model.
    """
    config = Config.load(data=data, **{**settings, "systems": [system]})
    for name in config.listed_settings():
        raise InputError(f"`fit` returns one system. Give `{name}` a single value.")
    fitted = deepcopy(config.build_systems()[0][-1])
    if fitted.calls_models:
        raise InputError(f"{fitted.name} calls a model, so it can only be used in a run.")
    splits = Splits(config, scored=False)
    with open_context(config, splits.task, splits) as context:
        fitted.fit(context.limited(fitted.train_limit))
    return fitted


def _load(experiment: AnyRun | None, settings: Mapping[str, Any]) -> tuple[Config, Replay]:
    path = Path(experiment) if experiment else None
    if path and names_run(path):
        return rerun(path, settings)
    return Config.load(path, **settings), NO_REPLAY


def _prompt_named(name: str, config: Config) -> Spec:
    """A prompt of the experiment, one that a run recorded, or else a built-in one or a file."""
    for listed in config.systems.prompts:
        if isinstance(listed, PromptSpec) and name in (listed.label, listed.prompt):
            return listed
    specs = (s for s in (*config.systems.prompts, *config.systems.others) if isinstance(s, Spec))
    for prompt in (prompt for spec in specs for prompt in spec.prompts()):
        if prompt.templates and Path(name).stem in ("", Path(prompt.prompt).stem):
            return prompt
    return Config.load(prompts=name).systems.prompts[0]


def _opened(run: AnyRun, judgements: Judgements = ()) -> Run:
    opened = run if isinstance(run, Run) else load_run(run)
    return opened.with_judgements(judgements) if judgements else opened
