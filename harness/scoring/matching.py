"""Which predicted phrases could stand for which gold phrases, and the best way to pair them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby
from typing import Literal, NamedTuple, get_args

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from harness.scoring.arrays import (
    Flags,
    Floats,
    Ints,
    Numbering,
    combined,
    firsts,
    join,
    joined,
    paired,
)
from harness.scoring.phrases import Column, Phrases
from harness.scoring.spans import Mentions
from harness.scoring.themes import UNTHEMED, ThemeNumbers
from harness.text.spelling import MAX_EDITS, Speller, edits_allowed, squeeze

Level = Literal["exact", "stem", "fuzzy", "semantic"]
LEVELS: tuple[Level, ...] = get_args(Level)
EXACT, STEM, FUZZY, SEMANTIC = range(4)
Match = Literal[Level, "span"]
"""A level compares the wording of two phrases, and `span` compares their places in the post."""

Embed = Callable[[Sequence[str]], Floats]
_NOT_DIGITS = re.compile(r"\D+")
_COSINE_ROWS = 20_000


class Side(NamedTuple):
    post: Ints
    form: Ints


class Edges(NamedTuple):
    """Possible pairs, as row numbers, with the strictest level at which each matches."""

    predicted: Ints
    gold: Ints
    level: Ints

    def take(self, rows: Ints | Flags) -> "Edges":
        return Edges(*(values[rows] for values in self))


def level_of(match: Match) -> int:
    """How loosely the wording may agree. Equal spans have equal words."""
    return EXACT if match == "span" else LEVELS.index(match)


def same_theme(predicted: Ints, gold: Ints) -> Flags:
    """A gold phrase that has no theme accepts any."""
    return np.asarray((predicted == gold) | (gold == UNTHEMED))


def _same_spans(posts: Ints, predicted: Column, gold: Column) -> Edges:
    sides = (posts, gold.owner), (predicted.start, gold.start), (predicted.end, gold.end)
    rows, golds = joined(*np.split(combined(*map(np.concatenate, sides)), [len(posts)]))
    return Edges(rows, golds, np.full(len(rows), EXACT)).take(gold.placed[golds])


class Matcher:
    def __init__(
        self, phrases: Phrases, speller: Speller, embed: Embed | None, threshold: float
    ) -> None:
        self.phrases, self.embed, self.threshold = phrases, embed, threshold
        self._misspelt = cache(lambda a, b: speller.same(phrases.forms[a], phrases.forms[b]))

    @cached_property
    def themes(self) -> ThemeNumbers:
        return ThemeNumbers(self.phrases)

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.phrases)

    def pairs(self, posts: Ints, predicted: Column, gold: Column, match: Match) -> Edges:
        """The pairs that match, in their themes too. `posts` are those of `predicted`."""
        if match == "span":
            edges = _same_spans(posts, predicted, gold)
        else:
            sides = Side(posts, predicted.form), Side(gold.owner, gold.form)
            edges = self.edges(*sides, level_of(match))
        return edges.take(same_theme(predicted.theme[edges.predicted], gold.theme[edges.gold]))

    def edges(self, predicted: Side, gold: Side, level: int) -> Edges:
        """The pairs whose wording matches at this level, or at any stricter one."""
        batches = [np.stack(batch) for batch in self._batches(predicted, gold, level)]
        rows, golds, levels = np.concatenate(batches, axis=1)
        _, first = np.unique(paired(rows, golds), return_index=True)
        return Edges(rows[first], golds[first], levels[first])

    def cosines(self, first: Ints, second: Ints) -> Floats:
        """The cosine of the embeddings of each pair of forms."""
        assert self.embed
        forms, rows = np.unique(np.concatenate([first, second]), return_inverse=True)
        vectors = self.embed([self.phrases.forms[form] for form in forms])
        batches = np.array_split(rows.reshape(2, -1), len(first) // _COSINE_ROWS + 1, axis=1)
        return np.concatenate([np.einsum("ij,ij->i", vectors[a], vectors[b]) for a, b in batches])

    def _batches(self, predicted: Side, gold: Side, level: int) -> Iterator[tuple[Ints, ...]]:
        def pairs(key_of: Ints) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
            keys = (paired(side.post, key_of[side.form]) for side in (predicted, gold))
            for rows, golds in join(*keys):
                yield rows, golds, predicted.form[rows], gold.form[golds]

        stem_of = self.phrases.stem_of
        for rows, golds, a, b in pairs(stem_of if level else np.arange(len(stem_of))):
            yield rows, golds, np.where(a == b, EXACT, STEM)
        if level >= FUZZY:
            for rows, golds, a, b in pairs(self._shapes.block):
                keep = self._misspellings(a, b)
                yield rows[keep], golds[keep], np.full(keep.sum(), FUZZY)
        if level >= SEMANTIC:
            for rows, golds, a, b in pairs(np.zeros_like(stem_of)):
                keep = self.cosines(a, b) >= self.threshold
                yield rows[keep], golds[keep], np.full(keep.sum(), SEMANTIC)

    @cached_property
    def _shapes(self) -> "_Shapes":
        forms = self.phrases.forms
        squeezed = np.fromiter(map(squeeze, forms), np.dtypes.StringDType(), len(forms))
        starts = (s[:1] if s.isalpha() else s[:1] + _NOT_DIGITS.sub("", s) for s in squeezed)
        return _Shapes(
            squeezed,
            np.fromiter(map(len, squeezed), np.int32),
            np.fromiter(map(edits_allowed, forms), np.int8),
            Numbering().of(starts),
        )

    def _misspellings(self, a: Ints, b: Ints) -> Flags:
        """The cheap tests come first, so that the speller sees few pairs."""
        squeezed, length, edits, _ = self._shapes
        allowed = np.minimum(edits[a], edits[b])
        keep: Flags = self.phrases.stem_of[a] != self.phrases.stem_of[b]
        keep &= np.abs(length[a] - length[b]) <= allowed
        first, second = squeezed[a[keep]].tolist(), squeezed[b[keep]].tolist()
        keep[keep] = (
            cpdist(first, second, scorer=OSA.distance, score_cutoff=MAX_EDITS) <= allowed[keep]
        )
        keep[keep] = list(map(self._misspelt, a[keep].tolist(), b[keep].tolist()))
        return keep


class _Shapes(NamedTuple):
    """What the quick tests for a misspelling need to know about each form."""

    squeezed: np.ndarray
    length: Ints
    edits: Ints
    block: Ints
    """A misspelling keeps the first letter and every digit, so only such pairs are tried."""


def one_to_one(edges: Edges, answer: Ints, rank: Ints) -> Flags:
    """The largest matching; among equals, the most exact pairs and then the highest ranks.

    `answer` and `rank` are those of each edge's predicted phrase.
    """
    gold = paired(answer, edges.gold)
    rival_golds, rival_predictions = _shared(edges.predicted), _shared(gold)
    preference = 1e12 + 1e8 * (edges.level == EXACT) - len(LEVELS) * rank - edges.level
    # Nearly always the rivals for a phrase want nothing else, and the preferred one wins.
    order = np.argsort(-preference, kind="stable")
    chosen = np.empty(len(order), bool)
    chosen[order] = firsts(edges.predicted[order]) & firsts(gold[order])
    tangled = np.flatnonzero(np.isin(answer, answer[rival_golds & rival_predictions]))
    chosen[tangled] = False
    for _, group in groupby(tangled.tolist(), key=answer.__getitem__):
        rivals = np.array(list(group))
        best = _assignment(edges.predicted[rivals], edges.gold[rivals], preference[rivals])
        chosen[rivals[best]] = True
    return chosen


def _shared(keys: Ints) -> Flags:
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.asarray(counts[inverse] > 1)


def _assignment(rows: Ints, golds: Ints, preference: Floats) -> Ints:
    from scipy.optimize import linear_sum_assignment

    rows, golds = (np.unique(side, return_inverse=True)[1] for side in (rows, golds))
    edge = np.full((rows.max() + 1, golds.max() + 1), -1)
    edge[rows, golds] = np.arange(len(rows))
    taken: Ints = edge[
        linear_sum_assignment(np.where(edge < 0, 0, preference[edge]), maximize=True)
    ]
    return taken[taken >= 0]
