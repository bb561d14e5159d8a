"""From a file's rows to posts."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harness.data.cells import ListColumn, as_text, parsed
from harness.data.columns import Columns, Layout, recognise
from harness.data.exports.export import Export
from harness.data.merging import PlacedPost, gathered
from harness.data.offsets import Offsets
from harness.data.post import Post
from harness.data.readers.formats import read_rows
from harness.data.readers.rows import Row, blank
from harness.data.readers.tokens import joined, tagged_spans
from harness.data.spans import keyphrases
from harness.data.token_tags import are_numbered, as_tags
from harness.runtime.documents import explain
from harness.runtime.errors import InputError, suggest


def stream(path: str | Path, layout: Layout | None = None) -> Iterator[PlacedPost]:
    """A file's posts, each with its place. Memory is constant if each post has one row."""
    layout = layout or Layout()
    return iter(
        PostReader(partial(read_rows, Path(path), layout.read_options()), str(path), layout)
    )


class PostReader:
    """`rows` may be called again, to look down a column."""

    def __init__(
        self,
        rows: Callable[[], Iterable[Row]],
        source: str,
        layout: Layout,
        offsets: Offsets | None = None,
    ) -> None:
        self._rows, self._source, self._layout = rows, source, layout
        self._recognise = lru_cache(1000)(partial(recognise, layout=layout))
        self._export = Export(rows, layout)
        self._offsets = offsets or Offsets(self._read_again)
        self._lists: dict[str, ListColumn] = {}
        self._unmet = layout.named()
        self._several_rows: bool | None = None
        """Whether a post can take several rows."""
        self._one_a_row = False
        """Whether each row holds one phrase, rather than a list."""

    def __iter__(self) -> Iterator[PlacedPost]:
        posts = self._posts()
        first = next(posts, None)
        rows = chain([first] if first else [], posts)
        if self._several_rows:
            yield from gathered(rows, self._source, self._layout.is_label)
        else:
            yield from ((place, post) for place, _, post in rows)

    def _read_again(self, offsets: Offsets) -> None:
        deque(PostReader(self._rows, self._source, self._layout, offsets)._posts(), maxlen=0)

    def _posts(self) -> Iterator[tuple[str, str, Post]]:
        fields: dict[str, Any] = {}
        last = ""
        for number, (place, written) in enumerate(self._rows(), 1):
            try:
                fields = self._export.standard(written)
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
        tags = {as_text(row.fields.get(parts["keyphrases"])) for row in islice(self._rows(), 1000)}
        if as_tags(sorted(tags - {""}), None) and not any(" " in tag for tag in tags):
            raise ValueError(
                "each row seems to hold one token and its BIO tag. Save those two columns without "
                "a header as a .conll file, with a blank line between posts"
            )
        keys = [tuple(as_text(row.fields.get(name)) for name in names) for row in self._rows()]
        return len(set(keys)) < len(keys) or any(not key[0] for key in keys)

    def _post(self, fields: dict[str, Any], columns: Columns, number: int) -> Post:
        value = {part: fields[name] for part, name in columns.parts.items()}
        if isinstance(value.get("text"), list):
            value["tokens"], value["text"] = value["text"], _text_of(value["text"])
        has_text = "text" in value or "title" in value or "tokens" not in value
        text = as_text(value.get("text")) if has_text else _text_of(value["tokens"])
        gold = self._gold(value, columns, text)
        annotations = self._annotations(value.get("annotations"), text)
        for name in columns.annotators:
            if (items := self._list(name, fields[name])) is not None:
                annotations[name] = keyphrases(items, text, self._offsets)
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
        for name in columns.class_labels:
            if not (self._several_rows and name in columns.parts.values()):
                metadata[name] = fields[name]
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
        if self._one_a_row:
            span = {part: value.get(part) for part in ("start", "end", "theme")}
            span["text"] = as_text(value.get("keyphrases")).strip()
            if span["text"] not in ("", "[]") or not blank(span["start"]):
                return keyphrases([span], text, self._offsets)
            # A row of spans, or a named annotator's, is there to say that nothing was marked.
            return [] if span["text"] or "start" in value or value.get("annotator") else None
        for part in ("keyphrases", "spans"):
            items = self._list(columns.parts[part], value[part]) if part in value else None
            if items is not None:
                spans = self._tagged(items, value, text) if part == "keyphrases" else None
                return keyphrases(items if spans is None else spans, text, self._offsets)
        if "nertags" in value and not value.keys() & {"keyphrases", "spans"}:
            tags = self._list(columns.parts["nertags"], value["nertags"]) or []
            if all(isinstance(tag, str) for tag in tags):
                spans = self._tagged(tags, value, text)
                return spans and keyphrases(spans, text, self._offsets)
        return None

    def _tagged(self, items: list[Any], value: dict[str, Any], text: str) -> list[Any] | None:
        """The spans that the items mark, or None if they are not a tag for each token."""
        tokens = _tokens(value["tokens"]) if "tokens" in value else None
        tags = as_tags(items, tokens)
        if "nertags" in value and (tags or are_numbered(items, tokens)):
            bio_tags = parsed(value["nertags"])  # only these can part two spans that touch
            tags = (as_tags(bio_tags, tokens) if isinstance(bio_tags, list) else None) or tags
        if tags is None:
            if are_numbered(items, tokens):
                raise ValueError("its tags are numbers. Replace them by their names, such as B-X")
            return None
        tokens = tokens or text.split()
        if len(tags) != len(tokens):
            raise ValueError(
                f"it has {len(tags)} BIO tags for {len(tokens)} tokens. A `tokens` column must "
                "list one token for each tag"
            )
        return tagged_spans(tokens, tags, text)

    def _annotations(self, value: Any, text: str) -> dict[str, Any]:
        if value is None or blank(value := parsed(value)) or value == []:
            return {}
        if not isinstance(value, dict):
            raise ValueError("`annotations` should map each annotator to a list of phrases")
        return {
            name: keyphrases(items if isinstance(items, list) else [items], text, self._offsets)
            for name, items in value.items()
            if items is not None
        }

    def _list(self, column: str, cell: Any) -> list[Any] | None:
        if column not in self._lists:
            self._lists[column] = ListColumn(
                lambda: (row.fields.get(column) for row in self._rows()), self._layout.separator
            )
        return self._lists[column].split(cell)


def _tokens(cell: Any) -> list[str] | None:
    """None if the cell holds something else, such as a count of tokens."""
    tokens = parsed(cell)
    if isinstance(tokens, str) and not tokens.isdecimal():
        return tokens.split()
    if not isinstance(tokens, list):
        return None
    return [as_text(token.get("text") if isinstance(token, dict) else token) for token in tokens]


def _text_of(cell: Any) -> str:
    if (tokens := _tokens(cell)) is None:
        raise ValueError("there is no text. Name its column with --text-column")
    return joined(tokens)
