"""Recognising which column of a file holds the id, the text, the keyphrases and so on."""

import codecs
import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from pydantic import field_validator

from harness.data.readers.rows import ReadOptions, column_key
from harness.runtime.documents import Strict
from harness.runtime.errors import suggest

ONE_PHRASE = ("keyphrase", "keyword", "phrase", "tag", "span")
# A column named for the part itself is preferred. Two of the other names in one file are an error.
USUAL_NAMES = {
    "id": ("postid", "docid", "documentid", "tweetid", "uid"),
    "title": ("headline",),
    "text": (
        "selftext", "body", "content", "post", "posttext", "fulltext", "comment", "message",
        "tweet", "abstract", "document",
    ),
    "keyphrases": ("keywords", "tags", "phrases", "gold", "labels", *ONE_PHRASE),
    "split": ("partition",),
    "annotator": ("rater", "coder", "annotatorid"),
    "start": ("startoffset", "startchar", "begin"),
    "end": ("endoffset", "endchar"),
    "theme": ("label", "category"),
    "annotations": (),
    "spans": (),
    "tokens": (),
    "nertags": ("biotags", "iobtags", "docbiotags"),
}  # fmt: skip
KEYPHRASE_NAMES = ("keyphrases", *USUAL_NAMES["keyphrases"])
_EXTRACTION_COLUMNS = ("system", "status")  # These say where `keyphrases` came from.
_ANNOTATOR_COLUMN = re.compile(r"(annotator|rater|coder)(\d+|[a-z])")


class Layout(Strict):
    """Names the columns that are not recognised automatically, and says how to read the file."""

    id: str | None = None
    title: str | None = None
    text: str | None = None
    keyphrases: str | None = None
    split: str | None = None
    annotator: str | None = None
    start: str | None = None
    end: str | None = None
    theme: str | None = None
    separator: str | None = None
    """This splits a list in a cell."""
    sheet: str | None = None
    quotes: bool = True
    """If this is true, a double quote at the start of a cell opens a quoted cell."""
    encoding: str | None = None
    """If this is None, the encoding of text files is detected."""
    _label_columns: frozenset[str] = frozenset()
    _compares_annotators: bool = False
    _id_suffices: bool = False

    @field_validator("encoding")
    @classmethod
    def _standard_name(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not the name of one, such as utf-8 or cp1251") from None
        return name and codecs.lookup(name).name

    def for_labels(self, columns: Sequence[str]) -> Self:
        """Return a copy that keeps these columns of class labels in the metadata, unchanged."""
        layout = self.model_copy()
        layout._label_columns = frozenset(map(column_key, columns))
        return layout

    def is_label(self, column: str) -> bool:
        return column_key(column) in self._label_columns

    def for_agreement(self) -> Self:
        """Return a copy that reads the classes that an annotator chose as annotations."""
        layout = self.model_copy()
        layout._compares_annotators = True
        return layout

    @property
    def compares_annotators(self) -> bool:
        return self._compares_annotators

    def for_joining(self) -> Self:
        """Return a copy that accepts a post with an id and no text."""
        layout = self.model_copy()
        layout._id_suffices = True
        return layout

    def identifying_parts(self) -> set[str]:
        """A file of posts must have one of these."""
        parts = {"text", "title", "tokens", "annotator", "annotations"}
        return parts | {"id"} if self._id_suffices else parts

    def named_columns(self) -> dict[str, str]:
        return {part: name for part, name in self if name and part in USUAL_NAMES}

    def read_options(self) -> ReadOptions:
        usual = {name for part, names in USUAL_NAMES.items() for name in (part, *names)}
        names = usual | set(map(column_key, self.named_columns().values()))
        return ReadOptions(names, self.sheet, self.quotes, self.encoding)


class Columns(NamedTuple):
    parts: dict[str, str]
    annotators: list[str]
    """Each of these columns holds one annotator's list."""
    metadata: list[str]
    class_labels: list[str]
    """These columns are kept as metadata only because they hold the classes to be predicted."""

    @property
    def identifier(self) -> str:
        """The rows of one post have the same cell in this column."""
        return self.parts.get("id") or self.parts.get("text") or self.parts.get("title", "")


def recognise(header: Sequence[str], layout: Layout) -> Columns:
    named = layout.named_columns()
    taken = set(map(column_key, named.values()))
    unclaimed = [name for name in header if column_key(name) not in taken and name[:1] != "_"]
    candidates = {}
    for part, others in USUAL_NAMES.items():
        if part in named:
            key = column_key(named[part])
            candidates[part] = [name for name in header if column_key(name) == key]
        else:
            exact = [name for name in unclaimed if column_key(name) == part]
            candidates[part] = exact or [name for name in unclaimed if column_key(name) in others]
    candidates["nertags"] = candidates["nertags"][:1]
    _drop_unsupported_parts(candidates, named)
    for part, names in candidates.items():
        if len(names) > 1:
            raise ValueError(
                f"both {names[0]!r} and {names[1]!r} could be the {part}. "
                f"Choose one with --{part}-column"
            )
    parts = {part: names[0] for part, names in candidates.items() if names}
    rest = [name for name in unclaimed if name not in parts.values()]
    annotators = [name for name in rest if _ANNOTATOR_COLUMN.fullmatch(column_key(name))]
    annotators = annotators if len(annotators) > 1 and "annotator" not in parts else []
    if "text" in named and "text" not in parts:
        raise ValueError(f"there is no column {named['text']!r}. {suggest(named['text'], header)}")
    if not (annotators or parts.keys() & layout.identifying_parts()):
        raise ValueError(
            f"no text or title among its columns ({', '.join(header)[:200]}). "
            "Name the right one with --text-column"
        )
    # Unread columns of keyphrases give labels away, so they are not metadata.
    withheld = [name for name in header if column_key(name) in KEYPHRASE_NAMES]
    if "keyphrases" in header and parts.get("keyphrases") != "keyphrases":
        withheld += _EXTRACTION_COLUMNS if set(_EXTRACTION_COLUMNS) <= set(header) else ()
    metadata = [name for name in rest if name not in annotators and name not in withheld]
    return Columns(parts, annotators, metadata, list(filter(layout.is_label, withheld)))


def _drop_unsupported_parts(candidates: dict[str, list[str]], named: dict[str, str]) -> None:
    """Columns such as `start` and `label` are plain metadata unless a row holds one phrase."""
    phrase_columns = candidates["keyphrases"]
    is_singular = all(column_key(name) in ONE_PHRASE for name in phrase_columns)
    if not (candidates["start"] and candidates["end"] and (is_singular or "keyphrases" in named)):
        candidates["start"] = candidates["end"] = []
    has_phrases = phrase_columns or candidates["start"] or candidates["spans"]
    if candidates["annotator"] and not has_phrases:  # Each annotator gave a class label.
        candidates["keyphrases"], candidates["theme"] = candidates["theme"], []
    has_one_phrase = phrase_columns and is_singular and "keyphrases" not in named
    if not (candidates["start"] or "theme" in named or has_one_phrase):
        candidates["theme"] = []
