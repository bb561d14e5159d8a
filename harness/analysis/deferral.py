"""What a cascade would have scored and cost at each share of posts deferred."""

from collections.abc import Sequence

import numpy as np

from harness.analysis.rows import Table
from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.scoring.arrays import known
from harness.scoring.scorer import Scorer

_POINTS = 20


def deferral(
    name: str,
    posts: Sequence[Post],
    cascade: list[Prediction],
    alone: list[Prediction] | None,
    scorer: Scorer,
) -> Table:
    """Up to the share that was deferred; or all the way, if the second part also ran `alone`."""
    deferred = np.array([each.overruled is not None for each in cascade])
    first = [each if each.overruled is None else Prediction(each.overruled) for each in cascade]
    second = alone or cascade
    counts = scorer.align(posts, first, second, k=scorer.config.k[0]).counts
    terms = {metric: metric.terms(counts) for metric in scorer.config.metrics()}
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
        scores = {
            metric.name: known(
                metric.of_sums(kept.sum(axis=0) + (sent - kept)[order[:count]].sum(axis=0))
            )
            for metric, (kept, sent) in terms.items()
        }
        rows.append(
            {
                "system": name,
                "deferred": count,
                "share": count / len(order),
                **scores,
                "calls": sum(map(len, replies[:count])),
                "cost_per_1000_posts": known(1000 * costs[:count].sum() / len(order)),
                "chosen": count == int(deferred.sum()),
            }
        )
    return rows
