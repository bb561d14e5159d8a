"""Rewriting a Markdown table that has themes as a plain table of marked phrases."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from harness.prompting.prose import ANSWER_NAME, split_list
from harness.prompting.structured import PHRASE_NAME
from harness.prompting.themed.marks import THEME_FIELD, ThemeMarks

_RULE = re.compile(r"[\s|:]*-[\s|:-]*")
_HEADER = "Keyphrases"

_Cells = Sequence[str]


def marked_table(lines: list[str], marks: ThemeMarks) -> list[str]:
    """Lines that are not a table with themes are returned as they are."""
    rows = [_cells(line) for line in lines if not _RULE.fullmatch(line)]
    is_table = len(rows) < len(lines) or lines[0].lstrip().startswith("|")
    if not (rows and is_table):
        return lines
    columns = list(zip_longest(*rows, fillvalue=""))
    has_theme_headers = len(rows) > 1 and all(map(marks.named, rows[0]))
    table = (_from_theme_headers if has_theme_headers else _from_theme_column)(columns, marks)
    return [f"| {' | '.join(row)} |" for row in table if re.search(r"\w", row[0])] or lines


def _cells(line: str) -> list[str]:
    """A row's cells, with any empty ones at its ends."""
    inside = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip(" *") for cell in inside.split("|")]


def _from_theme_headers(columns: Sequence[_Cells], marks: ThemeMarks) -> list[_Cells]:
    """Each column lists the phrases of the theme in its header."""
    table: list[_Cells] = [[_HEADER]]
    for header, *cells in columns:
        table += ([_marked(cell, marks.named(header), marks)] for cell in cells)
    return table


def _from_theme_column(columns: Sequence[_Cells], marks: ThemeMarks) -> list[_Cells]:
    """One column has each row's theme. Further columns are kept, as one may reject a phrase."""
    titled = [cells for cells in columns if THEME_FIELD.fullmatch(cells[0])]
    names = max(titled or columns, key=lambda cells: sum(bool(marks.named(c)) for c in cells))
    others = [c for c in columns if c is not names and not "".join(c[1:]).isdecimal()]
    if not others or not (titled or any(map(marks.named, names))):
        return []
    others.sort(key=lambda c: not (ANSWER_NAME.fullmatch(c[0]) or PHRASE_NAME.fullmatch(c[0])))
    rows = list(zip(names, *others, strict=True))
    has_header, theme = not marks.named(names[0]), None
    table: list[_Cells] = [[_HEADER, *rows.pop(0)[2:]] if has_header else [_HEADER]]
    for name, phrases, *rest in rows:
        if name or names is not columns[0]:  # An empty first cell repeats the theme above it.
            theme = marks.named(name)
        table.append([_marked(phrases, theme, marks), *rest])
    return table


def _marked(cell: str, theme: str | None, marks: ThemeMarks) -> str:
    return "; ".join(marks.mark(phrase, theme) for phrase in split_list(cell))
