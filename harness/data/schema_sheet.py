"""Themes and aliases from a spreadsheet."""

from functools import partial
from pathlib import Path
from typing import Any

from harness.data.cells import ListColumn, as_text
from harness.data.readers.excel import EVERY_SHEET
from harness.data.readers.formats import read_rows
from harness.data.readers.rows import Wanted, column_key
from harness.runtime.errors import InputError

_PARTS = {
    name: part
    for part, names in {
        "keyphrase": "keyphrase phrase keyword term name standard standardname canonical parent",
        "keyphrases": "keyphrases phrases keywords terms",
        "aliases": "aliases alias variants variant synonyms synonym slang spellings",
        "theme": "theme category",
        "definition": "definition description",
    }.items()
    for name in names.split()
}


def read_sheet(path: Path) -> dict[str, Any]:
    """A row gives a keyphrase with its aliases or its theme, or a theme with its definition."""
    rows = [
        (
            place,
            {
                _PARTS[key]: cell
                for name, cell in fields.items()
                if (key := column_key(name)) in _PARTS
            },
        )
        for place, fields in read_rows(path, Wanted(_PARTS.keys(), EVERY_SHEET))
    ]
    lists = {part: ListColumn(partial(_column, rows, part)) for part in ("aliases", "keyphrases")}
    themes: dict[str, Any] = {}
    aliases: dict[str, list[str]] = {}
    for place, row in rows:
        try:
            name, theme = (as_text(row.get(part)).strip() for part in ("keyphrase", "theme"))
            others, members = (list(map(as_text, lists[p].split(row.get(p)) or ())) for p in lists)
            if not row.keys() & {"aliases", "theme"} or (others and not name):
                raise ValueError(
                    "expected a `keyphrase` column, with `aliases` or `theme` beside it"
                )
        except ValueError as error:
            raise InputError(f"{path}, {place}: {error}.") from None
        if others:
            aliases.setdefault(name, []).extend(others)
        if theme:
            entry = themes.setdefault(theme, {"definition": "", "keyphrases": []})
            entry["definition"] = entry["definition"] or as_text(row.get("definition")).strip()
            entry["keyphrases"] += filter(None, [name, *members])
    return {"themes": themes, "aliases": aliases}


def _column(rows: list[tuple[str, dict[str, Any]]], part: str) -> list[Any]:
    return [row.get(part) for _, row in rows]
