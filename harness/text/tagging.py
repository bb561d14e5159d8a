"""The default tagger: a lexicon, word shapes and a few rules of context.

Candidates need only adjectives and nouns told from the rest, so a text's tags are one string with
a letter per token, and every rule is one regular expression over it.
"""

import re
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from harness.runtime.memory import Memo
from harness.runtime.paths import package_folder

NOUN, ADJECTIVE, OTHER, PAUSE, END = "N", "A", "x", ",", "."

_TOKEN = re.compile(
    r"[^\W_]+(?:(?:[-'’]|(?<=\d)[.,](?=\d))[^\W_]+)*(?:\+\+|#(?!\w))?|[.!?]+|\n|[^\w\s]"
)
# Letters used on the way: n, s = a noun, singular or plural, that can also be a verb; V, Z, G, E =
# a verb's base, -s, -ing and -ed forms; D determiner; P subject pronoun; M modal; T "to";
# I preposition; B a form of "be" or "have"; R adverb; C conjunction; W "which" and the like.
_PENN = {
    "NN": "N", "NNS": "N", "NNP": "N", "NNPS": "N", "FW": "N", "JJ": "A", "JJR": "A", "JJS": "A",
    "VB": "V", "VBP": "V", "VBZ": "Z", "VBG": "G", "VBD": "E", "VBN": "E", "DT": "D", "PRP$": "D",
    "MD": "M", "TO": "T", "IN": "I", "RB": "R", "RBR": "R", "CC": "C", "WDT": "W", "WP": "W",
}  # fmt: skip
_FIXED = {
    word: tag
    for tag, listed in {
        "P": "i we you they he she it im ive i'm i've i'd i'll we've we're you're they're",
        "B": "am is are was were be been being has have had having it's that's wasn't",
        "M": "do does did don't doesn't didn't can't won't cannot dont cant didnt doesnt wont",
        "W": "that",
        "x": "lol lmao haha idk imo tbh btw etc ok okay yeah thanks anyone someone everyone "
        "anything something everything nothing anybody somebody everybody nobody none thanx thru",
    }.items()
    for word in listed.split()
}
_ENDINGS = (
    (("ly",), "R"),
    (("ing",), "G"),
    (("ed",), "E"),
    (("ous", "ive", "able", "ible", "ful", "less", "ical", "ic", "al", "ish", "ary"), "A"),
)
# A letter, what it becomes, and the contexts (before, after) in any of which it does.
_CONTEXTS = (
    ("n", "V", [("[PM]", ""), ("[PM]R", ""), ("T", "[DAx]")]),
    ("s", "Z", [("[PW]", ""), ("[NnR]", "[DW]")]),
    ("V", "N", [("[DAI]", ""), ("[Nn]", "[.,BZ]")]),
    ("Z", "N", [("[DAI]", ""), ("[Nn]", "[.,B]")]),
    ("E", "A", [("[DAI]", "[ANns]")]),
    ("G", "N", [("[DA]", ""), ("[Nn]", "[Nns.,CIB]"), ("I", "[.,CB]")]),
)
# Each pattern starts with its letter, which the search can jump to.
_RULES = [
    (re.compile(f"{old}(?:{'|'.join(f'(?<={b}{old})(?={a})' for b, a in contexts)})"), new)
    for old, new, contexts in _CONTEXTS
]
_PLAIN = str.maketrans("nsVZGEDPMTIBRCW", "NNxxxxxxxxxxxxx")
_FRENCH_VERB_OR_ADVERB = re.compile(r"..(?:amment|emment|aient|ait|èrent|eront|era|ée?s?)$")
_ELISION = re.compile(r"\b([cdjlmnst]|qu|jusqu|lorsqu|puisqu)['’](?=\w)", re.IGNORECASE)


class Tagged(NamedTuple):
    words: list[str]
    tags: str


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def token_spans(text: str) -> list[tuple[int, int]]:
    """Where each of `tokens` starts and ends."""
    return [token.span() for token in _TOKEN.finditer(text)]


def tag(text: str, language: str = "en") -> Tagged:
    if language == "fr":
        text = _ELISION.sub(r"\1 ", text)
    parts, letters = zip(*map(_chunks(language).__getitem__, text.split(" ")), strict=True)
    words, tags = list(chain.from_iterable(parts)), "".join(letters)
    if language == "en":
        for pattern, replacement in _RULES:
            tags = pattern.sub(replacement, tags)
    return Tagged(words, tags.translate(_PLAIN))


@cache
def stop_words(language: str) -> frozenset[str]:
    """The English list has nouns such as "system" and "effect", which keyphrases need."""
    import stopwordsiso

    listed = frozenset(stopwordsiso.stopwords(language))
    if language != "en":
        return listed
    nouns = {word for word in listed if len(word) > 2 and lexicon().get(word) in ("NN", "NNS")}
    return listed - (nouns - _FIXED.keys())


@cache
def lexicon() -> dict[str, str]:
    """Brill's lexicon, as TextBlob ships it. Importing TextBlob itself would take a second."""
    lines = (package_folder("textblob") / "en" / "en-lexicon.txt").read_text("utf-8").splitlines()
    return {word: penn for word, _, penn in (line.partition(" ") for line in lines)}


@cache
def _chunks(language: str) -> Memo[str, tuple[tuple[str, ...], str]]:
    """The tokens and tags of what lies between two spaces. Most of those come again and again."""
    tag_of = Memo(partial(_tag_of_word, language)).__getitem__
    return Memo(lambda chunk: (words := tuple(tokens(chunk)), "".join(map(tag_of, words))), 200_000)


def _tag_of_word(language: str, word: str) -> str:
    """A word's tag out of context."""
    if not word[0].isalnum():
        return END if word[0] in ".!?\n" else PAUSE
    if not any(map(str.isalpha, word)):
        return OTHER
    if language == "en":
        return _english(word.replace("’", "'"))
    return _without_lexicon(word, language)


def _english(word: str) -> str:
    tags, lower = lexicon(), word.lower()
    if lower in _FIXED:
        return _FIXED[lower]
    if lower.endswith("'s"):
        return "A" if _english(word[:-2]) in "Nns" else OTHER
    penn = tags.get(lower) or tags.get(word) or tags.get(word.title())
    if penn is None:
        if "-" in word:
            return NOUN if _english(word.rpartition("-")[2]) in "Nns" else ADJECTIVE
        return next((letter for ends, letter in _ENDINGS if lower.endswith(ends)), NOUN)
    if penn in ("NN", "NNS") and _is_verb(lower.removesuffix("s") if penn == "NNS" else lower):
        return "n" if penn == "NN" else "s"
    return _PENN.get(penn, OTHER)


def _is_verb(word: str) -> bool:
    forms = (word.removesuffix("e") + "ed", word.removesuffix("e") + "ing", word + word[-1:] + "ed")
    return any(lexicon().get(form, "").startswith("VB") for form in forms)


def _without_lexicon(word: str, language: str) -> str:
    lower = word.lower()
    if lower in stop_words(language):
        return OTHER
    if language == "de" and word.islower():  # nouns are capitalised; adjectives are inflected
        return ADJECTIVE if lower.endswith(("e", "em", "en", "er", "es")) else OTHER
    if language == "fr" and word.islower() and _FRENCH_VERB_OR_ADVERB.search(word):
        return NOUN if word.endswith(("té", "tés")) else OTHER
    return NOUN
