"""The settings of `curate`."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self, TypedDict

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from harness.data.annotator_votes import Merge
from harness.data.dates import DateOrder
from harness.runtime.documents import Strict
from harness.runtime.fields import as_list
from harness.text.stems import language_code


class Condition(NamedTuple):
    """A column must have this value or, if `excludes` is true, must not have it."""

    column: str
    value: str
    excludes: bool = False


def _parse_shares(value: Any) -> Any:
    """Parse text such as `train=70,dev=15,test=15`."""
    if not isinstance(value, str):
        return value
    parts = value.split(",")
    if not all("=" in part for part in parts):
        raise ValueError("name each split with its share, as in train=70,dev=15,test=15")
    return dict(part.partition("=")[::2] for part in parts)


def _parse_conditions(written: Any) -> list[Condition]:
    """Parse text such as `subreddit=opiates`, a list of such texts, or a mapping."""
    if isinstance(written, Mapping):
        return [
            Condition(column, str(value))
            for column, values in written.items()
            for value in as_list(values)
        ]
    conditions = []
    for text in map(str, as_list(written)):
        column, equals, value = text.partition("=")
        if not (equals and column.rstrip("! ")):
            raise ValueError(f"write COLUMN=VALUE or COLUMN!=VALUE, and not {text!r}")
        conditions.append(Condition(column.rstrip("! ").strip(), value, column.endswith("!")))
    return conditions


def _parse_phrases(written: Any) -> list[str]:
    phrases = [part.strip() for text in as_list(written) for part in str(text).split(",")]
    if phrases and not any(phrases):
        raise ValueError("name at least one word")
    return list(filter(None, phrases))


class Curation(Strict):
    keep: frozenset[Literal["deleted", "link-only", "polls", "markdown", "names", "links"]] = (
        frozenset()
    )
    where: Annotated[tuple[Condition, ...], BeforeValidator(_parse_conditions)] = ()
    contains: Annotated[tuple[str, ...], BeforeValidator(_parse_phrases)] = ()
    """A post must have at least one of these words or phrases."""
    language: Annotated[str, AfterValidator(language_code)] = "en"
    since: date | None = None
    until: date | None = None
    date_column: str | None = None
    date_order: DateOrder | None = None
    dedupe: bool = False
    sample: PositiveInt | None = None
    stratify: str | None = None
    """The sample takes equally many posts for each value of this column."""
    pseudonyms: bool = False
    author_column: str | None = None
    salt_file: Path | None = None
    """This file keeps the secret salt, so that an author has one pseudonym in several outputs."""
    splits: Annotated[dict[str, PositiveFloat], BeforeValidator(_parse_shares)] = Field(
        default_factory=dict
    )
    merge: Merge | None = None
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.stratify and not self.sample:
            raise ValueError("--stratify divides a sample, so it needs --sample N")
        if self.salt_file and not self.pseudonyms:
            raise ValueError("--salt-file is the salt of pseudonyms, so it needs --pseudonyms")
        if self.pseudonyms and "names" in self.keep:
            raise ValueError("--keep names would leave the names beside their pseudonyms")
        return self


class CurationSettings(TypedDict, total=False):
    """These are the fields of `Curation`, as keyword arguments."""

    keep: Iterable[str]
    where: str | Sequence[str] | Mapping[str, Any]
    contains: str | Sequence[str]
    language: str
    since: date | str
    until: date | str
    date_column: str
    date_order: DateOrder
    dedupe: bool
    sample: int
    stratify: str
    pseudonyms: bool
    author_column: str
    salt_file: str | Path
    splits: dict[str, float] | str
    merge: Merge
    seed: int
