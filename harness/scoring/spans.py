"""The characters that each gold and predicted phrase covers.

A phrase with offsets covers those. A phrase without them stands for all its mentions in the post,
apart from those inside a longer phrase of the same list. The gold never decides where a predicted
phrase is found.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise

import numpy as np

from harness.data.post import MAX_PHRASES, Keyphrase, Post
from harness.data.prediction import Prediction, Predictions
from harness.scoring.arrays import Flags, Ints, combined, firsts, join, joined, paired, places
from harness.scoring.phrases import Column, Phrases
from harness.text.locating import Locator, Span

_NOWHERE = (0, 0)
_LARGEST_OFFSET = np.iinfo(np.int32).max


class Mentions:
    """`gold` and `predicted` have a row for each mention, and one for a phrase that has none."""

    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases
        trimmed = [_trimmed_gold(post) for post in phrases.posts]
        gold_spans = (
            _offsets(((phrase.start, phrase.end) for phrase in post.keyphrases or ()), corrections)
            for post, corrections in zip(phrases.posts, trimmed, strict=True)
        )
        predicted_spans = (
            _offsets(answer.spans, corrections)
            if answer.spans
            else [_NOWHERE] * len(answer.keyphrases)
            for answer, corrections in zip(
                phrases.answers, trimmed * len(phrases.series), strict=True
            )
        )
        gold = _with_spans(phrases.gold, gold_spans)
        predicted = _with_spans(phrases.predicted, predicted_spans)
        gold, predicted = self._located(gold, predicted)
        cuts = np.array([MAX_PHRASES if a.cut is None else a.cut for a in phrases.answers])
        in_answer = places(phrases.predicted.owner) < cuts[phrases.predicted.owner]
        self.gold = gold.take(_outermost(gold, np.ones(len(gold.row), bool)))
        self.predicted = predicted.take(_outermost(predicted, in_answer[predicted.row]))

    def _located(self, *columns: Column) -> Iterator[Column]:
        """Each post is searched once for each distinct phrase that has no offsets."""
        posts = len(self._phrases.posts)
        keys = [np.where(c.placed, -1, paired(c.owner % posts, c.written)) for c in columns]
        wanted = np.unique(np.concatenate([[-1], *keys]))
        mentions = [[_NOWHERE], *self._search(wanted[1:])]
        mention_keys = np.repeat(wanted, list(map(len, mentions)))
        start, end = _as_array(mentions)
        for column, column_keys in zip(columns, keys, strict=True):
            rows, spans = joined(column_keys + 1, mention_keys + 1)
            expanded = column.take(rows)
            yield expanded._replace(
                start=expanded.start + start[spans], end=expanded.end + end[spans]
            )

    def _search(self, keys: Ints) -> Iterator[list[Span]]:
        phrases = self._phrases
        normaliser = phrases.normaliser
        find = Locator(phrases.schema.aliases, normaliser.language, normaliser.guard).find
        pairs = zip((keys >> 32).tolist(), (keys & 0xFFFFFFFF).tolist(), strict=True)
        for number, its_pairs in groupby(pairs, key=lambda pair: pair[0]):
            text, title = phrases.posts[number].text, phrases.posts[number].title
            shift = title_offset(phrases.posts[number])
            for _, written in its_pairs:
                phrase = phrases.spellings[written]
                spans = find(phrase, text)
                if title and not spans:
                    spans = [(start + shift, end + shift) for start, end in find(phrase, title)]
                yield spans or [_NOWHERE]


def title_offset(post: Post) -> int:
    """Offsets count the text, so a title is given the positions after it."""
    return len(post.text) + 1


def overlapping(posts: Ints, predicted: Column, gold: Column) -> tuple[Ints, Ints]:
    """The rows of all pairs that share a character. `posts` are those of `predicted`."""
    batches = []
    for rows, golds in join(posts, gold.owner):
        meet = (predicted.start[rows] < gold.end[golds]) & (gold.start[golds] < predicted.end[rows])
        batches.append(np.stack([rows[meet], golds[meet]]))
    rows, golds = np.hstack(batches)
    return rows, golds


def with_offsets(phrases: Phrases) -> tuple[list[Post], Predictions]:
    """The posts and predictions with each phrase once for each mention, and with its offsets.

    They score the same without the posts' text.
    """
    mentions = Mentions(phrases)
    posts = [
        post.model_copy(update={"keyphrases": tuple(_placed(post.keyphrases or (), spans))})
        for post, spans in zip(
            phrases.posts, _by_owner(mentions.gold, phrases.gold, len(phrases.posts)), strict=True
        )
    ]
    spans = _by_owner(mentions.predicted, phrases.predicted, len(phrases.answers))
    answers = map(_placed_answer, phrases.answers, spans)
    predictions: Predictions = {system: [] for system in phrases.systems}
    for system, _ in phrases.series:
        predictions[system].append([next(answers) for _ in posts])
    return posts, predictions


def _by_owner(mentions: Column, listed: Column, owners: int) -> Iterator[list[tuple[int, Span]]]:
    """For each owner, its mentions: the phrase's position in its list, and the span."""
    spans = zip(mentions.start.tolist(), mentions.end.tolist(), strict=True)
    rows = list(zip(places(listed.owner)[mentions.row].tolist(), spans, strict=True))
    edges = np.searchsorted(mentions.owner, np.arange(owners + 1)).tolist()
    return (rows[start:end][:MAX_PHRASES] for start, end in pairwise(edges))


