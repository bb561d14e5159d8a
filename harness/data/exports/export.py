"""Which tool wrote a record, and what the rest of its file says about it."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import Any

from harness.data.cells import parsed
from harness.data.columns import Layout
from harness.data.exports import label_studio, prodigy, reddit
from harness.data.readers.rows import Row, blank

_SPAN_FIELDS = ("label", "entities", "ents", "labels")  # doccano's and spaCy's
_SIGNS = {"data", "answer", "_task_hash", *reddit.FIELDS, *_SPAN_FIELDS}


class Export:
    """Rewrites the records of one file.

    A record with nothing marked does not show whether its annotator was asked to mark phrases or to
    choose a class. `rows` is then called again, to look for a record that does.
    """

    def __init__(self, rows: Callable[[], Iterable[Row]], layout: Layout) -> None:
        self._rows, self._layout = rows, layout
        self._votes = cache(lambda: prodigy.count_votes(row.fields for row in rows()))
        self._span_columns: dict[str, bool] = {}

    def standard(self, fields: dict[str, Any]) -> dict[str, Any]:
        if label_studio.is_short_form(tuple(fields)):
            return label_studio.short_form(fields, self._layout, self._has_short_form_phrases)
        if _SIGNS.isdisjoint(fields):
            return fields
        if label_studio.is_task(fields):
            return label_studio.task(fields, self._layout, self._has_spans)
        if prodigy.is_task(fields):
            return prodigy.task(fields, self._layout, self._has_spans, self._votes)
        return self._with_spans(reddit.post(fields))

    def _with_spans(self, fields: dict[str, Any]) -> dict[str, Any]:
        names = [
            name for name in _SPAN_FIELDS if name in fields and self._holds_spans(fields, name)
        ]
        if not names or "spans" in fields:
            return fields
        name = next((name for name in names if fields[name]), names[0])
        if name == self._layout.keyphrases or self._layout.is_label(name):
            return fields
        rest = {key: value for key, value in fields.items() if key not in names}
        if not (self._layout.keyphrases or self._layout.is_label("labels")):
            rest.pop("labels", None)  # beside spans, these are classes
        if "text" not in rest and "data" in rest:
            rest["text"] = rest.pop("data")
        return rest | {"spans": fields[name]}

    def _holds_spans(self, fields: dict[str, Any], name: str) -> bool:
        """An empty list is one of spans, unless its column holds classes."""
        if (value := parsed(fields[name])) != []:
            return _are_spans(value)
        if name not in self._span_columns:
            cells = (parsed(row.fields.get(name)) for row in self._rows())
            filled = next((cell for cell in cells if cell != [] and not blank(cell)), None)
            self._span_columns[name] = name != "labels" if filled is None else _are_spans(filled)
        return self._span_columns[name]

    @cached_property
    def _has_spans(self) -> bool:
        return any(
            label_studio.has_spans(fields) or prodigy.has_spans(fields)
            for _, fields in self._rows()
        )

    @cached_property
    def _has_short_form_phrases(self) -> bool:
        return any(label_studio.phrase_fields(fields, self._layout) for _, fields in self._rows())


def _are_spans(value: Any) -> bool:
    if not (isinstance(value, list) and value and (first := value[0])):
        return False
    if isinstance(first, dict):
        return "start" in first or "start_offset" in first
    return isinstance(first, list | tuple) and str(first[0]).isdecimal()
