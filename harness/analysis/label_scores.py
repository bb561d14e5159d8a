"""Scores for each label, and the confusion between labels."""

from collections import Counter

import numpy as np

from harness.analysis.rows import Table
from harness.data.labels import label_key
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Flags
from harness.scoring.config import ScoringConfig
from harness.scoring.leaderboard import intervals, means
from harness.tasks.base import Task

NO_ANSWER = "(no answer)"


def per_label(alignment: Alignment, task: Task, config: ScoringConfig) -> Table:
    config = config.model_copy(update={"average": "micro"})
    phrases, rows, samples = alignment.phrases, [], []
    for label in task.labels:
        predicted, gold = _has(alignment, label)
        counts = alignment.counts._replace(hits=predicted & gold, predicted=predicted, gold=gold)
        for system in phrases.systems:
            samples.append(counts.take(phrases.series_of(system)))
            about = {"system": system, "label": label, "gold": int(gold[0].sum())}
            rows.append(about | means(samples[-1], config))
    return [row | bounds for row, bounds in zip(rows, intervals(samples, config), strict=True)]


def confusion(alignment: Alignment, task: Task) -> Table:
    """Label against label where each post has one; otherwise yes against no, for each label."""
    has = {label: _has(alignment, label) for label in task.labels}
    grids: dict[str | None, tuple[np.ndarray, np.ndarray]] = {}
    if task.exclusive:
        said, right = ([pair[side] for pair in has.values()] for side in (0, 1))
        grids[None] = np.select(right, list(has), NO_ANSWER), np.select(said, list(has), NO_ANSWER)
    else:
        for label, (ours, theirs) in has.items():
            otherwise = np.where(alignment.counts.ok, "no", NO_ANSWER)
            grids[label] = np.where(theirs, "yes", "no"), np.where(ours, "yes", otherwise)
    return [
        {"system": system, "label": label, "gold": gold, "predicted": predicted, "posts": count}
        for system in alignment.phrases.systems
        for label, sides in grids.items()
        for own in [alignment.phrases.series_of(system)]
        for (gold, predicted), count in sorted(
            Counter(zip(*(side[own].ravel().tolist() for side in sides), strict=True)).items()
        )
    ]


def _has(alignment: Alignment, label: str) -> tuple[Flags, Flags]:
    """For each series and post: whether the answer has the label, and whether the gold does."""
    is_label = np.array([form == label_key(label) for form in alignment.phrases.forms])
    said = alignment.per_answer(is_label[alignment.predicted.form]) > 0
    return said, alignment.gold_per_answer(is_label[alignment.gold.form]) > 0