def _placed(listed: Sequence[Keyphrase], mentions: list[tuple[int, Span]]) -> Iterator[Keyphrase]:
    for position, span in mentions:
        phrase = listed[position]
        start, end = span if span != _NOWHERE else (None, None)
        yield Keyphrase(phrase.text, phrase.theme, start, end, attributes=phrase.attributes)


def _placed_answer(answer: Prediction, mentions: list[tuple[int, Span]]) -> Prediction:
    positions, cut = [position for position, _ in mentions], answer.cut
    if answer.decided and cut is not None:  # any other cut counts distinct phrases
        cut = sum(position < cut for position in positions)
    chances = tuple(answer.chances[position] for position in positions) if answer.chances else ()
    return answer.with_phrases(_placed(answer.phrases, mentions), cut=cut, chances=chances)


def _trimmed_gold(post: Post) -> dict[Span, Span]:
    """Map each gold span that starts or ends with a space to the same span without it."""
    corrections = {}
    for phrase in post.keyphrases or ():
        if phrase.start is not None and phrase.end is not None:
            marked = post.text[phrase.start : phrase.end]
            if (core := marked.strip()) and core != marked:
                start = phrase.start + marked.index(core)
                corrections[phrase.start, phrase.end] = start, start + len(core)
    return corrections


def _offsets(
    spans: Iterable[tuple[int | None, int | None] | None], corrections: dict[Span, Span]
) -> Iterator[Span]:
    """Yield each span as corrected, or `_NOWHERE` if it is missing or covers no character."""
    for span in spans:
        start, end = span or _NOWHERE
        if start is not None and end is not None and 0 <= start < end <= _LARGEST_OFFSET:
            yield corrections.get((start, end), (start, end))
        else:
            yield _NOWHERE


def _as_array(lists: Iterable[Iterable[Span]]) -> Ints:
    """A row of starts and a row of ends."""
    return np.fromiter(chain.from_iterable(chain.from_iterable(lists)), np.int32).reshape(-1, 2).T


def _with_spans(column: Column, spans: Iterable[Iterable[Span]]) -> Column:
    start, end = _as_array(spans)
    return column._replace(start=start, end=end)


def _outermost(mentions: Column, can_enclose: Flags) -> Flags:
    """Which mentions count: those that lie inside no longer one of the same list.

    A phrase that has no such mention keeps its first. So a phrase with offsets keeps them.
    """
    order = np.lexsort((-mentions.end, paired(mentions.owner, mentions.start)))
    owner, start, end = mentions.owner[order], mentions.start[order], mentions.end[order]
    reach = np.maximum.accumulate(paired(owner, end * can_enclose[order]))
    # Equal spans do not enclose one another, so each looks at the rows before the first of them.
    first_equal = np.arange(len(order)) - places(combined(owner, start, end))
    is_outermost = np.empty(len(order), bool)
    is_outermost[order] = (first_equal == 0) | (reach[first_equal - 1] < paired(owner, end))
    has_outermost = np.bincount(mentions.row, is_outermost)[mentions.row] > 0
    return is_outermost | (firsts(mentions.row) & ~has_outermost)
