"""The schema says what counts as a keyphrase in one study."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from harness.data.attributes import PHRASE_FIELDS
from harness.data.readers.rows import column_key
from harness.data.schema_sheet import read_sheet
from harness.runtime.documents import Document, Strict, validate
from harness.runtime.errors import InputError
from harness.runtime.fields import as_list
from harness.text.normal import Normaliser, tidy


def _split_at_commas(value: Any) -> Any:
    """Let `name: a, b` stand for `name: [a, b]`."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _ungrouped(exceptions: Any) -> list[Any]:
    """Exceptions may also be grouped under the aliases or names that they belong to."""
    if isinstance(exceptions, dict):
        return [wording for group in exceptions.values() for wording in _ungrouped(group)]
    return as_list(_split_at_commas(exceptions))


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
    exceptions: Annotated[tuple[str, ...], BeforeValidator(_ungrouped)] = ()
    """An alias does not stand for its name within these wordings, such as "this sub"."""
    attributes: dict[str, str] = Field(default_factory=dict)
    """This gives the definition of each yes-or-no attribute of a phrase, such as `negated`."""
    terms: Phrases = ()
    """Fuzzy matching must not take these real terms for misspellings."""
    labels: dict[str, Label] = Field(default_factory=dict)
    answer: Literal["binary", "one", "several"] | None = None
    """This says how many labels a post has. In a run, None means that the task is keyphrases."""

    @field_validator("exceptions")
    @classmethod
    def _have_aliases(cls, exceptions: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if not exceptions:
            return exceptions
        normaliser = Normaliser(info.data.get("aliases"))
        for wording in map(tidy, exceptions):
            has_alias = normaliser.tokens(wording) != normaliser.tokens_as_written(wording)
            if wording in normaliser.names or not has_alias:
                raise ValueError(
                    f"{wording!r} would change nothing. An exception is an alias with the words "
                    "beside it, such as 'this sub' for the alias 'sub'"
                )
        return exceptions

    @field_validator("attributes")
    @classmethod
    def _have_free_names(cls, attributes: dict[str, str]) -> dict[str, str]:
        taken = {"", "id", "phrase", "keyphrase", "wording", *PHRASE_FIELDS}
        for name in attributes:
            if column_key(name) in taken:
                raise ValueError(f"the name {name!r} has another meaning here. Choose another")
            taken.add(column_key(name))
        return attributes

    @classmethod
    def of(cls, source: "Schema | str | Path | None", *, checked: bool = True) -> "Schema":
        """Read a YAML file or a spreadsheet. A `Schema` is only checked."""
        if not source:
            return cls()
        schema = source if isinstance(source, Schema) else cls._read(Path(source))
        if checked and (conflicts := schema.conflicts()):
            where = "The schema" if source is schema else source
            raise InputError(f"{where}: {conflicts[0]}. Keep it under one name.")
        return schema

    @classmethod
    def _read(cls, path: Path) -> "Schema":
        if path.suffix.lower() not in (".yaml", ".yml", ".json"):
            return validate(cls, read_sheet(path))
        document = Document(path, words=True)
        values = {name: value for name, value in document.values.items() if value}
        for part in ("themes", "aliases"):
            if isinstance(values.get(part), str):  # It names a spreadsheet.
                sheet = read_sheet(path.parent / values[part])
                values[part] = sheet[part]
                if part == "aliases" and sheet["exceptions"]:
                    listed = _ungrouped(values.get("exceptions", []))
                    values["exceptions"] = [*listed, *sheet["exceptions"]]
        return validate(cls, values, document)

    def normaliser(self, language: str = "en") -> Normaliser:
        return Normaliser(self.aliases, language, self.exceptions)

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
