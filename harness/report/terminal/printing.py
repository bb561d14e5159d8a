"""Printing text and tables, at most 100 columns wide."""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import TypeVar

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from harness.analysis.rows import Table
from harness.report.export import cell, numeric_columns, to_csv, to_latex, to_markdown
from harness.runtime.progress import note, printable

T = TypeVar("T")

WIDTH = 100
MOST_ROWS = 60
MOST_SYSTEMS = 10
"""Of a larger run, only the ranking lists every system."""
_MOST_COLUMNS = 8
_GAP, _INDENT, _NARROWEST_WORDS, _WIDEST_NUMBER = 2, 4, 16, 24
_NAMES = ("system", "a", "b", "model", "learner", "rival")
"""The headings of the columns that hold names of systems, which are never broken to fit."""
_NAMING_COLUMNS = (
    "system",
    "theme",
    "view",
    "match",
    "k",
    "a",
    "b",
    "factor",
    "level",
    "against",
    "model",
    "prompt",
)
_WRITERS = {"csv": to_csv, "markdown": to_markdown, "latex": to_latex}


def console() -> Console:
    """Markup is off, so that brackets in a post or a name are printed as they are."""
    width = min(WIDTH, shutil.get_terminal_size((WIDTH, 0)).columns)
    return Console(width=width, markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str = "", indent: int = 0) -> None:
    """An indented text keeps its indent on every line when it wraps."""
    line = Text(printable(text), style)
    console().print(Padding.indent(line, indent) if indent else line)


def show_signature(signature: str) -> None:
    """A signature that is too long for one line breaks between its fields."""
    lines = [""]
    for field in re.split(r"(?<=\|)", signature):
        if lines[-1] and len(lines[-1] + field) > console().width:
            lines.append("")
        lines[-1] += field
    say("\n".join(lines), "dim")


def fits(rows: Sequence[dict[str, str]]) -> bool:
    """Whether each row takes one line, if the headings may wrap."""
    columns = ([heading, *(row[heading] for row in rows)] for heading in rows[0])
    return _table_width(map(_narrowest, columns)) <= console().width


def show_grid(
    title: str, header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[bool]
) -> None:
    """When room is short, headings wrap and words give way, but numbers and names stay whole."""
    header, cells = list(map(printable, header)), [list(map(printable, row)) for row in rows]
    columns = list(zip(header, *cells, strict=True))
    names = [n for n, heading in enumerate(header) if heading in _NAMES and not numeric[n]]
    say(title, "bold")
    if _table_width(max(map(cell_len, column)) for column in columns) <= console().width:
        console().print(_grid(header, cells, numeric, [None] * len(header)))
    elif widths := _widths(columns, numeric, names, console().width):
        console().print(_grid(header, cells, numeric, widths))
    else:
        _show_under_names(header, cells, numeric, names)
    say()


def _show_under_names(
    header: list[str], rows: list[list[str]], numeric: Sequence[bool], names: list[int]
) -> None:
    """Put the names on lines of their own, and the rest of their rows below them."""

    def rest(row: Sequence[T]) -> list[T]:
        return [value for column, value in enumerate(row) if column not in names]

    screen = console()
    columns = rest(list(zip(header, *rows, strict=True)))
    widths = _widths(columns, rest(numeric), [], screen.width - _INDENT)
    if columns:
        screen.print(Padding.indent(_grid(rest(header), [], rest(numeric), widths), _INDENT))
    for _, group in groupby(rows, itemgetter(*names)):
        first, *others = group
        for column in names:
            label = f"{header[column]}: " if len(names) > 1 else ""
            screen.print(Text(label + first[column]), overflow="fold")
        if columns:
            grid = _grid(rest(header), map(rest, (first, *others)), rest(numeric), widths)
            grid.show_header = False
            screen.print(Padding.indent(grid, _INDENT))


def _widths(
    columns: Sequence[Sequence[str]], numeric: Sequence[bool], names: Sequence[int], room: int
) -> list[int]:
    """Narrow the widest columns of words until the table fits. Empty if the names leave no room."""
    widths = list(map(_narrowest, columns))
    words = [n for n in range(len(columns)) if not (numeric[n] or n in names)]
    widths = [
        min(w, _WIDEST_NUMBER) if right else w for w, right in zip(widths, numeric, strict=True)
    ]
    least = _NARROWEST_WORDS if names else 1
    while _table_width(widths) > room and any(widths[n] > least for n in words):
        widths[max(words, key=widths.__getitem__)] -= 1
    return widths if _table_width(widths) <= room or not names else []


def _narrowest(column: Sequence[str]) -> int:
    heading, *values = column
    return max(map(cell_len, [*heading.split(), *values]), default=1)


def _table_width(widths: Iterable[int]) -> int:
    return sum(width + _GAP for width in widths) - _GAP


def _grid(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    numeric: Sequence[bool],
    widths: Sequence[int | None],
) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for name, right, width in zip(header, numeric, widths, strict=True):
        grid.add_column(
            Text(name), justify="right" if right else "left", overflow="fold", width=width
        )
    for row in rows:
        grid.add_row(*map(Text, row))
    return grid


def show_rows(title: str, rows: Sequence[dict[str, str]], *text_columns: str) -> None:
    """Print any rows under their keys. The first column and the `text_columns` align left."""
    if rows:
        first, *others = rows[0]
        numeric = [False, *(name not in text_columns for name in others)]
        show_grid(title, [first, *others], [list(row.values()) for row in rows], numeric)


def show_table(title: str, table: Table) -> None:
    if not table:
        say(f"{title}: none.\n")
        return
    if len(table[0]) > _MOST_COLUMNS:  # repeat the naming columns over as many tables as it takes
        names = [name for name in table[0] if name in _NAMING_COLUMNS]
        rest = [name for name in table[0] if name not in names]
        step = _MOST_COLUMNS - len(names) - 1
        for start in range(0, len(rest), step):
            shown = names + rest[start : start + step]
            show_table(title, [{name: row[name] for name in shown} for row in table])
        return
    header = [name.replace("_", " ") for name in table[0]]
    rows = [list(map(cell, row.values())) for row in table]
    show_grid(title, header, rows, numeric_columns(table))


def number(count: int | None) -> str:
    return "–" if count is None else f"{count:,}"


def print_table(
    title: str,
    table: Table,
    form: str,
    signature: str = "",
    limit: int | None = None,
    **beside: Table,
) -> None:
    """Print a table as `text`, `csv`, `markdown`, `latex` or `json`.

    Only JSON has room for other tables `beside` it.
    """
    table = table[:limit]
    if form == "text":
        show_table(title, table[: limit or MOST_ROWS])
        if signature:
            show_signature(signature)
        if limit is None and len(table) > MOST_ROWS:
            note(f"These are the first {MOST_ROWS} rows; --csv gives them all.")
    elif form == "json":
        print(json.dumps({"table": title, "signature": signature, "rows": table, **beside}))
    else:
        written = _WRITERS[form](table, signature)
        sys.stdout.write(printable(written) if sys.stdout.isatty() else written)
