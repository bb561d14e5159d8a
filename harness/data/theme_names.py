"""The ways in which people and models write the name of a theme."""

import re
from collections.abc import Iterable

from harness.text.normal import tidy

WITHHELD_THEME = "withheld theme #"
"""With a number, this stands in a publication for a theme that a system made up or left out."""


class ThemeNames:
    """`Side_Effects` and `side effect` both name the theme `side effects`."""

    def __init__(self, themes: Iterable[str]) -> None:
        self._exact = {theme: theme for theme in themes}
        self._by_key: dict[str, str] = {}
        for theme in self._exact:
            self._by_key.setdefault(_key(theme), theme)
        for key, theme in list(self._by_key.items()):
            for variant in (key.removesuffix("s"), f"{key}s", re.sub("y$", "ies", key)):
                self._by_key.setdefault(variant, theme)
        self._by_key.pop("", None)

    def find(self, name: str) -> str | None:
        """The theme with this name, or None if there is none."""
        return self._exact.get(name) or self._by_key.get(_key(name))

    @property
    def pattern(self) -> str:
        """A regular expression for the same names, to be used with IGNORECASE."""
        names = sorted({*self._exact, *self._by_key}, key=lambda name: (-len(name), name))
        return "|".join(
            "[ _-]".join("(?:and|&)" if w == "and" else re.escape(w) for w in name.split(" "))
            for name in names
        )


def _key(name: str) -> str:
    return tidy(name.replace("_", " ").replace(" & ", " and "))
