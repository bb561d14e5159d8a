"""Encoding the cells of the tables that we write, so that they read back unchanged.

Text that a spreadsheet would run as a formula gets a leading apostrophe, and a value that is not
text is written as JSON. One more column names the cells of its row that were so changed. Only those
are changed back, so an apostrophe in anyone else's table is left alone.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from harness.data.readers.rows import blank

COLUMN = "_encoded"
_NEEDS_APOSTROPHE = re.compile(r"[\s=+\-@＝＋－＠]")  # Readers drop a leading space.


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def escape_formula(text: str) -> str:
    return f"'{text}" if _NEEDS_APOSTROPHE.match(text) else text


def encode(value: Any) -> str:
    """Text with a tab is written as JSON too, because in TSV it would look like lost rows."""
    is_plain = isinstance(value, str) and value and "\t" not in value
    return escape_formula(value) if is_plain else as_json(value)


def is_encoded(header: Iterable[str]) -> bool:
    return COLUMN in map(str.lower, header)


def decode(cells: dict[str, Any]) -> dict[str, Any]:
    """Restore the fields of a row. An empty cell is a field that the post lacked."""
    names = _decode_cell(next(cell for heading, cell in cells.items() if heading.lower() == COLUMN))
    encoded = {str(name).lower() for name in names} if isinstance(names, list) else ()
    fields = {}
    for heading, cell in cells.items():
        name = heading[1:] if heading == escape_formula(heading[1:]) else heading
        if name.lower() == "text" or not (blank(cell) or name.lower() == COLUMN):
            fields[name] = _decode_cell(cell) if name.lower() in encoded else cell
    return fields


def _decode_cell(cell: Any) -> Any:
    """A cell that has been edited since it was written is taken as it stands."""
    if isinstance(cell, str):
        if cell.startswith("'"):
            return cell[1:]
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell
