"""Every table that a run can give, by name."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from harness.analysis import (
    alias_proposals,
    error_patterns,
    label_scores,
    phrase_quality,
    presence,
    slices,
    wins,
)
from harness.analysis.alias_hits import alias_hits
from harness.analysis.attribute_scores import attribute_scores
from harness.analysis.deferral import deferral
from harness.analysis.judge_agreement import judge_agreement
from harness.analysis.judged_aliases import judged_aliases
from harness.analysis.rows import Table
from harness.data.dataset import is_test, may_be_test
from harness.data.prediction import Prediction
from harness.results.judged import JudgedResults
from harness.results.locating import JUDGEMENTS
from harness.results.results import Results
from harness.results.sweep import Sweep
from harness.runtime.errors import InputError, suggest
from harness.scoring.matching import LEVELS, level_of
from harness.scoring.span_views import span_views

_FILTERS = ("system", "theme", "cause", "phrase")


def _slices(run: Results, by: Sequence[str] = ()) -> Table:
    columns = ([by] if isinstance(by, str) else by) or slices.usual_columns(run.scored_posts)
    groups = {column: run.audit.groups(column) for column in columns}
    return slices.sliced(run.primary, groups, run.scoring)


def _aliases(run: Results) -> Table:
    source = run.manifest.settings.get("data", "")
    allowed = np.array([not is_test(post, source) for post in run.scored_posts])
    schema = run.manifest.schema_
    guessed = alias_proposals.aliases(run.primary, run.audit.causes, allowed, schema)
    if not run.judged or run.task.closed:
        return guessed
    allowed = np.array([not may_be_test(post, source) for post in run.scored_posts])
    judged = judged_aliases(run.judged.verdicts, run.scored_posts, allowed, schema)
    aliases = {row["alias"] for row in judged}
    return judged + [row for row in guessed if row["alias"] not in aliases]


def _cases(run: Results, **only: str | None) -> Table:
    rows = run.audit.rows(hits=False, **only)
    return run.judged.with_verdicts(rows) if run.judged else rows


def _judged(run: Results) -> JudgedResults:
    if not run.judged:
        log = run.folder and run.folder / JUDGEMENTS
        advice = f"--judgements {log}" if log and log.exists() else "--judgements FILE"
        raise InputError(f"This table needs judgements of the run's errors. Pass {advice}.")
    return run.judged


def _confusion(run: Results) -> Table:
    if run.scoring.typed:
        return run.audit.typed_themes.confusion
    return label_scores.confusion(run.primary, run.task)


def _metrics(run: Results) -> Table:
    """These metrics are about wording, so a phrase counts once whatever its themes and mentions."""
    wording = run.alignment(LEVELS[level_of(run.primary.match)], run.primary.k, typed=False)
    return phrase_quality.metrics(wording, run.audit.presence, run.scoring.seed)


def _spans(run: Results) -> Table:
    if run.task.labels:
        return []
    spans = partial(run.alignment, "span", run.scoring.k[0])
    return span_views(spans(typed=run.scoring.typed), spans(typed=True), run.scoring)


def _deferral(run: Results) -> Table:
    """The curve of each cascade, in its first draw."""
    cascades = [name for name in run.scored_systems if run.manifest.systems[name].second]
    return [
        row
        for name in cascades
        for row in deferral(
            name, run.scored_posts, run.scored(name)[0], _alone(run, name), run.scorer
        )
    ]


def _alone(run: Results, cascade: str) -> list[Prediction] | None:
    """The answers of the cascade's second system, if that very system also ran on its own.

    A name does not show this, since the same name may stand for other settings. The two must have
    the same settings, and the same answers for the posts that were deferred.
    """
    info, final = run.manifest.systems[cascade], run.scored(cascade)[0]
    settings = info.members[1].settings()
    for name in run.scored_systems:
        alone = run.scored(name)[0]
        # A user's own system may record nothing but its class, and then only its name can tell.
        alike = run.manifest.systems[name].settings() == settings
        alike &= len(settings) > 1 or name == info.second
        pairs = zip(final, alone, strict=True)
        if alike and all(a.overruled is None or a.answer == b.answer for a, b in pairs):
            return alone
    return None


TABLES: dict[str, Callable[..., Table]] = {
    "cases": _cases,
    "alignment": lambda run, **only: run.audit.rows(hits=True, **only),
    "scores": lambda run: [score.model_dump() for score in run.leaderboard[0]],
    "comparisons": lambda run: [pair.model_dump() for pair in run.leaderboard[1]],
    "wins": lambda run: wins.wins(run.primary, run.scoring.metric),
    "wins-by-post": lambda run: wins.wins_by_post(run.primary, run.scoring.metric),
    "effects": lambda run: Sweep(run).effects(),
    "best-prompts": lambda run: Sweep(run).best_prompts(),
    "learning-curve": lambda run: Sweep(run).learning_curve(),
    "adequacy": lambda run: Sweep(run).adequacy(),
    "judged-scores": lambda run: [score.model_dump() for score in _judged(run).leaderboard[0]],
    "judged-comparisons": lambda run: [pair.model_dump() for pair in _judged(run).leaderboard[1]],
    "judged": lambda run: _judged(run).progress(),
    "judged-precision": lambda run: _judged(run).estimates(),
    "judges": lambda run: judge_agreement(_judged(run).verdicts),
    "systems": lambda run: [usage.model_dump() for usage in run.usage],
    "causes": lambda run: run.audit.causes.table(run.scoring),
    "themes": lambda run: run.audit.themes.table,
    "labels": lambda run: label_scores.per_label(run.primary, run.task, run.scoring),
    "confusion": _confusion,
    "spans": _spans,
    "deferral": _deferral,
    "overprediction": lambda run: error_patterns.overprediction(run.primary),
    "spurious": lambda run: error_patterns.spurious(run.primary),
    "blind-spots": lambda run: error_patterns.blind_spots(run.primary),
    "slices": _slices,
    "label-gaps": lambda run: error_patterns.label_gaps(run.primary, run.audit.causes),
    "matches": lambda run: run.inexact_matches,
    "aliases": _aliases,
    "alias-hits": lambda run: alias_hits(run.primary),
    "attributes": lambda run: attribute_scores(run.primary),
    "presence": lambda run: presence.by_presence(run.primary, run.audit.presence, run.scoring),
    "metrics": _metrics,
}


def table(run: Results, name: str, by: Sequence[str] = (), **only: str | None) -> Table:
    """`only` keeps the rows with this system, theme, cause or phrase; `by` names slice columns."""
    name = name.replace("_", "-")
    if name not in TABLES:
        raise InputError(f"There is no table {name!r}. {suggest(name, TABLES)}")
    only = {column: value for column, value in only.items() if value is not None}
    if name in ("cases", "alignment"):
        for column in only.keys() - _FILTERS:
            raise InputError(f"There is no filter {column!r}. {suggest(column, _FILTERS)}")
        return TABLES[name](run, **only)
    if only.get("system", next(iter(run.predictions))) not in run.predictions:
        hint = suggest(str(only["system"]), run.predictions)
        raise InputError(f"There is no system {only['system']!r}. {hint}")
    rows = _slices(run, by) if name == "slices" else TABLES[name](run)
    for column, value in only.items():
        if rows and column not in rows[0]:
            raise InputError(f"The table {name} has no column {column!r} to filter by.")
        rows = [row for row in rows if str(row[column]).casefold() == str(value).casefold()]
    return rows
