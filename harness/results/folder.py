"""The run folder: all that it takes to audit a run after its inputs have changed."""

import csv
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from harness.data.phrase_records import phrase_records, prediction_from
from harness.data.post import Post
from harness.data.prediction import Message, Prediction, Predictions
from harness.results.inputs import KEPT_POSTS, origin_of, write_kept_posts
from harness.results.locating import EXPERIMENT as EXPERIMENT
from harness.results.locating import MANIFEST, MESSAGES, RESULTS, remember, run_folders
from harness.results.locating import REPORT as REPORT
from harness.results.locating import located as located
from harness.results.manifest import FORMAT, Manifest
from harness.results.results import Results
from harness.results.summary import Summary
from harness.runtime.errors import InputError
from harness.runtime.files import write_lines
from harness.runtime.locks import locked_folder
from harness.runtime.memory import gc_paused
from harness.runtime.paths import write_text
from harness.runtime.staging import current, has_files, staged
from harness.scoring.arrays import Numbering
from harness.scoring.leaderboard import Score, ranked

GOLD, PREDICTIONS = "gold.jsonl", "predictions.jsonl"
_DATA = (GOLD, PREDICTIONS, MESSAGES)
SCORES = "scores.csv"
TRIALS, OPTIMIZED = "trials.csv", "optimized"
"""The file that marks a search's folder, and the name of the system that the search chose."""
DAMAGE = (OSError, ValueError, LookupError, TypeError)
"""What reading a damaged folder can raise."""
_RECENT_RUNS = 5
_OMITTED_IF = {
    "cut": None,
    "confidence": None,
    "chances": (),
    "overruled": None,
    "shown": (),
    "answered_by": None,
}


@contextmanager
def claimed(folder: Path, *, overwrite: bool) -> Iterator[None]:
    """Lock the folder for a run. An incomplete run may be replaced, which is how it resumes."""
    if any(place.is_file() for place in (folder, *folder.parents)):
        raise InputError(
            f"{folder} cannot be a folder: a file is in the way. Choose another --out."
        )
    with locked_folder(folder):
        if not current(folder, MANIFEST).exists():
            for path in filter(Path.exists, (folder / name for name in (*_DATA, SCORES, REPORT))):
                raise InputError(f"{path} is not from a run. Choose another --out.")
        elif read_manifest(folder).complete and not overwrite:
            raise InputError(
                f"{folder} holds a finished run. Choose another --out, or pass --overwrite."
            )
        yield


def check_marked(folder: Path, mark: str) -> None:
    """Refuse a folder with files in it, unless its experiment file starts with this `mark`."""
    experiment = current(folder, EXPERIMENT)
    is_marked = experiment.is_file() and experiment.read_bytes().startswith(mark.encode())
    if folder.is_file() or (has_files(folder) and not is_marked):
        raise InputError(f"{folder} already holds other files. Choose another --out.")


