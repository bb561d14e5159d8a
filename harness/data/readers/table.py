"""Turning a grid of cells or a pandas frame into rows. Titles and empty rows are skipped."""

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
    """Count the known names in a row. On a tie, a row of several cells beats a lone title."""
    filled = [column_key(str(cell)[:100]) for cell in cells if not blank(cell)]
    return len(set(filled).intersection(names)), len(filled) > 1


def rows(grid: Grid, names: Collection[str], source: Path) -> Iterator[Row]:
    filled = _non_empty_rows(grid, source)
    top = list(islice(filled, HEADER_SEARCH_ROWS))
    if not top:
        return
    start = max(range(len(top)), key=lambda index: header_likeness(top[index][1], names))
    place, header_cells = top[start]
    header = ["" if blank(cell) else str(cell).strip() for cell in header_cells]
    for name, count in Counter(filter(None, header)).items():
        if count > 1:
            raise InputError(f"{source}, {place}: two columns are named {name!r}. Rename one.")
    first = next(n for n, name in enumerate(header) if name)  # A frame's index comes first.
    unnamed = [n for n, name in enumerate(header) if n > first and not name]
    is_encoded = encoded_cells.is_encoded(header)
    for place, cells in chain(top[start + 1 :], filled):
        headless = cells[len(header) :]
        if unnamed:
            headless = [*headless, *(cells[n] for n in unnamed if n < len(cells))]
        if headless and not all(map(blank, headless)):
            raise InputError(
                f"{source}, {place} has a cell under no heading. Name its column; or, if it is "
                "part of another cell, put double quotes around that cell."
            )
        if cells != header_cells:  # Files joined end to end repeat their header.
            fields = {name: cell for name, cell in zip_longest(header, cells) if name}
            yield Row(place, encoded_cells.decode(fields) if is_encoded else fields)


def frame_rows(frame: Any) -> Iterator[Row]:
    """NumPy's arrays and scalars in the frame's cells become Python's lists and numbers."""
    if any(name and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    names = list(map(str, frame.columns))
    grid = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    for number, row in enumerate(grid, 1):
        cells = (cell.tolist() if hasattr(cell, "tolist") else cell for cell in row)
        yield Row(f"row {number}", dict(zip(names, cells, strict=True)))


def _non_empty_rows(grid: Grid, source: Path) -> Iterator[tuple[str, Sequence[Any]]]:
    empty = 0
    for entry in grid:
        empty = empty + 1 if all(map(blank, entry[1])) else 0
        if empty > MAX_BLANK_LINES:
            raise InputError(f"{source} has more than {MAX_BLANK_LINES:,} empty rows in a row.")
        if not empty:
            yield entry
