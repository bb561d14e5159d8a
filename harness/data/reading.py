"""From a file's rows to posts."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pydantic import ValidationError

from harness.data.cells import ListColumn, as_text
from harness.data.columns import Columns, Layout, recognise
from harness.data.post import Keyphrase, Post
from harness.data.readers.rows import Row, blank
from harness.runtime.documents import explain
from harness.runtime.errors import InputError, suggest


class PostReader:
    """Yields each post with its place. `rows` may be called again, to look down a column."""

    def __init__(self, rows: Callable[[], Iterable[Row]], source: str, layout: Layout) -> None:
        self._rows, self._source, self._layout = rows, source, layout
        self._columns: dict[tuple[str, ...], Columns] = {}
        self._lists: dict[str, ListColumn] = {}

    def __iter__(self) -> Iterator[tuple[str, Post]]:
        for number, (place, fields) in enumerate(self._rows(), 1):
            try:
                yield place, self._post(fields, number)
            except ValidationError as error:
                problem = explain(error.errors()[0], Post)
                raise InputError(f"{self._source}, {place}: {problem}") from None
            except ValueError as error:
                raise InputError(f"{self._source}, {place}: {str(error).rstrip('.')}.") from None
        for part, name in self._layout.named().items():
            if self._columns and not any(part in c.parts for c in self._columns.values()):
                hint = suggest(name, next(iter(self._columns)))
                raise InputError(f"{self._source} has no column {name!r}. {hint}")

    def _post(self, fields: dict[str, Any], number: int) -> Post:
        header = tuple(fields)
        if header not in self._columns:
            self._columns[header] = recognise(header, self._layout)
        parts, extra = self._columns[header]
        value = {part: fields[name] for part, name in parts.items()}
        text = as_text(value.get("text"))
        annotations = self._annotations(value.get("annotations"), text)
        gold = self._gold(value, parts, text)
        if gold is None and annotations:
            gold = list(dict.fromkeys(p for phrases in annotations.values() for p in phrases))
        if "\r" in text and not any(getattr(p, "end", None) for p in gold or ()):
            text = text.replace("\r\n", "\n")  # unless offsets count those characters
        metadata = {name: fields[name] for name in extra}
        if isinstance(metadata.get("meta"), dict):
            metadata = metadata.pop("meta") | metadata
        return Post(
            id=as_text(value.get("id")).strip() or str(number),
            title=as_text(value.get("title")).strip(),
            text=text,
            split=as_text(value.get("split")),
            keyphrases=gold,
            annotations=annotations,
            metadata=metadata,
        )

    def _gold(self, value: dict[str, Any], parts: dict[str, str], text: str) -> Any:
        if value.get("answer", "accept") != "accept":
            return None
        for part in ("keyphrases", "spans"):
            if part in parts and (items := self._list(parts[part], value[part])) is not None:
                return _phrases(items, text)
        return [] if "answer" in value else None

    def _annotations(self, value: Any, text: str) -> dict[str, Any]:
        if blank(value):
            return {}
        if not isinstance(value, dict) or not all(isinstance(v, list) for v in value.values()):
            raise ValueError("`annotations` should map each annotator to a list of phrases")
        return {name: _phrases(items, text) for name, items in value.items()}

    def _list(self, column: str, cell: Any) -> list[Any] | None:
        if column not in self._lists:
            self._lists[column] = ListColumn(
                lambda: (row.fields.get(column) for row in self._rows()), self._layout.separator
            )
        return self._lists[column].split(cell)


def _phrases(items: list[Any], text: str) -> list[str | Keyphrase]:
    if set(map(type, items)) <= {str}:
        return list(filter(str.strip, items))
    phrases = [_span(item, text) if isinstance(item, dict) else as_text(item) for item in items]
    return [phrase for phrase in phrases if not blank(phrase)]


def _span(item: dict[str, Any], text: str) -> Keyphrase:
    start, end, phrase = item.get("start"), item.get("end"), as_text(item.get("text"))
    if not phrase:
        if not (isinstance(start, int) and isinstance(end, int) and 0 <= start < end <= len(text)):
            raise ValueError(
                f"the keyphrase {str(item)[:80]} needs a `text`, or a `start` and an `end` "
                f"within the post's {len(text)} characters"
            )
        phrase = text[start:end]
    return Keyphrase(phrase, as_text(item.get("theme", item.get("label"))) or None, start, end)
