"""Every system's errors, pooled into cases so that each phrase of a post is judged once."""

from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from harness.data.judgements.record import Judgement
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Flags, Ints, combined, ratio
from harness.scoring.judged.counts import subjects
from harness.scoring.judged.verdicts import Subject, Verdicts
from harness.scoring.phrases import Column


class SystemErrors(NamedTuple):
    errors: Ints
    """The positions of one system's phrases in `spurious_rows`."""
    order: Ints
    """Their distinct cases, in the random order."""
    place: Ints
    """For each of `errors`, the position of its case in `order`."""


class ErrorPool:
    """A case is a post and a normal form, and in a typed alignment a theme too.

    Cases are numbered in the order of their posts.
    """

    def __init__(self, alignment: Alignment) -> None:
        self.alignment = alignment
        self.spurious_rows = np.flatnonzero(~alignment.hit)
        """The predicted phrases that are not hits."""
        self._missed_series, missed_rows = np.nonzero(~alignment.found)
        spurious = alignment.predicted._replace(owner=alignment.post).take(self.spurious_rows)
        sides = zip(spurious, alignment.gold.take(missed_rows), strict=True)
        errors = Column(*map(np.concatenate, sides))
        keys = combined(errors.owner, errors.form, errors.theme)
        _, first, case = np.unique(keys, return_index=True, return_inverse=True)
        self.cases = errors.take(first)
        """The first error of each case. Its `owner` is its post."""
        self.is_predicted: Flags = first < len(self.spurious_rows)
        """Whether a system gave the phrase. Otherwise it is gold that some system missed."""
        self.spurious_case, self._missed_case = np.split(case, [len(self.spurious_rows)])
        self.subjects = subjects(alignment, self.cases)

    def of_post(self, post: int) -> range:
        return range(*np.searchsorted(self.cases.owner, [post, post + 1]))

    def verdict(self, case: int, verdicts: Verdicts) -> Judgement | None:
        post = int(self.cases.owner[case])
        return verdicts.on(post, self.subjects[case], typed=self.alignment.typed)

    def judged(self, verdicts: Verdicts) -> Flags:
        """Flag the cases on which a verdict stands."""
        is_judged = np.zeros(len(self.subjects), bool)
        for post in verdicts.standing:
            is_judged[self.of_post(post)] = self.judged_in(post, verdicts)
        return is_judged

    def judged_in(self, post: int, verdicts: Verdicts) -> list[bool]:
        """Flag the judged cases of one post.

        A missed gold phrase counts as judged too if a `same` verdict names it.
        """
        named = {verdicts.normal(j.gold) for j in verdicts.standing[post].values() if j.gold}
        return [
            self.verdict(case, verdicts) is not None
            or (not self.is_predicted[case] and self.subjects[case].form in named)
            for case in self.of_post(post)
        ]

    def progress(self, is_judged: Flags) -> dict[str, dict[str, float | None]]:
        """Count each system's errors over all its draws, and those of them that are judged."""
        phrases, counts = self.alignment.phrases, {}
        for outcome, series, cases in (
            ("spurious", self.alignment.series[self.spurious_rows], self.spurious_case),
            ("missed", self._missed_series, self._missed_case),
        ):
            systems, size = phrases.system_of[series], len(phrases.systems)
            counts[outcome] = np.bincount(systems, minlength=size)
            counts[f"{outcome}_judged"] = np.bincount(systems[is_judged[cases]], minlength=size)
        judged = counts["spurious_judged"] + counts["missed_judged"]
        counts["judged_share"] = ratio(judged, counts["spurious"] + counts["missed"], 1)
        return {
            system: {name: values[number].item() for name, values in counts.items()}
            for number, system in enumerate(phrases.systems)
        }

    @cached_property
    def random_order(self) -> Ints:
        """The cases in an order that is random, but the same in every run that has them.

        A case's place comes from a hash of its post's id and its phrase. So the first cases are a
        random sample of every system's errors, and the next run's sample reuses their verdicts.
        """
        ids = (self.alignment.phrases.posts[post].id for post in self.cases.owner.tolist())
        hashes = b"".join(map(_hash, ids, self.subjects))
        return np.argsort(np.frombuffer(hashes, ">u8"), kind="stable")

    @cached_property
    def spurious_by_system(self) -> dict[str, SystemErrors]:
        """Each system's spurious phrases. The page needs them again after every verdict."""
        phrases, by_system = self.alignment.phrases, {}
        ranks = np.argsort(self.random_order)[self.spurious_case]
        for system in phrases.systems:
            is_its = phrases.series_of(system)[self.alignment.series[self.spurious_rows]]
            its_ranks, place = np.unique(ranks[is_its], return_inverse=True)
            order = self.random_order[its_ranks]
            by_system[system] = SystemErrors(np.flatnonzero(is_its), order, place)
        return by_system


def _hash(post_id: str, subject: Subject) -> bytes:
    name = f"{post_id}\n{subject.form}\n{subject.theme or ''}"
    return blake2b(name.encode(errors="replace"), digest_size=8).digest()
