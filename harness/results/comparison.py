"""What changed between two runs, and whether it is real."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from harness.data.prediction import Predictions
from harness.results.comparability import check_comparable
from harness.results.prompt_diff import prompt_diff
from harness.results.results import Results
from harness.runtime.errors import InputError
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Flags, known
from harness.scoring.config import ScoringConfig
from harness.scoring.leaderboard import Counted, Score, resampler
from harness.scoring.metric import score_by_post
from harness.scoring.phrases import Column
from harness.scoring.statistics import ALPHA


class MovedPost(BaseModel, defer_build=True):
    id: str
    before: float
    after: float
    gained: list[str]
    """The gold phrases that were found more often than before."""
    lost: list[str]
    spurious: list[str]
    """The wrong phrases that had not been predicted for this post before."""


class Change(BaseModel, defer_build=True, extra="allow"):
    """`difference` is the score after minus the score before, in the runs' metric."""

    before: str
    after: str
    f1_before: float | None
    f1_after: float | None
    difference: float | None
    low: float | None
    high: float | None
    p: float
    p_any_draw: float | None
    regression: bool
    improved: list[MovedPost] = Field(default_factory=list)
    regressed: list[MovedPost] = Field(default_factory=list)
    diff: str = ""


class GateFailure(BaseModel, defer_build=True):
    system: str
    gate: Literal["significance", "max_drop", "min_f1", "missing"]
    value: float | None = None
    """The drop or the F1 that failed. It is None if the system has no such score."""


class RunComparison(BaseModel, defer_build=True):
    signature: str
    metric: str
    regression: bool
    changes: list[Change]
    unpaired: list[str]
    max_drop: float | None = None
    min_f1: float | None = None
    passed: bool = True
    failures: list[GateFailure] = Field(default_factory=list)
    judged_scores: list[Score] = Field(default_factory=list)
    """The second run's scores under the judgements."""
    judged_changes: list[Change] = Field(default_factory=list)
    """The changes with both runs under those judgements. No gate looks at them."""


def compare(
    before: Results, after: Results, pairs: Sequence[tuple[str, str]] = ()
) -> RunComparison:
    check_comparable(before, after)
    for name in before.predictions.keys() & after.predictions.keys():
        if not pairs and name in (*before.dropped_systems, *after.dropped_systems):
            raise InputError(
                f"A race dropped {name}, so it has no whole score to compare. Run it without "
                "--race, or name the systems to compare with --pair OLD NEW."
            )
    pairs = list(pairs) or _pairs(before.scored_systems, after.scored_systems)
    predictions = _side_by_side(before, after, pairs)
    both = after.with_predictions(after.posts, predictions)
    changes = _changes(both.primary, pairs, after.scoring)
    for number, change in enumerate(changes):
        moved = sorted(_moved(both, number), key=lambda post: -abs(post.after - post.before))
        change.improved = [post for post in moved if post.after > post.before]
        change.regressed = [post for post in moved if post.after < post.before]
        change.diff = prompt_diff(before, change.before, after, change.after)
    unpaired = [
        name
        for side, run in enumerate((before, after))
        for name in run.predictions
        if all(pair[side] != name for pair in pairs)
    ]
    return RunComparison(
        signature=after.signature,
        metric=after.scoring.metric,
        regression=any(change.regression for change in changes),
        changes=changes,
        unpaired=list(dict.fromkeys(unpaired)),
        judged_scores=after.judged.leaderboard[0] if after.judged else [],
        judged_changes=_judged_changes(both, pairs),
    )


def _changes(
    both: Counted,
    pairs: Sequence[tuple[str, str]],
    scoring: ScoringConfig,
    **per_system: Sequence[float],
) -> list[Change]:
    """Test the change in each pair. `both` has the old and then the new system of every pair.

    Each list in `per_system` is in that order too, and becomes `NAME_before` and `NAME_after`.
    """
    samples = list(both.by_system().values())
    sides = [(2 * number + 1, 2 * number) for number in range(len(pairs))]
    gaps = resampler(samples, scoring.main_metric, scoring).differences(sides)
    scores = {m.name: [known(m.score(s).mean()) for s in samples] for m in scoring.metrics()}
    changes = []
    for number, ((old, new), gap) in enumerate(zip(pairs, gaps, strict=True)):
        fields = gap._asdict() | {
            f"{name}_{side}": values[2 * number + offset]
            for name, values in (scores | per_system).items()
            for offset, side in enumerate(("before", "after"))
        }
        del fields["posts_needed"]
        regression = (gap.difference or 0) < 0 and gap.p < ALPHA
        changes.append(Change(before=old, after=new, regression=regression, **fields))
    return changes


