"""Scores for groups of posts: by length, or by a column of their metadata."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from harness.analysis.rows import Table
from harness.data.metadata import value_name
from harness.data.post import Post
from harness.data.readers.rows import column_key
from harness.runtime.errors import InputError, suggest
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Ints
from harness.scoring.config import ScoringConfig
from harness.scoring.leaderboard import intervals
from harness.scoring.statistics import quantiles

LENGTH = "words"
MOST_VALUES = 30  # Rarer values are pooled.
_FEW_VALUES, _MOST_COLUMNS = 12, 6


def usual_columns(posts: Sequence[Post]) -> list[str]:
    """Choose the length, and the columns with few enough values to be categories."""
    columns = [LENGTH]
    for column in _columns(posts):
        seen = set()
        for post in posts:
            seen.add(_label(_value(post, column)).casefold())
            if len(seen) > _FEW_VALUES:
                break
        if 1 < len(seen) <= min(_FEW_VALUES, len(posts) // 2) and column != LENGTH:
            columns.append(column)
    return columns[:_MOST_COLUMNS]


def groups(posts: Sequence[Post], column: str) -> dict[str, Ints]:
    """Group the posts by a column. Numbers with many values are cut at their quartiles."""
    column = _as_spelt(column, [LENGTH, *_columns(posts)])
    values = [_value(post, column) for post in posts]
    spellings: dict[str, str] = {}  # values that differ only in letter case take the first spelling
    labels = np.array([spellings.setdefault(s.casefold(), s) for s in map(_label, values)], object)
    counts = Counter(labels)
    if column == LENGTH or len(counts) > _FEW_VALUES:
        with suppress(ValueError, TypeError):
            return _quartiles(np.array([np.nan if v in (None, "") else float(v) for v in values]))
    members = {name: np.flatnonzero(labels == name) for name, _ in counts.most_common(MOST_VALUES)}
    rest = np.flatnonzero([label not in members for label in labels])
    return members | ({"(others)": rest} if len(rest) else {})


def sliced(
    alignment: Alignment, columns: dict[str, dict[str, Ints]], config: ScoringConfig
) -> Table:
    samples, rows = alignment.by_system(), []
    for column, by_value in columns.items():
        for value, posts in by_value.items():
            about = {"column": column, "value": value, "posts": len(posts)}
            scores = intervals([s.take(slice(None), posts) for s in samples.values()], config)
            rows += [{**about, "system": s, **row} for s, row in zip(samples, scores, strict=True)]
    return rows


def _as_spelt(column: str, columns: Sequence[str]) -> str:
    """Find a column whatever its letter case, spaces and underscores, as every command does."""
    spellings = [name for name in columns if column_key(name) == column_key(column)]
    if not spellings:
        raise InputError(f"The posts have no column {column!r}. {suggest(column, columns)}")
    return column if column in spellings else spellings[0]


def _columns(posts: Sequence[Post]) -> list[str]:
    return list(dict.fromkeys(["split", *(name for post in posts for name in post.metadata)]))


def _value(post: Post, column: str) -> Any:
    if column == LENGTH:
        return len(post.content.split())
    return post.split if column == "split" else post.metadata.get(column)


def _label(value: Any) -> str:
    return value_name(value) or "(none)"


def _quartiles(numbers: np.ndarray) -> dict[str, Ints]:
    missing = np.isnan(numbers)
    edges = quantiles(numbers[~missing], [0.25, 0.5, 0.75])
    bins = np.where(missing, -1, np.searchsorted(edges, numbers))
    members = {}
    for quartile in sorted(set(bins.tolist())):
        inside = np.flatnonzero(bins == quartile)
        span = f"{numbers[inside].min():.10g}–{numbers[inside].max():.10g}"
        members["(none)" if quartile < 0 else span] = inside
    return members
