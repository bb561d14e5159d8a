"""Restoring a system of a finished run, as it was when it was scored."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.config.experiment import Config
from harness.config.specs import CodeSpec, names_code, parse_spec
from harness.data.dataset import Dataset
from harness.results import folder
from harness.results.inputs import stored_posts
from harness.results.manifest import Manifest
from harness.results.migration import stored_specs
from harness.results.rerun import stored_settings
from harness.results.stored_specs import Written, code_specs, ready
from harness.runtime.errors import IncompleteError, InputError, suggest
from harness.systems.base import System
from harness.systems.info import SystemInfo

_OF_THAT_RUN_ALONE = (
    "prompts", "models", "baselines", "predictions", "systems", "api_base", "budget", "offline",
)  # fmt: skip
"""An extraction does not inherit these settings from the run."""


def restore(
    run: Path, name: str | None, overrides: dict[str, Any], datasets: dict[str, Dataset]
) -> tuple[Config, System]:
    """Return the named system; or else a search's choice, or the run's best.

    `overrides` replace the run's settings. `datasets` are its inputs that were never in a file.
    """
    run = folder.located(run)
    manifest = folder.read_manifest(run)
    if not manifest.complete:
        raise IncompleteError(f"{run} is incomplete. Finish it before extracting with it.")
    named = list(code_specs([name])) if name and names_code(name) else []
    name = name or folder.chosen_system(run)
    written = _spec(run, manifest, name, named, new_address="api_base" in overrides)
    settings = {k: v for k, v in stored_settings(manifest).items() if k not in _OF_THAT_RUN_ALONE}
    config = Config.load(**settings | overrides)
    system = parse_spec(written).resolved(config.prompt, config.systems.choose_model).build()
    info = manifest.systems.get(name, SystemInfo())
    system.train_limit = info.train_limit
    if name in manifest.systems:
        system.name = name
    if "train_limit" in overrides:
        if len(config.data.train_limits) > 1:
            raise InputError("Extraction takes one system. Give --train-limit once.")
        [system.train_limit] = config.data.train_limits
    if "train" in overrides:
        return config, system
    try:
        posts = stored_posts(run, manifest, overrides.keys(), datasets)
    except InputError as error:
        if system.reads_labels or any(part.examples or part.cut for part in info.parts()):
            raise InputError(
                f"The system learnt from posts that cannot be restored. {error} Put the file back, "
                "or pass --train to learn from other labelled posts."
            ) from error
        posts = {}
    return config.updated(**posts), system


def _spec(
    run: Path, manifest: Manifest, name: str, named: list[CodeSpec], *, new_address: bool
) -> Written:
    """Return the spec of the run's system with this name, or else of the code that is `named`."""
    if name not in manifest.systems:
        if not named:
            raise InputError(f"{run} has no system {name!r}. {suggest(name, manifest.systems)}")
        return named[0].mapping()
    if name not in (specs := stored_specs(manifest, name)):
        raise InputError(
            f"{run} does not record how {name} is made, as with a file of predictions, a Python "
            "object, or `systems` before version 0.2. Choose another with --system, or name its "
            "file with --experiment."
        )
    with suppress(InputError):
        return ready(specs[name], manifest, (), new_address=new_address)
    return ready(specs[name], manifest, named, new_address=new_address)
