"""Running an experiment: from settings to predictions."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness import __version__
from harness.analysis.table import Table
from harness.data.dataset import Dataset
from harness.data.post import Post
from harness.data.prediction import Prediction, Predictions
from harness.runner.fitting import FittedSystem, predict_all
from harness.config.systems import lineup
from harness.results.manifest import Manifest, library_versions
from harness.runner.racing import race
from harness.results.results import Run
from harness.config.experiment import Experiment
from harness.runner.splits import Splits, dataset
from harness.llm.cache import cache_folder
from harness.llm.dry_run import DryRunClient
from harness.llm.estimate import Estimate, Estimator
from harness.llm.ledger import forget_spending
from harness.llm.request import Request
from harness.runtime.errors import InputError
from harness.runtime.progress import counted, note
from harness.systems.base import Context, System
from harness.systems.imported import Imported
from harness.systems.prompted import Prompted, with_sampling
from harness.text.embeddings import Encoder
from harness.text.language_detection import language_doubt

_NEED_NO_GOLD = (
    "system", "coverage", "faithful_words", "faithful_meaning", "repeated_words",
    "mutual_similarity",
)  # fmt: skip
_FREE_TO_CHANGE = {"budget", "cache", "concurrency", "offline", "overwrite", "timeout", "workers"}


def run(experiment: Experiment, part_of: object = None) -> Run:
    """A run that is `part_of` some larger work spends from the budget of that work."""
    if experiment.race and experiment.repeats > 1:
        raise InputError("A race compares one draw of each system. Drop --race or --repeats.")
    splits = Splits(experiment)
    systems = lineup(experiment)
    _check(systems, splits)
    if experiment.encoder:  # a missing extra or model must show before any call is paid for
        Encoder(experiment.encoder, cache_folder(experiment.cache))
    if skipped := len(splits.data) - len(splits.data.labelled()):
        note(f"Not scored, having no labels: {counted(skipped, 'post')}. `[]` means no keyphrases.")
    if splits.gold_columns:
        note(f"Hidden from systems, as they give the gold away: {', '.join(splits.gold_columns)}.")
    if len(splits := {post.split or "(none)" for post in splits.posts}) > 1:
        note(f"Scoring these splits together: {', '.join(sorted(splits))}. --split chooses one.")
    if doubt := language_doubt((post.content for post in splits.posts), experiment.language):
        note(doubt)
    with splits.context() as context:
        client = context.client
        work = part_of or work_of(splits, systems)
        client.ledger.resume(context.cache, work)
        # A system made of others may call while it is fitted, so its mistakes are looked for first.
        for system in systems:
            if system.members:
                client.check(planned_requests(splits, system, context))
        fitted_systems = [splits.fit(system, context) for system in systems]
        record = manifest(splits, fitted_systems)
        if experiment.race:
            empty = Run(record, [], {}, cache=experiment.cache)
            predictions = race(splits, fitted_systems, empty, context)
        else:
            predictions = _predict_draws(splits, systems, fitted_systems, context)
        record.spending = client.ledger.spending
        record.fitting = {fit.name: fit.fitting for fit in fitted_systems if fit.fitting.calls}
    result = Run(record, splits.posts, predictions, cache=experiment.cache)
    if result.complete and work and not part_of:
        forget_spending(context.cache, work)
    result.datasets = {name: posts for name, posts in experiment if isinstance(posts, Dataset)}
    return result


def _check(systems: Sequence[System], splits: Splits) -> None:
    for system in systems:
        for name in {part.name for part in system.parts()}.intersection(splits.extracted_by):
            raise InputError(
                f"The gold in {splits.data.source} is the output of {name}, so {system.name} would "
                "be scored against its own answers. Leave it out of this run."
            )
        if isinstance(system, Imported):
            system.check(splits.posts)


def work_of(splits: Splits, systems: Sequence[System]) -> dict[str, Any] | None:
    """What makes a repeated command the same work, whose budget it carries on spending."""
    if splits.experiment.budget is None:
        return None
    settings = splits.experiment.record()
    prompted = [part for system in systems for part in system.parts() if isinstance(part, Prompted)]
    return {
        "settings": {
            name: settings[name] for name in settings.keys() - _FREE_TO_CHANGE - {"models"}
        },
        "out": splits.experiment.out and splits.experiment.out.resolve(),
        "posts": [posts.digest() for posts in splits.sets],
        "systems": [system.name for system in systems],
        "prompts": [(part.template.sources, part.model.public().settings()) for part in prompted],
    }


def _predict_draws(
    splits: Splits, systems: Sequence[System], fits: Sequence[FittedSystem], context: Context
) -> Predictions:
    """Only a model's replies show that it rejects temperature 0, and so needs further draws."""
    predictions = predict_all(fits, splits.asked, context)
    for system, fitted in zip(systems, fits, strict=True):
        single = fitted.draws == 1 < splits.experiment.repeats
        if single and (sampling := with_sampling(system, predictions[fitted.name][0])):
            further = splits.fit(sampling, context, first_draw=1)
            fitted.fitting += further.fitting
            predictions[fitted.name] += predict_all([further], splits.asked, context)[fitted.name]
    return predictions


def dry_run(experiment: Experiment) -> list[Estimate]:
    splits = Splits(experiment)
    systems = lineup(experiment)
    with splits.context() as context:
        context.client.ledger.resume(context.cache, work_of(splits, systems), read_only=True)
        estimator, repeats = Estimator(context.client), experiment.repeats
        estimates = [
            estimator.estimate(
                system.name,
                planned_requests(splits, system, context),
                most_draws=repeats // system.draws(repeats),
            )
            for system in systems
        ]
        estimator.note_if_over_budget()
    return estimates


def planned_requests(splits: Splits, system: System, context: Context) -> list[Request]:
    """Every request that a system would make, in being fitted and in predicting."""
    client = DryRunClient(context.client)
    if system.calls_models:
        context = replace(context, client=client)
        _predict_draws(splits, [system], [splits.fit(system, context)], context)
    return client.asked


def reference_free(experiment: Experiment) -> Table:
    """Measure phrases against their posts alone, by running as if no post had any gold."""
    data = dataset(experiment.data, experiment.columns)
    gold = {post.id: Prediction(tuple(post.gold)) for post in data.labelled()}
    if not (gold or experiment.predictions):
        raise InputError(f"No post in {data.source} has keyphrases. Pass --predictions.")
    posts = data.posts if experiment.predictions else data.labelled()
    blank = Dataset(Post(id=p.id, title=p.title, text=p.text, keyphrases=()) for p in posts)
    systems = [] if experiment.predictions else [Imported(Path(data.source).stem, [gold], {})]
    result = run(experiment.model_copy(update={"data": blank, "systems": systems}))
    return [
        {name: row[name] for name in _NEED_NO_GOLD} | {"posts": len(result.scored_posts)}
        for row in result.rows("metrics")
    ]


def manifest(splits: Splits, fitted_systems: Sequence[FittedSystem]) -> Manifest:
    experiment = splits.experiment
    return Manifest(
        harness=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        scoring=experiment.scoring(),
        settings=experiment.record(),
        schema=splits.schema,
        known_terms=splits.known_terms(),
        directory=str(Path.cwd()),
        inputs=splits.input_hashes(),
        versions=library_versions(),
        systems={fitted.name: fitted.describe() for fitted in fitted_systems},
    )
