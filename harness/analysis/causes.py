"""Every phrase that the alignment left unmatched is given one cause."""

from collections.abc import Iterator
from enum import IntEnum
from functools import cache

import numpy as np

from harness.analysis.presence import Presence
from harness.analysis.rows import Table
from harness.scoring.alignment import Alignment, Counts
from harness.scoring.arrays import Flags, Ints, Numbering, firsts, join, known, paired
from harness.scoring.config import ScoringConfig
from harness.scoring.matching import FUZZY, SEMANTIC, Side
from harness.tasks.base import Task


class Cause(IntEnum):
    """If several causes apply to a phrase, it gets the first."""

    HIT = 0
    # A wrong prediction
    NEAR_DUPLICATE = 1
    TOO_BROAD = 2
    TOO_NARROW = 3
    SYNONYM = 4
    COPIED = 5
    NOT_IN_POST = 6
    NOT_KEY = 7
    WRONG_LABEL = 8
    # A miss
    VARIANT = 9
    BOUNDARY = 10
    FAILED_REPLY = 11
    ABSENT = 12
    PASSED_OVER = 13
    MISSED_LABEL = 14

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def outcome(self) -> str:
        return "missed" if self >= Cause.VARIANT else "spurious" if self else "hit"


class Causes:
    def __init__(self, alignment: Alignment, presence: Presence, task: Task) -> None:
        self._alignment, self._presence = alignment, presence
        self._possible = [Cause[name.upper()] for name in task.causes]
        if Cause.SYNONYM in self._possible and not alignment.matcher.embed:
            self._possible.remove(Cause.SYNONYM)
        by_wording = Cause.NOT_KEY in self._possible
        wrong = Cause.NOT_KEY if by_wording else Cause.WRONG_LABEL
        self.predicted = np.where(alignment.hit, Cause.HIT, wrong).astype(np.int8)
        self.related = alignment.partner.copy()
        """Each predicted phrase has the row of the gold that it matches or resembles, or -1."""
        missed = np.where(alignment.counts.ok, Cause.MISSED_LABEL, Cause.FAILED_REPLY)
        self.gold = missed.astype(np.int8)[:, alignment.gold.owner]
        """The causes of the gold phrases have one row for each series."""
        if by_wording:
            self._explain_resemblances()
            self._explain_other_predictions()
            self._explain_misses()
        self.gold[alignment.found] = Cause.HIT

    def table(self, config: ScoringConfig) -> Table:
        """A column such as `f1_cost` is the score gained if this cause alone were fixed."""
        alignment, metrics, rows = self._alignment, config.metrics(), []
        scores = {metric: metric.score(alignment.counts) for metric in metrics}
        for cause in self._possible:
            errors, fixed = self._fixed(cause)
            gains = {f"{m.name}_cost": m.score(fixed) - scores[m] for m in metrics}
            for system in alignment.phrases.systems:
                series = alignment.phrases.series_of(system)
                row = {"system": system, "outcome": cause.outcome, "cause": cause.key}
                costs = {name: known(gain[series].mean()) for name, gain in gains.items()}
                rows.append({**row, "count": int(errors[series].sum()), **costs})
        return sorted(rows, key=lambda row: alignment.phrases.systems.index(row["system"]))

    def _fixed(self, cause: Cause) -> tuple[Ints, Counts]:
        """Count each answer's errors of this cause, and give its counts once they are fixed."""
        alignment, counts = self._alignment, self._alignment.counts
        if cause.outcome == "missed":
            errors = alignment.gold_per_answer(self.gold == cause)
            hits, predicted = counts.hits + errors, counts.predicted + errors
        else:
            errors = alignment.per_answer(self.predicted == cause)
            hits, predicted = counts.hits, counts.predicted - errors
        asked = predicted if alignment.k == "M" else np.maximum(predicted, counts.asked)
        return errors, counts._replace(hits=hits, predicted=predicted, asked=asked)

    def _explain_resemblances(self) -> None:
        alignment = self._alignment
        wrong = np.flatnonzero(~alignment.hit)
        predicted = Side(alignment.post[wrong], alignment.predicted.form[wrong])
        gold = Side(alignment.gold.owner, alignment.gold.form)
        edges = alignment.matcher.edges(
            predicted, gold, SEMANTIC if alignment.matcher.embed else FUZZY
        )
        alike = np.where(edges.level == SEMANTIC, Cause.SYNONYM, Cause.NEAR_DUPLICATE)
        pairs = [(edges.predicted, edges.gold, alike), *self._boundaries(predicted, gold)]
        rows, golds, causes = (np.concatenate(column) for column in zip(*pairs, strict=True))
        rows = wrong[rows]
        self._resemblances = alignment.series[rows], golds, causes
        # Each phrase takes its first cause, and points to a missed gold phrase if it can.
        order = np.lexsort((alignment.found[alignment.series[rows], golds], causes, rows))
        best = order[firsts(rows[order])]
        self.predicted[rows[best]], self.related[rows[best]] = causes[best], golds[best]

    def _boundaries(self, predicted: Side, gold: Side) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Find the pairs in which one phrase has all the words of the other."""
        words, needles = self._presence.words, self._presence.needles

        @cache
        def relation(a: int, b: int) -> Cause:
            broader = all(word in needles[a] for word in words(b))
            narrower = all(word in needles[b] for word in words(a))
            if broader:
                return Cause.NEAR_DUPLICATE if narrower else Cause.TOO_BROAD
            return Cause.TOO_NARROW if narrower else Cause.HIT

        masks = _word_masks(needles)
        predicted_masks, gold_masks = masks[predicted.form], masks[gold.form]
        for rows, golds in join(predicted.post, gold.post):
            a, b = predicted_masks[rows], gold_masks[golds]
            either = a | b
            likely = (either == a) | (either == b)
            rows, golds = rows[likely], golds[likely]
            pairs = predicted.form[rows].tolist(), gold.form[golds].tolist()
            causes = np.fromiter(map(relation, *pairs), np.int8)
            yield rows[causes > 0], golds[causes > 0], causes[causes > 0]

    def _explain_other_predictions(self) -> None:
        alignment, phrases = self._alignment, self._alignment.phrases
        owner, form = alignment.predicted.owner, alignment.predicted.form
        repeat = ~firsts(paired(owner, phrases.stem_of[form]))
        self.predicted[repeat & (self.predicted == Cause.NOT_KEY)] = Cause.NEAR_DUPLICATE

        rest = np.flatnonzero(self.predicted == Cause.NOT_KEY)
        invented = rest[~self._presence.present(alignment.post[rest], form[rest])]
        self.predicted[invented] = Cause.NOT_IN_POST
        self.predicted[invented[self._in_examples(owner[invented], form[invented])]] = Cause.COPIED

    def _in_examples(self, answers: Ints, forms: Ints) -> Flags:
        phrases = self._alignment.phrases
        lists = Numbering({(): 0})
        shown = lists.of(answer.shown for answer in phrases.answers)[answers]
        normal, stem = phrases.normaliser.normal, phrases.normaliser.stem
        stems = [{stem(normal(phrase)) for phrase in labels} for labels in lists]
        copied: Flags = shown > 0
        pairs = zip(shown[copied].tolist(), forms[copied].tolist(), strict=True)
        copied[copied] = [stem(phrases.forms[form]) in stems[number] for number, form in pairs]
        return copied

    def _explain_misses(self) -> None:
        alignment = self._alignment
        present = self._presence.present(alignment.gold.owner, alignment.gold.form)
        by_presence = np.where(present, Cause.PASSED_OVER, Cause.ABSENT).astype(np.int8)
        causes = self.gold = np.where(self.gold == Cause.MISSED_LABEL, by_presence, self.gold)
        series, golds, kinds = self._resemblances
        boundary = np.isin(kinds, (Cause.TOO_BROAD, Cause.TOO_NARROW))
        causes[series[kinds == Cause.SYNONYM], golds[kinds == Cause.SYNONYM]] = Cause.VARIANT
        causes[series[boundary], golds[boundary]] = Cause.BOUNDARY
        near = kinds == Cause.NEAR_DUPLICATE
        causes[series[near], golds[near]] = Cause.VARIANT


def _word_masks(needles: np.ndarray) -> Ints:
    """Set two bits for each word, so that most pairs are ruled out without reading their words."""
    numbers = Numbering().of("".join(needles).split()).astype(np.uint64)
    one = np.uint64(1)
    bits = one << numbers % np.uint64(64) | one << numbers % np.uint64(61)
    starts = np.cumsum([0, *(needle.count(" ") - 1 for needle in needles[:-1])])
    return np.asarray(np.bitwise_or.reduceat(bits, starts))