def new_folder(name: str) -> Path:
    """`results/DATE-NAME`, numbered if that is taken."""
    base = f"{date.today()}-{name}"
    for number in count(1):
        folder = RESULTS / (base if number == 1 else f"{base}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"Cannot create {folder}: {error.strerror}. Pass --out.") from error
        break
    return folder


def save(
    run: Results,
    summary: Summary,
    folder: Path,
    derived: Mapping[str, str],
    kept_posts: Iterable[dict[str, Any]],
) -> None:
    """Write the run, and the `derived` files by name, in one step. The folder must be claimed."""
    with staged(folder) as draft:
        messages = Numbering()
        write_lines(draft / PREDICTIONS, _prediction_records(run, messages))
        write_lines(draft / MESSAGES, (message._asdict() for message in messages))
        write_lines(draft / GOLD, (post.record() for post in run.posts))
        origin = origin_of(run.manifest)
        if not (origin and _link_kept_posts(origin, draft)):
            write_kept_posts(draft, kept_posts)
        for name, text in derived.items():
            write_text(draft / name, text)
        record = run.manifest.record()
        record["checksums"] = {name: checksum(draft / name) for name in _DATA}
        record["sizes"] = {name: (draft / name).stat().st_size for name in _DATA}
        record["kept_posts"] = {"origin": origin, "checksum": checksum(draft / KEPT_POSTS)}
        record["summary"] = summary.model_dump(mode="json")
        write_text(draft / MANIFEST, to_json(record, indent=2).decode() + "\n")
    remember(folder)


def load(folder: str | PathLike[str], cache: str | Path | None = None) -> Results:
    folder = located(folder)
    manifest = read_manifest(folder)
    try:
        with gc_paused():
            record = read_record(folder)
            for name, expected in record.get("checksums", {}).items():
                _check_content(folder, name, expected)
            posts = list(map(Post.from_record, read_lines(current(folder, GOLD))))
            predictions = _read_predictions(folder, posts)
            _check_counts(record, predictions)
    except DAMAGE as error:
        raise InputError(
            f"{folder} is damaged ({reason_for(error)}). Run the experiment again with "
            "--overwrite; cached replies cost nothing."
        ) from error
    return Results(manifest, posts, predictions, folder, Path(cache) if cache else None)


def read_record(folder: Path) -> dict[str, Any]:
    """`run.json` as it is written, if its format is one that this release knows."""
    with _reading_manifest(folder):
        record: dict[str, Any] = json.loads(current(folder, MANIFEST).read_bytes())
        is_known = record["format"] <= FORMAT
    if not is_known:
        raise InputError(f"{folder} was written by a newer harness. Upgrade to read it.")
    return record


def read_manifest(folder: Path) -> Manifest:
    record = read_record(folder)
    with _reading_manifest(folder):
        return Manifest.model_validate(record)


def chosen_system(folder: Path) -> str:
    """The best system by the scores that were saved with the run, or else a search's choice."""
    record = read_record(folder)
    if is_search(folder, record):
        return OPTIMIZED  # Taking the best test score would select on the test posts.
    return ranked(list(map(Score.model_validate, record["summary"]["scores"])))[0].system


def is_search(folder: Path, record: dict[str, Any]) -> bool:
    return OPTIMIZED in record["systems"] and (folder.parent / TRIALS).exists()


def count_trials(folder: Path) -> int | None:
    """Count the systems that a search scored, if this run is its test."""
    if not is_search(folder, read_record(folder)):
        return None
    with (folder.parent / TRIALS).open(encoding="utf-8-sig", newline="") as file:
        return sum(row.get("posts") != "0" for row in csv.DictReader(file))


def check_sizes(folder: Path, record: dict[str, Any]) -> None:
    """A quick check for damage, which reads a file only if its size is not the recorded one."""
    for name in _DATA:
        size = current(folder, name).stat().st_size
        if size != record.get("sizes", {}).get(name) and "checksums" in record:
            _check_content(folder, name, record["checksums"][name])


def reason_for(error: Exception) -> str:
    """Put one of the errors in `DAMAGE` into words."""
    if isinstance(error, FileNotFoundError):
        return f"it lacks {Path(error.filename).name}"
    return f"it lacks {error}" if type(error) is KeyError else str(error).partition("\n")[0]


def _link_kept_posts(origin: str, draft: Path) -> bool:
    """Share a recent run's copy of the same posts, so that a large one is written only once."""
    for recent in reversed(run_folders()[-_RECENT_RUNS:]):
        with suppress(*DAMAGE):
            kept, copy = read_record(recent)["kept_posts"], current(recent, KEPT_POSTS)
            if kept["origin"] == origin and checksum(copy) == kept["checksum"]:
                (draft / KEPT_POSTS).hardlink_to(copy)
                return True
    return False


@contextmanager
def _reading_manifest(folder: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        lack = f"has no readable {MANIFEST}" if folder.exists() else "does not exist"
        advice = "`harness runs` lists the runs, and `latest` names the newest."
        raise InputError(f"{folder} is not a run folder: it {lack}. {advice}") from error


def _check_content(folder: Path, name: str, expected: int) -> None:
    if checksum(current(folder, name)) != expected:
        raise ValueError(f"{name} has been cut short or changed")


def checksum(path: Path) -> int:
    """A CRC-32 that stays the same when git converts the file's line endings."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block.replace(b"\r", b""), checksum)
    return checksum


def _check_counts(record: dict[str, Any], predictions: Predictions) -> None:
    """The files must hold what the summary counted. Folders without checksums rely on this."""
    if "summary" not in record:
        raise ValueError("it was interrupted while it was being written")
    counted = {row["system"]: (row["draws"], row["posts"]) for row in record["summary"]["systems"]}
    if counted != {name: (len(draws), len(draws[0])) for name, draws in predictions.items()}:
        raise ValueError(f"{GOLD} or {PREDICTIONS} has been cut short or changed")


def _prediction_records(run: Results, messages: Numbering) -> Iterator[dict[str, Any]]:
    """Each distinct message is stored once; a call lists the lines that make up its prompt."""
    for system, draws in run.predictions.items():
        for repeat, draw in enumerate(draws):
            for post, prediction in zip(run.posts, draw, strict=True):
                record: dict[str, Any] = {
                    "system": system,
                    "id": post.id,
                    "repeat": repeat,
                    "status": prediction.status,
                    "keyphrases": phrase_records(prediction),
                }
                for name, usual in _OMITTED_IF.items():
                    if (value := getattr(prediction, name)) != usual:
                        record[name] = value
                record["calls"] = [
                    {
                        "key": call.key,
                        "messages": [messages[message] for message in call.messages],
                        "reply": call.reply,
                        "sent": call.sent,
                        "error": call.error,
                    }
                    for call in prediction.calls
                ]
                yield record


def _read_predictions(folder: Path, posts: list[Post]) -> Predictions:
    messages = [Message(**record) for record in read_lines(current(folder, MESSAGES))]
    systems: dict[str, dict[int, dict[str, Prediction]]] = {}
    for record in read_lines(current(folder, PREDICTIONS)):
        for call in record["calls"]:
            call["messages"] = tuple(messages[line] for line in call["messages"])
        draw = systems.setdefault(record["system"], {}).setdefault(record["repeat"], {})
        draw[record["id"]] = prediction_from(record.pop("keyphrases"), **record)
    return {
        system: [[draws[repeat][post.id] for post in posts] for repeat in sorted(draws)]
        for system, draws in systems.items()
    }


def read_lines(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        yield from map(from_json, file)
