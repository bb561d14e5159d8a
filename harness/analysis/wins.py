"""Where one system beats another: wins, ties and losses, post by post."""

from itertools import permutations

import numpy as np

from harness.analysis.rows import Table
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Ints
from harness.scoring.metric import score_by_post

RESULTS = {"win": 1, "tie": 0, "loss": -1}
"""Each result stands for a sign of the difference between two systems' scores on a post."""
SCALE = 10**9
"""Scores are compared as whole billionths, so that a rounding error cannot break a tie."""


def post_scores(alignment: Alignment, metric: str) -> dict[str, Ints]:
    """Give each system's score on each post, as a mean over its draws, in billionths."""
    return {
        system: np.rint(SCALE * score_by_post(metric, counts).mean(axis=0)).astype(int)
        for system, counts in alignment.by_system().items()
    }


def wins(alignment: Alignment, metric: str) -> Table:
    """Count the posts on which each system scores above, the same as, and below each other one."""
    scores = post_scores(alignment, metric)
    return [
        {
            "system": system,
            "against": rival,
            "wins": int((scores[system] > scores[rival]).sum()),
            "ties": int((scores[system] == scores[rival]).sum()),
            "losses": int((scores[system] < scores[rival]).sum()),
        }
        for system, rival in permutations(scores, 2)
    ]


def wins_by_post(alignment: Alignment, metric: str) -> Table:
    """List the posts of each pair of systems, from the clearest win to the clearest loss."""
    scores, posts = post_scores(alignment, metric), alignment.phrases.posts
    result_of_sign = {sign: result for result, sign in RESULTS.items()}
    rows = []
    for system, rival in permutations(scores, 2):
        lead = scores[system] - scores[rival]
        rows += [
            {
                "system": system,
                "against": rival,
                "id": posts[post].id,
                "result": result_of_sign[np.sign(lead[post])],
                metric: int(scores[system][post]) / SCALE,
                f"against_{metric}": int(scores[rival][post]) / SCALE,
            }
            for post in np.argsort(-lead, kind="stable").tolist()
        ]
    return rows
