"""The analysis of a post that every baseline shares: words, stems, tags and candidate phrases."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from harness.runtime.executor import batched
from harness.runtime.memory import Memo
from harness.text.markup import prose
from harness.text.spacy_tagger import SpacyTagger
from harness.text.stems import lower_case, stems_of
from harness.text.tagging import Tagged, tag

DEFAULT_TAGGER = "lexicon"
MAX_CANDIDATE_WORDS = 5
_WORDS_KEPT = 150_000  # more than a worker is given at a time
_SMALL_CORPUS, _CORPUS_KEPT = 2_000_000, 20_000_000  # characters; about 50 and 500 MB
_TEXTS_AT_ONCE = 256
_ADJECTIVES_THEN_NOUNS = re.compile(r"A*N+|A+")  # the second half keeps the search linear


class Candidate(NamedTuple):
    text: str
    """The phrase as it was first written, in lower case."""
    stems: tuple[str, ...]
    positions: list[int]
    """The index of its first word, at each occurrence."""

    @property
    def spans(self) -> list[slice]:
        return [slice(start, start + len(self.stems)) for start in self.positions]


class Analysis(NamedTuple):
    text: str
    """The post without its markup."""
    words: list[str]
    stems: list[str]
    tags: str
    candidates: list[Candidate]
    """There is one for each sequence of stems, in order of first appearance."""


class Analyser:
    """Remembers the latest texts, so that systems which read the same ones share the work."""

    def __init__(self, language: str = "en", tagger: str = DEFAULT_TAGGER, asked: int = 0) -> None:
        """`asked` is the number of characters in the posts that systems will be asked about."""
        self._language, self._requested_tagger = language, tagger
        self._spacy = None
        if tagger != DEFAULT_TAGGER:
            self._spacy = SpacyTagger(tagger.partition(":")[2], language)
        self.tagger = self._spacy.name if self._spacy else tagger
        self._kept: dict[str, Analysis] = {}
        self._words, self._room = 0, _WORDS_KEPT
        # A large corpus is worth its memory only if much of it will be needed a second time.
        self._most_characters = min(_SMALL_CORPUS + 2 * asked, _CORPUS_KEPT)

    def __reduce__(self) -> tuple[Any, ...]:
        return Analyser, (self._language, self._requested_tagger)

    def make_room(self, texts: Iterable[str]) -> bool:
        """Make room to remember all these texts. Return False if they are too long for that."""
        size = sum(len(text) + 1 for text in texts)
        self._room = max(self._room, size if size <= self._most_characters else 0)
        return size <= self._most_characters

    def __call__(self, texts: Iterable[str]) -> Iterator[Analysis]:
        for batch in batched(texts, _TEXTS_AT_ONCE):
            if self._words > self._room and not all(map(self._kept.__contains__, batch)):
                self._kept, self._words = {}, 0
            kept = self._kept
            new = {text: prose(text) for text in batch if text not in kept}
            all_tagged: Iterable[Tagged] = [tag(clean, self._language) for clean in new.values()]
            if self._spacy:
                all_tagged = self._spacy.retag(list(all_tagged))
            for text, tagged in zip(new, all_tagged, strict=True):
                kept[text] = find_candidates(new[text], tagged, self._language)
                self._words += len(tagged.words) + 1
            yield from map(kept.__getitem__, batch)


def find_candidates(clean: str, tagged: Tagged, language: str) -> Analysis:
    words, tags = tagged
    stems = list(map(_stems(language).__getitem__, words))
    lower_words = _lower_words(language)
    candidates: dict[tuple[str, ...], Candidate] = {}
    for start, end in map(re.Match.span, _ADJECTIVES_THEN_NOUNS.finditer(tags)):
        key = tuple(stems[start:end])
        if key in candidates:
            candidates[key].positions.append(start)
        elif tags[end - 1] == "N" and end - start <= MAX_CANDIDATE_WORDS:
            phrase = " ".join(words[start:end])
            text = lower_words[phrase] if end - start == 1 else lower_case(phrase, language)
            if len(text) > 1:
                candidates[key] = tuple.__new__(Candidate, (text, key, [start]))  # twice as fast
    return Analysis(clean, words, stems, tags, list(candidates.values()))


@cache
def _lower_words(language: str) -> Memo[str, str]:
    """A run holds dozens of candidates for each post. Those of one word share these strings."""
    return Memo(partial(lower_case, language=language), 100_000)


@cache
def _stems(language: str) -> Memo[str, str]:
    """The stems of words in any letter case."""
    return Memo(lambda word: stems_of(language)[lower_case(word, language)])
