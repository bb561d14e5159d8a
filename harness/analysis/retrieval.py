"""Retrieval utility: can a post be found again by the phrases that a system gave it?"""

import numpy as np

from harness.scoring.arrays import Floats
from harness.text.search import Bm25

DEPTH = 10
MOST_QUERIES = 2000


def reciprocal_ranks(documents: list[list[str]], queries: list[list[str]], seed: int) -> Floats:
    """Query n looks for document n. NaN for a query that is empty or was not sampled."""
    ranks = np.full(len(queries), np.nan)
    asked = np.random.default_rng(seed).permutation(np.flatnonzero(list(map(len, queries))))
    index = Bm25(documents)
    for number in asked[:MOST_QUERIES]:
        found = index.scores(queries[number])
        own = found[number]
        ahead, tied = (found > own + 1e-9).sum(), (abs(found - own) <= 1e-9).sum()
        places = np.arange(ahead + 1, min(ahead + tied, DEPTH) + 1)  # ties share their places
        ranks[number] = (1 / places).sum() / tied if own > 0 else 0
    return ranks
