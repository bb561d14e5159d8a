"""Finding the metadata columns that hold a copy of the gold, so that no system is shown them.

A column is judged by what it holds, never by its name. A column such as `subreddit` often names a
gold phrase too, so each column is also set against the gold of other posts: only a column that
fits its own post's gold much better is a copy.
"""

import ast
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from statistics import fmean
from typing import Any

from harness.data.post import Post
from harness.data.readers.rows import column_key
from harness.text.normal import fold, words

_POSTS_JUDGED = 300
_MOSTLY, _NEARLY_ALWAYS, _LEAST_LEAD = 0.75, 0.9, 0.2
_FEWEST_CELLS, _FEWEST_TO_SEPARATE = 3, 10
_MOST_DEPTH, _MOST_PARSED_CHARACTERS = 6, 100_000
_BIO_TAG = re.compile(r"[BILUES](?:[-_].+)?")
_OUTSIDE_TAGS = ("O", "o", "0", "", "None", "False", "-100")
_MARKED = re.compile(r"<(\w+)[^<>]*>([^<>]+)</\1>|\[+([^\[\]]+)\]|\*\*([^*]+)\*\*")
_RANGE = re.compile(r"\b(\d{1,6}) ?[-:, ] ?(\d{1,6})\b")
_HTML_TAGS = ("p", "div", "a", "li")

_Reading = tuple[str, list[str]]
"""A way to read a cell, such as the path of a field in it, and the words that this gives."""


def gold_columns(
    posts: Sequence[Post], labels: Collection[str] = (), shown: Collection[str] = ()
) -> list[str]:
    """List the columns that give the gold away, except those that the user wants `shown`.

    `labels` are the class labels, if the task has any.
    """
    labelled = [post for post in posts if post.keyphrases is not None and post.metadata]
    random.Random(0).shuffle(labelled)
    judged: dict[str, list[Post]] = defaultdict(list)
    with_phrases: dict[str, list[Post]] = defaultdict(list)
    for post in labelled:
        for column, cell in post.metadata.items():
            if len(judged[column]) < _POSTS_JUDGED:
                judged[column].append(post)
            if post.keyphrases and len(with_phrases[column]) < _POSTS_JUDGED and cell is not None:
                with_phrases[column].append(post)
    shown_keys = set(map(column_key, shown))
    return [
        column
        for column, sample in judged.items()
        if column_key(column) not in shown_keys
        if _repeats_phrases(column, with_phrases[column])
        or _gives_count(column, sample)
        or any(_gives_label(column, sample, label) for label in labels)
    ]


def without_columns(post: Post, columns: Collection[str]) -> Post:
    if post.metadata.keys().isdisjoint(columns):
        return post
    metadata = {name: cell for name, cell in post.metadata.items() if name not in columns}
    return post.model_copy(update={"metadata": metadata})


def _repeats_phrases(column: str, posts: Sequence[Post]) -> bool:
    """Whether some reading of the column's cells gives the words of the gold."""
    gold = [set(_words(" ".join(post.gold))) for post in posts]
    readings: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for position, post in enumerate(posts):
        for way, cell_words in _readings(post.metadata[column], post, ""):
            if cell_words:
                readings[way][position].update(cell_words)
    fewest = min(_FEWEST_CELLS, max(map(len, readings.values()), default=0))
    return any(
        2 * len(cells) >= len(posts) if way.endswith("BIO") else _fits_gold(cells, gold)
        for way, cells in readings.items()
        if len(cells) >= fewest
    )


def _fits_gold(cells: dict[int, set[str]], gold: Sequence[set[str]]) -> bool:
    def fit(shift: int) -> tuple[float, float, float]:
        """How much of a cell is gold, how much of the gold is in it, and how often all of both."""
        pairs = [(cell, gold[position - shift]) for position, cell in cells.items()]
        return (
            fmean(len(cell & phrases) / len(cell) for cell, phrases in pairs),
            fmean(len(cell & phrases) / (len(phrases) or 1) for cell, phrases in pairs),
            fmean(cell == phrases for cell, phrases in pairs),
        )

    (precision, recall, identical), by_chance = fit(0), fit(1)
    # A column with few values, such as the forum's drug, is an input unless it is most of the gold.
    if 4 * len(set(map(frozenset, cells.values()))) <= len(cells) and recall < _MOSTLY:
        return False
    return (
        precision >= max(_MOSTLY, by_chance[0] + _LEAST_LEAD)
        or (recall >= max(_NEARLY_ALWAYS, by_chance[1] + _LEAST_LEAD) and precision >= _LEAST_LEAD)
        or identical >= min(_NEARLY_ALWAYS, by_chance[2] + _LEAST_LEAD)
    )


def _gives_count(column: str, posts: Sequence[Post]) -> bool:
    cells = [str(post.metadata[column]) for post in posts]
    return _predicts(cells, [len(set(post.gold)) for post in posts], fewest=5)


