"""A line about each run in a directory, read without opening its predictions."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from harness.data.post import Post
from harness.llm.pricing import total
from harness.results import folder
from harness.results.comparability import basis
from harness.results.locating import is_run, run_folders, started
from harness.results.manifest import Manifest
from harness.results.results import Results
from harness.runtime.errors import InputError
from harness.runtime.memory import gc_paused
from harness.runtime.staging import current
from harness.scoring.leaderboard import Score, ranked


class ListedRun(BaseModel, defer_build=True):
    """The scores are those that were saved with the run. None is unknown."""

    run: str
    date: str
    note: str | None = None
    status: Literal["complete", "incomplete", "unreadable"]
    problem: str | None = None
    """Why the run is not complete."""
    data: str | None = None
    posts: int | None = None
    systems: int | None = None
    best: str | None = None
    score: float | None = None
    """That of the best system, in the run's metric, at its first match and k."""
    metric: str | None = None
    match: str | None = None
    k: str | None = None
    cost_usd: float | None = None
    """What the run's replies cost when they were made, even if this run took them from a cache."""
    spent_usd: float | None = None
    group: int | None = None
    """Runs can be compared if they are in the same group. One that is not complete is in none."""
    changed: list[str] = Field(default_factory=list)
    """The templates, settings and systems in which it differs from its group's previous run."""


def list_runs(directory: Path | None = None) -> list[ListedRun]:
    """The runs in a directory, oldest first."""
    if directory and not directory.is_dir():
        raise InputError(f"{directory} is not a directory. Name the one that holds the runs.")
    groups = _Groups()
    with gc_paused():
        return [_listed_run(path, groups) for path in run_folders(directory)]


def run_before(path: Path) -> ListedRun | None:
    """The run that came just before this one, if it has the same gold and was scored alike."""
    for earlier, later in pairwise(run_folders()):
        with suppress(InputError, *folder.DAMAGE):
            if later.samefile(path):
                first, second = map(folder.read_record, (earlier, later))
                if first["complete"] and _content(earlier, first) == _content(later, second):
                    about = {"run": str(earlier), "date": first["created"], "status": "complete"}
                    return ListedRun.model_validate(about | _outcome(earlier, first))
    return None


@dataclass
class _Groups:
    """Numbers the sets of runs that `compare` accepts, and reads each distinct gold file once."""

    by_basis: dict[str, int] = field(default_factory=dict)
    newest: dict[int, dict[str, Any]] = field(default_factory=dict)
    """The record of the run that was last added to each group."""
    by_content: dict[tuple[int, str], int] = field(default_factory=dict)

    def of(self, path: Path, record: dict[str, Any]) -> int:
        if (content := _content(path, record)) not in self.by_content:
            posts = list(map(Post.from_record, folder.read_lines(current(path, folder.GOLD))))
            key = basis(Results(Manifest.model_validate(record), posts, {}))
            self.by_content[content] = self.by_basis.setdefault(key, len(self.by_basis) + 1)
        return self.by_content[content]


def _content(path: Path, record: dict[str, Any]) -> tuple[int, str]:
    """Return the checksum of a run's gold, and its scoring rules, without reading its posts.

    Two runs for which these are equal can be compared. If they differ, `basis` has to decide.
    """
    scoring, schema = record["scoring"], record["schema"]
    rules = [scoring, schema["aliases"], schema.get("exceptions", []), record["known_terms"]]
    if scoring.get("typed"):
        rules.append(schema)
    gold = record.get("checksums", {}).get(folder.GOLD)
    return gold or folder.checksum(current(path, folder.GOLD)), json.dumps(rules)


def _changed(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    old, new = before["systems"], after["systems"]
    names = [f"+{name}" for name in new if name not in old]
    names += [f"-{name}" for name in old if name not in new]
    if before["schema"] != after["schema"]:
        names.append("schema")
    if before["scoring"]["seed"] != after["scoring"]["seed"]:
        names.append("seed")
    for system in filter(old.__contains__, new):
        names += _differing(old[system], new[system])
    return list(dict.fromkeys(names))


def _differing(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    """The names of the settings and templates in which two descriptions of a system differ."""
    for name in (name for name in old | new if old.get(name) != new.get(name)):
        if name in ("templates", "params"):
            yield from _differing(old.get(name, {}), new.get(name, {}))
        elif name == "members":
            for members in zip_longest(old.get(name, ()), new.get(name, ())):
                yield from _differing(*(member or {} for member in members))
        elif name != "fitting_calls":
            yield name.removeprefix("./")


def _listed_run(path: Path, groups: _Groups) -> ListedRun:
    listed = ListedRun(run=str(path), date=started(path)[0].isoformat(), status="unreadable")
    if not is_run(path):
        listed.status, listed.problem = "incomplete", "it was stopped before it was saved"
        return listed
    try:
        record = folder.read_record(path)
        listed.note, listed.data = map(record["settings"].get, ("note", "data"))
        folder.check_sizes(path, record)
        listed = listed.model_copy(update=_outcome(path, record))
        if record["complete"]:
            listed.group, listed.status = groups.of(path, record), "complete"
            listed.changed = _changed(groups.newest.get(listed.group, record), record)
            groups.newest[listed.group] = record
        else:
            listed.status, listed.problem = "incomplete", "some posts have no answer"
    except InputError as error:
        listed.problem = str(error).removeprefix(f"{path} ").rstrip(".")
    except (*folder.DAMAGE, AttributeError) as error:
        listed.problem = f"is damaged ({folder.reason_for(error)})"
    return listed


def _outcome(path: Path, record: dict[str, Any]) -> dict[str, Any]:
    summary = record["summary"]
    usages = summary["systems"]
    outcome = {
        "posts": summary["scored_posts"],
        "systems": len(usages),
        "cost_usd": total(usage["cost_usd"] for usage in usages),
        "spent_usd": summary.get("spent_usd", total(usage.get("spent_usd") for usage in usages)),
    }
    if scores := ranked(list(map(Score.model_validate, summary["scores"]))):
        chosen = folder.OPTIMIZED if folder.is_search(path, record) else scores[0].system
        best = next((score for score in scores if score.system == chosen), scores[0])
        outcome |= {"best": best.system, "score": best.value()}
        outcome |= best.model_dump(include={"metric", "match", "k"})
    return outcome
