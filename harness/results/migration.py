"""Working out the specs of a run from before version 0.3, which did not record them."""

from pathlib import Path
from typing import Any

from harness.config.experiment import Config
from harness.config.systems import DEFAULT_PROMPT
from harness.results.manifest import Manifest


def stored_specs(manifest: Manifest, name: str) -> dict[str, Any]:
    """The specs by name, with the templates that the system with this name was scored with."""
    if manifest.specs is not None:
        return manifest.specs
    settings, wanted = manifest.settings, manifest.systems[name]
    parts = [part for info in (*manifest.systems.values(), wanted) for part in info.parts()]
    templates = {part.prompt: part.templates for part in parts if part.prompt}

    def with_templates(spec: Any) -> Any:
        if isinstance(spec, str):
            return with_templates({"prompt": spec}) if Path(spec).stem in templates else spec
        if "prompt" in spec:
            return spec | {"templates": templates.get(Path(spec["prompt"]).stem)}
        kinds = spec.keys() & {"steps", "vote", "cascade"}
        return spec | {kind: list(map(with_templates, spec[kind])) for kind in kinds}

    default = [DEFAULT_PROMPT] if settings["models"] and not settings.get("systems") else []
    prompts, others = settings["prompts"] or default, settings.get("systems", [])
    if not (prompts or others or settings["baselines"]):
        return {}
    specs = {"prompts": prompts, "systems": others}
    specs = {kind: list(map(with_templates, listed)) for kind, listed in specs.items()}
    inputs = dict.fromkeys(("data", "train", "schema", "predictions"))
    _, resolved = Config.load(**settings | inputs | specs).build_systems()
    shared_name = any(templates[p.prompt] != p.templates for p in wanted.parts() if p.prompt)
    return {} if shared_name else {key: spec.written() for key, spec in resolved.items()}
