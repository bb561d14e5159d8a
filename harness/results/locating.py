"""Finding run folders: the one that a name stands for, and all those in a directory."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from harness.runtime.errors import InputError
from harness.runtime.paths import FilePath, home
from harness.runtime.progress import counted
from harness.runtime.staging import current, was_interrupted

RESULTS = Path("results")
MANIFEST, MESSAGES, EXPERIMENT = "run.json", "messages.jsonl", "experiment.yaml"
REPORT, JUDGEMENTS = "report.html", "judgements.jsonl"
_LATEST = re.compile(r"latest(?:~(\d+))?")
_MOST_DEPTH = 3
_CREATED = re.compile(rb'"created":\s*"([^"]+)"')
_HEAD_BYTES = 1024


def located(name: str | os.PathLike[str]) -> Path:
    """The run folder that a name stands for. Every command that takes a run asks here.

    A path that exists is taken as it is. `latest` is the newest run, `latest~1` the one before it,
    and `DIR/latest` the newest in DIR. The `results/` before a name may be left out, and a run's
    report or `run.json` stands for its folder.
    """
    path = Path(name)
    if path.name in (REPORT, MANIFEST) and is_run(path.parent):
        return path.parent
    if not path.exists():
        if latest := _LATEST.fullmatch(path.name):
            path = _latest(path.parent if path.parent.parts else None, int(latest[1] or 0))
        elif (RESULTS / path).is_dir():
            path = RESULTS / path
    return _run_inside(path)


def _run_inside(folder: Path) -> Path:
    """A search's folder stands for the test run inside it."""
    inner = folder / "test"
    is_search = current(inner, MANIFEST).exists() and not current(folder, MANIFEST).exists()
    return inner if is_search else folder


def is_run(folder: Path) -> bool:
    """Whether a run was saved here, even if it has been damaged since."""
    return any(current(folder, name).exists() for name in (MANIFEST, MESSAGES))


def names_run(name: FilePath) -> bool:
    """Whether a name that could also be an experiment's is that of a run."""
    path = Path(name)
    return not (path.is_file() or (path / EXPERIMENT).exists()) and is_run(located(path))


def run_folders(directory: Path | None = None) -> list[Path]:
    """The runs in a directory, oldest first.

    With no directory, they are those in `results/`, and those that were saved elsewhere from here.
    """
    folders = list(_runs_under(directory or RESULTS, _MOST_DEPTH))
    if directory is None:
        folders += filter(is_run, _saved_elsewhere())
    distinct = {folder.resolve(): folder for folder in reversed(folders)}
    return sorted(distinct.values(), key=lambda folder: (*started(folder), folder))


def started(folder: Path) -> tuple[datetime, int]:
    """When a run began, and when it was saved, which orders those that began in one second."""
    manifest = current(folder, MANIFEST)
    saved = (manifest if manifest.exists() else folder).stat()
    with suppress(OSError, ValueError), manifest.open("rb") as file:
        if created := _CREATED.search(file.read(_HEAD_BYTES)):
            return datetime.fromisoformat(created[1].decode()).astimezone(UTC), saved.st_mtime_ns
    return datetime.fromtimestamp(int(saved.st_mtime), UTC), saved.st_mtime_ns


def remember(folder: Path) -> None:
    """Note a run that was saved outside `results/`, so that `latest` and `runs` can find it."""
    if folder.resolve().is_relative_to(RESULTS.resolve()) or folder in _saved_elsewhere():
        return
    with suppress(OSError):  # The run is saved, and must not fail for a home that is read-only.
        _register().parent.mkdir(parents=True, exist_ok=True)
        with _register().open("a", encoding="utf-8") as file:
            file.write(json.dumps(str(folder)) + "\n")


def _latest(directory: Path | None, back: int) -> Path:
    folders = list(filter(is_run, run_folders(directory)))
    if back >= len(folders):
        name = f"latest~{back}" if back else "latest"
        raise InputError(
            f"There is no `{name}` run: {directory or RESULTS} holds "
            f"{counted(len(folders), 'run')}. For the runs of another directory, write DIR/{name}."
        )
    return folders[-1 - back]


def _runs_under(directory: Path, depth: int) -> Iterator[Path]:
    with suppress(OSError):  # A folder that cannot be read hides none of the others.
        if is_run(directory) or was_interrupted(directory):
            yield directory
        elif depth:
            for child in directory.iterdir():
                if child.is_dir() and not child.name.startswith("."):
                    yield from _runs_under(child, depth - 1)


def _saved_elsewhere() -> Iterator[Path]:
    with suppress(OSError):
        for line in _register().read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                yield Path(json.loads(line))


def _register() -> Path:
    """The file that lists the runs that were saved elsewhere from this working directory."""
    return home() / "runs" / hashlib.sha256(os.fsencode(Path.cwd())).hexdigest()[:16]
