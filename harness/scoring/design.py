"""Shares of posts that are weighted, or that come in clusters because they share an author.

Either makes a corpus less informative than its number of posts suggests. Intervals therefore use
the effective sample size (Kish, 1965): the number of independent posts that would be as precise.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from harness.scoring.arrays import Floats, Ints, ratio
from harness.scoring.rates import wilson

UNKNOWN = -1
"""The author number of a post whose author is unknown. Each such post is a cluster of its own."""


class Shares(NamedTuple):
    """Each field has one entry for each property that posts can have."""

    share: Floats
    authors: Ints
    """This many known authors have a post with the property."""
    correlation: Floats
    """This says how alike two posts by one author are, from 0 to 1."""
    effective_size: Floats

    def interval(self) -> tuple[Floats, Floats]:
        return wilson(self.share, self.effective_size)


class Design:
    """The weight and the author of each post."""

    def __init__(self, weights: Floats, author: Ints) -> None:
        self.weights, self.author = weights, author

    def among(self, posts: Ints) -> "Design":
        return Design(self.weights[posts], self.author[posts])

    @cached_property
    def is_weighted(self) -> bool:
        return bool((self.weights != self.weights[:1]).any())

    @cached_property
    def authors(self) -> int:
        """Count the known authors."""
        return len(np.unique(self.author[self.author != UNKNOWN]))

    @property
    def anonymous(self) -> int:
        """Count the posts whose author is unknown."""
        return int(np.sum(self.author == UNKNOWN))

    @property
    def is_simple(self) -> bool:
        return not (self.authors or self.is_weighted)

    def share(self, posts: Ints) -> float:
        return float(self.weights[posts].sum() / self._total)

    def shares_by_group(self, posts: Ints, group: Ints, groups: int) -> Floats:
        """Give the share that these posts are of each group. It is NaN in an empty group."""
        part = np.bincount(group[posts], self.weights[posts], groups)
        return ratio(part, self.totals(group, groups))

    def totals(self, group: Ints, groups: int) -> Floats:
        """Give the weight of each group's posts."""
        return np.bincount(group, self.weights, groups).astype(float)

    def shares(self, has: Any) -> Shares:
        """Estimate each property's share. `has` is a sparse matrix of posts by properties.

        The variance is the larger of two estimates. The one between authors needs no assumption,
        but is too small if the few who write most happen to be alike. The other comes from
        the correlation between one author's posts, which shows even then.
        """
        members, (size, weight, alone, pairs) = self._members, self._clusters
        counts = members @ has
        if self.is_weighted:
            totals = members @ sparse.diags_array(self.weights / self._total) @ has
        else:
            totals = counts / len(self.weights)
        share = np.clip(totals.sum(axis=0), 0, 1)
        squares = totals.power(2).sum(axis=0) - 2 * share * (weight @ totals)
        squares += share**2 * (weight @ weight)
        between_authors = ratio(squares, share * (1 - share) * (1 - weight @ weight), 0)
        implied = ratio(between_authors - alone, np.asarray(pairs), 0)
        correlation = np.clip(np.maximum(_intraclass_correlation(counts, size), implied), 0, 1)
        variance = np.clip(between_authors, alone + correlation * pairs, 1)
        authors = np.diff(counts[: self.authors].tocsc().indptr).astype(np.int64)
        return Shares(share, authors, correlation, 1 / variance)

    def shares_of(self, posts: Ints) -> Shares:
        """Estimate the share of the one property that these posts have."""
        entries = np.ones(len(posts)), (posts, np.zeros_like(posts))
        return self.shares(sparse.csr_array(entries, (len(self.weights), 1)))

    def author_pairs(self, group: Ints | None = None, groups: int = 1) -> Floats:
        """For each group, give the chance that two random posts differ but have the same author."""
        group = np.zeros_like(self.author) if group is None else group
        by_group = sparse.csr_array(
            (self.weights, (np.arange(len(group)), group)), (len(group), groups)
        )
        same_author = (self._members @ by_group).power(2).sum(axis=0)
        pairs = same_author - by_group.power(2).sum(axis=0)
        return np.maximum(0, ratio(pairs, by_group.sum(axis=0) ** 2, 0))

    @cached_property
    def _total(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def _clusters(self) -> tuple[Floats, Floats, float, float]:
        """Give each cluster's posts and its share of the weight, and then the chances that two
        random posts are the same post, and that they differ but have the same author."""
        weights = self.weights / self._total
        size, weight = self._members.sum(axis=1), self._members @ weights
        return size, weight, float(weights @ weights), float(self.author_pairs()[0])

    @cached_property
    def _members(self) -> Any:
        """Say which posts are in each cluster. The known authors' clusters come first."""
        posts = np.arange(len(self.author))
        keys = np.where(self.author == UNKNOWN, self.author.max() + 1 + posts, self.author)
        cluster = np.unique(keys, return_inverse=True)[1]
        return sparse.csr_array((np.ones(len(posts)), (cluster, posts)))


def effective_sizes(weights: Floats, group: Ints, groups: int) -> Floats:
    """For each group, give the number of equally weighted posts that would be as precise."""
    total, squares = (np.bincount(group, values, groups) for values in (weights, weights**2))
    return ratio(total**2, squares, 0)


def _intraclass_correlation(counts: Any, size: Floats) -> Floats:
    """Compare how often two posts by one author differ with how often any two posts do.

    `counts` has each author's posts with each property. One is added to the second number, so that
    the correlation tends to 1 where there is little to go on, which keeps intervals wide.
    """
    differing = size @ counts - counts.power(2).sum(axis=0)
    within = ratio(differing, np.asarray(size @ (size - 1)), 0)
    share, posts = counts.sum(axis=0) / size.sum(), size[size > 1].sum()
    return np.asarray(1 - posts * within / (posts * share * (1 - share) + 1))
