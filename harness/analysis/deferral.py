"""What a cascade would have scored and cost at each share of posts deferred."""

from collections.abc import Callable, Sequence

import numpy as np

from harness.analysis.table import Table
from harness.data.prediction import Prediction, Predictions
from harness.scoring.alignment import Alignment
from harness.scoring.metric import Average, known, scores, terms

_POINTS = 20


def deferral(
    name: str,
    cascade: Sequence[Prediction],
    alone: Sequence[Prediction] | None,
    align: Callable[[Predictions], Alignment],
    average: Average,
) -> Table:
    """Up to the share that was deferred; or all the way, if the second part also ran `alone`."""
    deferred = np.array([each.overruled is not None for each in cascade])
    first = [each if each.overruled is None else Prediction(each.overruled) for each in cascade]
    second = alone or cascade
    ours, theirs = terms(align({"first": [first], "second": [list(second)]}).counts, average)
    order = np.argsort([each.confidence or 0 for each in cascade], kind="stable")
    reach = len(order) if alone else int(deferred.sum())
    replies = [[call.reply for call in second[n].calls if call.reply] for n in order[:reach]]
    costs = np.array(
        [
            sum(np.nan if r.cost_usd is None else r.comparable_usd or 0 for r in own)
            for own in replies
        ]
    )
    rows = []
    for count in sorted(
        {int(deferred.sum()), *np.linspace(0, reach, _POINTS + 1).astype(int).tolist()}
    ):
        sums = ours.sum(axis=0) + (theirs - ours)[order[:count]].sum(axis=0)
        rows.append(
            {
                "system": name,
                "deferred": count,
                "share": count / len(order),
                "f1": known(scores(sums, average).f1),
                "calls": sum(map(len, replies[:count])),
                "cost_per_1000_posts": known(1000 * costs[:count].sum() / len(order)),
                "chosen": count == int(deferred.sum()),
            }
        )
    return rows
