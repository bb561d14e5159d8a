"""PageRank, which the graph-based baselines share."""

import numpy as np

DAMPING = 0.85
_STEPS = 40  # what is left to converge is then under DAMPING ** 40, or 0.2%


def pagerank(
    sources: np.ndarray, targets: np.ndarray, weights: np.ndarray, restart: np.ndarray
) -> np.ndarray:
    """Rank nodes by a walk over weighted edges, which restarts in proportion to `restart`."""
    size = len(restart)
    flow = DAMPING * weights / np.bincount(sources, weights, size)[sources]
    scores = restart / restart.sum()
    base = (1 - DAMPING) * scores
    for _ in range(_STEPS):
        scores = base + np.bincount(targets, flow * scores[sources], size)
    return np.asarray(scores.round(12))  # so that equal nodes tie exactly


def matrix_pagerank(weights: np.ndarray) -> np.ndarray:
    """Rank the nodes of a graph in which `weights[i, j]` is the edge from i to j."""
    sources, targets = np.nonzero(weights)
    return pagerank(sources, targets, weights[sources, targets], np.ones(len(weights)))
