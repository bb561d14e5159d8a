"""Reading CSV and TSV files, whose separator is detected."""

import csv
import io
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, TextIO

from harness.data.readers import table
from harness.data.readers.rows import MAX_RECORD_CHARACTERS, ReadOptions, Row, bounded_lines
from harness.runtime.errors import InputError
from harness.runtime.files import open_text

_SEPARATORS = ",;\t|"
_TOP_CHARACTERS = 65_536


def read(path: Path, options: ReadOptions) -> Iterator[Row]:
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    with open_text(path, options.encoding) as file:
        top = file.read(_TOP_CHARACTERS)
        separator = max(_SEPARATORS, key=lambda candidate: _score(top, candidate, options.names))
        file.seek(0)
        yield from table.rows(_grid(file, separator, options.quotes, path), options.names, path)


def _score(top: str, separator: str, names: Collection[str]) -> tuple[int, int]:
    """The right separator shows the most known names, and then the most rows of one width."""
    lines = csv.reader(io.StringIO(top, newline=""), delimiter=separator)
    grid = list(islice(filter(None, lines), table.HEADER_SEARCH_ROWS)) or [[]]
    header = max(grid, key=lambda cells: table.header_likeness(cells, names))
    same_width = sum(len(cells) == len(header) for cells in grid)
    known = table.header_likeness(header, names)[0]
    return known, same_width if known or len(header) > 1 else 0


def _grid(
    file: TextIO, separator: str, quotes: bool, path: Path
) -> Iterator[tuple[str, list[str]]]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    lines = csv.reader(
        bounded_lines(file, path),
        delimiter=separator,
        quoting=quoting,
        strict=True,
        skipinitialspace=True,
    )
    start = 1
    try:
        for cells in lines:
            if separator == "\t" and lines.line_num > start and _holds_several_rows(cells):
                raise csv.Error("one cell seems to hold several rows")
            yield f"line {start}", cells
            start = lines.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {start} cannot be read ({error}). A cell that opens with a double "
            "quote must close with one; if the file quotes no cells, pass --no-quotes."
        ) from None


def _holds_several_rows(cells: list[str]) -> bool:
    """After a stray quote, one cell has a whole row's tabs for each of its line ends."""
    return any(0 < cell.count("\t") == cell.count("\n") * (len(cells) - 1) for cell in cells)
