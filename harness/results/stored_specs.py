"""The specs and models in a run folder, made ready to build. They are data until they are built."""

import shlex
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from harness.config.specs import COMPOSITES, CodeSpec, in_full, parse_spec
from harness.config.systems import DEFAULT_PROMPT
from harness.llm.secrets import is_hashed_url
from harness.llm.transports.weights import split_quantisation
from harness.results.inputs import place
from harness.results.manifest import Manifest
from harness.runtime.errors import InputError

Written = dict[str, Any]
"""A spec as a file has it."""
_SPEC_LISTS = ("prompts", "systems")


def map_specs(spec: Written | str, change: Callable[[Written], Written]) -> Written:
    """Apply `change` to a spec and to every spec inside it."""
    full: Written = in_full(spec)
    members = {
        kind: [map_specs(member, change) for member in full[kind]]
        for kind in COMPOSITES & full.keys()
    }
    return change(full | members)


def listed_specs(manifest: Manifest, only: str | None = None) -> dict[str, list[Written]]:
    """The settings `prompts` and `systems`, with the text that each template had in the run.

    If `only` names a system, the templates need be right for that one alone.
    """
    settings, texts = manifest.settings, _templates(manifest, only)

    def with_templates(spec: Written) -> Written:
        if "prompt" not in spec or spec.get("templates"):
            return spec
        key = Path(spec["prompt"]).stem if manifest.specs is None else spec["prompt"]
        return spec | {"templates": texts.get(key)}

    listed = {kind: settings.get(kind) or [] for kind in _SPEC_LISTS}
    only_code = all("code" in in_full(spec) for spec in listed["systems"])
    if settings["models"] and not listed["prompts"] and only_code and DEFAULT_PROMPT in texts:
        listed["prompts"] = [DEFAULT_PROMPT]
    return {kind: [map_specs(spec, with_templates) for spec in listed[kind]] for kind in listed}


def reachable(model: Any, manifest: Manifest, *, new_address: bool) -> Any:
    """A stored model, with weights that are found from here and an address that can be called."""
    fields = {"model": model} if isinstance(model, str) else dict(model)
    if fields["model"].startswith("local/"):
        weights = place(manifest, fields["model"].removeprefix("local/"))
        exists = Path(split_quantisation(str(weights))[0]).exists()
        if exists and f"local/{weights}" != fields["model"]:
            label = fields.get("label") or fields["model"]
            return fields | {"model": f"local/{weights}", "label": label}
    if isinstance(model, str):
        return model
    if new_address:
        fields.pop("api_base", None)
    elif is_hashed_url(fields.get("api_base") or ""):
        raise InputError(
            f"The run does not record the whole address of {fields['model']}, because its user or "
            "its query might hold a secret. Pass --api-base."
        )
    return fields


def ready(
    spec: Written | str, manifest: Manifest, named: Collection[CodeSpec], *, new_address: bool
) -> Written:
    """A stored spec that is safe to build. `named` is the code that the user has just named."""

    def change(part: Written) -> Written:
        if part.get("model"):
            part = part | {"model": reachable(part["model"], manifest, new_address=new_address)}
        return _permitted(part, manifest, named) if "code" in part else part

    return map_specs(spec, change)


def parts(specs: Collection[Written | str]) -> list[Written]:
    """The specs, and every spec inside them."""
    collected: list[Written] = []

    def collect(part: Written) -> Written:
        collected.append(part)
        return part

    for spec in specs:
        map_specs(spec, collect)
    return collected


def code_specs(specs: Collection[Written | str]) -> Iterator[CodeSpec]:
    parsed = (parse_spec(part) for part in parts(specs) if "code" in part)
    return (spec for spec in parsed if isinstance(spec, CodeSpec))


def _permitted(written: Written, manifest: Manifest, named: Collection[CodeSpec]) -> Written:
    """Allow stored code only if the user names it now, or has run this version of it here.

    A run folder can come from anyone, so it must not be able to have code executed.
    """
    [stored] = code_specs([written])
    for spec in named:
        if spec.source.name == stored.source.name:
            return written | {"code": spec.code, "folder": str(spec.folder)}
    mend = f"To run that code as it is now, name it: --system {shlex.quote(stored.code)}"
    mend += "" if stored.folder == Path.cwd() else f" (from {stored.folder})"
    if not stored.source.was_run_here():
        raise InputError(
            f"The run names the code {stored.code}. You have not run it on "
            f"this machine, and a run folder cannot have it executed. {mend}"
        )
    scored = code_specs((manifest.specs or {}).values())
    if stored.source.digest not in [s.sha256 for s in scored if s.source == stored.source]:
        raise InputError(f"{stored.code} has been edited since the run. {mend}")
    return written


def _templates(manifest: Manifest, only: str | None) -> dict[str, dict[str, str]]:
    """Each prompt's texts. A run from before version 0.3 knows a prompt only by its file's stem."""
    if manifest.specs is not None:
        resolved = parts(manifest.specs.values())
        return {spec["prompt"]: spec["templates"] for spec in resolved if "templates" in spec}
    systems = list(manifest.systems.values())
    wanted = [manifest.systems[only]] if only else systems
    texts = {p.prompt: p.templates for info in systems + wanted for p in info.parts() if p.prompt}
    for info in (part for system in wanted for part in system.parts()):
        if info.prompt and texts[info.prompt] != info.templates:
            raise InputError(
                f"Two templates of this run are named {info.prompt}, and version "
                f"{manifest.harness} did not record which system had which. Use its experiment."
            )
    return texts
