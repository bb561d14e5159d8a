"""A post and its gold keyphrases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from harness.data.attributes import PHRASE_FIELDS, Attributes, attributes_in

MAX_POST_CHARACTERS = 2_000_000
MAX_PHRASES = 2_000
_SPLITS = {"training": "train", "testing": "test"} | dict.fromkeys(
    ("development", "val", "valid", "validation"), "dev"
)
POST_FIELDS = ("id", "title", "text", "split", "keyphrases", "annotations")
_EVERY_FIELD = {*POST_FIELDS, "metadata"}


@dataclass(frozen=True, slots=True)
class Keyphrase:
    """A gold phrase. Its offsets, if it has any, count characters of the post's `text`."""

    text: str
    theme: str | None = None
    start: int | None = None
    end: int | None = None
    group: str | None = None
    """One annotator's phrases that say the same thing share a group, which has a representative."""
    representative: bool = False
    attributes: Attributes = ()

    def record(self) -> str | dict[str, Any]:
        if self.theme is None and self.start is None and self.group is None and not self.attributes:
            return self.text
        fields = {name: getattr(self, name) for name in self.__slots__ if name != "attributes"}
        known = {k: v for k, v in fields.items() if v is not None and v is not False}
        return known | dict(self.attributes)


_shared_keyphrase = lru_cache(100_000)(Keyphrase)  # Labels repeat, so posts share them.


def _from_records(phrases: Any) -> Any:
    if isinstance(phrases, list | tuple):
        return [
            _shared_keyphrase(phrase) if isinstance(phrase, str) else _with_attributes(phrase)
            for phrase in phrases
        ]
    return phrases


def _with_attributes(phrase: Any) -> Any:
    """A record has each attribute as a field of its own."""
    if not (isinstance(phrase, dict) and (attributes := attributes_in(phrase))):
        return phrase
    return {name: phrase[name] for name in PHRASE_FIELDS & phrase.keys()} | {
        "attributes": attributes
    }


Keyphrases = Annotated[
    tuple[Keyphrase, ...], Field(max_length=MAX_PHRASES), BeforeValidator(_from_records)
]


class Post(BaseModel):
    """`keyphrases` is None when nobody labelled the post, and empty when they found nothing."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, extra="forbid")

    id: str
    title: str = Field("", max_length=MAX_POST_CHARACTERS)
    text: str = Field("", max_length=MAX_POST_CHARACTERS)
    split: str | None = None
    keyphrases: Keyphrases | None = None
    annotations: dict[str, Keyphrases] = Field(default_factory=dict)
    metadata: dict[str, Any] = Field(default_factory=dict)

    @field_validator("split")
    @classmethod
    def _usual_split(cls, split: str | None) -> str | None:
        return split_name(split or "") or None

    def model_post_init(self, _: Any) -> None:
        """Pydantic's set of the fields that were passed is as large as a typical text, and nothing
        reads it. So all posts share one."""
        object.__setattr__(self, "__pydantic_fields_set__", _EVERY_FIELD)

    @property
    def content(self) -> str:
        """Systems read the title and the text together."""
        return (
            f"{self.title}\n\n{self.text}" if self.title and self.text else self.title or self.text
        )

    @property
    def gold(self) -> list[str]:
        return [phrase.text for phrase in self.keyphrases or ()]

    def unlabelled(self) -> "Post":
        if self.keyphrases is None and not self.annotations:
            return self
        post = self.model_copy(update={"keyphrases": None, "annotations": {}})
        post.model_post_init(None)
        return post

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Post":
        """Rebuild a post from what `record` returned."""
        fields = {name: record.pop(name) for name in POST_FIELDS if name in record}
        return cls(**fields, metadata=record)

    def record(self) -> dict[str, Any]:
        """Return the post as one line of a canonical dataset."""
        record: dict[str, Any] = {"id": self.id}
        if self.title:
            record["title"] = self.title
        record["text"] = self.text
        if self.split:
            record["split"] = self.split
        if self.keyphrases is not None:
            record["keyphrases"] = [phrase.record() for phrase in self.keyphrases]
        if self.annotations:
            record["annotations"] = {
                name: [phrase.record() for phrase in phrases]
                for name, phrases in self.annotations.items()
            }
        return record | {k: v for k, v in self.metadata.items() if k not in POST_FIELDS}


class PlainPost(NamedTuple):
    """A post's fields as they were read. They take far less time to make than a `Post`."""

    id: str
    title: str
    text: str
    split: str | None
    keyphrases: Sequence[str | Keyphrase] | None
    metadata: dict[str, Any]


AnyPost = Post | PlainPost


def split_name(split: str) -> str:
    name = split.strip().lower()
    return _SPLITS.get(name, name)
