"""The exports of annotation tools, rewritten with the field names that we read."""

from typing import Any

_SPAN_FIELDS = ("label", "entities", "labels")
_PRODIGY_ANNOTATOR = ("_annotator_id", "_session_id")


def standard(fields: dict[str, Any]) -> dict[str, Any]:
    if isinstance(fields.get("data"), dict) and isinstance(fields.get("annotations"), list):
        return _label_studio(fields)
    if "_task_hash" in fields:
        return _prodigy(fields)
    for name in _SPAN_FIELDS:  # doccano, and Label Studio's short form
        if (
            isinstance(spans := fields.get(name), list)
            and "spans" not in fields
            and _are_spans(spans, name)
        ):
            rest = {key: value for key, value in fields.items() if key not in _SPAN_FIELDS}
            if "text" not in rest and "data" in rest:
                rest["text"] = rest.pop("data")
            return rest | {"spans": spans}
    if "annotation_id" in fields and "annotator" in fields and "label" not in fields:
        return fields | {"spans": []} if fields["annotation_id"] else fields
    return fields


def _are_spans(items: list[Any], name: str) -> bool:
    if not items:
        return name != "labels"
    return isinstance(items[0], list) or (
        isinstance(items[0], dict) and bool(items[0].keys() & {"start", "start_offset"})
    )


def _prodigy(fields: dict[str, Any]) -> dict[str, Any]:
    """An accepted task with no spans has none; a rejected or ignored one is unlabelled."""
    rest = {name: value for name, value in fields.items() if name != "answer"}
    rest["spans"] = (fields.get("spans") or []) if fields.get("answer") == "accept" else None
    who = next(filter(None, map(fields.get, _PRODIGY_ANNOTATOR)), None)
    return rest | {"annotator": who} if who else rest


def _label_studio(task: dict[str, Any]) -> dict[str, Any]:
    annotations = {}
    for number, each in enumerate(task["annotations"], 1):
        if not each.get("was_cancelled"):
            who = each.get("completed_by") or number
            who = (who.get("email") or who.get("id")) if isinstance(who, dict) else who
            values = [result.get("value") or {} for result in each.get("result") or ()]
            spans = [value for value in values if "start" in value]
            annotations[str(who)] = spans or [c for v in values for c in v.get("choices", ())]
    return {"id": task.get("id"), **task["data"], "annotations": annotations}
