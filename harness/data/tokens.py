"""Joining tokens into a text, and reading their BIO, BILOU or IO tags as spans."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from harness.data.cells import as_text, parse_cell
from harness.data.post import Keyphrase

_TAG = re.compile(r"O|([BIESLU])(?:[-_](.+))?")
_OUTSIDE = ("O", "o", "", None)
_NUMBER = re.compile(r"-?\d+(\.0)?")
# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces between words.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
)


def tokens_in(cell: Any) -> list[str] | None:
    """Return a cell's tokens, or None if it holds something else, such as a count of tokens."""
    tokens = parse_cell(cell)
    if isinstance(tokens, str) and not tokens.isdecimal():
        return tokens.split()
    if not isinstance(tokens, list):
        return None
    return [as_text(token.get("text") if isinstance(token, dict) else token) for token in tokens]


def join_tokens(tokens: Sequence[str]) -> str:
    """Put spaces between the tokens, unless most are in a script that has none."""
    tokens = list(filter(str.strip, tokens))
    text = " ".join(tokens)
    if text.isascii() or not UNSPACED.search(text):
        return text
    words = [token for token in tokens if len(token) > 1 and token.isascii() and token.isalpha()]
    if sum(bool(UNSPACED.search(token)) for token in tokens) <= len(words):
        return text
    pieces = (
        f" {token}" if _are_separate_words(before, token) else token
        for before, token in zip(["", *tokens], tokens, strict=False)
    )
    return "".join(pieces)


def _are_separate_words(before: str, after: str) -> bool:
    """Latin words in a Chinese text keep their spaces. The letters of one word get none."""
    pair = before + after
    return bool(before) and len(pair) > 2 and pair.isascii() and pair.isalnum()


@lru_cache(10_000)
def parse_tag(tag: str) -> tuple[str | None, ...] | None:
    """Return a tag's prefix and theme, such as ("B", "DRUG"), or None if it is not a tag."""
    match = _TAG.fullmatch(tag)
    return match.groups() if match else None


def _repeats_outside_tag(items: Sequence[Any]) -> bool:
    """Most tokens of a post are tagged O or 0, but a list of phrases does not repeat those."""
    return items.count("O") + items.count("o") + items.count("0") + items.count(0) > 1


def are_tags(items: Sequence[Any], tokens: Sequence[str] | None, text: str) -> bool:
    """Tell tags from phrases. `tokens` is None if the file lists none.

    The form alone does not tell: `B-12` is a phrase, and so is `O` in a post on blood types.
    """
    if tokens and len(items) == len(tokens):
        are_numbers = all(isinstance(item, int) for item in items)
        if are_numbers or all(map(_is_tag, items)) or any(item in _OUTSIDE for item in items):
            return True
    if len(items) < 2:
        return False
    if _repeats_outside_tag(items):
        return True
    if not all(map(_is_tag, items)):
        return "O" in items and len(items) == len(text.split()) and not _has_word(text, "O")
    if "O" in items:
        return not all(_has_word(text, item) for item in items)
    return any(tag[0] == "I" and f"B{tag[1:]}" in items for tag in items)


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"\b{re.escape(word)}\b", text, re.IGNORECASE))


class TagColumn:
    """Reads the cells of a column that may hold a tag for each token, rather than phrases."""

    def __init__(self, cells: Callable[[], Iterable[Any]]) -> None:
        self._cells = cells

    def spans(self, items: list[Any], row: dict[str, Any], text: str) -> list[Keyphrase] | None:
        """Return the spans that a cell's items mark, or None if the items are phrases."""
        if len(items) == 1 and isinstance(items[0], str):  # It may be a string such as "O B-X O".
            parts = items[0].split() or items
            items = parts if all(map(_is_tag, parts)) or _repeats_outside_tag(parts) else items
        tokens = tokens_in(row["tokens"]) if "tokens" in row else None
        if not are_tags(items, tokens, text):
            # Only the rest of the column shows that a list such as ["ADR", "ADR"] holds tags.
            has_one_per_word = len(text.split(maxsplit=len(items))) == len(items) > 0
            if not (has_one_per_word and self._has_tags):
                return None
        ner_tags = parse_cell(row.get("nertags"))  # Only these can divide two spans that touch.
        if isinstance(ner_tags, list) and ner_tags and all(map(_is_tag, ner_tags)):
            items = ner_tags
        tags, tokens = _as_bio(items), tokens or text.split()
        if len(tags) != len(tokens):
            raise ValueError(
                f"it has {len(tags)} BIO tags for {len(tokens)} tokens. A `tokens` column must "
                "list one token for each tag"
            )
        return list(tagged_spans(tokens, tags, text))

    @property
    def may_have_tags(self) -> bool:
        """Say whether any of the column's first cells could be read as tags."""
        lists = (cell for cell in islice(self._cells(), 1000) if isinstance(cell, list))
        words = ([word for item in cell for word in str(item).split()] for cell in lists)
        return any("O" in items or are_tags(items, None, "") for items in words)

    @cached_property
    def _has_tags(self) -> bool:
        cells = map(parse_cell, islice(self._cells(), 1000))
        return any(isinstance(cell, list) and _repeats_outside_tag(cell) for cell in cells)


def _as_bio(items: Sequence[Any]) -> list[str]:
    """The tags may be in lower case, or be bare themes such as `DRUG`."""
    tags = ["O" if item in _OUTSIDE else as_text(item).strip() or "O" for item in items]
    if all(map(_NUMBER.fullmatch, tags)):
        raise ValueError("its tags are numbers. Replace them by their names, such as B-X")
    capitalised = [tag[0].upper() + tag[1:] for tag in tags]
    if all(map(parse_tag, capitalised)):
        return capitalised
    return ["O" if tag in ("O", "0") else f"I-{tag}" for tag in tags]


def _is_tag(item: Any) -> bool:
    return isinstance(item, str) and parse_tag(item) is not None


def tagged_spans(tokens: Sequence[str], tags: Sequence[str], text: str) -> Iterator[Keyphrase]:
    """Yield the spans that the tags mark. They have offsets if the tokens are found in the text."""
    chunks = _chunks(tags)
    starts = _starts(tokens, text) if chunks else None
    for indices, theme in chunks:
        if not (indices := [index for index in indices if tokens[index].strip()]):
            continue
        if starts:
            start, end = starts[indices[0]], starts[indices[-1]] + len(tokens[indices[-1]].strip())
            yield Keyphrase(text[start:end], theme, start, end)
        else:
            yield Keyphrase(join_tokens([tokens[index] for index in indices]), theme)


def _starts(tokens: Sequence[str], text: str) -> list[int] | None:
    starts, position = [], 0
    for token in map(str.strip, tokens):
        if (start := text.find(token, position)) < 0:
            return None
        starts.append(start)
        position = start + len(token)
    return starts


def _chunks(tags: Sequence[str]) -> list[tuple[list[int], str | None]]:
    """Return the indices of each span's tokens, with its theme."""
    chunks: list[tuple[list[int], str | None]] = []
    is_open = False
    for index, tag in enumerate(tags):
        if tag == "O":
            is_open = False
            continue
        prefix, theme = parse_tag(tag) or (None, None)
        if is_open and prefix in ("I", "E", "L") and theme == chunks[-1][1]:
            chunks[-1][0].append(index)
        else:
            chunks.append(([index], theme))
        is_open = prefix in ("B", "I")
    return chunks
