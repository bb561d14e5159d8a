"""Is one phrase a misspelling of another?

No similarity threshold can tell: "herion" is further from "heroin" than "paint" is from "pain".
So each differing word has to look like a slip of the hand, and one of the two must not be a real
word. Where that is in doubt the answer is no.
"""

import gzip
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache

from pydantic_core import from_json
from rapidfuzz.distance import OSA

from harness.runtime.paths import package_folder
from harness.text.stems import stems_of

MAX_EDITS = 4  # over a whole phrase, spaces aside
_WORD_EDITS = 2
_MIN_LETTERS = 5  # below this, one edit makes another abbreviation
_MIN_LETTERS_FOR_TWO_EDITS = 7
_MIN_LETTERS_LEFT = 7  # for a dropped consonant to count as a slip
_VOWELS = re.compile(r"[aeiouyàâäéèêëîïôöùûü]")
_DOUBLED = re.compile(r"(.)\1+")
_SPLIT_NUMBER = re.compile(r"(?<=\d) (?=\d)")
_ROMAN = re.compile(r"[ivx]+")
_SOUNDS = str.maketrans("kqsz", "cccc")
_CONTRASTS = (
    ("hyper", "hypo"), ("micro", "macro"), ("inter", "intra", "intro"), ("ab", "ad"),
    ("endo", "ecto", "exo"), ("pre", "pro"), ("anti", "ante"), ("in", "ex"),
)  # fmt: skip
_ENDINGS = ("ase", "ose", "ate", "ite", "ide", "ane", "ene", "ine", "one", "yne", "ol", "al", "yl")


@cache
def _dictionary(language: str) -> tuple[Mapping[str, int], int]:
    """The language's words with their counts in everyday text, and the total."""
    # The file that pyspellchecker ships; its own loader takes three times as long.
    packed = package_folder("spellchecker") / "resources" / f"{language}.json.gz"
    if not packed.exists():
        return {}, 1
    counts = from_json(gzip.decompress(packed.read_bytes()), cache_strings=False)
    return counts, sum(counts.values())


def real_words(language: str) -> Collection[str]:
    return _dictionary(language)[0]


def word_share(word: str, language: str) -> float:
    """The share of everyday text that is this word."""
    counts, total = _dictionary(language)
    return counts.get(word, 0) / total


def squeeze(normal: str) -> str:
    """Remove spaces, except between digits: "1 5" is not "15"."""
    joined = normal.replace(" ", "")
    return joined if joined.isalpha() else _SPLIT_NUMBER.sub("_", normal).replace(" ", "")


def edits_allowed(normal: str) -> int:
    """No misspelling of this phrase is further from it, once both are squeezed."""
    return MAX_EDITS if " " in normal else _WORD_EDITS if len(normal) >= _MIN_LETTERS - 1 else 0


class Speller:
    """`known` holds the normal forms of the terms in the schema and the training labels."""

    def __init__(self, known: Iterable[str] = (), language: str = "en") -> None:
        self._known = {word for term in known for word in term.split()}
        self._language = language
        self._stems = stems_of(language)

    def same(self, first: str, second: str) -> bool:
        """Whether two normal forms differ only by misspellings."""
        if squeeze(first) == squeeze(second):
            return True
        first_words, second_words = first.split(), second.split()
        return (
            len(first_words) == len(second_words)
            and OSA.distance(squeeze(first), squeeze(second)) <= MAX_EDITS
            and all(self._same_word(a, b) for a, b in zip(first_words, second_words, strict=True))
        )

    def _same_word(self, a: str, b: str) -> bool:
        if self._stems[a] == self._stems[b]:
            return True
        singular = a.removesuffix("s"), b.removesuffix("s")
        # The s of a plural does not count as a letter: "carbs" is no misspelling of "crab".
        letters = max(map(len, (a, b) if a.endswith("s") == b.endswith("s") else singular))
        if a[0] != b[0] or letters < _MIN_LETTERS or not (a + b).replace("'", "").isalpha():
            return False
        if OSA.distance(a, b) > _WORD_EDITS or not _is_typing_slip(*singular):
            return False
        both_real = self._is_real(a) and self._is_real(b)
        return not (both_real or _contrast(a, b) or _contrast(*singular))

    def _is_real(self, word: str) -> bool:
        """The plural of a known term is as real as the term."""
        listed = not self._known.isdisjoint((word, word.removesuffix("s"), word + "s"))
        return listed or word_share(word, self._language) > 0


def _is_typing_slip(a: str, b: str) -> bool:
    """Whether the words differ by swapped letters, wrong vowels, wrong doubling, or a letter
    dropped from a long word. Any other consonant makes another word, as in Abilify and ability."""
    short, long = sorted((a, b), key=len)
    if long[:-1] == short and long[-1] not in ("e", short[-1]):
        return False
    edits, anagrams = OSA.distance(a, b), sorted(a) == sorted(b)
    if edits == 1 and (anagrams or _MIN_LETTERS_LEFT <= len(short) < len(long)):
        return True
    if len(a) == len(b) and len(_VOWELS.findall(a)) != len(_VOWELS.findall(b)):
        return False  # a vowel has become a consonant
    two_allowed = anagrams or len(short) >= _MIN_LETTERS_FOR_TWO_EDITS
    return edits <= (2 if two_allowed else 1) and _consonants(a) == _consonants(b)


def _consonants(word: str) -> str:
    return _VOWELS.sub("", _DOUBLED.sub(r"\1", word)).translate(_SOUNDS)


def _contrast(a: str, b: str) -> bool:
    """Whether the words differ only in an affix that carries meaning, such as hyper- and hypo-."""
    if _ROMAN.fullmatch(a) and _ROMAN.fullmatch(b):
        return True
    for group in _CONTRASTS:
        rests = [{w.removeprefix(p) for p in group if w.startswith(p)} for w in (a, b)]
        if rests[0] & rests[1]:
            return True
    roots = [{w.removesuffix(end) for end in _ENDINGS if w.endswith(end)} for w in (a, b)]
    return bool(roots[0] & roots[1])
