"""Running an experiment: from settings to predictions."""

from collections.abc import Sequence
from datetime import UTC, datetime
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
from harness.runtime.errors import InputError
from harness.runtime.progress import counted, note
from harness.systems.imported import Imported
from harness.text.embeddings import Encoder


def run(experiment: Experiment) -> Run:
    study = Study(experiment)
    systems = lineup(experiment)
    if experiment.encoder:  # a missing extra or model must show before any call is paid for
        Encoder(experiment.encoder, cache_folder(experiment.cache))
    if skipped := len(study.data) - len(study.data.labelled()):
        note(f"Not scored, having no labels: {counted(skipped, 'post')}. `[]` means no keyphrases.")
    with study.context() as context:
        entrants = [study.enter(system, context) for system in systems]
        predictions = perform([entrant.task(study.asked) for entrant in entrants], context.client)
    return Run(manifest(study, entrants), study.posts, predictions, cache=experiment.cache)


def dry_run(experiment: Experiment) -> list[Estimate]:
    study = Study(experiment)
    systems = lineup(experiment)
    with study.context() as context:
        requests = {
            system.name: study.enter(system, context).task(study.asked).requests()
            if system.calls_models
            else []
            for system in systems
        }
        return estimate(requests, context.client)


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
