"""The parser from a model's raw reply to phrases with their themes."""

from collections.abc import Sequence
from typing import Any

from harness.data.post import Keyphrase
from harness.prompting.replies import NO_PHRASE, Parsed, Reader
from harness.prompting.themed.marks import MARK, ThemeMarks
from harness.prompting.themed.prose import ThemedProse
from harness.prompting.themed.structured import marked_phrases
from harness.text.normal import tidy


class ThemedReader(Reader):
    """A phrase whose theme is missing, or is none of `themes`, is kept without one."""

    def __init__(self, themes: Sequence[str]) -> None:
        super().__init__(themes)
        self._marks = ThemeMarks(themes)
        self._prose = ThemedProse(self._marks)

    def parse(self, text: str, finish: str) -> Parsed:
        parsed = super().parse(MARK.sub("", text), finish)
        distinct: dict[tuple[str, str | None], Keyphrase] = {}
        for phrase in map(self._marks.unmarked, parsed.keyphrases):
            if (form := tidy(phrase.text)) and form not in NO_PHRASE:
                distinct.setdefault((form, phrase.theme), phrase)
        phrases = list(distinct.values())
        themes = [phrase.theme for phrase in phrases]
        if finish == "length" and themes and all(themes[:-1]) and not themes[-1]:
            del phrases[-1], themes[-1]  # the reply ended between a phrase and its theme
        return Parsed(
            status=parsed.status,
            keyphrases=tuple(phrase.text for phrase in phrases),
            themes=tuple(themes) if any(themes) else (),
        )

    def from_value(self, value: Any, heading: str) -> list[str] | None:
        return marked_phrases(value, self._marks.named(heading), self._marks)

    def from_prose(self, answer: str, *, cut: bool, marked_only: bool) -> list[str] | None:
        return self._prose.read(answer, cut=cut, marked_only=marked_only)
