"""Prodigy's tasks: marked spans, a choice among options, or yes or no to one label."""

from typing import Any

from harness.data.cells import parsed
from harness.data.columns import Layout

_ANSWERS = ("accept", "reject", "ignore")
_ANNOTATOR = ("_annotator_id", "_session_id")
_ANSWER_FIELDS = ("answer", "spans", "accept", "options", "label")


def is_task(fields: dict[str, Any]) -> bool:
    answered = fields.get("answer") in _ANSWERS
    return "_task_hash" in fields or (
        answered and bool(fields.keys() & {"spans", "accept", "label"})
    )


def has_spans(fields: dict[str, Any]) -> bool:
    """In the views for classifying, spans only highlight what a pattern matched."""
    return bool(parsed(fields.get("spans"))) and not _is_for_classifying(fields)


def task(fields: dict[str, Any], layout: Layout, file_has_spans: bool) -> dict[str, Any]:
    """An accepted task with nothing marked has no keyphrases. Any other answer gives none."""
    record = {name: value for name, value in fields.items() if name not in _ANSWER_FIELDS}
    accepted = fields.get("answer") == "accept"
    marks_spans = file_has_spans and not _is_for_classifying(fields)
    gold = _spans(fields)
    if "accept" in fields or "options" in fields:
        if marks_spans or layout.is_label("accept"):
            record["accept"] = _chosen(fields) if accepted else None
        gold = gold if marks_spans else _chosen(fields)
    elif fields.get("label") and not marks_spans:
        record |= _yes_or_no(fields, layout)
        gold = [fields["label"]] if accepted else []
        accepted = layout.compares_annotators and fields.get("answer") in ("accept", "reject")
    elif "label" in fields:
        record["label"] = fields["label"] if accepted else None
    record["spans"] = gold if accepted else None
    annotator = next(filter(None, map(fields.get, _ANNOTATOR)), None)
    return record | {"annotator": annotator} if annotator else record


def _is_for_classifying(fields: dict[str, Any]) -> bool:
    return fields.get("_view_id") in ("classification", "choice")


def _spans(fields: dict[str, Any]) -> Any:
    """Once binary decisions are merged, each span has an answer of its own."""
    spans = parsed(fields.get("spans")) or []
    if not isinstance(spans, list):
        return spans
    return [s for s in spans if not isinstance(s, dict) or s.get("answer", "accept") == "accept"]


def _chosen(fields: dict[str, Any]) -> list[Any]:
    """An option is named by its id, or by its text if the ids are only numbers."""
    options = parsed(fields.get("options")) or ()
    texts = {option.get("id"): option.get("text") for option in options}
    chosen = parsed(fields.get("accept")) or []
    return [
        option if isinstance(option, str) else texts.get(option) or option
        for option in (chosen if isinstance(chosen, list) else [chosen])
    ]


def _yes_or_no(fields: dict[str, Any], layout: Layout) -> dict[str, Any]:
    """The answer is in `label`, or in a column named for the label if that one is asked for."""
    label, answer = str(fields["label"]), str(fields.get("answer"))
    if layout.is_label(label):
        return {label: {"accept": "yes", "reject": "no"}.get(answer)}
    return {"label": {"accept": [label], "reject": []}.get(answer)}
