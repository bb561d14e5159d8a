"""Turning the rows of a file into posts."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from itertools import chain, islice
from typing import Any

from pydantic import ValidationError

from harness.data.attributes import cell_value
from harness.data.cells import ListColumn, as_text, parse_cell
from harness.data.columns import ONE_PHRASE, Columns, Layout, recognise
from harness.data.exports.export import Export
from harness.data.merging import PlacedPost, join_rows
from harness.data.offsets import OffsetConverter
from harness.data.post import Post
from harness.data.readers.rows import Row, blank, column_key
from harness.data.spans import parse_keyphrases
from harness.data.tokens import TagColumn, are_tags, join_tokens, parse_tag, tokens_in
from harness.runtime.documents import explain
from harness.runtime.errors import InputError, suggest

_ROWS_SAMPLED = 1000


class PostReader:
    """Streams posts with their places. It calls `rows` again when it must see a whole column."""

    def __init__(
        self,
        rows: Callable[[], Iterable[Row]],
        source: str,
        layout: Layout,
        offsets: OffsetConverter | None = None,
    ) -> None:
        self.rows, self._source, self._layout = rows, source, layout
        self._recognise = lru_cache(1000)(partial(recognise, layout=layout))
        self._export = Export(rows, layout)
        self._offsets = offsets or OffsetConverter(self._read_again)
        self._lists = cache(lambda name: ListColumn(partial(self._cells, name), layout.separator))
        self._tags = cache(lambda name: TagColumn(partial(self._cells, name)))
        self._joins_rows = False
        self._row_has_one_phrase = False
        self._attribute_columns: list[str] = []

    def __iter__(self) -> Iterator[PlacedPost]:
        posts = self._posts()
        rows = chain(list(islice(posts, 1)), posts)  # The first row shows how posts are laid out.
        if self._joins_rows:
            yield from join_rows(rows, self._source, self._layout.is_label)
        else:
            yield from ((place, post) for place, _, post in rows)

    def _read_again(self, offsets: OffsetConverter) -> None:
        deque(PostReader(self.rows, self._source, self._layout, offsets)._posts(), maxlen=0)

    def _posts(self) -> Iterator[tuple[str, str, Post]]:
        fields: dict[str, Any] = {}
        post_key, unseen = "", self._layout.named_columns()
        for number, (place, raw_fields) in enumerate(self.rows(), 1):
            try:
                fields = self._export.standardise(raw_fields)
                columns = self._recognise(tuple(fields))
                if number == 1:
                    self._row_has_one_phrase = self._has_one_phrase_per_row(columns)
                    self._joins_rows = self._row_has_one_phrase or "annotator" in columns.parts
                    if self._row_has_one_phrase and columns.metadata:
                        self._attribute_columns = self._find_attribute_columns(columns)
                post = self._post(fields, columns, number)
            except InputError:
                raise
            except ValidationError as error:
                raise InputError(f"{self._source}, {place}: {explain(error.errors()[0])}") from None
            except (ValueError, TypeError, AttributeError, LookupError) as error:
                raise InputError(f"{self._source}, {place}: {str(error).rstrip('.')}.") from None
            if unseen:
                unseen = {part: name for part, name in unseen.items() if part not in columns.parts}
            key = as_text(fields.get(columns.parts.get("id", ""))).strip() or post.content
            if not key and post.keyphrases and not (self._joins_rows and post_key):
                raise InputError(f"{self._source}, {place} has keyphrases, but no id and no text.")
            post_key = key or post_key  # A row under a merged cell continues the post above.
            yield place, post_key, post
        if unseen and fields:
            name = next(iter(unseen.values()))
            raise InputError(f"{self._source} has no column {name!r}. {suggest(name, fields)}")

    def _has_one_phrase_per_row(self, columns: Columns) -> bool:
        """That is so if there are offsets, or a column such as `keyword` and repeated posts."""
        parts = columns.parts
        if "start" in parts or self._layout.theme:
            return True
        if column_key(parts.get("keyphrases", "")) not in ONE_PHRASE:
            return False
        names = [name for name in (columns.identifier, parts.get("annotator")) if name]
        tags = set(map(as_text, islice(self._cells(parts["keyphrases"]), _ROWS_SAMPLED))) - {""}
        if all(parse_tag(tag) and " " not in tag for tag in tags) and are_tags([*tags], None, ""):
            raise ValueError(
                "each row seems to hold one token and its BIO tag. Save those two columns without "
                "a header as a .conll file, with a blank line between posts"
            )
        keys = [tuple(as_text(row.fields.get(name)) for name in names) for row in self.rows()]
        return len(set(keys)) < len(keys) or any(not key[0] for key in keys)

    def _find_attribute_columns(self, columns: Columns) -> list[str]:
        """A column of yes and no describes phrases, and not posts, if it varies within a post."""
        candidates, post = set(columns.metadata), ""
        first_values: dict[tuple[str, str], bool] = {}
        varying = set()
        for _, fields in self.rows():
            post = as_text(fields.get(columns.identifier)) or post
            for name in list(candidates):
                if (value := cell_value(fields.get(name))) is None and not blank(fields.get(name)):
                    candidates.remove(name)
                elif value is not None and first_values.setdefault((post, name), value) != value:
                    varying.add(name)
            if not candidates:
                break
        return sorted(varying & candidates)

    def _post(self, fields: dict[str, Any], columns: Columns, number: int) -> Post:
        cells = {part: fields[name] for part, name in columns.parts.items()}
        if isinstance(cells.get("text"), list):
            cells["tokens"], cells["text"] = cells["text"], _text_of(cells["text"])
        has_text = "text" in cells or "title" in cells or "tokens" not in cells
        text = as_text(cells.get("text")) if has_text else _text_of(cells["tokens"])
        if self._attribute_columns:
            cells["attributes"] = {n: cell_value(fields.get(n)) for n in self._attribute_columns}
        gold = self._gold(cells, columns, text)
        lists = _annotators_lists(cells["annotations"]) if "annotations" in cells else {}
        for name in columns.annotators:
            lists[name] = self._lists(name).split(fields[name])
        annotations = {}
        for name, items in lists.items():
            if items is not None:
                annotations[name] = parse_keyphrases(items, text, self._offsets)
        if gold is not None and not blank(cells.get("annotator")):
            annotations[as_text(cells["annotator"]).strip()] = gold
        if gold is None and annotations:
            gold = list(dict.fromkeys(chain.from_iterable(annotations.values())))
        if "\r" in text and not self._joins_rows:
            has_offsets = any(getattr(phrase, "end", None) for phrase in gold or ())
            text = text if has_offsets else text.replace("\r\n", "\n")
        metadata = {name: fields[name] for name in columns.metadata}
        if "theme" in cells and not self._row_has_one_phrase:
            metadata[columns.parts["theme"]] = cells["theme"]
        for name in columns.class_labels:
            if not (self._joins_rows and name in columns.parts.values()):
                metadata[name] = fields[name]
        if isinstance(metadata.get("meta"), dict):
            metadata = metadata.pop("meta") | metadata
        return Post(
            id=as_text(cells.get("id")).strip() or str(number),
            title=as_text(cells.get("title")).strip(),
            text=text,
            split=as_text(cells.get("split")) or None,
            keyphrases=gold,
            annotations=annotations,
            metadata=metadata,
        )

    def _gold(self, cells: dict[str, Any], columns: Columns, text: str) -> Any:
        if self._row_has_one_phrase:
            span = {part: cells.get(part) for part in ("start", "end", "theme", "attributes")}
            span["text"] = as_text(cells.get("keyphrases")).strip()
            if span["text"] not in ("", "[]") or not blank(span["start"]):
                return parse_keyphrases([span], text, self._offsets)
            # An empty row of a span table, or of a named annotator, says that nothing was marked.
            return [] if span["text"] or "start" in cells or cells.get("annotator") else None
        for part in ("keyphrases", "spans"):
            column = columns.parts.get(part)
            if column and (items := self._lists(column).split(cells[part])) is not None:
                may_be_tags = part == "keyphrases" and column not in columns.class_labels
                spans = self._tags(column).spans(items, cells, text) if may_be_tags else None
                return parse_keyphrases(items, text, self._offsets) if spans is None else spans
        if "nertags" in cells and not cells.keys() & {"keyphrases", "spans"}:
            column = columns.parts["nertags"]
            tags = self._lists(column).split(cells["nertags"]) or []
            if all(isinstance(tag, str) for tag in tags) and not any(map(str.isdecimal, tags)):
                return self._tags(column).spans(tags, cells, text)
        return None

    def _cells(self, column: str) -> Iterator[Any]:
        return (row.fields.get(column) for row in self.rows())


def _annotators_lists(cell: Any) -> dict[str, list[Any] | None]:
    if blank(cell := parse_cell(cell)) or cell == []:
        return {}
    if not isinstance(cell, dict):
        raise ValueError("`annotations` should map each annotator to a list of phrases")
    return {k: items if isinstance(items, list | None) else [items] for k, items in cell.items()}


def _text_of(cell: Any) -> str:
    if (tokens := tokens_in(cell)) is None:
        raise ValueError("there is no text. Name its column with --text-column")
    return join_tokens(tokens)
