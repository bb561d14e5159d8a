"""Reading Label Studio's whole tasks, and the short form that it writes as JSON-MIN or CSV."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from harness.data.cells import parse_cell
from harness.data.columns import KEYPHRASE_NAMES, Layout
from harness.data.merging import majority
from harness.data.readers.rows import blank, column_key

Fields = dict[str, Any]
_REMARK = re.compile(r"comment|note|remark|feedback|reason|expla|summary", re.IGNORECASE)
_FOR_PHRASES = re.compile(r"key_?(phrase|word)|phrase|(?<![a-z])k[pw]s?(?![a-z])", re.IGNORECASE)


def is_task(fields: Fields) -> bool:
    annotations = fields.get("annotations", fields.get("completions"))
    return isinstance(fields.get("data"), dict) and isinstance(annotations, list)


def has_spans(fields: Fields) -> bool:
    return is_task(fields) and any(
        _span(result["value"]) for _, results in _annotations(fields) for result in results
    )


def task(fields: Fields, layout: Layout, file_has_spans: bool) -> Fields:
    """Spans and typed phrases are gold. Choices are metadata, under the name of their control."""
    phrases: dict[str, list[Any]] = {}
    choices: dict[str, list[list[str]]] = {}
    for annotator, results in _annotations(fields):
        marked = [phrase for result in results for phrase in _gold(result, layout, file_has_spans)]
        chosen = {result["from_name"]: _choices(result["value"]) for result in results}
        for control in filter(chosen.get, chosen):
            choices.setdefault(control, []).append(chosen[control])
        if marked or file_has_spans or not any(chosen.values()):
            phrases[annotator] = marked
        elif layout.compares_annotators:
            phrases[annotator] = [choice for answer in chosen.values() for choice in answer]
    classes = {
        control: majority(answers)
        for control, answers in choices.items()
        if layout.is_label(control) or not _is_gold_column(control, layout)
    }
    record = {"id": fields.get("id"), **fields["data"], "annotations": phrases}
    if layout.keyphrases:
        record.setdefault(layout.keyphrases, None)  # It may name a control, not a column.
    if classes:
        meta = record.get("meta")
        record["meta"] = meta | classes if isinstance(meta, dict) else classes
    return record


def _annotations(fields: Fields) -> Iterator[tuple[str, list[Fields]]]:
    """Yield each annotator's name and results. Before version 1, annotations were `completions`."""
    annotations = fields.get("annotations") or fields.get("completions") or ()
    for number, annotation in enumerate(annotations, 1):
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            continue
        annotator = annotation.get("completed_by") or number
        if isinstance(annotator, dict):
            annotator = annotator.get("email") or annotator.get("id")
        results = annotation.get("result") or ()
        yield str(annotator), [{"from_name": "choice"} | r for r in results if r.get("value")]


def _gold(result: Fields, layout: Layout, file_has_spans: bool) -> list[Any]:
    """Beside spans, a text box is gold only if it is named for keyphrases."""
    control, value = result["from_name"], result["value"]
    if span := _span(value):
        return [span]
    if "start" in value:  # It is a note or a choice about one span.
        return []
    if layout.keyphrases:
        return (
            _text_box_phrases(value) + _choices(value) if _is_gold_column(control, layout) else []
        )
    if _is_gold_column(control, layout) or _FOR_PHRASES.search(control):
        return _text_box_phrases(value) + ([] if file_has_spans else _choices(value))
    return [] if file_has_spans or _REMARK.search(control) else _text_box_phrases(value)


def _span(value: Any) -> Fields | None:
    if not (isinstance(value, dict) and "start" in value):
        return None
    themes = next((value[name] for name in value if name.endswith("labels")), None)
    is_bare = value.keys() <= {"start", "end", "text"} and not isinstance(value.get("text"), list)
    if themes is None and not is_bare:
        return None
    span = {"text": value.get("text"), "labels": themes}
    # In HTML and in paragraphs, `start` and `end` name elements and do not count characters.
    if "startOffset" in value:
        return span
    return span | {"start": value["start"], "end": value.get("end")}


def _text_box_phrases(value: Fields) -> list[str]:
    entries = value.get("text") or []
    entries = [entries] if isinstance(entries, str) else entries
    return [phrase.strip() for entry in entries for phrase in re.split("[;；\n]", entry)]


def _choices(value: Fields) -> list[str]:
    if "start" in value:
        return []
    return [*value.get("choices", ()), *(path[-1] for path in value.get("taxonomy", ()))]


def _is_gold_column(name: str, layout: Layout) -> bool:
    names = [column_key(layout.keyphrases)] if layout.keyphrases else KEYPHRASE_NAMES
    return column_key(name) in names


@lru_cache(1000)
def is_short_form(header: tuple[str, ...]) -> bool:
    return {"annotationid", "annotator"} <= set(map(column_key, header))


def phrase_fields(fields: Fields, layout: Layout) -> list[str]:
    """List the fields of a short record that hold spans, or that are named for keyphrases."""
    return [name for name in fields if _spans_in(fields[name]) or _is_gold_column(name, layout)]


def short_form(fields: Fields, layout: Layout, file_has_phrases: bool) -> Fields:
    """A record is one annotation, with a field for each control that the annotator used."""
    record, spans = {}, []
    for name, cell in fields.items():
        value = parse_cell(cell)
        if (marked := _spans_in(value)) and not layout.keyphrases:
            spans += marked
        elif isinstance(value, dict) and value.keys() in ({"text"}, {"choices"}):
            record[name] = _text_box_phrases(value) + _choices(value)
        elif not (blank(cell) and column_key(name) in ("label", *KEYPHRASE_NAMES)):
            record[name] = cell
    if file_has_phrases:
        is_annotated = any(
            column_key(name) == "annotationid" and not blank(fields[name]) for name in fields
        )
        return {"spans": spans if is_annotated else None} | record
    # With no `spans`, the column `label` would be read as each annotator's keyphrase.
    return record if layout.compares_annotators else {"spans": None} | record


def _spans_in(cell: Any) -> list[Fields]:
    value = parse_cell(cell)
    if isinstance(value, str) and value.startswith(('[{"start"', '[{"end"')):
        raise ValueError(f"{value[:60]!r} starts like a list of spans but is not valid JSON")
    return list(filter(None, map(_span, value))) if isinstance(value, list) else []
