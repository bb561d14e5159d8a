"""Words without their inflections, for deciding that two phrases are the same label.

A stemmer also removes endings that make another word: it gives "organ" for "organization". Here
"cramps" and "cramping" become "cramp", and "organization" stays as it is.
"""

from functools import cache, partial

from harness.runtime.memory import Memo
from harness.text.stems import language_code, stems_of
from harness.text.tagging import lexicon

_SHORTEST_BASE = 3
_SINGULAR_ENDINGS = ("ss", "us", "sis", "itis")
_NOT_INFLECTED = frozenset(
    ("aids", "news", "lens", "mars", "means", "goods", "odds", "shingles", "hives", "piles",
     "species", "dressing", "earring", "seasoning", "shortening", "stocking", "wicked")
)  # fmt: skip
_OPEN_CLASSES = ("NN", "VB", "JJ")  # "evening" is no form of "even", nor "canning" of "can"
# The Snowball stemmers of other languages remove little but inflections.
_STEMS_DERIVATIONS = ("ca", "de", "es", "fr", "id", "it", "nl", "pt", "ro")
_LONGEST_INFLECTION = 2


@cache
def bases_of(language: str) -> Memo[str, str]:
    """`bases_of("en")[word]` is a key that the word shares with its inflections only."""
    code = language_code(language)
    if code == "en":
        return Memo(_english_base)
    return Memo(partial(_cautious_stem, code)) if code in _STEMS_DERIVATIONS else stems_of(code)


def _cautious_stem(language: str, word: str) -> str:
    """A long ending may make another word, so its first letters stay in the key."""
    stem = stems_of(language)[word]
    ending = word[len(stem) :]
    return stem if len(ending) <= _LONGEST_INFLECTION else f"{stem}_{ending[:_LONGEST_INFLECTION]}"


def _english_base(word: str) -> str:
    singular = _singular(word.removesuffix("'s") or word)
    if singular.endswith(("ing", "ed")) and singular not in _NOT_INFLECTED:
        return _infinitive(singular)
    # "berries" and "cookies" lose their s alike, so a final "ie" and a final "y" share a key.
    return singular[:-2] + "y" if singular.endswith("ie") else singular


def _singular(word: str) -> str:
    if word in _NOT_INFLECTED or not word.endswith("s") or word.endswith(_SINGULAR_ENDINGS):
        return word
    if len(word) <= _SHORTEST_BASE:  # "wds" is a plural, but "gas" and "INS" are not
        is_plural = len(word) == _SHORTEST_BASE and lexicon().keys().isdisjoint((word, word[:-1]))
        return word[:-1] if is_plural else word
    # Spelling cannot tell "headaches" from "peaches", so the lexicon does.
    if word.endswith(("ses", "xes", "zes", "ches", "shes", "oes")) and word[:-1] not in lexicon():
        return word[:-2] if word[:-2] in lexicon() or word.endswith(("sses", "xes")) else word[:-1]
    return word[:-1]


def _infinitive(word: str) -> str:
    """Porter's rules choose between "hop" and "hope", and the lexicon among what they allow."""
    root, stems = word.removesuffix("ing" if word.endswith("ing") else "ed"), stems_of("en")
    if word.endswith("ied") and root[:-1] + "y" in lexicon():
        return root[:-1] + "y"
    spellings = [
        spelling
        for spelling in (root, root + "e", root[:-1])
        if len(spelling) >= _SHORTEST_BASE and stems[spelling] == stems[word]
    ]
    if word.endswith("ying") and root in lexicon() and len(root) >= _SHORTEST_BASE:
        spellings = [root]
    listed = [spelling for spelling in spellings if spelling in lexicon()]
    if listed:
        return next((base for base in listed if lexicon()[base].startswith(_OPEN_CLASSES)), word)
    return spellings[0] if spellings else word
