"""From a file's rows to posts."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harness.data import exports
from harness.data.cells import ListColumn, as_text
from harness.data.columns import Columns, Layout, recognise
from harness.data.gathering import Placed, gathered
from harness.data.post import Post
from harness.data.readers.formats import read_rows
from harness.data.readers.rows import Row, blank
from harness.data.spans import keyphrases
from harness.runtime.documents import explain
from harness.runtime.errors import InputError, suggest


def stream(path: str | Path, layout: Layout | None = None) -> Iterator[Placed]:
    """A file's posts, each with its place. Memory is constant if each post has one row."""
    layout = layout or Layout()
    return iter(PostReader(partial(read_rows, Path(path), layout.wanted()), str(path), layout))


class PostReader:
    """`rows` may be called again, to look down a column."""

    def __init__(self, rows: Callable[[], Iterable[Row]], source: str, layout: Layout) -> None:
        self._rows, self._source, self._layout = rows, source, layout
        self._recognise = lru_cache(1000)(partial(recognise, layout=layout))
        self._lists: dict[str, ListColumn] = {}
        self._unmet = layout.named()
        self._several_rows: bool | None = None
        """Whether a post can take several rows."""
        self._one_a_row = False
        """Whether each row holds one phrase, rather than a list."""

    def __iter__(self) -> Iterator[Placed]:
        found = self._posts()
        first = next(found, None)
        rows = chain([first] if first else [], found)
        if self._several_rows:
            yield from gathered(rows, self._source)
        else:
            yield from ((place, post) for place, _, post in rows)

    def _posts(self) -> Iterator[tuple[str, str, Post]]:
        fields: dict[str, Any] = {}
        last = ""
        for number, (place, written) in enumerate(self._rows(), 1):
            try:
                fields = exports.standard(written)
                columns = self._recognise(tuple(fields))
                if self._several_rows is None:
                    self._one_a_row = self._is_one_a_row(columns)
                    self._several_rows = self._one_a_row or "annotator" in columns.parts
                post = self._post(fields, columns, number)
            except InputError:
                raise
            except ValidationError as error:
                raise InputError(f"{self._source}, {place}: {explain(error.errors()[0])}") from None
            except (ValueError, TypeError, AttributeError, LookupError) as error:
                raise InputError(f"{self._source}, {place}: {str(error).rstrip('.')}.") from None
            if self._unmet:
                self._unmet = {k: v for k, v in self._unmet.items() if k not in columns.parts}
            key = as_text(fields.get(columns.parts.get("id", ""))).strip() or post.content
            if not key and post.keyphrases and not (self._several_rows and last):
                raise InputError(f"{self._source}, {place} has keyphrases, but no id and no text.")
            last = key or last  # under a merged cell, the post above goes on
            yield place, last, post
        for name in self._unmet.values() if fields else ():
            raise InputError(f"{self._source} has no column {name!r}. {suggest(name, fields)}")

    def _is_one_a_row(self, columns: Columns) -> bool:
        """Offsets say so; and so does a column such as `keyword`, if posts come more than once."""
        parts = columns.parts
        if "start" in parts or self._layout.theme:
            return True
        if not columns.one_phrase:
            return False
        post = parts.get("id") or parts.get("text") or parts.get("title")
        names = [name for name in (post, parts.get("annotator")) if name]
        keys = [tuple(as_text(row.fields.get(name)) for name in names) for row in self._rows()]
        return len(set(keys)) < len(keys) or any(not key[0] for key in keys)

    def _post(self, fields: dict[str, Any], columns: Columns, number: int) -> Post:
        value = {part: fields[name] for part, name in columns.parts.items()}
        text = as_text(value.get("text"))
        gold = self._gold(value, columns, text)
        annotations = self._annotations(value.get("annotations"), text)
        for name in columns.annotators:
            if (items := self._list(name, fields[name])) is not None:
                annotations[name] = keyphrases(items, text)
        if gold is not None and not blank(value.get("annotator")):
            annotations[as_text(value["annotator"]).strip()] = gold
        if gold is None and annotations:
            gold = list(dict.fromkeys(chain.from_iterable(annotations.values())))
        if "\r" in text and not (
            self._several_rows or any(getattr(p, "end", None) for p in gold or ())
        ):
            text = text.replace("\r\n", "\n")  # unless offsets count those characters
        metadata = {name: fields[name] for name in columns.metadata}
        if "theme" in value and not self._one_a_row:
            metadata[columns.parts["theme"]] = value["theme"]
        if isinstance(metadata.get("meta"), dict):
            metadata = metadata.pop("meta") | metadata
        return Post(
            id=as_text(value.get("id")).strip() or str(number),
            title=as_text(value.get("title")).strip(),
            text=text,
            split=as_text(value.get("split")) or None,
            keyphrases=gold,
            annotations=annotations,
            metadata=metadata,
        )

    def _gold(self, value: dict[str, Any], columns: Columns, text: str) -> Any:
        if value.get("answer", "accept") != "accept":
            return None
        if self._one_a_row:
            span = {part: value.get(part) for part in ("start", "end", "theme")}
            span["text"] = as_text(value.get("keyphrases")).strip()
            if span["text"] not in ("", "[]") or not blank(span["start"]):
                return keyphrases([span], text)
            # A row of spans, or a named annotator's, is there to say that nothing was marked.
            return [] if span["text"] or "start" in value or value.get("annotator") else None
        for part in ("keyphrases", "spans"):
            if (
                part in value
                and (items := self._list(columns.parts[part], value[part])) is not None
            ):
                return keyphrases(items, text)
        return [] if "answer" in value else None

    def _annotations(self, value: Any, text: str) -> dict[str, Any]:
        if blank(value) or value == []:
            return {}
        if not isinstance(value, dict):
            raise ValueError("`annotations` should map each annotator to a list of phrases")
        return {
            name: keyphrases(own if isinstance(own, list) else [own], text)
            for name, own in value.items()
            if own is not None
        }

    def _list(self, column: str, cell: Any) -> list[Any] | None:
        if column not in self._lists:
            self._lists[column] = ListColumn(
                lambda: (row.fields.get(column) for row in self._rows()), self._layout.separator
            )
        return self._lists[column].split(cell)
