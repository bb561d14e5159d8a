"""Making one gold from several annotators' phrases."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from typing import Literal

from harness.data.attributes import Attributes, value_of
from harness.data.post import Keyphrase
from harness.text.normal import tidy

Merge = Literal["union", "majority", "intersection"]
_Marks = list[tuple[str, Keyphrase]]
"""The phrases that annotators gave, each with its annotator's name."""


def merge_annotations(
    annotations: Mapping[str, Sequence[Keyphrase]],
    rule: Merge = "union",
    normal: Callable[[str], str] = tidy,
) -> tuple[Keyphrase, ...]:
    """Return the phrases that any, more than half, or all of a post's annotators gave.

    A phrase's mentions, themes and attributes are decided by the same rule.
    """
    if rule == "union":
        return tuple(dict.fromkeys(chain.from_iterable(annotations.values())))
    by_form: dict[str, _Marks] = defaultdict(list)
    for name, phrases in annotations.items():
        for phrase in phrases:
            by_form[normal(phrase.text)].append((name, phrase))
    vote = _Vote(rule, len(annotations))
    agreed = (marks for marks in by_form.values() if vote.passes(marks))
    return tuple(chain.from_iterable(map(vote.gold_phrases, agreed)))


class _Vote:
    def __init__(self, rule: Merge, annotators: int) -> None:
        self._rule, self._annotators = rule, annotators

    def passes(self, marks: _Marks, abstentions: int = 0) -> bool:
        voters, votes = self._annotators - abstentions, len(_names(marks))
        return votes == voters if self._rule == "intersection" else 2 * votes > voters

    def gold_phrases(self, marks: _Marks) -> Iterator[Keyphrase]:
        """Decide where one phrase is, then each mention's theme, and then its attributes."""
        for at_place in self._winners(marks, _offsets):
            for with_theme in self._winners(at_place, attrgetter("theme")):
                phrase = replace(at_place[0][1], theme=with_theme[0][1].theme)
                for attributes in self._agreed_attributes(with_theme):
                    yield replace(phrase, attributes=attributes)

    def _agreed_attributes(self, marks: _Marks) -> list[Attributes]:
        """Each attribute has its own vote, unless the annotators agree on several mentions."""
        mentions = self._winners(marks, lambda phrase: phrase.attributes or None)
        if len(mentions) > 1:
            return [group[0][1].attributes for group in mentions]
        names = sorted({name for _, phrase in marks for name, _ in phrase.attributes})
        return [tuple((name, self._agreed_value(marks, name)) for name in names)]

    def _agreed_value(self, marks: _Marks, name: str) -> bool:
        winners = self._winners(marks, lambda phrase: value_of(name, phrase.attributes))
        return bool(value_of(name, winners[0][0][1].attributes))

    def _winners(self, marks: _Marks, detail: Callable[[Keyphrase], Hashable]) -> list[_Marks]:
        """Group the marks by a detail, and keep the groups that pass, or else the largest.

        A tie goes to the first annotator. A mark without the detail, such as a phrase with no
        theme, abstains, and follows the other marks of every group that is kept.
        """
        groups: dict[Hashable, _Marks] = defaultdict(list)
        for name, phrase in marks:
            groups[detail(phrase)].append((name, phrase))
        abstaining = groups.pop(None, [])
        if not groups:
            return [abstaining]
        abstentions = len(_names(marks).difference(*map(_names, groups.values())))
        passing = [group for group in groups.values() if self.passes(group, abstentions)]
        largest = max(groups.values(), key=lambda group: len(_names(group)))
        return [group + abstaining for group in passing or [largest]]


def _names(marks: _Marks) -> set[str]:
    return {name for name, _ in marks}


def _offsets(phrase: Keyphrase) -> tuple[int, int | None] | None:
    return None if phrase.start is None else (phrase.start, phrase.end)
