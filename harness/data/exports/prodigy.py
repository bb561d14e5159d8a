"""Reading Prodigy's tasks, which mark spans, choose among options, or accept or reject a label."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from harness.data.cells import parse_cell
from harness.data.columns import Layout

Votes = dict[str, Counter[str]]
"""For each text and label, this holds the number of accepts minus the number of rejects."""
_VOTES = {"accept": 1, "reject": -1}
_ANSWERS = ("accept", "reject", "ignore")
_ANNOTATOR = ("_annotator_id", "_session_id")
_ANSWER_FIELDS = ("answer", "spans", "accept", "options", "label")


def is_task(fields: dict[str, Any]) -> bool:
    has_question = not fields.keys().isdisjoint(("spans", "accept", "label"))
    return "_task_hash" in fields or (has_question and fields.get("answer") in _ANSWERS)


def has_spans(fields: dict[str, Any]) -> bool:
    """In the views for classifying, spans only highlight what a pattern matched."""
    return bool(parse_cell(fields.get("spans"))) and not _is_for_classifying(fields)


def count_votes(tasks: Iterable[dict[str, Any]]) -> Votes:
    """A text has a yes-or-no task for each label and each annotator."""
    votes: Votes = defaultdict(Counter)
    for fields in tasks:
        if fields.get("label") and fields.get("answer") in ("accept", "reject"):
            votes[str(fields.get("text"))][str(fields["label"])] += _VOTES[fields["answer"]]
    return votes


def task(
    fields: dict[str, Any], layout: Layout, file_has_spans: bool, votes: Callable[[], Votes]
) -> dict[str, Any]:
    """An accepted task with nothing marked has no keyphrases. Any other task is unlabelled."""
    record = {name: value for name, value in fields.items() if name not in _ANSWER_FIELDS}
    accepted = fields.get("answer") == "accept"
    marks_spans = file_has_spans and not _is_for_classifying(fields)
    gold = _spans(fields)
    if "accept" in fields or "options" in fields:
        if marks_spans or layout.is_label("accept"):
            record["accept"] = _chosen(fields) if accepted else None
        gold = gold if marks_spans else _chosen(fields)
    elif fields.get("label") and not marks_spans:
        record |= _yes_or_no(fields, layout, votes()[str(fields.get("text"))])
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
    spans = parse_cell(fields.get("spans")) or []
    if not isinstance(spans, list):
        return spans
    return [s for s in spans if not isinstance(s, dict) or s.get("answer", "accept") == "accept"]


def _chosen(fields: dict[str, Any]) -> list[Any]:
    """An option is named by its id, or by its text if the ids are only numbers."""
    options = parse_cell(fields.get("options")) or ()
    texts = {option.get("id"): option.get("text") for option in options}
    chosen = parse_cell(fields.get("accept")) or []
    return [
        option if isinstance(option, str) else texts.get(option) or option
        for option in (chosen if isinstance(chosen, list) else [chosen])
    ]


def _yes_or_no(fields: dict[str, Any], layout: Layout, votes: Counter[str]) -> dict[str, Any]:
    """`label` lists the text's accepted labels. A label that is asked for by name has a column."""
    if fields.get("answer") not in ("accept", "reject") and not any(map(fields.get, _ANNOTATOR)):
        return {"label": None}  # Nothing joins this task to the others of its text.
    decided = {label: margin > 0 for label, margin in votes.items() if margin}
    if columns := {label: decided.get(label) for label in votes if layout.is_label(label)}:
        return columns
    return {"label": list(filter(decided.get, decided)) if decided else None}
