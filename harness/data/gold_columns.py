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
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from statistics import fmean
from typing import Any

from harness.data.post import Post
from harness.text.normal import fold, words

_POSTS_JUDGED = 300
_LEAST_SHARE_OF_GOLD, _LEAST_LEAD_OVER_OTHER_POSTS = 0.5, 0.25
_NEARLY_ALWAYS = 0.9
_FEWEST_CONFIRMATIONS = 3
_MOST_DEPTH, _MOST_PARSED_CHARACTERS = 6, 100_000
_BIO_TAG = re.compile(r"[BILUES](?:[-_].+)?")
_OUTSIDE_TAGS = ("O", "o", "0", "", "None", "False", "-100")
_MARKED = re.compile(r"<(\w+)[^<>]*>([^<>]+)</\1>|\[+([^\[\]]+)\]|\*\*([^*]+)\*\*")
_HTML_TAGS = ("p", "div", "a", "li")

_Reading = tuple[str, list[str]]
"""A way to read a cell, such as the path of a field in it, and the words that this gives."""


def gold_columns(posts: Sequence[Post], labels: Collection[str] = ()) -> list[str]:
    """The columns that give the gold away. `labels` are the class labels, if the task has any."""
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
    facts: list[Callable[[Post], object]] = [lambda post: len(set(post.gold))]
    facts += [partial(_has_label, label) for label in labels]
    return [
        column
        for column in judged
        if _repeats_phrases(column, with_phrases[column])
        or any(_predicts(column, judged[column], fact) for fact in facts)
    ]


def without_columns(post: Post, columns: Collection[str]) -> Post:
    if post.metadata.keys().isdisjoint(columns):
        return post
    metadata = {name: cell for name, cell in post.metadata.items() if name not in columns}
    return post.model_copy(update={"metadata": metadata})


def _has_label(label: str, post: Post) -> bool:
    return label in post.gold


def _repeats_phrases(column: str, posts: Sequence[Post]) -> bool:
    """Whether some reading of the column's cells gives mostly the words of the gold."""
    gold = [set(_words(" ".join(post.gold))) for post in posts]
    readings: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for position, post in enumerate(posts):
        for way, cell_words in _readings(post.metadata[column], post, ""):
            if cell_words:
                readings[way][position].update(cell_words)
    most_cells = max(map(len, readings.values()), default=0)
    for way, cells in readings.items():
        if len(cells) < min(most_cells, _FEWEST_CONFIRMATIONS):
            continue
        if way.endswith("BIO") and 2 * len(cells) >= len(posts):
            return True
        ours = fmean(len(cell & gold[n]) / len(cell) for n, cell in cells.items())
        others = fmean(len(cell & gold[n - 1]) / len(cell) for n, cell in cells.items())
        identical = fmean(cell == gold[n] for n, cell in cells.items())
        ahead = ours >= _LEAST_SHARE_OF_GOLD and ours - others >= _LEAST_LEAD_OVER_OTHER_POSTS
        if ahead or identical >= _NEARLY_ALWAYS:
            return True
    return False


def _predicts(column: str, posts: Sequence[Post], fact: Callable[[Post], object]) -> bool:
    """Whether posts with the same cell nearly always agree in a fact about their gold.

    This finds a label under another spelling, such as a numeric code, and a count of the phrases.
    """
    facts = list(map(fact, posts))
    commonest = Counter(facts).most_common(1)[0][0]
    latest: dict[str, object] = {}
    confirmed = contradicted = 0
    for post, value in zip(posts, facts, strict=True):
        cell = str(post.metadata[column])
        # Agreeing on the commonest value is no evidence, since most posts do by chance.
        if cell in latest and not latest[cell] == value == commonest:
            confirmed += latest[cell] == value
            contradicted += latest[cell] != value
        latest[cell] = value
    mostly_repeats = 2 * len(latest) <= len(posts)
    nearly_always = confirmed >= _NEARLY_ALWAYS * (confirmed + contradicted)
    return mostly_repeats and nearly_always and confirmed >= _FEWEST_CONFIRMATIONS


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
        yield path, _words(cell)
        marks = [mark for mark in _MARKED.finditer(cell) if mark[1] not in _HTML_TAGS]
        yield f"{path}/marked", _words(" ".join(m[2] or m[3] or m[4] for m in marks))
        yield from _tags(cell.split(), post, path)
    elif isinstance(cell, int | float):
        yield path, [str(cell)]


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
    return words(fold(text.replace("_", " ")))
