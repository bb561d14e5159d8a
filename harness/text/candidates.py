"""The analysis of a post that every baseline shares: words, stems, tags and candidate phrases."""

import re
from typing import NamedTuple

from harness.text.stems import Stems
from harness.text.tagging import Tagged, tag

MAX_CANDIDATE_WORDS = 5
_ADJECTIVES_THEN_NOUNS = re.compile(r"A*N+|A+")  # the second half keeps the search linear


class Candidate(NamedTuple):
    text: str
    """As first written, in lower case."""
    stems: tuple[str, ...]
    positions: list[int]
    """The index of its first word, at each occurrence."""


class Analysis(NamedTuple):
    words: list[str]
    stems: list[str]
    tags: str
    candidates: list[Candidate]
    """In order of first appearance, one for each sequence of stems."""


def analyse(text: str, language: str = "en") -> Analysis:
    return from_tagged(tag(text, language), language)


def from_tagged(tagged: Tagged, language: str) -> Analysis:
    words, tags = tagged
    lower = list(map(str.lower, words))
    stems = list(map(Stems.of(language).__getitem__, lower))
    found: dict[tuple[str, ...], Candidate] = {}
    for match in _ADJECTIVES_THEN_NOUNS.finditer(tags):
        start, end = match.span()
        key = tuple(stems[start:end])
        if key in found:
            found[key].positions.append(start)
        elif tags[end - 1] == "N" and len(key) <= MAX_CANDIDATE_WORDS:
            text = " ".join(lower[start:end])
            if len(text) > 1:
                found[key] = Candidate(text, key, [start])
    return Analysis(words, stems, tags, list(found.values()))
