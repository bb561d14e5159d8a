"""Noticing that posts are not in the language that they are being read in."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from harness.text.stems import LANGUAGES

_TEXTS, _CHARACTERS, _FEWEST_WORDS = 100, 1000, 200
_ENGLISH = ("the", "and", "of", "to", "is", "my", "it", "with", "that", "you")
_SURELY_ENGLISH = 0.04  # the share of those words; it spares most runs from loading any list


def language_doubt(texts: Iterable[str], language: str) -> str | None:
    """Return a warning if another language's stop words fit the first texts far better."""
    words = Counter(w for text in islice(texts, _TEXTS) for w in text[:_CHARACTERS].lower().split())
    english = sum(map(words.__getitem__, _ENGLISH)) > _SURELY_ENGLISH * words.total()
    if words.total() < _FEWEST_WORDS or (english and language == "en"):
        return None
    import stopwordsiso

    fit = {
        code: sum(words[word] for word in stopwordsiso.stopwords(code) if len(word) > 1)
        for code in LANGUAGES
    }
    best = max(fit, key=fit.__getitem__)
    if fit[best] < max(1.5 * fit[language], 0.2 * words.total()):
        return None
    detected, used = (LANGUAGES[code].title() for code in (best, language))
    return f"The posts look {detected}, but are being read as {used}. Pass --language {best}."
