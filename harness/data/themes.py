"""Looking up the theme of a phrase."""

from collections.abc import Sequence

from harness.data.schema import Schema
from harness.runtime.errors import InputError, suggest
from harness.text.normal import Normaliser, fold

NO_THEME = "none"


class ThemeIndex:
    """The theme of a phrase: by its normal form, or failing that by its stem."""

    def __init__(self, schema: Schema, normaliser: Normaliser) -> None:
        self._normaliser = normaliser
        self._names = {fold(name): name for name in schema.themes}
        self._by_form: dict[str, str] = {}
        self._by_stem: dict[str, str] = {}
        for name, theme in schema.themes.items():
            for phrase in theme.keyphrases:
                self.learn(normaliser.normal(phrase), name)

    @property
    def names(self) -> list[str]:
        return list(self._names.values())

    def learn(self, form: str, theme: str) -> str:
        """Note a phrase's theme unless it has one. Returns the theme as first spelt."""
        name = self._names.setdefault(fold(theme), theme)
        if form not in self._by_form:
            self._by_form[form] = name
            if len(stem := self._normaliser.stem(form)) > 2:  # "one" is no inflection of "ON"
                self._by_stem.setdefault(stem, name)
        return name

    def of(self, form: str) -> str | None:
        if not self._by_form:
            return None
        return self._by_form.get(form) or self._by_stem.get(self._normaliser.stem(form))


def theme_number(name: str, themes: Sequence[str | None]) -> int:
    """Of the theme that a user names."""
    names = [(theme or NO_THEME).casefold() for theme in themes]
    if name.casefold() not in names:
        raise InputError(f"There is no theme {name!r}. {suggest(name, names)}")
    return names.index(name.casefold())
