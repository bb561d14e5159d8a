"""Which of a file's columns plays which part."""

import codecs
import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from pydantic import field_validator

from harness.data.readers.rows import ReadOptions, column_key
from harness.runtime.documents import Strict
from harness.runtime.errors import suggest

ONE_PHRASE = ("keyphrase", "keyword", "phrase", "tag", "span")
# A part's own name wins. Two of its other names in one file are ambiguous.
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
_OF_AN_EXTRACTION = ("system", "status")  # they say where the column `keyphrases` came from
_AN_ANNOTATOR = re.compile(r"(annotator|rater|coder)(\d+|[a-z])")


class Layout(Strict):
    """Names for the columns that are not recognised by themselves."""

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
    """What splits a list in a cell."""
    sheet: str | None = None
    quotes: bool = True
    """Whether a double quote at the start of a cell opens a quoted cell."""
    encoding: str | None = None
    """The encoding of text files. Without it, the encoding is detected."""
    _label_columns: frozenset[str] = frozenset()
    _compares_annotators: bool = False

    @field_validator("encoding")
    @classmethod
    def _standard_name(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not the name of one, such as utf-8 or cp1251") from None
        return name and codecs.lookup(name).name

    def for_labels(self, columns: Sequence[str]) -> Self:
        """A copy that keeps these columns of class labels in the metadata, as they are written."""
        layout = self.model_copy()
        layout._label_columns = frozenset(map(column_key, columns))
        return layout

    def is_label(self, column: str) -> bool:
        return column_key(column) in self._label_columns

    def for_agreement(self) -> Self:
        """A copy that reads the classes that an annotator chose as that annotator's annotations."""
        layout = self.model_copy()
        layout._compares_annotators = True
        return layout

    @property
    def compares_annotators(self) -> bool:
        return self._compares_annotators

    def named(self) -> dict[str, str]:
        return {part: name for part, name in self if name and part in USUAL_NAMES}

    def read_options(self) -> ReadOptions:
        usual = {name for part, names in USUAL_NAMES.items() for name in (part, *names)}
        names = usual | set(map(column_key, self.named().values()))
        return ReadOptions(names, self.sheet, self.quotes, self.encoding)


class Columns(NamedTuple):
    parts: dict[str, str]
    annotators: list[str]
    """Columns that each hold one annotator's list."""
    metadata: list[str]
    class_labels: list[str]
    """Columns that would not be metadata, but hold the classes to be predicted."""

    @property
    def one_phrase(self) -> bool:
        """Whether the name of the keyphrases column says that each cell has just one."""
        return column_key(self.parts.get("keyphrases", "")) in ONE_PHRASE


def recognise(header: Sequence[str], layout: Layout) -> Columns:
    named = layout.named()
    taken = set(map(column_key, named.values()))
    free = [name for name in header if column_key(name) not in taken and name[:1] != "_"]
    candidates = {}
    for part, others in USUAL_NAMES.items():
        if part in named:
            candidates[part] = [
                name for name in header if column_key(name) == column_key(named[part])
            ]
        else:
            exact = [name for name in free if column_key(name) == part]
            candidates[part] = exact or [name for name in free if column_key(name) in others]
    candidates["nertags"] = candidates["nertags"][:1]
    _settle(candidates, named)
    for part, names in candidates.items():
        if len(names) > 1:
            raise ValueError(
                f"both {names[0]!r} and {names[1]!r} could be the {part}. "
                f"Choose one with --{part}-column"
            )
    parts = {part: names[0] for part, names in candidates.items() if names}
    rest = [name for name in free if name not in parts.values()]
    annotators = [name for name in rest if _AN_ANNOTATOR.fullmatch(column_key(name))]
    annotators = annotators if len(annotators) > 1 and "annotator" not in parts else []
    if "text" in named and "text" not in parts:
        raise ValueError(f"there is no column {named['text']!r}. {suggest(named['text'], header)}")
    if not (annotators or parts.keys() & {"text", "title", "tokens", "annotator", "annotations"}):
        raise ValueError(
            f"no text or title among its columns ({', '.join(header)[:200]}). "
            "Name the right one with --text-column"
        )
    # Unread columns of keyphrases give labels away, so they are not metadata.
    withheld = [name for name in header if column_key(name) in KEYPHRASE_NAMES]
    if "keyphrases" in header and parts.get("keyphrases") != "keyphrases":
        withheld += _OF_AN_EXTRACTION if set(_OF_AN_EXTRACTION) <= set(header) else ()
    metadata = [name for name in rest if name not in annotators and name not in withheld]
    return Columns(parts, annotators, metadata, list(filter(layout.is_label, withheld)))


def _settle(candidates: dict[str, list[str]], named: dict[str, str]) -> None:
    """Some names mean something only in company; without it they are ordinary metadata."""
    single = "keyphrases" in named or all(
        column_key(n) in ONE_PHRASE for n in candidates["keyphrases"]
    )
    if not (candidates["start"] and candidates["end"] and single):
        candidates["start"] = candidates["end"] = []
    if candidates["annotator"] and not (
        candidates["keyphrases"] or candidates["start"] or candidates["spans"]
    ):
        candidates["keyphrases"], candidates["theme"] = (
            candidates["theme"],
            [],
        )  # one class label each
    if not (
        candidates["start"]
        or "theme" in named
        or (candidates["keyphrases"] and single and "keyphrases" not in named)
    ):
        candidates["theme"] = []
