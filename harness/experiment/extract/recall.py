"""A system of a finished run, made again as it was when it was scored."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness.experiment import folder
from harness.experiment.findings import ranked
from harness.experiment.lineup import lineup
from harness.experiment.manifest import Manifest
from harness.experiment.settings import Experiment
from harness.prompting.templates import Template
from harness.runtime.errors import IncompleteError, InputError, suggest
from harness.runtime.paths import file_hash, write_text
from harness.systems.base import System
from harness.systems.prompted import Prompted

_OF_THAT_RUN_ALONE = ("predictions", "budget", "offline", "workers", "out", "data", "train")


def recall(run: Path, name: str | None, given: dict[str, Any]) -> tuple[Experiment, System]:
    """The named system, or the best. `given` settings override the run's."""
    manifest = folder.read_manifest(run)
    if not manifest.complete:
        raise IncompleteError(f"{run} is incomplete. Finish it before extracting with it.")
    name = name or ranked(folder.sealed_scores(run))[0].system
    if name not in manifest.systems:
        raise InputError(f"{run} has no system {name!r}. {suggest(name, manifest.systems)}")
    described = manifest.systems[name]
    settings = {k: v for k, v in manifest.settings.items() if k not in _OF_THAT_RUN_ALONE}
    settings["schema"] = manifest.schema_
    if "cache" in settings:
        settings["cache"] = Path(manifest.directory, settings["cache"])
    if "api_base" in given:
        settings["models"] = [model | {"api_base": None} for model in settings["models"]]
    with TemporaryDirectory() as scratch:
        copies = _copy_templates([*manifest.systems.values(), described], Path(scratch))
        for kind in ("prompts", "systems"):
            settings[kind] = _repointed(settings.get(kind, []), copies)
        experiment = Experiment.load(**settings | given)
        made = experiment.models or experiment.baselines or experiment.systems
        found = [each for each in (lineup(experiment) if made else ()) if each.name == name]
    if not found:
        raise InputError(
            f"{run} does not record how {name} is made, as with a file of predictions or a Python "
            "object. Choose another with --system, or name its file with --experiment."
        )
    if _templates(described) != [part.sources for part in _prompts(found[0])]:
        raise InputError(f"A built-in prompt has changed since {run} was made. Run it again.")
    if "train" in given:
        return experiment, found[0]
    learns = found[0].reads_labels or any(
        p.get("examples") or "cut" in p for p in _parts(described)
    )
    return experiment.model_copy(update=_inputs(manifest, needed=learns)), found[0]


def _inputs(manifest: Manifest, *, needed: bool) -> dict[str, Any]:
    """The run's labelled posts, if they are as they were."""
    found = {}
    for part in {"data", "train"} & manifest.settings.keys():
        written = manifest.settings[part]
        places = filter(Path.exists, (Path(manifest.directory, written), Path(written)))
        if same := [path for path in places if file_hash(path) == manifest.inputs.get(written)]:
            found[part] = same[0]
        elif needed:
            raise InputError(
                f"The system learnt from {written}, which has changed or gone since the run. "
                "Put it back, or pass --train to learn from other labelled posts."
            )
        else:
            return {}
    return found


def _parts(described: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield described
    for member in described.get("members", ()):
        yield from _parts(member)


def _templates(described: dict[str, Any]) -> list[dict[str, str]]:
    return [part["templates"] for part in _parts(described) if "templates" in part]


def _prompts(system: System) -> list[Template]:
    return [part.template for part in system.parts() if isinstance(part, Prompted)]


def _copy_templates(systems: list[dict[str, Any]], scratch: Path) -> dict[str, Path]:
    """Each prompt's files as the run recorded them, by the name of its main one."""
    copies = {}
    for number, sources in enumerate(each for system in systems for each in _templates(system)):
        home = scratch.resolve() / str(number)
        for name, text in sources.items():
            if (home / name).resolve().is_relative_to(home):
                write_text(home / name, text)
        main = home / next(iter(sources))
        copies[main.name] = main
    return copies


def _repointed(recipe: Any, copies: dict[str, Path]) -> Any:
    if isinstance(recipe, list):
        return [_repointed(each, copies) for each in recipe]
    if isinstance(recipe, dict):
        own = ("label", "model", "baseline")
        return {k: v if k in own else _repointed(v, copies) for k, v in recipe.items()}
    return str(copies.get(Path(recipe).name, recipe)) if isinstance(recipe, str) else recipe
