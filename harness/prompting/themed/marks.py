"""Recognising the names of themes in a reply, and marking phrases with them.

A mark is one private-use character that stands for a theme. It is joined to its phrase, so the
readers of plain replies take `heroin (drugs, legal or not)` for one short phrase, whatever
punctuation the theme's name has. The marks are taken off once the reply has been read.
"""

import re
from collections.abc import Sequence

from harness.data.post import Keyphrase
from harness.data.theme_names import ThemeNames
from harness.prompting.prose import ANSWER_NAME

THEME_FIELD = re.compile(
    r"(?:\w+[_ ])?(?:themes?|categor(?:y|ies)|types?|labels?|class|topics?)(?:[_ ]name)?", re.I
)
MARK = re.compile("[\U000f0000-\U000ffffd]")
_FIRST_MARK = 0xF0000
_DECORATION = r"[*_`\"'“”]{0,3}"
_FINAL_BRACKETS = re.compile(r"(?<=\S) \([^()]{1,60}\)$")


class ThemeMarks:
    def __init__(self, themes: Sequence[str]) -> None:
        self.themes, self._names = themes, ThemeNames(themes)
        self._marks = {theme: chr(_FIRST_MARK + number) for number, theme in enumerate(themes)}
        self._themes_by_mark = {mark: theme for theme, mark in self._marks.items()}
        self.name_pattern = f"{_DECORATION}(?P<name>{self._names.pattern}){_DECORATION}"
        """A regular expression for the name of any theme, which may be quoted or emphasised."""
        stated = rf"(?:{THEME_FIELD.pattern} ?[:=] ?)?{self.name_pattern}"
        self._in_brackets = re.compile(
            rf"(?<=\S)(?P<closing>{_DECORATION})(?: [-–—])? {{0,3}}"
            rf"(?P<emphasis>[*_]{{0,2}})[(\[（]{stated}[)\]）](?P=emphasis)",
            re.IGNORECASE,
        )
        self._after_separator = re.compile(
            rf"(?:^|(?<=[;,:]))(?P<phrase>[^;,:\n]{{1,200}}?)(?P<closing>{_DECORATION})"
            rf"(?::[*_]{{0,2}}| [-–—|=]| ?(?:->|→)|\t) {{0,3}}{stated}(?= ?(?:[;,]|\.?$| [-–—(]))",
            re.IGNORECASE | re.MULTILINE,
        )

    def named(self, text: object) -> str | None:
        """The theme that this text names, if it names one."""
        return self._names.find(text.strip("*_`: ")) if isinstance(text, str) else None

    def mark(self, phrase: str, theme: str | None) -> str:
        """Mark a phrase with a theme, unless it has one already."""
        return phrase + self._marks[theme] if theme and not MARK.search(phrase) else phrase

    def mark_bracketed(self, text: str) -> str:
        """Turn each `phrase (theme)` and `phrase [theme]` in a text into a marked phrase."""

        def marked(match: re.Match[str]) -> str:
            theme = self.named(match["name"])
            return self._marks[theme] + match["closing"] if theme else match[0]

        return self._in_brackets.sub(marked, text)

    def mark_separated(self, text: str) -> str:
        """Turn each `phrase: theme` and `phrase - theme` in a text into a marked phrase."""

        def marked(match: re.Match[str]) -> str:
            before = match["phrase"].strip("-*#_ .)0123456789")
            is_heading = ANSWER_NAME.fullmatch(before) or THEME_FIELD.fullmatch(before)
            if is_heading or self.named(before) or not match["phrase"].strip("-*# "):
                return match[0]
            return self.mark(match["phrase"], self.named(match["name"])) + match["closing"]

        return self._after_separator.sub(marked, text)

    def unmarked(self, phrase: str) -> Keyphrase:
        """A phrase and its theme. If it has none, brackets at its end hold an unknown one."""
        if mark := MARK.search(phrase):
            return Keyphrase(MARK.sub("", phrase).strip(), self._themes_by_mark.get(mark[0]))
        return Keyphrase(_FINAL_BRACKETS.sub("", phrase))
