"""Every phrase that the alignment left unmatched is given one cause."""

from collections.abc import Iterator
from enum import IntEnum, auto
from functools import lru_cache
from itertools import chain

import numpy as np

from harness.analysis.presence import Presence
from harness.analysis.rows import Table
from harness.scoring.alignment import Alignment, Counts
from harness.scoring.arrays import Flags, Ints, Numbering, firsts, join, joined, known, paired
from harness.scoring.config import ScoringConfig
from harness.scoring.matching import EXACT, FUZZY, SEMANTIC, Edges, Side
from harness.scoring.spans import overlapping
from harness.tasks.base import Task


class Cause(IntEnum):
    """If several causes apply to a phrase, it gets the first."""

    HIT = 0
    # A wrong prediction
    WRONG_THEME = auto()
    WRONG_MENTION = auto()
    NEAR_DUPLICATE = auto()
    TOO_BROAD = auto()
    TOO_NARROW = auto()
    SHIFTED = auto()
    SYNONYM = auto()
    COPIED = auto()
    NOT_IN_POST = auto()
    NOT_KEY = auto()
    WRONG_LABEL = auto()
    # A miss
    OTHER_THEME = auto()
    VARIANT = auto()
    BOUNDARY = auto()
    OTHER_MENTION = auto()
    FAILED_REPLY = auto()
    ABSENT = auto()
    PASSED_OVER = auto()
    MISSED_LABEL = auto()

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def outcome(self) -> str:
        return "missed" if self >= Cause.OTHER_THEME else "spurious" if self else "hit"


_Resemblances = tuple[Ints, Ints, Ints]
"""Rows of wrong predictions, the gold rows that they resemble, and the cause of each pair."""
_PAIRS_KEPT = 20_000
_OF_SPANS = (Cause.WRONG_MENTION, Cause.SHIFTED, Cause.OTHER_MENTION)
# What a wrong prediction makes of the missed gold phrase that it resembles. The last one wins.
_MISS_BESIDE = {
    Cause.SYNONYM: Cause.VARIANT,
    Cause.TOO_BROAD: Cause.BOUNDARY,
    Cause.TOO_NARROW: Cause.BOUNDARY,
    Cause.SHIFTED: Cause.BOUNDARY,
    Cause.NEAR_DUPLICATE: Cause.VARIANT,
    Cause.WRONG_THEME: Cause.OTHER_THEME,
}


