"""Restoring a system of a finished run, as it was when it was scored."""

from pathlib import Path
from typing import Any

from harness.data.dataset import Dataset
from harness.results import folder
from harness.report.findings import ranked
from harness.config.systems import DEFAULT_PROMPT, lineup
from harness.results.manifest import Manifest, parts_of
from harness.optimize.search import OPTIMIZED, TRIALS
from harness.config.experiment import Experiment
from harness.llm.secrets import is_hashed_url
from harness.prompting.templates import Template
from harness.runtime.errors import IncompleteError, InputError, suggest
from harness.runtime.paths import file_hash
from harness.systems.base import System
from harness.systems.prompted import Prompted

_OF_THAT_RUN_ALONE = ("predictions", "budget", "offline", "workers", "out", "data", "train")


def restore(
    run: Path, name: str | None, overrides: dict[str, Any], datasets: dict[str, Dataset]
) -> tuple[Experiment, System]:
    """Return the named system; or else a search's choice, or the run's best.

    `overrides` replace the run's settings. `datasets` are its inputs that were never in a file.
    """
    run = folder.located(run)
    manifest = folder.read_manifest(run)
    if not manifest.complete:
        raise IncompleteError(f"{run} is incomplete. Finish it before extracting with it.")
    if not name and OPTIMIZED in manifest.systems and (run.parent / TRIALS).exists():
        name = OPTIMIZED  # the best on the test posts would be a choice made on them
    name = name or ranked(folder.sealed_scores(run))[0].system
    if name not in manifest.systems:
        raise InputError(f"{run} has no system {name!r}. {suggest(name, manifest.systems)}")
    described = manifest.systems[name]
    settings = {k: v for k, v in manifest.settings.items() if k not in _OF_THAT_RUN_ALONE}
    settings["schema"] = manifest.schema_
    if "cache" in settings:
        settings["cache"] = Path(manifest.directory, settings["cache"])
    if "api_base" in overrides:
        settings["models"] = [model | {"api_base": None} for model in settings["models"]]
    templates = {
        part["prompt"]: Template(part["prompt"], part["templates"])
        for system in (*manifest.systems.values(), described)
        for part in parts_of(system)
        if "templates" in part
    }
    if settings["models"] and not (settings["prompts"] or settings.get("systems")):
        settings["prompts"] = [DEFAULT_PROMPT]
    for kind in ("prompts", "systems"):
        settings[kind] = _as_recorded(settings.get(kind, []), templates)
    experiment = Experiment.load(**settings | overrides)
    recorded = experiment.models or experiment.baselines or experiment.systems
    systems = {system.name: system for system in (lineup(experiment) if recorded else ())}
    if name not in systems:
        raise InputError(
            f"{run} does not record how {name} is made, as with a file of predictions, a Python "
            "object, or `systems` before version 0.2. Choose another with --system, or name its "
            "file with --experiment."
        )
    system = systems[name]
    prompted = [part for part in system.parts() if isinstance(part, Prompted)]
    if "api_base" not in overrides:
        _check_addresses(run, prompted)
    sources = [part.template.sources for part in prompted]
    if sources != [part["templates"] for part in parts_of(described) if "templates" in part]:
        raise InputError(f"Two prompts of {name} have one name. Name its file with --experiment.")
    if "train" in overrides:
        return experiment, system
    learns = system.reads_labels or any(
        p.get("examples") or "cut" in p for p in parts_of(described)
    )
    return experiment.model_copy(update=_inputs(manifest, datasets, needed=learns)), system


def _check_addresses(run: Path, prompted: list[Prompted]) -> None:
    for part in prompted:
        if is_hashed_url(part.model.api_base or ""):
            raise InputError(
                f"{run} does not record the whole address of {part.model.name}, because its user "
                "or its query might hold a secret. Pass --api-base."
            )


def _inputs(manifest: Manifest, datasets: dict[str, Dataset], *, needed: bool) -> dict[str, Any]:
    """The run's labelled posts, if they are as they were."""
    inputs: dict[str, Any] = dict(datasets)
    for part in {"data", "train"} & manifest.settings.keys() - datasets.keys():
        written = manifest.settings[part]
        places = filter(Path.exists, (Path(manifest.directory, written), Path(written)))
        digest = manifest.inputs.get(written)
        if same := next((path for path in places if file_hash(path) == digest), None):
            inputs[part] = same
        elif needed:
            raise InputError(
                f"The system learnt from {written}, which has changed or gone since the run. "
                "Put it back, or pass --train to learn from other labelled posts."
            )
        else:
            return {}
    return inputs


def _as_recorded(recipe: Any, templates: dict[str, Template]) -> Any:
    """With each prompt's text as it was, since its file may have been edited."""
    if isinstance(recipe, str):
        return templates.get(Path(recipe).stem, recipe)
    if isinstance(recipe, list):
        return [_as_recorded(member, templates) for member in recipe]
    nested = recipe.keys() & {"prompt", "steps", "vote", "cascade"}
    return recipe | {kind: _as_recorded(recipe[kind], templates) for kind in nested}