def _gives_label(column: str, posts: Sequence[Post], label: str) -> bool:
    """Whether the column has the label as a code, in a name such as pos/17.txt, or as a rating."""
    cells, has_label = [str(p.metadata[column]) for p in posts], [label in p.gold for p in posts]
    without_numbers = [re.sub(r"\d+", "", cell) for cell in cells]
    if _predicts(cells, has_label, 2) or _predicts(without_numbers, has_label, 2):
        return True
    with suppress(ValueError):
        pairs = list(zip(map(float, cells), has_label, strict=True))
        yes, no = ([number for number, has in pairs if has == side] for side in (True, False))
        enough = min(len(yes), len(no)) >= _FEWEST_TO_SEPARATE
        return enough and (min(yes) > max(no) or min(no) > max(yes))
    return False


def _predicts(cells: Sequence[str], facts: Sequence[object], fewest: int) -> bool:
    """Whether posts with the same cell nearly always agree in a fact, `fewest` times at least."""
    commonest = Counter(facts).most_common(1)[0][0]
    latest: dict[str, object] = {}
    agreements = []
    for cell, fact in zip(cells, facts, strict=True):
        # Agreeing on the commonest value is no evidence, since most posts do by chance.
        if cell in latest and not latest[cell] == fact == commonest:
            agreements.append(latest[cell] == fact)
        latest[cell] = fact
    mostly_repeats = 2 * len(latest) <= len(cells)
    return mostly_repeats and sum(agreements) >= max(fewest, _NEARLY_ALWAYS * len(agreements))


def _readings(cell: Any, post: Post, path: str) -> Iterator[_Reading]:
    """A cell as text, as marked-up text, as offsets and as tags; and the same of its parts."""
    cell = _parsed(cell)
    if path.count("/") > _MOST_DEPTH:
        return
    if isinstance(cell, dict):
        yield f"{path}/keys", _words(" ".join(map(str, cell)))
        yield from _offsets(list(cell.values()), post, path)
        for name, part in cell.items():
            yield from _readings(part, post, f"{path}/{name}")
    elif isinstance(cell, list | tuple | set):
        yield from _offsets(list(cell), post, path)
        yield from _tags(list(map(str, cell)), post, path)
        for part in cell:
            yield from _readings(part, post, f"{path}/")
        for position, part in enumerate(list(cell)[:3]):  # as in a pair of phrase and theme
            if isinstance(part, str):
                yield f"{path}/item {position}", _words(part)
    elif isinstance(cell, str):
        yield path, _beyond_the_post(cell, post)
        for start, end in _RANGE.findall(cell):
            yield f"{path}/range", _words(post.text[int(start) : int(end)])
        marks = [mark for mark in _MARKED.finditer(cell) if mark[1] not in _HTML_TAGS]
        yield f"{path}/marked", _words(" ".join(m[2] or m[3] or m[4] for m in marks))
        yield from _tags(cell.split(), post, path)
    elif isinstance(cell, int | float):
        yield path, [str(cell)]


def _beyond_the_post(cell: str, post: Post) -> list[str]:
    """A cell's words, less the post's own if the cell repeats the post, as a chat log does."""
    cell_words = Counter(_words(cell))
    for text in (post.content, post.text):
        post_words = Counter(_words(text))
        if (post_words & cell_words).total() >= _NEARLY_ALWAYS * post_words.total():
            return list(cell_words - post_words)
    return list(cell_words)


def _offsets(values: list[Any], post: Post, path: str) -> Iterator[_Reading]:
    numbers = [value for value in values if type(value) is int]
    if len(values) <= 8:
        for position, (start, end) in enumerate(pairwise(numbers)):
            yield f"{path}/characters {position}", _words(post.text[start:end])
            yield f"{path}/tokens {position}", _words(" ".join(post.text.split()[start:end]))


def _tags(tags: list[str], post: Post, path: str) -> Iterator[_Reading]:
    """One tag for each token of the post, in which most tokens are outside any phrase."""
    inside = [tag for tag in tags if tag not in _OUTSIDE_TAGS]
    if len(tags) > 1 and "O" in tags and all(map(_BIO_TAG.fullmatch, inside)):
        yield f"{path}/BIO", tags
    if len(inside) < len(tags):
        for tokens in (post.text.split(), re.findall(r"\w+|[^\w\s]", post.text)):
            if len(tokens) == len(tags):
                tagged = (token for token, tag in zip(tokens, tags, strict=True) if tag in inside)
                yield f"{path}/tagged", _words(" ".join(tagged))


def _parsed(cell: Any) -> Any:
    """A table's cell may hold a list or a mapping as text."""
    if isinstance(cell, str) and cell[:1] in ("[", "{") and len(cell) < _MOST_PARSED_CHARACTERS:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(cell)
    return cell


def _words(text: str) -> list[str]:
    """Slugs and hashtags such as dry_throat and #DryThroat are split too."""
    return words(fold(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", text)))
