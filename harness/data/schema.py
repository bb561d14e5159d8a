"""The schema: what counts as a keyphrase in one study."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from harness.runtime.documents import Document, Strict, validate
from harness.text.normal import tidy


def _listed(value: Any) -> Any:
    """Let `name: a, b` stand for `name: [a, b]`."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


Phrases = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Theme(Strict):
    definition: str = ""
    keyphrases: Phrases = ()

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {"definition": value}
        return {"keyphrases": value} if isinstance(value, list) else value


class Schema(Strict):
    subject: str = ""
    themes: dict[str, Theme] = Field(default_factory=dict)
    aliases: dict[str, Phrases] = Field(default_factory=dict)
    terms: Phrases = ()
    """Further real terms, which fuzzy matching must not take for misspellings."""

    @classmethod
    def read(cls, path: str | Path) -> "Schema":
        document = Document(Path(path), words=True)
        return validate(cls, {k: v for k, v in document.values.items() if v}, document)

    @model_validator(mode="after")
    def _one_meaning_each(self) -> Self:
        meanings = {tidy(name): name for name in self.aliases}
        for name, aliases in self.aliases.items():
            for alias in aliases:
                other = meanings.setdefault(tidy(alias), name)
                if tidy(other) != tidy(name):
                    raise ValueError(
                        f"the alias {alias!r} stands for both {other!r} and {name!r}. "
                        "Keep it under one name"
                    )
        return self

    def known_terms(self) -> list[str]:
        themed = (phrase for theme in self.themes.values() for phrase in theme.keyphrases)
        return [*self.aliases, *themed, *self.terms]
