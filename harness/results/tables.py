"""Every table that a run can give, by name."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from harness.analysis import error_patterns, review, slices, survey
from harness.analysis.table import Table
from harness.data.dataset import is_test
from harness.runtime.errors import InputError, suggest

if TYPE_CHECKING:
    from harness.results.results import Run


def _slices(run: "Run", by: Sequence[str] = ()) -> Table:
    columns = ([by] if isinstance(by, str) else by) or slices.usual_columns(run.scored_posts)
    scoring, grouped = run.scoring, {column: run.audit.groups(column) for column in columns}
    return slices.sliced(
        run.primary, grouped, scoring.average, resamples=scoring.resamples, seed=scoring.seed
    )


def _aliases(run: "Run") -> Table:
    source = run.manifest.settings.get("data", "")
    allowed = np.array([not is_test(post, source) for post in run.scored_posts])
    return review.aliases(run.primary, run.audit.causes, allowed, run.manifest.schema_)


TABLES: dict[str, Callable[..., Table]] = {
    "cases": lambda run, **only: run.audit.rows(hits=False, **only),
    "alignment": lambda run, **only: run.audit.rows(hits=True, **only),
    "scores": lambda run: [each.model_dump() for each in run.summary.scores],
    "comparisons": lambda run: [each.model_dump() for each in run.summary.comparisons],
    "systems": lambda run: [each.model_dump() for each in run.summary.systems],
    "causes": lambda run: run.summary.causes,
    "themes": lambda run: run.summary.themes,
    "labels": lambda run: run.summary.labels,
    "confusion": lambda run: run.summary.confusion,
    "deferral": lambda run: run.summary.deferral,
    "overprediction": lambda run: error_patterns.overprediction(run.primary),
    "spurious": lambda run: error_patterns.spurious(run.primary),
    "blind-spots": lambda run: error_patterns.blind_spots(run.primary),
    "slices": _slices,
    "label-gaps": lambda run: review.label_gaps(run.primary, run.audit.causes),
    "matches": lambda run: run.inexact_matches,
    "aliases": _aliases,
    "presence": lambda run: survey.by_presence(
        run.primary, run.audit.presence, run.scoring.average
    ),
    "metrics": lambda run: survey.metrics(run.primary, run.audit.presence, run.scoring.seed),
}


def table(run: "Run", name: str, by: Sequence[str] = (), **only: str | None) -> Table:
    """`only` keeps the rows with this system, theme, cause or phrase; `by` names slice columns."""
    name = name.replace("_", "-")
    if name not in TABLES:
        raise InputError(f"There is no table {name!r}. {suggest(name, TABLES)}")
    only = {column: value for column, value in only.items() if value is not None}
    if name in ("cases", "alignment"):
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
