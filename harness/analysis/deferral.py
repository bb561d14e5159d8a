"""What a cascade would have scored and cost at each share of posts deferred."""

from collections.abc import Sequence

import numpy as np

from harness.analysis.rows import Table
from harness.data.phrase_records import prediction_from
from harness.data.post import Post
from harness.data.prediction import Prediction, Reply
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
    """The curve ends at the share that was deferred, unless the second system also ran `alone`."""
    deferred = sum(answer.overruled is not None for answer in cascade)
    first = [a if a.overruled is None else prediction_from(a.overruled) for a in cascade]
    second = alone or cascade
    counts = scorer.align(posts, first, second, k=scorer.config.k[0]).counts
    terms = {metric: metric.terms(counts) for metric in scorer.config.metrics()}
    order = np.argsort([answer.confidence or 0 for answer in cascade], kind="stable")
    reach = len(order) if alone else deferred
    replies = [[call.reply for call in second[n].calls if call.reply] for n in order[:reach]]
    costs = np.array([sum(map(_cost, post_replies)) for post_replies in replies])
    rows = []
    for count in sorted({deferred, *np.linspace(0, reach, _POINTS + 1).astype(int).tolist()}):
        scores = {}
        for metric, (kept, sent) in terms.items():
            sums = kept.sum(axis=0) + (sent - kept)[order[:count]].sum(axis=0)
            scores[metric.name] = known(metric.of_sums(sums))
        rows.append(
            {
                "system": name,
                "deferred": count,
                "share": count / len(order),
                **scores,
                "calls": sum(map(len, replies[:count])),
                "cost_per_1000_posts": known(1000 * costs[:count].sum() / len(order)),
                "chosen": count == deferred,
            }
        )
    return rows


def _cost(reply: Reply) -> float:
    return np.nan if reply.cost_usd is None else reply.comparable_usd or 0