def _judged_changes(both: Results, pairs: Sequence[tuple[str, str]]) -> list[Change]:
    if not both.judged:
        return []
    shares = [row["judged_share"] for row in both.judged.progress()]
    return _changes(both.judged.primary, pairs, both.scoring, judged_share=shares)


def _pairs(old: list[str], new: list[str]) -> list[tuple[str, str]]:
    """Pair systems by name. If just one was removed and one added, they are a pair too."""
    pairs = [(name, name) for name in old if name in new]
    removed, added = [n for n in old if n not in new], [n for n in new if n not in old]
    if len(removed) == len(added) == 1:
        pairs.append((removed[0], added[0]))
    if not pairs:
        raise InputError("The runs have no system in common. Name two with --pair OLD NEW.")
    return pairs


def _side_by_side(before: Results, after: Results, pairs: Sequence[tuple[str, str]]) -> Predictions:
    both: Predictions = {}
    for n, pair in enumerate(pairs):
        for side, run, name in zip(("before", "after"), (before, after), pair, strict=True):
            if name not in run.scored_systems:
                raise InputError(
                    f"{run.folder} has no {name!r}: only {', '.join(run.scored_systems)}."
                )
            place = {post.id: index for index, post in enumerate(run.posts)}
            order = [place[post.id] for post in after.posts]
            both[f"{side} {n}"] = [[draw[i] for i in order] for draw in run.predictions[name]]
    return both


def _moved(both: Results, n: int) -> Iterator[MovedPost]:
    alignment, phrases = both.primary, both.primary.phrases
    sides = [phrases.series_of(f"{side} {n}") for side in ("before", "after")]
    by_post = score_by_post(both.scoring.metric, alignment.counts)
    old, new = (by_post[side].mean(axis=0) for side in sides)
    gain = alignment.found[sides[1]].mean(axis=0) - alignment.found[sides[0]].mean(axis=0)
    starts = np.searchsorted(alignment.gold.owner, np.arange(len(old) + 1))
    spellings = map(phrases.spellings.__getitem__, alignment.gold.written.tolist())
    names = _names(alignment, alignment.gold, spellings)
    wrong = [_wrong(alignment, side) for side in sides]
    for post in np.flatnonzero(~np.isclose(old, new)).tolist():
        rows = range(starts[post], starts[post + 1])
        gold = {names[row]: gain[row] for row in rows}
        yield MovedPost(
            id=phrases.posts[post].id,
            before=old[post],
            after=new[post],
            gained=[phrase for phrase, change in gold.items() if change > 0],
            lost=[phrase for phrase, change in gold.items() if change < 0],
            spurious=[phrase for phrase in wrong[1][post] if phrase not in wrong[0][post]],
        )


def _wrong(alignment: Alignment, series: Flags) -> dict[int, dict[str, None]]:
    """For each post, these series' distinct wrong phrases."""
    rows = series[alignment.series] & ~alignment.hit
    wrong = alignment.predicted.take(rows)
    names = _names(alignment, wrong, map(alignment.phrases.forms.__getitem__, wrong.form.tolist()))
    by_post: dict[int, dict[str, None]] = defaultdict(dict)
    for post, name in zip(alignment.post[rows].tolist(), names, strict=True):
        by_post[post][name] = None
    return by_post


def _names(alignment: Alignment, column: Column, wordings: Iterable[str]) -> list[str]:
    """Each wording with its theme and its offsets, if those are scored."""
    themes = alignment.theme_names
    details = column.theme.tolist(), column.start.tolist(), column.end.tolist()
    return [
        wording + (f" [{themes[theme]}]" if theme else "") + (f" at {start}–{end}" if end else "")
        for wording, theme, start, end in zip(wordings, *details, strict=True)
    ]
