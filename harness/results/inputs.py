"""A stored run's posts: its own files while they are unchanged, or else the copy that it kept."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from harness.data.config import DataConfig
from harness.data.dataset import Dataset
from harness.data.post import Post
from harness.results.manifest import Manifest
from harness.runtime.documents import validate
from harness.runtime.errors import HarnessError, InputError
from harness.runtime.executor import batched
from harness.runtime.files import create, open_text
from harness.runtime.memory import gc_paused
from harness.runtime.paths import file_hash
from harness.runtime.progress import note
from harness.runtime.staging import current

KEPT_POSTS = "inputs.jsonl.zst"
PARTS = ("data", "train")
PARTIAL = "partial"
"""The field of a record which says that some posts of its part were left out."""
_CHOOSE_POSTS = {*PARTS, "split", "limit", "seed", "label", "typed", "columns", "show_columns"}
"""With another value for one of these, a run could need labels that the copy lacks."""

_DATES: dict[str, Any] = {"$datetime": datetime, "$date": date, "$time": time}


def write_kept_posts(folder: Path, records: Iterable[dict[str, Any]]) -> None:
    """Write the run's copy of its posts. Dates and NaNs keep their types, as templates saw them."""
    encode = json.JSONEncoder(default=_tagged, separators=(",", ":"), skipkeys=True).encode
    with create(folder / KEPT_POSTS) as file:
        for batch in batched(records, 1000):
            file.write("".join(f"{encode(record)}\n" for record in batch).encode())


def origin_of(manifest: Manifest) -> str | None:
    """A digest of all that decides a run's copy of its posts, if they all came from files."""
    settings = manifest.settings
    if any(settings[part] not in manifest.inputs for part in PARTS if part in settings):
        return None
    chosen = [settings.get(name) for name in sorted({*_CHOOSE_POSTS, "encoding", "language"})]
    chosen.append(manifest.read_every_post)
    deciding = [manifest.harness, manifest.inputs, chosen, manifest.schema_.model_dump_json()]
    return hashlib.sha256(json.dumps(deciding).encode()).hexdigest()


def place(manifest: Manifest, written: str) -> Path:
    """Where a path in the run's settings leads, from this working directory."""
    directory = Path(manifest.directory)
    return Path(written) if directory == Path.cwd() else directory / written


def unchanged(manifest: Manifest, written: str, digest: str | None) -> Path | None:
    """Find the file with this digest, where the run had it or in the working directory."""
    places = filter(Path.exists, (place(manifest, written), Path(written)))
    return next((path for path in places if digest and file_hash(path) == digest), None)


def data_config(manifest: Manifest) -> DataConfig:
    """Return the settings with which the run read its files."""
    reading = {k: v for k, v in manifest.settings.items() if k in ("columns", "encoding", "label")}
    return validate(DataConfig, reading | {"schema": manifest.schema_})


def readable_posts(run: Path | None, manifest: Manifest) -> Iterator[Post]:
    """Yield all the input posts that can still be read, from the files or from the run's copy."""
    written = {part: manifest.settings[part] for part in PARTS if part in manifest.settings}
    files = [unchanged(manifest, name, manifest.inputs.get(name)) for name in written.values()]
    for file, name in zip(files, written.values(), strict=True):
        with suppress(HarnessError):
            yield from data_config(manifest).read(file or place(manifest, name))
    if run and not all(files) and current(run, KEPT_POSTS).exists():
        for dataset in _read_kept_posts(run, written).values():
            yield from dataset


def stored_posts(
    run: Path, manifest: Manifest, overridden: Collection[str], in_memory: Mapping[str, Dataset]
) -> dict[str, Path | Dataset]:
    """Return the run's `data` and `train`, unless they are `overridden`.

    Each is the original if that is unchanged, and otherwise the run's own copy.
    """
    written = {
        part: manifest.settings[part]
        for part in PARTS
        if part in manifest.settings and part not in overridden
    }
    files: dict[str, Path | Dataset] = {
        part: file
        for part, name in written.items()
        if (file := in_memory.get(part) or unchanged(manifest, name, manifest.inputs.get(name)))
    }
    if not (changed := [part for part in written if part not in files]):
        return files
    source = written[changed[0]]
    was_file = source in manifest.inputs
    problem = (
        f"{source} has changed or gone since the run"
        if was_file
        else f"The run read {source} from no file"
    )
    if not current(run, KEPT_POSTS).exists():
        raise InputError(f"{problem}, and {run} has no copy of its posts. Version 0.2 kept none.")
    if others := sorted(_CHOOSE_POSTS.intersection(overridden)):
        raise InputError(
            f"{problem}. The copy in {run} has only the labels that the run used, so it cannot "
            f"serve another `{others[0]}`."
        )
    if was_file:
        note(f"{problem}, so the run's own copy is used.")
    return dict(_read_kept_posts(run, written))


def _read_kept_posts(run: Path, sources: dict[str, str]) -> dict[str, Dataset]:
    posts: dict[str, list[Post]] = {part: [] for part in sources}
    partial = set()
    try:
        with gc_paused(), open_text(current(run, KEPT_POSTS), "utf-8") as file:
            for record in map(json.JSONDecoder(object_hook=_untagged).decode, file):
                if record.get(PARTIAL):
                    partial.add(record["part"])
                    continue
                # A post whose labels were not kept must still take its turn in every seeded draw.
                blank: dict[str, Any] = {"keyphrases": ()} if record["labelled"] else {}
                posts[record["part"]].append(Post.from_record(blank | record["post"]))
        return {
            part: Dataset(posts[part], source, prepared=True, partial=part in partial)
            for part, source in sources.items()
        }
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{run} is damaged: its {KEPT_POSTS} cannot be read.") from error


def _tagged(value: Any) -> dict[str, str] | str:
    tags = (tag for tag, kind in _DATES.items() if isinstance(value, kind))
    return {tag: value.isoformat()} if (tag := next(tags, None)) else str(value)


def _untagged(fields: dict[str, Any]) -> Any:
    if len(fields) == 1 and (tag := next(iter(fields))) in _DATES:
        return _DATES[tag].fromisoformat(fields[tag])
    return fields
