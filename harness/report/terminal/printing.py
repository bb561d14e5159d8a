"""Printing text and tables, at most 100 columns wide."""

import json
import shutil
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from harness.analysis.rows import Table
from harness.report.export import cell, numeric_columns, to_csv, to_latex, to_markdown
from harness.runtime.progress import note, printable

WIDTH = 100
MOST_ROWS = 60
_MOST_COLUMNS = 8
_NAMING_COLUMNS = ("system", "theme", "view", "match", "k", "a", "b")
_WRITERS = {"csv": to_csv, "markdown": to_markdown, "latex": to_latex}


def console() -> Console:
    """Markup is off, so that brackets in a post or a name are printed as they are."""
    width = min(WIDTH, shutil.get_terminal_size((WIDTH, 0)).columns)
    return Console(width=width, markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str = "") -> None:
    console().print(Text(printable(text), style))


def show_grid(
    title: str, header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[bool]
) -> None:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    cells = [list(map(printable, row)) for row in rows]
    columns = list(zip(header, *cells, strict=True))
    fits = sum(max(map(len, column)) + 2 for column in columns) <= console().width
    for (name, *values), right in zip(columns, numeric, strict=True):
        # When room is short, headings wrap and words give way; numbers are never broken.
        needed = max(map(len, [*name.split(), *values]), default=1)
        grid.add_column(
            Text(printable(name)),
            justify="right" if right else "left",
            overflow="fold",
            width=min(needed, 24) if right and not fits else None,
        )
    for row in cells:
        grid.add_row(*map(Text, row))
    say(title, "bold")
    console().print(grid)
    say()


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


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    return f"${dollars:,.2f}" if dollars >= 1 or not dollars else f"${dollars:.4f}"


def number(count: int | None) -> str:
    return "–" if count is None else f"{count:,}"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else cell(p)


def print_table(
    title: str, table: Table, form: str, signature: str = "", limit: int | None = None
) -> None:
    """Print a table as `text`, `csv`, `markdown`, `latex` or `json`."""
    table = table[:limit]
    if form == "text":
        show_table(title, table[: limit or MOST_ROWS])
        if signature:
            say(signature, "dim")
        if limit is None and len(table) > MOST_ROWS:
            note(f"These are the first {MOST_ROWS} rows; --csv gives them all.")
    elif form == "json":
        print(json.dumps({"table": title, "signature": signature, "rows": table}))
    else:
        written = _WRITERS[form](table, signature)
        sys.stdout.write(printable(written) if sys.stdout.isatty() else written)
