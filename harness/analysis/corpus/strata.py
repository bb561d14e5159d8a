"""Counting a corpus and its labelled sample by what the system answered, for an estimate."""

from typing import NamedTuple

import numpy as np

from harness.analysis.corpus.association import fisher_p
from harness.analysis.corpus.counts import CorpusCounts
from harness.analysis.corpus.subjects import Subject
from harness.scoring import ppi
from harness.scoring.arrays import Flags, Floats, Ints, ratio
from harness.scoring.design import effective_sizes

UNANSWERED, SEEN, SEEN_AND_CHOSEN = 2, 3, 4
"""These strata come after FLAGGED and PASSED. Each is estimated from its own labels alone."""

_STRATA = 5
_BY_CHANCE = 0.01


class Evidence(NamedTuple):
    """What is known of one subject. Each field has a row for each group of posts."""

    counts: ppi.Strata
    effective: ppi.Strata
    """These counts allow for sampling weights. Without weights they are the same."""
    clustering: Floats
    """This is the variance that authors add, as `ppi.share` takes it."""

    def rows(self, groups: Ints | list[int] | slice) -> "Evidence":
        counts, effective = (ppi.Strata(*(part[groups] for part in s)) for s in self[:2])
        return Evidence(counts, effective, self.clustering[groups])

    def interval(self) -> ppi.Interval:
        return ppi.share(self.effective, self.clustering)


def evidence(corpus: CorpusCounts, subject: Subject, group: Ints, groups: int) -> Evidence:
    """`group` has the number of each post's group."""
    stratum, flagged = strata_of_posts(corpus), corpus.all_posts.counted[subject.rows]
    stratum[flagged[stratum[flagged] == ppi.PASSED]] = ppi.FLAGGED
    cell, cells = group * _STRATA + stratum, groups * _STRATA
    labelled, weights, truth = cell[:0], np.zeros(0), np.zeros(0, bool)
    clustering, design = np.zeros(groups), corpus.all_posts.design
    if corpus.sample and subject.truth is not None:
        labelled, weights, truth = corpus.sample.positions, corpus.sample.weights, subject.truth
        if design.authors:
            correlation = _true_correlation(corpus, subject, np.isin(labelled, flagged), truth)
            clustering = correlation * design.author_pairs(group, groups)
    counts = [
        np.bincount(c, minlength=cells) for c in (cell, cell[labelled], cell[labelled[truth]])
    ]
    scale = ratio(effective_sizes(design.weights, group, groups), design.totals(group, groups), 0)
    effective = [
        design.totals(cell, cells) * scale.repeat(_STRATA),
        *_effective_labels(cell[labelled], cells, weights, truth),
    ]
    return Evidence(_by_group(counts), _by_group(effective), clustering)


def strata_of_posts(corpus: CorpusCounts) -> Ints:
    """Give each post's stratum, before any post is flagged as having the subject.

    A sample with more than its share of the posts that the system saw did not draw them at random.
    Their labels then count for themselves, and say nothing of the others that it saw.
    """
    posts = corpus.all_posts
    strata = np.full(posts.size, UNANSWERED)
    strata[posts.counted], strata[posts.seen] = ppi.PASSED, SEEN
    if corpus.sample:
        labelled = corpus.sample.positions
        seen = labelled[strata[labelled] == SEEN]
        if fisher_p(len(seen), len(posts.seen), len(labelled), posts.size) < _BY_CHANCE:
            strata[seen] = SEEN_AND_CHOSEN
    return strata


def _by_group(counts: list[Ints] | list[Floats]) -> ppi.Strata:
    return ppi.Strata(*(count.reshape(-1, _STRATA).astype(float) for count in counts))


def _effective_labels(cell: Ints, cells: int, weights: Floats, truth: Flags) -> list[Floats]:
    """Give each cell's effective number of labels, and how many of them are positive.

    The number is smaller still if the posts that go against the rate are the heavily weighted ones.
    """
    total = np.bincount(cell, weights, cells)
    rate = ratio(np.bincount(cell, weights * truth, cells), total, 0)
    variance = ratio(np.bincount(cell, (weights * (truth - rate[cell])) ** 2, cells), total**2, 0)
    size = np.minimum(
        effective_sizes(weights, cell, cells), ratio(rate * (1 - rate), variance, np.inf)
    )
    return [size.round(9), (size * rate).round(9)]


def _true_correlation(
    corpus: CorpusCounts, subject: Subject, flagged: Flags, truth: Flags
) -> float:
    """Estimate how alike one author's posts truly are. `flagged` and `truth` are the sample's.

    Few labelled posts share an author, so the extraction must tell. Its errors weaken the
    correlation by a factor that the sample shows. If the sample cannot, the worst is assumed.
    """
    covariance = (flagged & truth).mean() - flagged.mean() * truth.mean()
    if covariance <= 0:
        return 1.0
    reliability = covariance**2 / (flagged.var() * truth.var())
    return min(1.0, float(corpus.design.shares_of(subject.rows).correlation[0] / reliability))
