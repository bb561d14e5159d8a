"""Finding where to highlight a phrase in a post, and which phrase a selection stands for."""

import unicodedata

from harness.data.offsets import cuts_a_word
from harness.data.post import Keyphrase, Post
from harness.data.schema import Schema
from harness.runtime.errors import InputError
from harness.text.locating import Locator, Span
from harness.text.wordings import WordingFinder

_SENTENCE_PUNCTUATION = '.,;:!?"“”'


class Marker:
    """Finds what to highlight. Offsets count in a post's `content`, which starts with the title."""

    def __init__(self, schema: Schema, language: str) -> None:
        self.normaliser = schema.normaliser(language)
        self._locator = Locator(schema.aliases, language, self.normaliser.guard)
        self._wordings = WordingFinder(self.normaliser)

    def spans(self, phrase: Keyphrase, post: Post) -> list[Span]:
        """The phrase's own span, or else every mention, or else the first in another inflection."""
        if phrase.start is not None and phrase.end is not None:
            return [(phrase.start + _text_start(post), phrase.end + _text_start(post))]
        if mentions := self._locator.find(phrase.text, post.content):
            return mentions
        wording = self._wordings.find(phrase.text, "", post.content)
        return [(wording.start, wording.end)] if wording else []


def selected_phrase(post: Post, start: int, end: int) -> Keyphrase:
    """The whole words that a selection touches, without the spaces and punctuation around them.

    Offsets count the post's text, so a phrase from the title has none.
    """
    content, shift = post.content, _text_start(post)
    end = min(end, len(content))
    while start < end and _is_padding(content[start]):
        start += 1
    while start < end and _is_padding(content[end - 1]):
        end -= 1
    if start >= end:
        raise InputError("Select some words of the post.")
    while _is_inside_word(content, start):
        start -= 1
    while _is_inside_word(content, end):
        end += 1
    if start < shift < end:
        raise InputError("Select words of the title or of the text, but not of both.")
    if start < shift:
        return Keyphrase(content[start:end])
    return Keyphrase(content[start:end], None, start - shift, end - shift)


def _text_start(post: Post) -> int:
    return len(post.content) - len(post.text)


def _is_padding(character: str) -> bool:
    return character.isspace() or character in _SENTENCE_PUNCTUATION


def _is_inside_word(content: str, offset: int) -> bool:
    is_before_accent = 0 < offset < len(content) and unicodedata.combining(content[offset]) > 0
    return is_before_accent or cuts_a_word(Keyphrase("", start=offset), content)
