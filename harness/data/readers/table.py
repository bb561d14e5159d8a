"""From a grid of cells to rows: find the header, pass over titles and empty rows."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from harness.data.readers import encoded_cells
from harness.data.readers.rows import MAX_BLANK_LINES, Row, blank, column_key
from harness.runtime.errors import InputError

HEADER_SEARCH_ROWS = 30

Grid = Iterable[tuple[str, Sequence[Any]]]


def header_likeness(cells: Sequence[Any], names: Collection[str]) -> tuple[int, bool]:
    """How many known names a row has; on a tie, a row of several cells beats a lone title."""
    filled = [column_key(str(cell)[:100]) for cell in cells if not blank(cell)]
    return len(set(filled).intersection(names)), len(filled) > 1


def rows(grid: Grid, names: Collection[str], source: Path) -> Iterator[Row]:
    filled = _filled(grid, source)
    top = list(islice(filled, HEADER_SEARCH_ROWS))
    if not top:
        return
    start = max(range(len(top)), key=lambda index: header_likeness(top[index][1], names))
    place, written = top[start]
    header = ["" if blank(cell) else str(cell).strip() for cell in written]
    for name, count in Counter(filter(None, header)).items():
        if count > 1:
            raise InputError(f"{source}, {place}: two columns are named {name!r}. Rename one.")
    first = next(n for n, name in enumerate(header) if name)  # before it, a frame's index
    unnamed = [n for n, name in enumerate(header) if n > first and not name]
    is_encoded = encoded_cells.is_encoded(header)
    for place, cells in chain(top[start + 1 :], filled):
        if not all(
            map(blank, [*cells[len(header) :], *(cells[n] for n in unnamed if n < len(cells))])
        ):
            raise InputError(
                f"{source}, {place} has a cell under no heading. Name its column; or, if it is "
                "part of another cell, put double quotes around that cell."
            )
        if cells != written:  # files joined end to end repeat their header
            fields = {name: cell for name, cell in zip_longest(header, cells) if name}
            yield Row(place, encoded_cells.decode(fields) if is_encoded else fields)


def _filled(grid: Grid, source: Path) -> Iterator[tuple[str, Sequence[Any]]]:
    empty = 0
    for entry in grid:
        empty = empty + 1 if all(map(blank, entry[1])) else 0
        if empty > MAX_BLANK_LINES:
            raise InputError(f"{source} has more than {MAX_BLANK_LINES:,} empty rows in a row.")
        if not empty:
            yield entry