class Causes:
    def __init__(self, alignment: Alignment, presence: Presence, task: Task) -> None:
        self._alignment, self._presence = alignment, presence
        self._possible = [Cause[name.upper()] for name in task.causes]
        if Cause.SYNONYM in self._possible and not alignment.matcher.embed:
            self._possible.remove(Cause.SYNONYM)
        if alignment.by_span:
            self._possible = sorted([*self._possible, *_OF_SPANS])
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
            predicted_in_post, gold_in_post = self._in_post()
            self._explain_other_predictions(predicted_in_post)
            self._explain_misses(gold_in_post)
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
        pairs = list(self._by_place(wrong) if alignment.by_span else self._by_wording(wrong))
        if alignment.typed:
            rows, golds, _ = alignment.theme_errors
            pairs.append((rows, golds, np.full(len(rows), Cause.WRONG_THEME)))
        rows, golds, causes = (np.concatenate(column) for column in zip(*pairs, strict=True))
        self._resemblances = alignment.series[rows], golds, causes
        # Each phrase takes its first cause, and points to a missed gold phrase if it can.
        order = np.lexsort((alignment.found[alignment.series[rows], golds], causes, rows))
        best = order[firsts(rows[order])]
        self.predicted[rows[best]], self.related[rows[best]] = causes[best], golds[best]

    def _by_wording(self, wrong: Ints) -> Iterator[_Resemblances]:
        rows, golds, levels = self._alike(wrong)
        yield rows, golds, np.where(levels == SEMANTIC, Cause.SYNONYM, Cause.NEAR_DUPLICATE)
        yield from self._boundaries(wrong)

    def _by_place(self, wrong: Ints) -> Iterator[_Resemblances]:
        """A span is explained by the gold spans that it overlaps, and otherwise by its words."""
        predicted, gold = self._alignment.predicted, self._alignment.gold
        rows, golds = overlapping(self._alignment.post[wrong], predicted.take(wrong), gold)
        rows = wrong[rows]
        before = gold.start[golds] - predicted.start[rows]
        after = predicted.end[rows] - gold.end[golds]
        covers, is_inside = (before >= 0) & (after >= 0), (before <= 0) & (after <= 0)
        kinds = Cause.NEAR_DUPLICATE, Cause.TOO_BROAD, Cause.TOO_NARROW
        yield rows, golds, np.select([covers & is_inside, covers, is_inside], kinds, Cause.SHIFTED)

        apart = np.setdiff1d(wrong, rows)
        rows, golds, levels = self._alike(apart)
        kinds = Cause.WRONG_MENTION, Cause.NEAR_DUPLICATE, Cause.SYNONYM
        causes = np.array(kinds)[(levels > EXACT).astype(int) + (levels == SEMANTIC)]
        keep = (levels > EXACT) | predicted.placed[rows]
        yield rows[keep], golds[keep], causes[keep]
        for rows, golds, causes in self._boundaries(apart[~predicted.placed[apart]]):
            keep = predicted.form[rows] != gold.form[golds]
            yield rows[keep], golds[keep], causes[keep]

    def _sides(self, rows: Ints) -> tuple[Side, Side]:
        alignment = self._alignment
        predicted = Side(alignment.post[rows], alignment.predicted.form[rows])
        return predicted, Side(alignment.gold.owner, alignment.gold.form)

    def _alike(self, wrong: Ints) -> Edges:
        """Find the pairs whose wording would match at the loosest level."""
        matcher = self._alignment.matcher
        edges = matcher.edges(*self._sides(wrong), SEMANTIC if matcher.embed else FUZZY)
        return edges._replace(predicted=wrong[edges.predicted])

    def _boundaries(self, wrong: Ints) -> Iterator[_Resemblances]:
        """Find the pairs in which one phrase has all the words of the other."""
        predicted, gold = self._sides(wrong)
        words, needles = self._presence.words, self._presence.needles

        @lru_cache(_PAIRS_KEPT)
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
            yield wrong[rows[causes > 0]], golds[causes > 0], causes[causes > 0]

    def _explain_other_predictions(self, in_post: Flags) -> None:
        alignment, phrases = self._alignment, self._alignment.phrases
        owner, form = alignment.predicted.owner, alignment.predicted.form
        # Another mention or theme of the same phrase is not a repeat, but another inflection is.
        stems = paired(owner, phrases.stem_of[form])
        _, first, stem = np.unique(stems, return_index=True, return_inverse=True)
        repeat = form != form[first[stem]]
        self.predicted[repeat & (self.predicted == Cause.NOT_KEY)] = Cause.NEAR_DUPLICATE

        invented = np.flatnonzero((self.predicted == Cause.NOT_KEY) & ~in_post)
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

    def _in_post(self) -> list[Flags]:
        """Flag the predicted phrases that are in their posts, and then the gold ones."""
        predicted, gold = self._alignment.predicted, self._alignment.gold
        if self._alignment.by_span:
            return [predicted.placed, gold.placed]
        posts, forms = np.r_[self._alignment.post, gold.owner], np.r_[predicted.form, gold.form]
        return np.split(self._presence.present(posts, forms), [len(predicted.form)])

    def _explain_misses(self, in_post: Flags) -> None:
        alignment, gold = self._alignment, self._alignment.gold
        by_presence = np.where(in_post, Cause.PASSED_OVER, Cause.ABSENT).astype(np.int8)
        causes = self.gold = np.where(self.gold == Cause.MISSED_LABEL, by_presence, self.gold)
        if alignment.by_span:
            placed = alignment.predicted.placed
            predicted = paired(alignment.post[placed], alignment.predicted.form[placed])
            rows, golds = joined(predicted, paired(gold.owner, gold.form))
            causes[alignment.series[placed][rows], golds] = Cause.OTHER_MENTION
        series, golds, kinds = self._resemblances
        for kind, cause in _MISS_BESIDE.items():
            causes[series[kinds == kind], golds[kinds == kind]] = cause


def _word_masks(needles: np.ndarray) -> Ints:
    """Set two bits for each word, so that most pairs are ruled out without reading their words."""
    words = Numbering().of(chain.from_iterable(map(str.split, needles)))
    numbers, one = np.arange(words.max() + 1, dtype=np.uint64), np.uint64(1)
    bits = one << numbers % np.uint64(64) | one << numbers % np.uint64(61)
    lengths = np.strings.count(needles, " ") - 1
    return np.asarray(np.bitwise_or.reduceat(bits[words], lengths.cumsum() - lengths))
