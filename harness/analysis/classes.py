"""Scores for each label, and the confusion between labels."""

from collections import Counter

import numpy as np

from harness.analysis.table import Table
from harness.data.labels import label_key
from harness.data.schema import Schema
from harness.scoring.alignment import Alignment
from harness.scoring.leaderboard import f1_resampler
from harness.scoring.metric import known, scores, terms
from harness.scoring.phrases import Flags

NO_ANSWER = "(no answer)"


def per_label(alignment: Alignment, schema: Schema, resamples: int, seed: int) -> Table:
    phrases, rows, every = alignment.phrases, [], []
    for label in schema.labels:
        said, right = _has(alignment, label)
        counts = alignment.counts._replace(hits=said & right, predicted=said, gold=right)
        for system in phrases.systems:
            every.append(sample := terms(counts, "micro")[phrases.series_of(system)])
            found = scores(sample.sum(axis=1), "micro")._asdict()
            rows.append(
                {"system": system, "label": label, "gold": int(right[0].sum())}
                | {name: known(values.mean()) for name, values in found.items()}
            )
    resampler = f1_resampler(every, "micro", resamples, seed)
    for index, row in enumerate(rows):
        _, row["f1_low"], row["f1_high"] = map(known, resampler.interval(index))
    return rows


def confusion(alignment: Alignment, schema: Schema) -> Table:
    """Label against label where each post has one; otherwise yes against no, for each label."""
    has = {label: _has(alignment, label) for label in schema.labels}
    grids: dict[str | None, tuple[np.ndarray, np.ndarray]] = {}
    if schema.answer == "one":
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
