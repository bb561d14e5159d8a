"""Phrases and their themes from a decoded JSON value."""

from itertools import zip_longest
from typing import Any

from harness.prompting.prose import ANSWER_NAME, ASIDE_NAME, short_list, split_list
from harness.prompting.structured import DETAIL_NAME, PHRASE_NAME, phrases_in
from harness.prompting.themed.marks import MARK, THEME_FIELD, ThemeMarks


def marked_phrases(value: Any, theme: str | None, marks: ThemeMarks) -> list[str] | None:
    """Return None if the value is not an answer. `theme` is that of a heading or key above it."""
    phrases: list[str] | None = None
    if isinstance(value, str):
        phrases = split_list(marks.mark_separated(marks.mark_bracketed(value)))
    elif isinstance(value, list | tuple):
        phrases = [phrase for item in value for phrase in _from_item(item, theme, marks)]
    elif isinstance(value, dict):
        phrases = _from_object(value, marks)
    phrases = phrases or phrases_in(value, marks.themes)
    return phrases and [marks.mark(phrase, theme) for phrase in phrases]


def _from_item(item: Any, theme: str | None, marks: ThemeMarks) -> list[str]:
    if isinstance(item, str):
        return [item if theme else marks.mark_separated(marks.mark_bracketed(item))]
    if isinstance(item, list | tuple):
        texts = [part for part in item if isinstance(part, str)]
        for phrase, name in (texts, texts[::-1]) if len(texts) == 2 else ():
            if paired := marks.named(name):
                return [marks.mark(phrase, paired)]
    phrases = _from_object(item, marks) if isinstance(item, dict) else None
    return phrases or phrases_in([item], marks.themes) or []


def _from_object(fields: dict[Any, Any], marks: ThemeMarks) -> list[str]:
    """An object is one phrase, a named list of phrases, or a mapping between them and themes."""
    fields = {str(key): content for key, content in fields.items()}
    texts = [key for key in fields if isinstance(fields[key], str) and PHRASE_NAME.fullmatch(key)]
    if lists := [key for key in fields if ANSWER_NAME.fullmatch(key) and key not in texts]:
        key = max(lists, key=lambda key: key.lower() == "keyphrases")
        phrases = marked_phrases(fields[key], _stated_theme(fields, key, marks), marks) or []
        parallel = next((fields[name] for name in fields if THEME_FIELD.fullmatch(name)), None)
        if not (isinstance(parallel, list) and len(parallel) == len(phrases)):
            parallel = []
        return [marks.mark(p, marks.named(name)) for p, name in zip_longest(phrases, parallel)]
    if texts and not all(map(marks.named, fields)):
        theme = _stated_theme(fields, texts[0], marks)
        phrase = fields[texts[0]]
        return [marks.mark(phrase, theme) if theme else marks.mark_bracketed(phrase)]
    return _from_mapping(fields, marks)


def _stated_theme(fields: dict[str, Any], phrase_key: str, marks: ThemeMarks) -> str | None:
    """The theme that another field names. One with a key such as `theme` is looked at first."""
    for key in sorted(fields, key=lambda key: not THEME_FIELD.fullmatch(key)):
        content = fields[key]
        is_single = THEME_FIELD.fullmatch(key) and isinstance(content, list) and len(content) == 1
        if key != phrase_key and (theme := marks.named(content[0] if is_single else content)):
            return theme
    return None


def _from_mapping(fields: dict[str, Any], marks: ThemeMarks) -> list[str]:
    """Read {"theme": ["phrase"]} or {"phrase": "theme"}. Return nothing if no theme is named."""
    phrases: list[str] = []
    stated = {key: marks.named(fields[key]) for key in fields if THEME_FIELD.fullmatch(key)}
    for key, content in fields.items():
        if theme := marks.named(key):
            group = short_list(content) if isinstance(content, str) else content
            phrases += marked_phrases(group, theme, marks) or []
        elif theme := marks.named(content):
            if key not in stated and not ASIDE_NAME.fullmatch(key):
                phrases.append(marks.mark(key, theme))
        elif not (isinstance(content, str) or ASIDE_NAME.match(key) or DETAIL_NAME.fullmatch(key)):
            phrases += marked_phrases(content, next(iter(stated.values()), None), marks) or []
    return phrases if any(map(MARK.search, phrases)) else []
