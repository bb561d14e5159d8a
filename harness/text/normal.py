"""The normal form in which gold and predicted phrases are compared."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from harness.runtime.memory import Memo
from harness.text.stems import stems_of

_DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
_INVISIBLE = "\u00ad\u200b\u2060\ufeff"
_FOLDS = str.maketrans(
    dict.fromkeys(_DASHES, " ") | dict.fromkeys(_INVISIBLE, "") | dict.fromkeys("’‘ʼ", "'")
)
_EDGES = " \"'`“”„‚«»‹›.,;:!?¡¿。、"
_PLAIN = re.compile(r"[a-z0-9]++(?: [a-z0-9]++)*+")
_PIECE = re.compile(r"\w+|\W")
_WORD = re.compile(r"\w+(?:[+#]+(?!\w))?")


def fold(text: str) -> str:
    """NFKC and case-folded, with hyphens and white space read as one space."""
    if text.isascii():
        return " ".join(text.lower().replace("-", " ").split())
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_FOLDS).split())


def tidy(phrase: str) -> str:
    """Folded, without quotes and sentence punctuation at the ends. `.net` and `.5` keep the dot."""
    if _PLAIN.fullmatch(phrase):
        return phrase
    folded = fold(phrase)
    core = folded.strip(_EDGES)
    if len(core) == len(folded) or not core:
        return core
    before = folded[: len(folded) - len(folded.lstrip(_EDGES))]
    return "." + core if before.endswith(".") and not before.endswith("..") else core


def words(folded: str) -> list[str]:
    return _WORD.findall(folded)


class Normaliser:
    """Normal forms and stems for one language and one set of aliases."""

    def __init__(
        self, aliases: Mapping[str, Iterable[str]] | None = None, language: str = "en"
    ) -> None:
        self.language = language
        self.stems = stems_of(language)
        self._chunks = Memo(self._stem_chunk)
        pairs = [(tidy(name), spellings) for name, spellings in (aliases or {}).items()]
        # A standard name stands for itself, or "withdrawal" would expand in "opioid withdrawal".
        self._standard = {tidy(alias): name for name, spellings in pairs for alias in spellings}
        self._standard |= {name: name for name, _ in pairs}
        self._standard.pop("", None)
        self._longest: dict[str, int] = {}
        for alias in self._standard:
            first, *rest = _PIECE.findall(alias)
            self._longest[first] = max(self._longest.get(first, 0), 1 + len(rest))

    def normal(self, phrase: str) -> str:
        return self._unalias(tidy(phrase))

    def stem(self, normal: str) -> str:
        return " ".join(map(self.stems.__getitem__, normal.split(" ")))

    def words(self, text: str) -> list[str]:
        """The words of running text, aliases replaced, for finding phrases in it."""
        return words(self._unalias(fold(text)))

    def stemmed(self, text: str) -> str:
        """Its words as written, stemmed and joined by spaces."""
        return " ".join(filter(None, map(self._chunks.__getitem__, text.split())))

    def searchable(self, text: str) -> str:
        """Contains ` {stemmed(form)} ` for each phrase in the text, by alias or as written."""
        readings = [text, self._unalias(fold(text))] if self._standard else [text]
        return "|".join([f" {self.stemmed(reading)} " for reading in readings])

    def _stem_chunk(self, chunk: str) -> str:
        """What lies between two spaces: usually one word and its punctuation."""
        if (word := chunk.rstrip(".,").lower()).isalpha() and word.isascii():
            return self.stems[word]
        return " ".join(map(self.stems.__getitem__, words(fold(chunk))))

    def _unalias(self, folded: str) -> str:
        """Replace aliases on whole words: leftmost first, and there the longest."""
        if not self._longest:
            return folded
        pieces = _PIECE.findall(folded)
        done = 0
        for start in [index for index, piece in enumerate(pieces) if piece in self._longest]:
            if start < done:
                continue
            for end in range(min(start + self._longest[pieces[start]], len(pieces)), start, -1):
                name = self._standard.get("".join(pieces[start:end]))
                if name and pieces[end : end + 1] not in (["+"], ["#"]):
                    pieces[start:end] = [name] + [""] * (end - start - 1)
                    done = end
                    break
        return "".join(pieces)
