"""Which of a file's columns plays which part."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from harness.data.readers.rows import Wanted, column_key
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
    "answer": (),
}  # fmt: skip
# These give labels away, or are an annotation tool's bookkeeping. They never become metadata.
_WITHHELD = {"tokens", "accept", "keyphrases", *USUAL_NAMES["keyphrases"]}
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

    def named(self) -> dict[str, str]:
        return {part: name for part, name in self if name and part in USUAL_NAMES}

    def wanted(self) -> Wanted:
        usual = {name for part, names in USUAL_NAMES.items() for name in (part, *names)}
        names = usual | set(map(column_key, self.named().values()))
        return Wanted(names, self.sheet, self.quotes, self.encoding)


class Columns(NamedTuple):
    parts: dict[str, str]
    annotators: list[str]
    """Columns that each hold one annotator's list."""
    metadata: list[str]

    @property
    def one_phrase(self) -> bool:
        """Whether the name of the keyphrases column says that each cell has just one."""
        return column_key(self.parts.get("keyphrases", "")) in ONE_PHRASE


def recognise(header: Sequence[str], layout: Layout) -> Columns:
    named = layout.named()
    taken = set(map(column_key, named.values()))
    free = [name for name in header if column_key(name) not in taken and name[:1] != "_"]
    found = {}
    for part, others in USUAL_NAMES.items():
        if part in named:
            found[part] = [name for name in header if column_key(name) == column_key(named[part])]
        else:
            own = [name for name in free if column_key(name) == part]
            found[part] = own or [name for name in free if column_key(name) in others]
    _settle(found, named)
    for part, names in found.items():
        if len(names) > 1:
            raise ValueError(
                f"both {names[0]!r} and {names[1]!r} could be the {part}. "
                f"Choose one with --{part}-column"
            )
    parts = {part: names[0] for part, names in found.items() if names}
    rest = [name for name in free if name not in parts.values()]
    annotators = [name for name in rest if _AN_ANNOTATOR.fullmatch(column_key(name))]
    annotators = annotators if len(annotators) > 1 and "annotator" not in parts else []
    if "text" in named and "text" not in parts:
        raise ValueError(f"there is no column {named['text']!r}. {suggest(named['text'], header)}")
    if not (annotators or parts.keys() & {"text", "title", "annotator", "annotations"}):
        raise ValueError(
            f"no text or title among its columns ({', '.join(header)[:200]}). "
            "Name the right one with --text-column"
        )
    metadata = [n for n in rest if n not in annotators and column_key(n) not in _WITHHELD]
    return Columns(parts, annotators, metadata)


def _settle(found: dict[str, list[str]], named: dict[str, str]) -> None:
    """Some names mean something only in company; without it they are ordinary metadata."""
    single = "keyphrases" in named or all(column_key(n) in ONE_PHRASE for n in found["keyphrases"])
    if not (found["start"] and found["end"] and single):
        found["start"] = found["end"] = []
    if found["annotator"] and not (found["keyphrases"] or found["start"] or found["spans"]):
        found["keyphrases"], found["theme"] = found["theme"], []  # one class label each
    if not (
        found["start"]
        or "theme" in named
        or (found["keyphrases"] and single and "keyphrases" not in named)
    ):
        found["theme"] = []
    if not found["spans"]:
        found["answer"] = []
