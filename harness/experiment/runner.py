"""Running an experiment: from settings to predictions."""

import random
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from harness import __version__
from harness.analysis.table import Table
from harness.data.dataset import Dataset
from harness.data.prediction import Prediction, Predictions
from harness.experiment.lineup import lineup
from harness.experiment.manifest import Manifest, library_versions
from harness.experiment.result import Run
from harness.experiment.settings import Experiment
from harness.experiment.study import Entrant, Study, Task, dataset
from harness.llm.cache import cache_folder
from harness.llm.client import Client
from harness.llm.estimate import Estimate, estimate
from harness.llm.rehearsal import Rehearsal
from harness.llm.request import Request
from harness.runtime.errors import InputError
from harness.runtime.progress import counted, note
from harness.scoring.board import samples
from harness.scoring.racing import Race
from harness.systems.base import Context, System
from harness.systems.imported import Imported
from harness.text.embeddings import Encoder


def run(experiment: Experiment) -> Run:
    study = Study(experiment)
    systems = lineup(experiment)
    if experiment.encoder:  # a missing extra or model must show before any call is paid for
        Encoder(experiment.encoder, cache_folder(experiment.cache))
    if skipped := len(study.data) - len(study.data.labelled()):
        note(f"Not scored, having no labels: {counted(skipped, 'post')}. `[]` means no keyphrases.")
    if len(splits := {post.split or "(none)" for post in study.posts}) > 1:
        note(f"Scoring these splits together: {', '.join(sorted(splits))}. --split chooses one.")
    with study.context() as context:
        # A system made of others may call while it is fitted, so its mistakes are looked for first.
        asked = [r for each in systems if each.members for r in rehearse(study, each, context)]
        context.client.check(asked)
        entrants = [study.enter(system, context) for system in systems]
        made = manifest(study, entrants)
        if experiment.race:
            predictions = _race(study, entrants, made, context.client)
        else:
            predictions = perform([each.task(study.asked) for each in entrants], context.client)
    return Run(made, study.posts, predictions, cache=experiment.cache)


def dry_run(experiment: Experiment) -> list[Estimate]:
    study = Study(experiment)
    systems = lineup(experiment)
    with study.context() as context:
        return estimate(
            {each.name: rehearse(study, each, context) for each in systems}, context.client
        )


def rehearse(study: Study, system: System, context: Context) -> list[Request]:
    """Every request that a system would make, in being fitted and in predicting."""
    client = Rehearsal(context.client)
    if system.calls_models:
        study.enter(system, replace(context, client=client)).task(study.asked).predict()
    return client.asked


def _race(study: Study, entrants: Sequence[Entrant], made: Manifest, client: Client) -> Predictions:
    """Predict a growing random sample, and stop asking the systems that are clearly behind."""
    if study.experiment.repeats > 1:
        raise InputError("A race compares one draw of each system. Drop --race or --repeats.")
    order = list(range(len(study.posts)))
    random.Random(study.experiment.seed).shuffle(order)
    race = Race([each.name for each in entrants], len(order), study.experiment.average)
    dropped = Prediction(status="dropped")
    found: Predictions = {}
    failing: set[str] = set()
    for start, end in pairwise([0, *race.looks]):
        batch, running = (
            order[start:end],
            [each for each in entrants if each.name in (*race.running, *failing)],
        )
        posts = [study.asked[n] for n in batch]
        answers = perform([each.task(posts) for each in running], client)
        for name, draws in answers.items():
            whole = found.setdefault(name, [[dropped] * len(order) for _ in draws])
            for kept, draw in zip(whole, draws, strict=True):
                for place, each in zip(batch, draw, strict=True):
                    kept[place] = each
        so_far = Run(
            made.model_copy(),
            [study.posts[n] for n in batch],
            answers,
            cache=study.experiment.cache,
        )
        # A system that answers nothing has not lost; the race goes on without it.
        failing |= answers.keys() - so_far.scored_systems
        race.running = [name for name in race.running if name not in failing]
        if race.running and so_far.scored_posts and end < len(order):
            terms = samples(so_far.primary, study.experiment.average)
            race.observe({name: each.mean(axis=0) for name, each in terms.items()})
    return found


def reference_free(experiment: Experiment) -> Table:
    """Measure phrases against their posts alone, by running as if no post had any gold."""
    data = dataset(experiment.data, experiment.columns)
    own = {post.id: Prediction(tuple(post.gold)) for post in data.labelled()}
    if not (own or experiment.predictions):
        raise InputError(f"No post in {data.source} has keyphrases. Pass --predictions.")
    posts = data.posts if experiment.predictions else data.labelled()
    blank = Dataset(post.model_copy(update={"keyphrases": (), "split": None}) for post in posts)
    systems = [] if experiment.predictions else [Imported(Path(data.source).stem, [own], {})]
    result = run(experiment.model_copy(update={"data": blank, "systems": systems}))
    kept = (
        "system",
        "coverage",
        "faithful_words",
        "faithful_meaning",
        "repeated_words",
        "mutual_similarity",
    )
    return [
        {name: row[name] for name in kept} | {"posts": len(result.scored_posts)}
        for row in result.rows("metrics")
    ]


def perform(tasks: Sequence[Task], client: Client) -> Predictions:
    """Whatever can fail for free goes first: rendering every prompt, then the call-free systems."""
    requests = [task.requests() for task in tasks]
    done = {t.name: t.predict() for t, asked in zip(tasks, requests, strict=True) if not asked}
    client.start([request for asked in requests for request in asked])
    del requests
    return {task.name: done.get(task.name) or task.predict() for task in tasks}


def manifest(study: Study, entrants: Sequence[Entrant]) -> Manifest:
    experiment = study.experiment
    return Manifest(
        harness=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        scoring=experiment.scoring(),
        settings=experiment.record(),
        schema=study.schema,
        known_terms=study.known_terms(),
        inputs=study.input_hashes(),
        versions=library_versions(),
        systems={entrant.name: entrant.describe() for entrant in entrants},
    )
