"""From tokens and their BIO or BILOU tags to a text and its spans."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

TAG = re.compile(r"O|([BIESLU])(?:[-_](.+))?")
# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces between words.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
)


def joined(tokens: Sequence[str]) -> str:
    """The tokens with spaces between them, unless most are in a script that has none."""
    tokens = [token for token in tokens if token.strip()]
    text = " ".join(tokens)
    if not UNSPACED.search(text):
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
    """Latin words in a Chinese text keep their space, but not the letters of one such word."""
    pair = before + after
    return bool(before) and len(pair) > 2 and pair.isascii() and pair.isalnum()


def tagged_spans(tokens: Sequence[str], tags: Sequence[str], text: str) -> list[dict[str, Any]]:
    """The spans that the tags mark. They have offsets if the tokens can be found in the text."""
    if set(tags) == {"O"}:
        return []
    starts = _starts(tokens, text)
    spans: list[dict[str, Any]] = []
    for indices, theme in _chunks(tags):
        if not (indices := [index for index in indices if tokens[index].strip()]):
            continue
        if starts:
            start, end = starts[indices[0]], starts[indices[-1]] + len(tokens[indices[-1]].strip())
            spans.append({"text": text[start:end], "start": start, "end": end, "label": theme})
        else:
            spans.append({"text": joined([tokens[index] for index in indices]), "label": theme})
    return spans


def _starts(tokens: Sequence[str], text: str) -> list[int] | None:
    starts, position = [], 0
    for token in map(str.strip, tokens):
        if (start := text.find(token, position)) < 0:
            return None
        starts.append(start)
        position = start + len(token)
    return starts


def _chunks(tags: Sequence[str]) -> Iterator[tuple[list[int], str | None]]:
    """The indices of each span's tokens, with its theme."""
    indices: list[int] = []
    open_theme, is_open = None, False
    for index, tag in enumerate(tags):
        match = TAG.fullmatch(tag)
        kind, theme = match.groups() if match else (None, None)
        if indices and not (is_open and kind in ("I", "E", "L") and theme == open_theme):
            yield indices, open_theme
            indices = []
        if kind:
            indices.append(index)
        open_theme, is_open = theme, kind in ("B", "I")
    if indices:
        yield indices, open_theme
