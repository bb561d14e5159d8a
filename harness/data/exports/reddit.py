"""Reddit dumps. Arctic Shift's keep the text of a post that was deleted after it was collected."""

from typing import Any

from harness.data.cells import is_true, parsed

DELETED_LATER = "was_deleted_later"
_FLATTENED = f"_meta.{DELETED_LATER}"
FIELDS = ("_meta", _FLATTENED)


def post(fields: dict[str, Any]) -> dict[str, Any]:
    """Fields that start with an underscore are not kept, so the flag is copied out of `_meta`."""
    if fields.keys().isdisjoint(FIELDS):
        return fields
    notes = parsed(fields.get("_meta"))
    deleted = notes.get(DELETED_LATER) if isinstance(notes, dict) else fields.get(_FLATTENED)
    return fields | {DELETED_LATER: True} if is_true(deleted) else fields
