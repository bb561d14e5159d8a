"""Which of a file's columns plays which part."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.data.readers.rows import column_key
from harness.runtime.documents import Strict
from harness.runtime.errors import suggest

# A part's own name wins. Two of its other names in one file are ambiguous.
USUAL_NAMES = {
    "id": ("postid", "docid", "documentid", "tweetid", "uid"),
    "title": ("headline",),
    "text": (
        "selftext", "body", "content", "post", "posttext", "fulltext", "comment", "message",
        "tweet", "abstract", "document",
    ),
    "keyphrases": ("keyphrase", "keywords", "keyword", "tags", "phrases", "gold", "labels"),
    "split": ("partition",),
    "annotations": (),
    "spans": (),
    "answer": (),
}  # fmt: skip
# These give labels away, or are an annotation tool's bookkeeping. They never become metadata.
_WITHHELD = {"tokens", "accept", "keyphrases", *USUAL_NAMES["keyphrases"]}


class Layout(Strict):
    """Names for the columns that are not recognised by themselves."""

    id: str | None = None
    title: str | None = None
    text: str | None = None
    keyphrases: str | None = None
    split: str | None = None
    separator: str | None = None
    """What splits a list in a cell."""

    def named(self) -> dict[str, str]:
        return {part: name for part, name in self if name and part in USUAL_NAMES}

    def known_names(self) -> set[str]:
        usual = {name for part, names in USUAL_NAMES.items() for name in (part, *names)}
        return usual | set(map(column_key, self.named().values()))


class Columns(NamedTuple):
    parts: dict[str, str]
    metadata: list[str]


def recognise(header: Sequence[str], layout: Layout) -> Columns:
    named = layout.named()
    taken = set(map(column_key, named.values()))
    free = [name for name in header if column_key(name) not in taken and name[:1] != "_"]
    parts = {}
    for part, others in USUAL_NAMES.items():
        if part in named:
            found = [name for name in header if column_key(name) == column_key(named[part])]
        else:
            found = [name for name in free if column_key(name) == part]
            found = found or [name for name in free if column_key(name) in others]
        if len(found) > 1:
            raise ValueError(
                f"both {found[0]!r} and {found[1]!r} could be the {part}. "
                f"Choose one with --{part}-column"
            )
        if found:
            parts[part] = found[0]
    if "text" in named and "text" not in parts:
        raise ValueError(f"there is no column {named['text']!r}. {suggest(named['text'], header)}")
    if "text" not in parts and "title" not in parts:
        raise ValueError(
            f"no text or title among its columns ({', '.join(header)[:200]}). "
            "Name the right one with --text-column"
        )
    if "spans" not in parts and "_task_hash" not in header:
        parts.pop("answer", None)  # only an annotation tool's `answer` is a verdict
    used = set(parts.values())
    return Columns(parts, [n for n in free if n not in used and column_key(n) not in _WITHHELD])
