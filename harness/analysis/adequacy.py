"""Which systems are shown to be within a margin of the best, and what each would cost."""

from collections.abc import Mapping, Sequence
from math import inf

from harness.analysis.rows import Table
from harness.scoring.arrays import known
from harness.scoring.config import ScoringConfig
from harness.scoring.contrasts import Scores
from harness.scoring.selection import posts_to_settle, shortfall_bounds


def adequacy(
    scores: Scores,
    ranked: Sequence[str],
    costs_per_1000: Mapping[str, float | None],
    config: ScoringConfig,
) -> Table:
    """A row for each `ranked` system, cheapest first. An unknown cost is never the cheapest.

    Every system with a cost counts as a candidate, even one that a race has dropped.
    """
    if len(ranked) < 2:
        return []
    values = {name: known(scores.of(name).value) for name in ranked}
    top = max(ranked, key=lambda name: values[name] or 0)
    bounds = shortfall_bounds(scores, ranked, len(costs_per_1000)).tolist()
    rows: Table = []
    for (system, value), bound in zip(values.items(), bounds, strict=True):
        behind = None if value is None else (values[top] or 0) - value
        is_adequate = value is not None and bound < config.margin
        is_close = behind is not None and behind < config.margin
        is_open = is_close and not is_adequate and system != top
        needed = posts_to_settle(scores, system, top, config.margin) if is_open else None
        cost = costs_per_1000[system]
        rows.append(
            {
                "system": system,
                "score": value,
                "behind": behind,
                "behind_at_most": bound,
                "margin": config.margin,
                "adequate": is_adequate,
                "cheapest": False,
                "corpus_size": config.corpus_size,
                "cost_usd": cost and cost * config.corpus_size / 1000,
                "posts_to_settle": needed,
            }
        )
    rows.sort(key=lambda r: (inf if r["cost_usd"] is None else r["cost_usd"], -(r["score"] or 0)))
    if priced := [row for row in rows if row["adequate"] and row["cost_usd"] is not None]:
        priced[0]["cheapest"] = True
    return rows
