"""Snowball stems: `porter` for English, as the literature has it, else the language's own."""

from functools import cache

import Stemmer

from harness.runtime.errors import InputError, suggest

LANGUAGES = {
    "ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "es": "spanish", "eu": "basque", "fi": "finnish", "fr": "french",
    "hi": "hindi", "hu": "hungarian", "id": "indonesian", "it": "italian", "lt": "lithuanian",
    "nl": "dutch", "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian",
    "sv": "swedish", "tr": "turkish",
}  # fmt: skip
_REMEMBERED = 500_000


def language_code(language: str) -> str:
    """`fr` from `fr`, `FR` or `French`."""
    for code, name in LANGUAGES.items():
        if language.lower() in (code, name):
            return code
    raise InputError(f"Unknown language {language!r}. {suggest(language, LANGUAGES)}")


class Stems(dict[str, str]):
    """`stems[word]`, worked out on first use."""

    def __init__(self, language: str) -> None:
        self._stemmer = Stemmer.Stemmer("porter" if language == "en" else LANGUAGES[language], 0)

    @staticmethod
    @cache
    def of(language: str) -> "Stems":
        return Stems(language_code(language))

    def __missing__(self, word: str) -> str:
        if len(self) >= _REMEMBERED:
            self.clear()
        stem = self[word] = str(self._stemmer.stemWord(word)) or word  # Porter empties "s"
        return stem
