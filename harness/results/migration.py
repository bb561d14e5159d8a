"""Working out the specs of a run from before version 0.3, which did not record them."""

from typing import Any

from harness.config.experiment import Config
from harness.results.manifest import Manifest
from harness.results.stored_specs import code_specs, listed_specs


def stored_specs(manifest: Manifest, name: str) -> dict[str, Any]:
    """Return the specs by name. Their templates are those that the system `name` ran with."""
    if manifest.specs is not None:
        return manifest.specs
    settings, specs = manifest.settings, listed_specs(manifest, name)
    listed = [*specs["prompts"], *specs["systems"]]
    # No run of those versions names code, and building it would execute it.
    if not (listed or settings["baselines"]) or any(code_specs(listed)):
        return {}
    inputs = dict.fromkeys(("data", "train", "schema", "predictions"))
    _, resolved = Config.load(**settings | inputs | specs).build_systems()
    return {key: spec.written() for key, spec in resolved.items()}
