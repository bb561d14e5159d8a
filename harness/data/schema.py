"""The schema says what counts as a keyphrase in one study."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, Field, model_validator

from harness.data.schema_sheet import read_sheet
from harness.runtime.documents import Document, Strict, validate
from harness.runtime.errors import InputError
from harness.text.normal import tidy


def _split_at_commas(value: Any) -> Any:
    """Let `name: a, b` stand for `name: [a, b]`."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


Phrases = Annotated[tuple[str, ...], BeforeValidator(_split_at_commas)]


class _Defined(Strict):
    """A theme or a label may be written as just its definition, and a theme as just its phrases."""

    definition: str = ""

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        if isinstance(value, list) and "keyphrases" in cls.model_fields:
            return {"keyphrases": value}
        return {"definition": value} if isinstance(value, str) else value


class Theme(_Defined):
    keyphrases: Phrases = ()


class Label(_Defined):
    questions: tuple[str, ...] = ()
    """The label applies only if the answer to each of these questions is yes."""


class Schema(Strict):
    subject: str = ""
    themes: dict[str, Theme] = Field(default_factory=dict)
    aliases: dict[str, Phrases] = Field(default_factory=dict)
    terms: Phrases = ()
    """Fuzzy matching must not take these real terms for misspellings."""
    labels: dict[str, Label] = Field(default_factory=dict)
    answer: Literal["binary", "one", "several"] | None = None
    """This says how many labels a post has. In a run, None means that the task is keyphrases."""

    @classmethod
    def of(cls, source: "Schema | str | Path | None", *, checked: bool = True) -> "Schema":
        """Read a YAML file or a spreadsheet. A `Schema` is only checked."""
        if not source:
            return cls()
        schema = source if isinstance(source, Schema) else cls._read(Path(source))
        for conflict in schema.conflicts() if checked else ():
            where = "The schema" if source is schema else source
            raise InputError(f"{where}: {conflict}. Keep it under one name.")
        return schema

    @classmethod
    def _read(cls, path: Path) -> "Schema":
        if path.suffix.lower() not in (".yaml", ".yml", ".json"):
            return validate(cls, read_sheet(path))
        document = Document(path, words=True)
        values = {name: value for name, value in document.values.items() if value}
        for part in ("themes", "aliases"):
            if isinstance(values.get(part), str):  # It names a spreadsheet.
                values[part] = read_sheet(path.parent / values[part])[part]
        return validate(cls, values, document)

    def conflicts(self) -> list[str]:
        meanings, conflicts = {tidy(name): name for name in self.aliases}, []
        for name, aliases in self.aliases.items():
            for alias in aliases:
                if tidy(other := meanings.setdefault(tidy(alias), name)) != tidy(name):
                    conflicts.append(f"{alias!r} stands for both {other!r} and {name!r}")
        return conflicts

    def aliases_yaml(self, more: Mapping[str, Sequence[str]]) -> str:
        """Return entries to paste into the schema. Each includes its existing aliases."""
        names = {tidy(name): name for name in self.aliases}
        renamed = {names.get(name, name): added for name, added in more.items()}
        entries = {name: [*self.aliases.get(name, ()), *added] for name, added in renamed.items()}
        return yaml.safe_dump(
            {"aliases": entries}, default_flow_style=None, sort_keys=False, allow_unicode=True
        )

    def known_terms(self) -> list[str]:
        themed = (phrase for theme in self.themes.values() for phrase in theme.keyphrases)
        return [*self.aliases, *themed, *self.terms]
