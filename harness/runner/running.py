"""Running an experiment, from its config to its results, and counting its calls beforehand."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness import __version__
from harness.config.experiment import Config
from harness.config.specs import Spec
from harness.data.curation.flow import flow_of
from harness.data.judgements.reading import read_judgements
from harness.data.judgements.record import Judgement
from harness.llm.dry_run import DryRunClient
from harness.llm.estimate import Estimate, Estimator
from harness.llm.ledger import forget_spending
from harness.llm.request import Request
from harness.results.manifest import Manifest, library_versions
from harness.results.rerun import NO_REPLAY, Replay
from harness.results.results import Results
from harness.runner.context import open_context
from harness.runner.fitting import FittedSystem, count_draws, predict_draws
from harness.runner.racing import race
from harness.runner.splits import Splits
from harness.runtime.errors import InputError
from harness.runtime.progress import counted, note
from harness.scoring.config import ScoringConfig
from harness.systems.base import Context, System
from harness.systems.imported import Imported
from harness.systems.prompted import Prompted
from harness.text.embeddings import Encoder
from harness.text.language_detection import language_doubt

# Scoring the same answers in another way, or correcting a price, does not renew a budget.
_SAME_WORK = {"models", "judgements", *ScoringConfig.model_fields} - {"seed"}


def run(splits: Splits, part_of: object = None, replay: Replay = NO_REPLAY) -> Results:
    """A run that is `part_of` some larger work spends from the budget of that work."""
    config = splits.config
    if config.systems.race and config.systems.repeats > 1:
        raise InputError("A race compares one draw of each system. Drop --race or --repeats.")
    systems, specs = _build_systems(config, splits)
    _check(systems, specs, splits)
    _describe_posts(splits)
    judgements = _judgements(config, replay)
    with open_context(config, splits.task, splits, replay.replies) as context:
        if config.scoring.encoder:  # a missing extra or model must show before any call is paid for
            Encoder(config.scoring.encoder, context.cache)
        client, work = context.client, part_of or work_of(splits, systems)
        client.ledger.resume(context.cache, work)
        # A system made of others may call while it is fitted, so its mistakes are looked for first.
        for system in systems:
            if system.members:
                client.check(planned_requests(system, splits, context))
        fits = [FittedSystem(system, splits, context) for system in systems]
        manifest = new_manifest(splits, fits, specs)
        if config.systems.race:
            predictions = race(
                fits, splits, Results(manifest, [], {}, cache=context.cache), context
            )
        else:
            predictions = predict_draws(systems, fits, splits, context)
        manifest.systems = {fitted.name: fitted.info() for fitted in fits}  # with guessed themes
        manifest.specs = _written(specs)  # with any template that was chosen while rendering
        manifest.read_every_post = context.read_every_post
        manifest.spending = client.ledger.spending
        manifest.fitting = {
            fitted.name: fitted.spending for fitted in fits if fitted.spending.calls
        }
    manifest.judgements = judgements
    results = Results(manifest, splits.posts, predictions, cache=context.cache)
    if results.complete and work and not part_of:
        forget_spending(context.cache, work)
    return results


def dry_run(config: Config, replay: Replay = NO_REPLAY) -> list[Estimate]:
    splits = Splits(config)
    systems, _ = _build_systems(config, splits)
    _judgements(config, replay)
    with open_context(config, splits.task, splits, replay.replies) as context:
        context.client.ledger.resume(context.cache, work_of(splits, systems), read_only=True)
        estimator, repeats = Estimator(context.client), config.systems.repeats
        estimates = [
            estimator.estimate(
                system.name,
                planned_requests(system, splits, context),
                most_draws=repeats // count_draws(system, splits),
            )
            for system in systems
        ]
        estimator.note_if_over_budget()
    return estimates


def planned_requests(system: System, splits: Splits, context: Context) -> list[Request]:
    """Every request that a system would make, in being fitted and in predicting."""
    client = DryRunClient(context.client)
    if system.calls_models:
        context = replace(context, client=client)
        predict_draws([system], [FittedSystem(system, splits, context)], splits, context)
    return client.asked


def work_of(splits: Splits, systems: Sequence[System]) -> dict[str, Any] | None:
    """Identify the work that a budget is for. A command that repeats it shares that budget."""
    runtime = splits.config.runtime
    if runtime.budget is None:
        return None
    prompted = [part for system in systems for part in system.parts() if isinstance(part, Prompted)]
    return {
        "settings": {k: v for k, v in splits.config.fingerprint().items() if k not in _SAME_WORK},
        "out": runtime.out and runtime.out.resolve(),
        "posts": [posts.digest() for posts in splits.datasets],
        "systems": [system.name for system in systems],
        "prompts": [(part.template.sources, part.model.public().settings()) for part in prompted],
    }


def new_manifest(
    splits: Splits, fits: Sequence[FittedSystem], specs: Mapping[str, Spec]
) -> Manifest:
    config = splits.config
    return Manifest(
        harness=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        scoring=config.scoring,
        settings=config.record(),
        schema=splits.task.schema,
        known_terms=splits.known_terms(),
        directory=str(Path.cwd()),
        inputs=splits.input_hashes(),
        flow=flow_of(config.data.posts, len(splits.data)),
        versions=library_versions(),
        systems={fitted.name: fitted.info() for fitted in fits},
        specs=_written(specs),
    )


def _judgements(config: Config, replay: Replay) -> list[Judgement] | None:
    """Read the judgements before any call is paid for. No system ever sees them."""
    return read_judgements(config.data.judgements) if config.data.judgements else replay.judgements


def _written(specs: Mapping[str, Spec]) -> dict[str, dict[str, Any] | str]:
    return {name: spec.written() for name, spec in specs.items()}


def _build_systems(config: Config, splits: Splits) -> tuple[list[System], dict[str, Spec]]:
    """Build the systems. Of the train limits that cover every post, only the first is kept."""
    limits = config.data.train_limits
    if too_large := [limit for limit in limits if limit >= len(splits.learnable)]:
        config = config.updated(train_limit=tuple(n for n in limits if n <= too_large[0]))
        if too_large[-1] > len(splits.learnable):
            posts = counted(len(splits.learnable), "post")
            note(f"--train-limit {too_large[-1]} is more than the {posts} to learn from.")
    systems, specs = config.build_systems()
    if len(limits) > 1 and not any(system.learns for system in systems):
        note("There is no learning curve, since none of these systems learns from labelled posts.")
    return systems, specs


def _check(systems: Sequence[System], specs: Mapping[str, Spec], splits: Splits) -> None:
    for system in systems:
        names = {part.name for part in system.parts()}
        if splits.extracted_by and system.name in specs:  # its name without its label
            names.add(specs[system.name].model_copy(update={"label": None}).build().name)
        for name in names.intersection(splits.extracted_by):
            raise InputError(
                f"The gold in {splits.data.source} is the output of {name}, so {system.name} would "
                "be scored against its own answers. Leave it out of this run."
            )
        if isinstance(system, Imported):
            system.check(splits.posts)


def _describe_posts(splits: Splits) -> None:
    if skipped := len(splits.data) - len(splits.data.labelled()):
        note(f"Not scored, having no labels: {counted(skipped, 'post')}. `[]` means no keyphrases.")
    if splits.gold_columns:
        note(
            f"Hidden from systems, as they give the gold away: {', '.join(splits.gold_columns)}. "
            "If one is really an input, name it with --show-column."
        )
    if len(names := {post.split or "(none)" for post in splits.posts}) > 1:
        note(f"Scoring these splits together: {', '.join(sorted(names))}. --split chooses one.")
    texts = (post.content for post in splits.posts)
    if doubt := language_doubt(texts, splits.config.scoring.language):
        note(doubt)
