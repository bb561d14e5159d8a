"""The main table of a run: a row for each system, and columns for each k."""

from collections.abc import Sequence
from functools import partial

from harness.analysis.rows import Row
from harness.report.findings import metric_title
from harness.report.numbers import fixed
from harness.report.paper.tables import DAGGER, Column, Marked, PaperTable, number, words
from harness.report.standings import HIGHEST, LEVEL, standings
from harness.scoring.leaderboard import Comparison, Score
from harness.scoring.statistics import ALPHA

Leaderboard = tuple[list[Score], list[Comparison]]


def main_table(
    name: str, scope: str, boards: Sequence[Leaderboard], order: Sequence[str], *, cut: bool
) -> PaperTable:
    """There is a leaderboard for each k, with its own tests. Answers of labels are not `cut`."""
    rows: dict[str, Row] = {system: {"system": system} for system in order}
    metric = boards[0][0][0].metric
    measures = list(dict.fromkeys(["precision", "recall", "f1", metric]))
    columns = [words("System", "system")]
    for scores, comparisons in boards:
        k = scores[0].k
        at, group = (f"@{k}", f"k = {k}") if cut else ("", "")
        standing_of = standings(scores, comparisons)
        for score in scores:
            fields = {
                key: getattr(score, key) for key in (*measures, f"{metric}_low", f"{metric}_high")
            }
            fields["standing"] = standing_of[score.system]
            rows[score.system] |= {key + at: value for key, value in fields.items()}
        for measure in measures:
            heading = {"precision": "P", "recall": "R"}.get(measure, metric_title(measure))
            marked = Column(heading, partial(_marked, metric, at), group=group)
            columns.append(
                marked if measure == metric else number(heading, measure + at, group=group)
            )
    caption = f"Precision (P), recall (R) and F-score. {scope}"
    if len(order) > 1:
        caption += (
            f" The highest {metric_title(metric)}{' at each k' * (len(boards) > 1)} is in bold, "
            f"and {DAGGER} marks the systems that cannot be told from it (paired randomisation "
            f"test, Holm-adjusted p ≥ {ALPHA})."
        )
    return PaperTable(name, caption, columns, list(rows.values()))


def _marked(metric: str, at: str, row: Row) -> Marked:
    standing = row["standing" + at]
    return Marked(fixed(row[metric + at]), standing == HIGHEST, standing == LEVEL)
