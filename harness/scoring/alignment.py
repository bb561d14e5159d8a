"""The alignment of predictions with gold. Every score and every analysis is a view of it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from harness.scoring.arrays import Flags, Ints, combined, firsts, paired, places
from harness.scoring.matching import EXACT, Edges, Match, Matcher, level_of, one_to_one, same_theme
from harness.scoring.phrases import Column, Phrases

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

    def by_system(self, phrases: Phrases) -> dict[str, "Counts"]:
        """Each system's counts, with a row for each of its draws."""
        return {name: self.take(phrases.series_of(name)) for name in phrases.systems}


class Alignment:
    """Drops duplicates, cuts answers at k, and pairs phrases one to one under one match.

    If it is `typed`, a phrase has a row for each of its themes. At the match `span`, it has a row
    for each of its mentions.
    """

    def __init__(self, matcher: Matcher, match: Match, k: str, *, typed: bool = False) -> None:
        self.matcher, self.match, self.k, self.typed = matcher, match, k, typed
        self.phrases = phrases = matcher.phrases
        self.shape = len(phrases.series), len(phrases.posts)
        self.by_span = match == "span"
        self.by_stem = level_of(match) != EXACT
        """Whether two phrases of one list that have the same stems are duplicates."""

        self.listed_gold = self._themed_gold(
            matcher.mentions.gold if self.by_span else phrases.gold
        )
        """The gold before its duplicates are dropped."""
        self.gold_rows = self._distinct(self.listed_gold, self.keys(self.listed_gold))
        """Where each of `gold` stands in `listed_gold`."""
        self.gold = self.listed_gold.take(self.gold_rows)
        self.predicted, self.rank = self._mentions_within_k() if self.by_span else self._within_k()
        self.predicted_rows = self.predicted.row
        self.series, self.post = np.divmod(self.predicted.owner, self.shape[1])

        edges = self.edges()
        chosen = one_to_one(
            edges, self.predicted.owner[edges.predicted], self.rank[edges.predicted]
        )
        self.partner = np.full(len(self.rank), -1, np.int32)
        """For each predicted phrase, its row in `gold`, or -1."""
        self.level = np.full(len(self.rank), -1, np.int16)
        self.partner[edges.predicted[chosen]] = edges.gold[chosen]
        self.level[edges.predicted[chosen]] = edges.level[chosen]
        self.hit: Flags = self.partner >= 0

    @property
    def theme_names(self) -> list[str | None]:
        """The name for each number in a column's `theme`."""
        return self.matcher.themes.names if self.typed else [None]

    def edges(self, *, any_theme: bool = False) -> Edges:
        """Every pair of a predicted and a gold phrase that could be a hit."""
        gold = self.gold._replace(theme=0 * self.gold.theme) if any_theme else self.gold
        return self.matcher.pairs(self.post, self.predicted, gold, self.match)

    @cached_property
    def theme_errors(self) -> Edges:
        """The pairs of a wrong prediction and a gold phrase that differ only in their themes."""
        edges = self.edges(any_theme=True)
        themes = self.predicted.theme[edges.predicted], self.gold.theme[edges.gold]
        return edges.take(~self.hit[edges.predicted] & ~same_theme(*themes))

    def keys(self, column: Column) -> Ints:
        """Rows with equal keys are duplicates."""
        if not self.by_span:
            return self._phrase_keys(column)
        unplaced_form = column.form * ~column.placed
        return combined(column.owner, column.start, column.end, unplaced_form, column.theme)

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
            gold=np.broadcast_to(np.bincount(self.gold.owner, minlength=self.shape[1]), self.shape),
            asked=predicted if self.k == "M" else self._asked(),
            ok=self.phrases.ok.reshape(self.shape),
        )

    def by_system(self) -> dict[str, Counts]:
        return self.counts.by_system(self.phrases)

    def per_answer(self, chosen: Flags | None = None) -> Ints:
        """How many of the predicted phrases, or of the chosen ones, each answer has."""
        owners = self.predicted.owner if chosen is None else self.predicted.owner[chosen]
        return np.bincount(owners, minlength=len(self.phrases.answers)).reshape(self.shape)

    def gold_per_answer(self, chosen: Flags) -> Ints:
        """How many of the chosen gold phrases each post has, in each series."""
        owners = [self.gold.owner[row] for row in np.broadcast_to(chosen, self.found.shape)]
        return np.stack([np.bincount(row_owners, minlength=self.shape[1]) for row_owners in owners])

    @cached_property
    def cuts(self) -> Ints:
        """How many distinct phrases each answer may have."""
        if self.k == "O":
            gold = self.gold.take(firsts(self._phrase_keys(self.gold)))
            return np.tile(np.bincount(gold.owner, minlength=self.shape[1]), self.shape[0])
        if self.k == "M":
            return np.array([_WHOLE if a.cut is None else a.cut for a in self.phrases.answers])
        return np.full(len(self.phrases.answers), int(self.k))

    def _asked(self) -> Ints:
        """Return how many phrases k allowed. At `span`, each further mention adds one."""
        cuts = self.cuts.reshape(self.shape)
        if not self.by_span:
            return cuts
        return np.asarray(cuts + self.per_answer(~firsts(paired(self.predicted.owner, self.rank))))

    def _themed_gold(self, gold: Column) -> Column:
        return self.matcher.themes.on_gold(gold) if self.typed else gold

    def _offered(self, predicted: Column) -> Column:
        """The phrases that can be part of an answer. One that a threshold turned down cannot."""
        answers, owners = self.phrases.answers, self.phrases.predicted.owner
        if self.k == "M" and any(answer.chances for answer in answers):
            ends = np.where([answer.decided for answer in answers], self.cuts, _WHOLE)
            predicted = predicted.take((places(owners) < ends[owners])[predicted.row])
        return self.matcher.themes.on_predicted(predicted) if self.typed else predicted

    def _within_k(self) -> tuple[Column, Ints]:
        """Each answer's distinct phrases up to its cut, and their ranks."""
        offered = self._offered(self.phrases.predicted)
        rows = self._distinct(offered, self._phrase_keys(offered))
        rank = places(offered.owner[rows])
        within = rank < self.cuts[offered.owner[rows]]
        return offered.take(rows[within]), rank[within]

    def _mentions_within_k(self) -> tuple[Column, Ints]:
        """The distinct mentions of each answer's phrases within k, each with its phrase's rank."""
        offered = self._offered(self.matcher.mentions.predicted)
        offered = offered.take((offered.form != 0) | offered.placed)
        keys = self._phrase_keys(offered)
        _, first, phrase = np.unique(keys, return_index=True, return_inverse=True)
        first_rows, rank = np.sort(first), np.zeros(len(keys), np.int32)
        rank[first_rows] = places(offered.owner[first_rows])
        rank = rank[first[phrase]]
        within = rank < self.cuts[offered.owner]
        offered, rank = offered.take(within), rank[within]
        rows = self._distinct(offered, self.keys(offered))
        return offered.take(rows), rank[rows]

    def _phrase_keys(self, column: Column) -> Ints:
        wording = self.phrases.stem_of[column.form] if self.by_stem else column.form
        if self.typed:
            return combined(column.owner, wording, column.theme)
        return paired(column.owner, wording)

    @staticmethod
    def _distinct(column: Column, keys: Ints) -> Ints:
        """The rows that are neither empty nor a duplicate of an earlier one."""
        return np.flatnonzero(firsts(keys) & ((column.form != 0) | column.placed))
