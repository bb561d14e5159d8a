"""The run folder: all that it takes to audit a run after its inputs have changed."""

import json
from collections.abc import Iterator
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from harness.data.post import Post
from harness.data.prediction import Message, Prediction, Predictions
from harness.experiment.manifest import FORMAT, Manifest
from harness.experiment.result import Run
from harness.runtime.errors import InputError
from harness.runtime.lines import write_lines
from harness.runtime.memory import bulk
from harness.runtime.paths import write_text
from harness.scoring.board import Score
from harness.scoring.phrases import Numbering

MANIFEST, GOLD, PREDICTIONS, MESSAGES = (
    "run.json",
    "gold.jsonl",
    "predictions.jsonl",
    "messages.jsonl",
)
SCORES, REPORT = "scores.csv", "report.html"
_OPTIONAL = {"cut": None, "confidence": None, "chances": (), "overruled": None, "shown": ()}


def check_free(folder: Path, *, overwrite: bool) -> None:
    """An unfinished run may be replaced, since that is how it resumes; nothing else may."""
    if any(place.is_file() for place in (folder, *folder.parents)):
        raise InputError(
            f"{folder} cannot be a folder: a file is in the way. Choose another --out."
        )
    if (folder / MANIFEST).exists():
        if read_manifest(folder).complete and not overwrite:
            raise InputError(
                f"{folder} holds a finished run. Choose another --out, or pass --overwrite."
            )
        return
    for name in (GOLD, PREDICTIONS, MESSAGES, SCORES, REPORT):
        if (folder / name).exists():
            raise InputError(f"{folder / name} is not from a run. Choose another --out.")


def check_marked(folder: Path, mark: str) -> Path:
    """A folder may be written if it is empty, or if its experiment file, which is returned,
    starts with the `mark` that the same command left."""
    experiment = folder / "experiment.yaml"
    ours = experiment.is_file() and experiment.read_bytes().startswith(mark.encode())
    if folder.is_file() or (folder.exists() and any(folder.iterdir()) and not ours):
        raise InputError(f"{folder} already holds other files. Choose another --out.")
    return experiment


def new_folder(name: str) -> Path:
    """`results/DATE-NAME`, numbered if that is taken."""
    base = f"{date.today()}-{name}"
    for number in count(1):
        folder = Path("results", base if number == 1 else f"{base}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"Cannot create {folder}: {error.strerror}. Pass --out.") from error
        break
    return folder


def save_data(run: Run, folder: Path) -> None:
    """Write what cannot be worked out again. The folder stays unfinished until `seal`."""
    _write_manifest(run.manifest.model_copy(update={"complete": False}), folder)
    messages = Numbering()
    write_lines(folder / PREDICTIONS, _prediction_records(run, messages))
    write_lines(folder / MESSAGES, (message._asdict() for message in messages))
    write_lines(folder / GOLD, (post.record() for post in run.posts))


def seal(run: Run, folder: Path) -> None:
    _write_manifest(run.manifest, folder, summary=run.summary.model_dump(mode="json"))


def located(folder: str | Path) -> Path:
    """A search's folder stands for the test run inside it."""
    inner = Path(folder, "test")
    return (
        inner
        if (inner / MANIFEST).exists() and not Path(folder, MANIFEST).exists()
        else Path(folder)
    )


def load(folder: str | Path, cache: str | Path | None = None) -> Run:
    folder = located(folder)
    manifest = read_manifest(folder)
    try:
        with bulk():
            posts = [Post.from_record(record) for record in _read_lines(folder / GOLD)]
            predictions = _read_predictions(folder, posts)
    except (OSError, ValueError, LookupError, TypeError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{folder} is damaged ({reason}). Run the experiment again.") from error
    return Run(manifest, posts, predictions, folder, Path(cache) if cache else None)


def read_manifest(folder: Path) -> Manifest:
    try:
        record = json.loads((folder / MANIFEST).read_bytes())
        if record["format"] <= FORMAT:
            return Manifest.model_validate(record)
    except (OSError, ValueError, LookupError, TypeError) as error:
        lack = f"has no readable {MANIFEST}" if folder.exists() else "does not exist"
        raise InputError(f"{folder} is not a run folder: it {lack}.") from error
    raise InputError(f"{folder} was written by a newer harness. Upgrade to read it.")


def sealed_scores(folder: Path) -> list[Score]:
    """The scores as the run first gave them."""
    summary = json.loads((folder / MANIFEST).read_bytes())["summary"]
    return list(map(Score.model_validate, summary["scores"]))


def _write_manifest(manifest: Manifest, folder: Path, **more: Any) -> None:
    record = manifest.model_dump(mode="json", by_alias=True) | more
    write_text(folder / MANIFEST, to_json(record, indent=2).decode() + "\n")


def _prediction_records(run: Run, messages: Numbering) -> Iterator[dict[str, Any]]:
    """Each distinct message is stored once; a call lists the lines that make up its prompt."""
    for system, draws in run.predictions.items():
        for repeat, draw in enumerate(draws):
            for post, each in zip(run.posts, draw, strict=True):
                record: dict[str, Any] = {
                    "system": system,
                    "id": post.id,
                    "repeat": repeat,
                    "status": each.status,
                    "keyphrases": each.keyphrases,
                }
                for name, usual in _OPTIONAL.items():
                    if (value := getattr(each, name)) != usual:
                        record[name] = value
                record["calls"] = [
                    {
                        "key": call.key,
                        "messages": [messages[message] for message in call.messages],
                        "reply": call.reply,
                        "sent": call.sent,
                        "error": call.error,
                    }
                    for call in each.calls
                ]
                yield record


def _read_predictions(folder: Path, posts: list[Post]) -> Predictions:
    messages = [Message(**record) for record in _read_lines(folder / MESSAGES)]
    found: dict[str, dict[int, dict[str, Prediction]]] = {}
    for record in _read_lines(folder / PREDICTIONS):
        for call in record["calls"]:
            call["messages"] = tuple(messages[line] for line in call["messages"])
        draw = found.setdefault(record["system"], {}).setdefault(record["repeat"], {})
        draw[record["id"]] = Prediction(**record)
    return {
        system: [[draws[repeat][post.id] for post in posts] for repeat in sorted(draws)]
        for system, draws in found.items()
    }


def _read_lines(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        yield from map(from_json, file)
