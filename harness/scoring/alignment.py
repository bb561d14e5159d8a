"""The alignment of predictions with gold. Every score and every analysis is a view of it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from harness.scoring.arrays import Flags, Ints, firsts, paired, places
from harness.scoring.matching import LEVELS, Level, Matcher, Side, one_to_one
from harness.scoring.phrases import Column

_WHOLE = np.iinfo(np.int32).max


class Counts(NamedTuple):
    """Each array has a row for each series and a column for each post."""

    hits: Ints
    predicted: Ints
    gold: Ints
    asked: Ints
    """How many phrases k allowed; at `M`, how many there were."""
    ok: Flags

    def take(self, *index: Flags | Ints | slice) -> "Counts":
        """The counts of some series, and optionally of some posts."""
        return Counts(*(column[index] for column in self))


class Alignment:
    """For one match and k, it drops duplicates, cuts answers and pairs phrases one to one."""

    def __init__(self, matcher: Matcher, match: Level, k: str) -> None:
        self.matcher, self.match, self.k = matcher, match, k
        self.phrases = phrases = matcher.phrases
        self.shape = len(phrases.series), len(phrases.posts)

        self.gold_rows = self._distinct(phrases.gold)
        """Where each of `gold` stands among all the posts' keyphrases."""
        self.gold = phrases.gold.take(self.gold_rows)
        self._gold_sizes = np.bincount(self.gold.owner, minlength=self.shape[1])

        rows, owners = self._distinct(phrases.predicted), phrases.predicted.owner
        if k == "M" and any(answer.chances for answer in phrases.answers):
            # A phrase that was turned down never takes the place of a duplicate.
            ends = np.where([answer.decided for answer in phrases.answers], self._cuts, _WHOLE)
            rows = rows[(places(owners) < ends[owners])[rows]]
        rank = places(owners[rows])
        within = rank < self._cuts[owners[rows]]
        self.predicted_rows, self.rank = rows[within], rank[within]
        """Where each of `predicted` stands among all the answers' phrases."""
        self.predicted = phrases.predicted.take(self.predicted_rows)
        self.series, self.post = np.divmod(self.predicted.owner, self.shape[1])

        sides = Side(self.post, self.predicted.form), Side(self.gold.owner, self.gold.form)
        edges = matcher.edges(*sides, LEVELS.index(match))
        chosen = one_to_one(
            edges, self.predicted.owner[edges.predicted], self.rank[edges.predicted]
        )
        self.partner = np.full(len(self.rank), -1, np.int32)
        """For each predicted phrase, its row in `gold`, or -1."""
        self.level = np.full(len(self.rank), -1, np.int8)
        self.partner[edges.predicted[chosen]] = edges.gold[chosen]
        self.level[edges.predicted[chosen]] = edges.level[chosen]
        self.hit: Flags = self.partner >= 0

    @cached_property
    def found(self) -> Flags:
        """For each series and gold phrase, whether the series has it."""
        found = np.zeros((self.shape[0], len(self.gold.owner)), bool)
        found[self.series[self.hit], self.partner[self.hit]] = True
        return found

    @cached_property
    def counts(self) -> Counts:
        predicted = self.per_answer()
        return Counts(
            hits=self.per_answer(self.hit),
            predicted=predicted,
            gold=np.broadcast_to(self._gold_sizes, self.shape),
            asked=predicted if self.k == "M" else self._cuts.reshape(self.shape),
            ok=self.phrases.ok.reshape(self.shape),
        )

    def by_system(self) -> dict[str, Counts]:
        """Each system's counts, with a row for each of its draws."""
        return {
            name: self.counts.take(self.phrases.series_of(name)) for name in self.phrases.systems
        }

    def per_answer(self, chosen: Flags | None = None) -> Ints:
        """How many of the predicted phrases, or of the chosen ones, each answer has."""
        owners = self.predicted.owner if chosen is None else self.predicted.owner[chosen]
        return np.bincount(owners, minlength=len(self.phrases.answers)).reshape(self.shape)

    def gold_per_answer(self, chosen: Flags) -> Ints:
        """How many of the chosen gold phrases each post has, in each series."""
        owners = [self.gold.owner[row] for row in np.broadcast_to(chosen, self.found.shape)]
        return np.stack([np.bincount(row_owners, minlength=self.shape[1]) for row_owners in owners])

    @cached_property
    def _cuts(self) -> Ints:
        if self.k == "O":
            return np.tile(self._gold_sizes, self.shape[0])
        if self.k == "M":
            return np.array([_WHOLE if a.cut is None else a.cut for a in self.phrases.answers])
        return np.full(len(self.phrases.answers), int(self.k))

    def _distinct(self, column: Column) -> Ints:
        """The rows that are neither empty nor a repeat of an earlier one in their list."""
        identity = column.form if self.match == "exact" else self.phrases.stem_of[column.form]
        return np.flatnonzero(firsts(paired(column.owner, identity)) & (column.form != 0))
