"""A stored run as files to edit: its experiment, its schema and its templates as they were."""

from pathlib import Path, PurePosixPath
from typing import Any

from harness.config.experiment import Config
from harness.llm.secrets import is_hashed_url
from harness.prompting.sources import is_built_in, is_users_part
from harness.results import folder
from harness.results.inputs import PARTS, unchanged
from harness.results.rerun import stored_settings
from harness.results.stored_specs import Written, listed_specs, map_specs
from harness.runtime.documents import to_yaml
from harness.runtime.errors import InputError
from harness.runtime.progress import note

_SCHEMA = "schema.yaml"


def editable_files(name: str | Path) -> dict[str, str]:
    """The text of each file, by its path from the experiment's folder."""
    manifest = folder.read_manifest(folder.located(name))
    files: dict[str, str] = {}
    settings = stored_settings(manifest) | {"schema": _SCHEMA}
    for kind, specs in listed_specs(manifest).items():
        settings[kind] = [map_specs(spec, lambda part: _with_files(part, files)) for spec in specs]
    for part in PARTS & manifest.settings.keys():
        written = manifest.settings[part]
        path = unchanged(manifest, written, manifest.inputs.get(written))
        if not path:
            note(f"{written} is no longer as it was in the run. Check `{part}` in the experiment.")
        settings[part] = str((path or Path(manifest.directory, written)).resolve())
    for kind in {"predictions", "judgements"} & manifest.settings.keys():
        settings[kind] = [str(Path(manifest.directory, file)) for file in manifest.settings[kind]]
    if "cache" in settings:
        settings["cache"] = str(Path(settings["cache"]).resolve())
    defaults = Config.load().record()
    changed = {k: v for k, v in settings.items() if v != defaults.get(k)}
    schema = manifest.schema_.model_dump(mode="json", exclude_defaults=True)
    return {folder.EXPERIMENT: to_yaml(_written(changed)), _SCHEMA: to_yaml(schema)} | files


def _with_files(spec: Written, files: dict[str, str]) -> Written:
    """Add a prompt's templates to `files`, and point its spec at them."""
    texts = spec.get("templates") or {}
    spec = {key: value for key, value in spec.items() if key != "templates"}
    if not texts or is_built_in(spec["prompt"]):
        return spec
    main = next(iter(texts))
    paths = {
        PurePosixPath(name.lstrip("/")): text
        for name, text in texts.items()
        if name == main or is_users_part(name, text)
    }
    for path in paths:
        if ".." in path.parts or {"\\", ":"} & set(str(path)):
            raise InputError(f"The run names a template outside its prompt's folder: {path}.")
    place, number = PurePosixPath(), 1
    # Prompts from different folders may have different files of one name.
    while any(files.get(str(place / path), text) != text for path, text in paths.items()):
        number += 1
        place = PurePosixPath(f"prompts-{number}")
    files |= {str(place / path): text for path, text in paths.items()}
    return spec | {"prompt": str(place / next(iter(paths)))}


def _written(value: Any) -> Any:
    """Return a setting in its short form.

    An address that was saved as a hash is replaced by a notice, so that no post is sent to it.
    """
    if isinstance(value, list):
        return list(map(_written, value))
    if not isinstance(value, dict):
        return value
    if value.keys() in ({"prompt"}, {"baseline"}):
        return next(iter(value.values()))
    if is_hashed_url(value.get("api_base") or ""):
        value = value | {"api_base": "the address might hold a secret, so it was not saved"}
    is_model = "model" in value and "params" in value
    return {k: v if k == "params" else _written(v) for k, v in value.items() if v or not is_model}
