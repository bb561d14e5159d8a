"""The one rule that gives a phrase its themes, in runs, extractions and insights."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from harness.data.schema import Schema
from harness.data.theme_names import ThemeNames
from harness.runtime.errors import InputError, suggest
from harness.text.normal import Normaliser, tidy

NO_THEME = "none"

Key = TypeVar("Key")
Marked = tuple[str, str | None]
"""A phrase's normal form, and the theme that a post marks it with, if any."""


class ThemeIndex:
    """A phrase has the themes that the schema lists it under. If there are none, it has the theme
    that it is marked with; if it is not marked, every theme that any post marks it with."""

    def __init__(
        self, schema: Schema, normaliser: Normaliser, marked: Iterable[Marked] = ()
    ) -> None:
        self._listed = _ThemeLookup(listed_themes(schema, normaliser), normaliser)
        self._schema_names = ThemeNames(schema.themes)
        themed = {(form, theme) for form, theme in marked if theme}
        pairs = [(form, theme) for form, theme in themed if not self._listed(form)]
        self.is_open = bool(pairs)
        """If this is true, some phrase has a theme although the schema does not list it."""
        # "Drug" and "DRUG" are one theme. Sorting makes its name independent of the posts' order.
        used = sorted({theme for _, theme in pairs})
        spellings = {tidy(name): name for name in reversed([*schema.themes, *used])}
        self._spelling = {
            theme: self._schema_names.find(theme) or spellings[tidy(theme)] for theme in used
        }
        self._spelling |= {name: name for name in schema.themes}
        self.names = list(dict.fromkeys([*schema.themes, *sorted(self._spelling.values())]))
        self._marked = _ThemeLookup(
            ((form, self._spelling[theme]) for form, theme in pairs), normaliser
        )

    def of(self, form: str, marked: str | None = None) -> tuple[str, ...]:
        """Return the sorted themes of a phrase. `marked` is the theme of this mention of it."""
        return self._listed(form) or ((self._spelling[marked],) if marked else self._marked(form))

    def of_typed_gold(self, form: str, marked: str | None) -> tuple[str, ...]:
        """Where themes are scored, a mark that names one of the schema's themes is the right
        answer for that mention, whatever the schema lists the phrase under."""
        theme = self._schema_names.find(marked) if marked else None
        return (theme,) if theme else self.of(form, marked)


class _ThemeLookup:
    """Finds the themes of a phrase, or else those of its other inflections."""

    def __init__(self, pairs: Iterable[tuple[str, str]], normaliser: Normaliser) -> None:
        self._pairs, self._uninflected = list(pairs), normaliser.uninflected

    def __call__(self, form: str) -> tuple[str, ...]:
        if not self._pairs:
            return ()
        return self._by_form.get(form) or self._by_base.get(self._uninflected(form), ())

    @cached_property
    def _by_form(self) -> dict[str, tuple[str, ...]]:
        return grouped(self._pairs)

    @cached_property
    def _by_base(self) -> dict[str, tuple[str, ...]]:
        return grouped((self._uninflected(form), theme) for form, theme in self._pairs)


def listed_themes(schema: Schema, normaliser: Normaliser) -> list[tuple[str, str]]:
    themes = schema.themes
    return [(normaliser.normal(text), name) for name in themes for text in themes[name].keyphrases]


def grouped(pairs: Iterable[tuple[Key, str]]) -> dict[Key, tuple[str, ...]]:
    """Return each key's distinct themes, in alphabetical order."""
    themes: dict[Key, tuple[str, ...]] = {}
    for key, theme in pairs:
        themes[key] = tuple(sorted({*themes[key], theme})) if key in themes else (theme,)
    return themes


def theme_number(name: str, themes: Sequence[str | None]) -> int:
    """Return the position among `themes` of the one that a user names, in any letter case."""
    if name in themes:
        return themes.index(name)
    names = [(theme or NO_THEME).casefold() for theme in themes]
    if name.casefold() not in names:
        raise InputError(f"There is no theme {name!r}. {suggest(name, names)}")
    return names.index(name.casefold())


def theme_name(theme: str | None) -> str:
    return "(no theme)" if theme is None else theme
