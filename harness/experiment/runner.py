"""Running an experiment: from settings to predictions."""

from collections.abc import Sequence
from datetime import UTC, datetime

from harness import __version__
from harness.data.prediction import Predictions
from harness.experiment.lineup import lineup
from harness.experiment.manifest import Manifest, library_versions
from harness.experiment.result import Run
from harness.experiment.settings import Experiment
from harness.experiment.study import Entrant, Study, Task
from harness.llm.client import Client
from harness.llm.estimate import Estimate, estimate
from harness.runtime.progress import counted, note


def run(experiment: Experiment) -> Run:
    study = Study(experiment)
    systems = lineup(experiment)
    if skipped := len(study.data) - len(study.data.labelled()):
        note(f"Not scored, having no labels: {counted(skipped, 'post')}. `[]` means no keyphrases.")
    with study.context() as context:
        entrants = [study.enter(system, context) for system in systems]
        predictions = perform([entrant.task(study.asked) for entrant in entrants], context.client)
    return Run(manifest(study, entrants), study.posts, predictions)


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
