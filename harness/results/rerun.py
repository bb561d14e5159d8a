"""The config that runs a stored run again, as it was."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from harness.config.experiment import Config
from harness.config.specs import CodeSpec
from harness.data.judgements.record import Judgement
from harness.data.prediction import Reply, all_answers
from harness.llm.secrets import is_hashed_url
from harness.results import folder
from harness.results.inputs import PARTS, place, stored_posts, unchanged
from harness.results.manifest import Manifest
from harness.results.results import Results
from harness.results.stored_specs import code_specs, listed_specs, reachable, ready
from harness.runtime.errors import InputError
from harness.systems.imported import Imported

_OF_THAT_RUN_ALONE = (
    *PARTS, "out", "overwrite", "note", "workers", "cluster", "cache", "judgements",
)  # fmt: skip
_CHOOSE_SYSTEMS = {"prompts", "models", "baselines", "predictions", "systems"}


class Replay(NamedTuple):
    """What a stored run gives its rerun, beside the config."""

    replies: Mapping[str, Reply]
    """The run's own replies by cache key, which answer before the cache does."""
    judgements: list[Judgement] | None


NO_REPLAY = Replay({}, None)


def stored_settings(manifest: Manifest) -> dict[str, Any]:
    """Return the settings that carry over to a rerun, with the schema that the run stored."""
    settings = {k: v for k, v in manifest.settings.items() if k not in _OF_THAT_RUN_ALONE}
    settings["schema"] = manifest.schema_
    for name in ("cache", "embeddings"):
        if isinstance(written := manifest.settings.get(name), str):
            for path in filter(Path.exists, (Path(written), place(manifest, written))):
                settings[name] = str(path)
    return settings


def rerun(name: str | Path, overrides: Mapping[str, Any]) -> tuple[Config, Replay]:
    """`overrides` replace the run's settings, but any `systems` are added to the run's."""
    run = folder.load(name)
    manifest, path = run.manifest, run.folder or Path()
    overrides = {setting: value for setting, value in overrides.items() if value is not None}
    added = Config.load(systems=overrides.get("systems", ())).systems.others
    named = [spec for spec in added if isinstance(spec, CodeSpec)]
    settings, new_address = stored_settings(manifest), "api_base" in overrides
    listed = listed_specs(manifest)
    for kind in listed.keys() - (overrides.keys() - {"systems"}):
        settings[kind] = [ready(s, manifest, named, new_address=new_address) for s in listed[kind]]
    if "models" not in overrides:
        models = settings["models"]
        settings["models"] = [reachable(m, manifest, new_address=new_address) for m in models]
    if is_hashed_url(settings.get("api_base") or "") and not new_address:
        raise InputError(f"{path} does not record the whole of its address. Pass --api-base.")
    if "predictions" not in overrides:
        settings["predictions"], kept = _imported(run)
        settings["systems"] = [*kept, *settings["systems"]]
    present = {spec.source.name for spec in code_specs([*listed["prompts"], *listed["systems"]])}
    settings["systems"] += [s for s in added if not (s in named and s.source.name in present)]
    try:
        settings |= stored_posts(path, manifest, overrides.keys(), {})
    except InputError as error:
        raise InputError(
            f"{error} Put the file back, or name it with --data or --train."
        ) from error
    note = manifest.settings.get("note")
    settings["note"] = f"again {path.name}" + (f": {note}" if note else "")
    config = Config.load(**settings | overrides | {"systems": settings["systems"]})
    if _CHOOSE_SYSTEMS.isdisjoint(overrides):
        _check_all_rebuilt(run, config)
    return config, Replay(_replies(run), manifest.judgements)


def _imported(run: Results) -> tuple[list[Path], list[Imported]]:
    """The run's files of predictions if all are unchanged, or else its own copy of them."""
    manifest = run.manifest
    sources = {
        name: {"file": info.file, "sha256": getattr(info, "sha256", "")}
        for name, info in manifest.systems.items()
        if info.file
    }
    digests = {source["file"]: source["sha256"] for source in sources.values()}
    files = [unchanged(manifest, file, digest) for file, digest in digests.items()]
    if all(files):
        return list(filter(None, files)), []
    ids = [post.id for post in run.posts]
    return [], [
        Imported(
            name, [dict(zip(ids, draw, strict=True)) for draw in run.predictions[name]], source
        )
        for name, source in sources.items()
    ]


def _check_all_rebuilt(run: Results, config: Config) -> None:
    manifest = run.manifest
    rebuilt = set(manifest.specs or ())
    if manifest.specs is None and any(config.setting(name) for name in _CHOOSE_SYSTEMS):
        rebuilt = set(config.build_systems()[1])
    for name, info in manifest.systems.items():
        if name not in rebuilt and not info.file:
            raise InputError(
                f"{run.folder} does not record how {name} is made, as with a Python object, or "
                "`systems` before version 0.2. Pass it again, with --system or `systems=`."
            )


def _replies(run: Results) -> dict[str, Reply]:
    calls = (call for answer in all_answers(run.predictions) for call in answer.calls)
    return {call.key: call.reply for call in calls if call.key and call.reply}
