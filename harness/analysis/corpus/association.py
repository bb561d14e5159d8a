"""How much more often two things come together than chance would have it."""

from itertools import pairwise
from math import exp, lgamma
from typing import Any, NamedTuple

import numpy as np

from harness.scoring.arrays import Floats, Ints

_PRODUCTS_AT_ONCE = 5_000_000


class Association(NamedTuple):
    expected: Floats
    """This many posts would have both if they were independent."""
    npmi: Floats
    """Normalised pointwise mutual information (Bouma, 2009) is NaN if every post has both."""
    g2: Floats
    """The log-likelihood ratio (Dunning, 1993) weighs the evidence, in either direction."""

    @classmethod
    def of(cls, both: Ints, first: Ints | int, second: Ints | int, posts: int) -> "Association":
        both, a, b = (np.asarray(count, float) for count in (both, first, second))
        cells = (
            (both, a * b),
            (a - both, a * (posts - b)),
            (b - both, (posts - a) * b),
            (posts - a - b + both, (posts - a) * (posts - b)),
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            terms = (np.where(n, n * np.log(n * posts / margins), 0) for n, margins in cells)
            npmi = np.where(both, np.log(both * posts / (a * b)) / np.log(posts / both), -1)
            return cls(a * b / posts, npmi, np.maximum(0, 2 * sum(terms)))


def fisher_p(both: int, first: int, second: int, posts: int) -> float:
    """Give the chance that two independent phrases share this many posts or more.

    This is Fisher's exact test, rounded up: each term of its tail is a smaller share of the one
    before, so a geometric series bounds their sum.
    """
    neither = posts - first - second + both
    shrink = (first - both) * (second - both) / ((both + 1) * (neither + 1))
    ways = _log_choose(first, both) + _log_choose(posts - first, second - both)
    return min(1, exp(ways - _log_choose(posts, second)) / (1 - shrink)) if shrink < 1 else 1


def _log_choose(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)


class Pairs(NamedTuple):
    first: Ints
    second: Ints
    posts: Ints

    @classmethod
    def of(cls, matrix: Any, least: int) -> "Pairs":
        """Find the pairs of columns that share `least` rows, in blocks that bound the memory."""
        kept = np.flatnonzero(matrix.sum(axis=0) >= least)
        matrix = matrix[:, kept]
        columns = matrix.T.tocsr()
        work = np.cumsum(columns @ np.diff(matrix.indptr).astype(np.int64)) // _PRODUCTS_AT_ONCE
        blocks = [np.zeros((3, 0), int)]
        for start, end in pairwise([*np.unique(work, return_index=True)[1], len(kept)]):
            block = (columns[start:end] @ matrix).tocoo()
            wanted = (block.data >= least) & (block.row + start < block.col)
            rows = kept[block.row[wanted] + start], kept[block.col[wanted]], block.data[wanted]
            blocks.append(np.array(rows))
        first, second, posts = np.concatenate(blocks, axis=1)
        order = np.lexsort((second, first, -posts))
        return cls(first[order], second[order], posts[order])
