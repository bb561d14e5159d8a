"""Running an experiment: from settings to predictions."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from harness import __version__
from harness.analysis.table import Table
from harness.data.dataset import Dataset
from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.experiment.entrants import Entrant, perform
from harness.experiment.lineup import lineup
from harness.experiment.manifest import Manifest, library_versions
from harness.experiment.race import race
from harness.experiment.result import Run
from harness.experiment.settings import Experiment
from harness.experiment.study import Study, dataset
from harness.llm.cache import cache_folder
from harness.llm.estimate import Estimate, estimate
from harness.llm.rehearsal import Rehearsal
from harness.llm.request import Request
from harness.runtime.errors import InputError
from harness.runtime.progress import counted, note
from harness.systems.base import Context, System
from harness.systems.imported import Imported
from harness.text.embeddings import Encoder
from harness.text.guessing import language_doubt

_NEED_NO_GOLD = (
    "system", "coverage", "faithful_words", "faithful_meaning", "repeated_words",
    "mutual_similarity",
)  # fmt: skip


def run(experiment: Experiment) -> Run:
    if experiment.race and experiment.repeats > 1:
        raise InputError("A race compares one draw of each system. Drop --race or --repeats.")
    study = Study(experiment)
    systems = lineup(experiment)
    _check(systems, study)
    if experiment.encoder:  # a missing extra or model must show before any call is paid for
        Encoder(experiment.encoder, cache_folder(experiment.cache))
    if skipped := len(study.data) - len(study.data.labelled()):
        note(f"Not scored, having no labels: {counted(skipped, 'post')}. `[]` means no keyphrases.")
    if study.gold_columns:
        note(f"Hidden from systems, as they give the gold away: {', '.join(study.gold_columns)}.")
    if len(splits := {post.split or "(none)" for post in study.posts}) > 1:
        note(f"Scoring these splits together: {', '.join(sorted(splits))}. --split chooses one.")
    if doubt := language_doubt((post.content for post in study.posts), experiment.language):
        note(doubt)
    with study.context() as context:
        # A system made of others may call while it is fitted, so its mistakes are looked for first.
        asked = [r for each in systems if each.members for r in rehearse(study, each, context)]
        context.client.check(asked)
        entrants = [study.enter(system, context) for system in systems]
        made = manifest(study, entrants)
        if experiment.race:
            predictions = race(study, entrants, Run(made, [], {}, cache=experiment.cache), context)
        else:
            predictions = perform(entrants, study.asked, context)
    result = Run(made, study.posts, predictions, cache=experiment.cache)
    result.datasets = {name: given for name, given in experiment if isinstance(given, Dataset)}
    return result


def _check(systems: Sequence[System], study: Study) -> None:
    for system in systems:
        for name in {part.name for part in system.parts()}.intersection(study.extracted_by):
            raise InputError(
                f"The gold in {study.data.source} is the output of {name}, so {system.name} would "
                "be scored against its own answers. Leave it out of this run."
            )
        if isinstance(system, Imported):
            system.check(study.posts)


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


def reference_free(experiment: Experiment) -> Table:
    """Measure phrases against their posts alone, by running as if no post had any gold."""
    data = dataset(experiment.data, experiment.columns)
    own = {post.id: Prediction(tuple(post.gold)) for post in data.labelled()}
    if not (own or experiment.predictions):
        raise InputError(f"No post in {data.source} has keyphrases. Pass --predictions.")
    posts = data.posts if experiment.predictions else data.labelled()
    blank = Dataset(Post(id=p.id, title=p.title, text=p.text, keyphrases=()) for p in posts)
    systems = [] if experiment.predictions else [Imported(Path(data.source).stem, [own], {})]
    result = run(experiment.model_copy(update={"data": blank, "systems": systems}))
    return [
        {name: row[name] for name in _NEED_NO_GOLD} | {"posts": len(result.scored_posts)}
        for row in result.rows("metrics")
    ]


def manifest(study: Study, entrants: Sequence[Entrant]) -> Manifest:
    experiment = study.experiment
    return Manifest(
        harness=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        scoring=experiment.scoring(),
        settings=experiment.record(),
        schema=study.schema,
        known_terms=study.known_terms(),
        directory=str(Path.cwd()),
        inputs=study.input_hashes(),
        versions=library_versions(),
        systems={entrant.name: entrant.describe() for entrant in entrants},
    )
