"""What changed between two runs, and whether it is real."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from harness.data.post import Post
from harness.data.prediction import Predictions
from harness.results.results import Results
from harness.runtime.errors import IncompleteError, InputError
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Flags, known
from harness.scoring.leaderboard import resampler
from harness.scoring.metric import metric_named
from harness.scoring.statistics import ALPHA

_MUST_AGREE = ("metric", "average", "language")


class MovedPost(BaseModel, defer_build=True):
    id: str
    before: float
    after: float
    gained: list[str]
    """Gold phrases found more often than before."""
    lost: list[str]
    spurious: list[str]
    """Wrong phrases that it was not given before."""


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
    improved: list[MovedPost]
    regressed: list[MovedPost]
    diff: str


class RunComparison(BaseModel, defer_build=True):
    signature: str
    metric: str
    regression: bool
    changes: list[Change]
    unpaired: list[str]


def compare(
    before: Results, after: Results, pairs: Sequence[tuple[str, str]] = ()
) -> RunComparison:
    _check(before, after)
    for name in () if pairs else before.predictions.keys() & after.predictions.keys():
        if name not in before.scored_systems or name not in after.scored_systems:
            raise InputError(
                f"A race dropped {name}, so it has no whole score to compare. Run it without "
                "--race, or name the systems to compare with --pair OLD NEW."
            )
    pairs = list(pairs) or _pairs(before.scored_systems, after.scored_systems)
    predictions = _side_by_side(before, after, pairs)
    both, scoring = after.with_predictions(after.posts, predictions), after.scoring
    samples = list(both.primary.by_system().values())
    sides = [(2 * n + 1, 2 * n) for n in range(len(pairs))]
    gaps = resampler(samples, scoring.main_metric, scoring).differences(sides)
    changes = []
    for n, ((old, new), gap) in enumerate(zip(pairs, gaps, strict=True)):
        scores = {
            f"{metric.name}_{side}": known(metric.score(sample).mean())
            for metric in scoring.metrics()
            for side, sample in (("before", samples[2 * n]), ("after", samples[2 * n + 1]))
        }
        moved = sorted(_moved(both, n), key=lambda post: -abs(post.after - post.before))
        changes.append(
            Change(
                before=old,
                after=new,
                **scores,
                **{name: value for name, value in gap._asdict().items() if name != "posts_needed"},
                regression=(gap.difference or 0) < 0 and gap.p < ALPHA,
                improved=[post for post in moved if post.after > post.before],
                regressed=[post for post in moved if post.after < post.before],
                diff=_diff(before, old, after, new),
            )
        )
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
    )


def _check(before: Results, after: Results) -> None:
    for run in (before, after):
        if not run.complete:
            raise IncompleteError(f"{run.folder} is incomplete. Finish it before comparing.")
    old, new = ({post.id: _labelled(post) for post in run.posts} for run in (before, after))
    if changed := sorted(id for id in old.keys() | new.keys() if old.get(id) != new.get(id)):
        raise InputError(
            f"The runs were scored on different posts or gold: {len(changed):,} differ, such as "
            f"{changed[0]!r}. Run both with the same --data, --split, --limit and --seed."
        )
    for (name, ours), theirs in zip(_rules(before).items(), _rules(after).values(), strict=True):
        if ours != theirs:
            values = f" ({ours} and {theirs})" if isinstance(ours, str) else ""
            raise InputError(
                f"The runs were scored with different {name}{values}. Run one again with the "
                "other's; cached replies cost nothing."
            )


def _labelled(post: Post) -> tuple[str, set[str]]:
    return post.content, set(post.gold)


def _rules(run: Results) -> dict[str, Any]:
    """Whatever decides the score that is compared."""
    scoring, match = run.scoring, run.scoring.match[0]
    return {
        "match": match,
        "k": scoring.k[0],
        **{name: getattr(scoring, name) for name in _MUST_AGREE},
        "aliases": {name: set(each) for name, each in run.manifest.schema_.aliases.items()},
        "known terms": match in ("fuzzy", "semantic") and run.manifest.known_terms,
        "embeddings": match == "semantic" and f"{scoring.encoder} at {scoring.semantic_threshold}",
    }


def _pairs(old: list[str], new: list[str]) -> list[tuple[str, str]]:
    """By name; and if just one system went and one came, those two."""
    pairs = [(name, name) for name in old if name in new]
    went, came = [n for n in old if n not in new], [n for n in new if n not in old]
    if len(went) == len(came) == 1:
        pairs.append((went[0], came[0]))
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
    metric = metric_named(both.scoring.metric, "macro")
    by_post = metric.of_sums(metric.terms(alignment.counts))
    old, new = (by_post[side].mean(axis=0) for side in sides)
    gain = alignment.found[sides[1]].mean(axis=0) - alignment.found[sides[0]].mean(axis=0)
    starts = np.searchsorted(alignment.gold.owner, np.arange(len(old) + 1))
    wrong = [_wrong(alignment, side) for side in sides]
    for post in np.flatnonzero(~np.isclose(old, new)).tolist():
        rows = range(starts[post], starts[post + 1])
        gold = {phrases.spellings[alignment.gold.written[row]]: gain[row] for row in rows}
        yield MovedPost(
            id=phrases.posts[post].id,
            before=old[post],
            after=new[post],
            gained=[phrase for phrase, change in gold.items() if change > 0],
            lost=[phrase for phrase, change in gold.items() if change < 0],
            spurious=[phrases.forms[form] for form in wrong[1][post] if form not in wrong[0][post]],
        )


def _wrong(alignment: Alignment, series: Flags) -> dict[int, dict[int, None]]:
    """For each post, the forms of these series' wrong phrases."""
    rows, found = series[alignment.series] & ~alignment.hit, defaultdict[int, dict[int, None]](dict)
    for post, form in zip(
        alignment.post[rows].tolist(), alignment.predicted.form[rows].tolist(), strict=True
    ):
        found[post][form] = None
    return found


def _diff(before: Results, old: str, after: Results, new: str) -> str:
    """Of the settings and templates; if those agree, of what the first post was sent."""
    post = after.posts[0].id
    for view in (_settings, lambda run, name: _sent(run, name, post)):
        lines = view(before, old), view(after, new)
        if lines[0] != lines[1]:
            return "\n".join(difflib.unified_diff(*lines, old, new, n=2, lineterm=""))
    return ""


def _settings(run: Results, name: str) -> list[str]:
    info = run.manifest.systems[name]
    settings = [f"{key}: {value}" for key, value in info.settings().items() if key != "templates"]
    return settings + [line for text in info.templates.values() for line in text.splitlines()]


def _sent(run: Results, name: str, post: str) -> list[str]:
    prediction = run.predictions[name][0][[each.id for each in run.posts].index(post)]
    messages = [message for call in prediction.calls for message in call.messages]
    return [line for role, content in messages for line in f"[{role}]\n{content}".splitlines()]
