"""Reading Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from harness.data.readers import table
from harness.data.readers.rows import ReadOptions, Row
from harness.runtime.errors import InputError, suggest

EVERY_SHEET = "*"
MAX_UNPACKED_BYTES = 300_000_000
MAX_CELLS = 10_000_000  # This limits the rectangle that a sheet's cells span.
_FAR_CELL = re.compile(rb' r="([A-Z]{2,3}(?=\d)|[A-Z](?=\d{6}))(\d+)"')
_LAST_ROW = re.compile(rb'row r="(\d+)"')


def read(path: Path, options: ReadOptions) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with CalamineWorkbook.from_path(path) as book:
            if options.sheet not in (None, EVERY_SHEET, *book.sheet_names):
                hint = suggest(str(options.sheet), book.sheet_names)
                raise InputError(f"{path} has no sheet {options.sheet!r}. {hint}")
            grids = {}
            for name in book.sheet_names:
                if options.sheet in (None, EVERY_SHEET, name):
                    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                    grids[name] = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise InputError(f"{path} is not a readable workbook: {error}.") from None
    for name in _sheets_of_posts(grids, options, path):
        grid = ((f"sheet {name}, row {n}", cells) for n, cells in enumerate(grids[name], 1))
        for place, fields in table.rows(grid, options.names, path):
            yield Row(place, {column: _whole_number(cell) for column, cell in fields.items()})


def _sheets_of_posts(
    grids: dict[str, list[list[Any]]], options: ReadOptions, path: Path
) -> list[str]:
    def count_known_names(grid: list[list[Any]]) -> int:
        top = islice(grid, table.HEADER_SEARCH_ROWS)
        return max((table.header_likeness(cells, options.names)[0] for cells in top), default=-1)

    known_names = {name: count_known_names(grid) for name, grid in grids.items()}
    if options.sheet == EVERY_SHEET:
        return [name for name in known_names if known_names[name] > 0]
    best = [name for name in known_names if known_names[name] >= min(2, max(known_names.values()))]
    if len(best) > 1 and known_names[best[0]] > 0:
        raise InputError(f"{path} has several sheets of posts ({', '.join(best)}). Pass --sheet.")
    return best[:1]


def _whole_number(cell: Any) -> Any:
    """Excel keeps every number as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _check_size(path: Path) -> None:
    """A small file can unpack to gigabytes, or put one cell so far out that its grid would."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB. "
                "Save it as CSV."
            )
        for name in archive.namelist():
            sheet = archive.read(name)
            far = _FAR_CELL.findall(sheet) if "worksheets/" in name else []
            rows = [*(row for _, row in far), *_LAST_ROW.findall(sheet, sheet.rfind(b"row r="))]
            width = max((_column_number(letters) for letters, _ in far), default=0)
            if width and width * max(map(int, rows)) > MAX_CELLS:
                raise InputError(
                    f"A sheet of {path} spans more than the limit of {MAX_CELLS:,} cells. Delete "
                    "any stray cell far from the table, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
