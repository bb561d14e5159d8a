"""Writing cases as a spreadsheet, for a judge who does not use the page."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from harness.data.judgements.sheet import KEY, row_key
from harness.data.readers.encoded_cells import escape_formula
from harness.results.results import Results
from harness.review.session import VERDICTS_FOR, Case
from harness.runtime.errors import InputError
from harness.runtime.files import create

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_LONGEST_CELL = 32_000  # Excel allows 32,767 characters, and counts an emoji as two.
_WIDTHS = {"post": 70, "gold_phrases": 28, "phrase": 24, "gold": 24}
INSTRUCTIONS = (
    "Each row asks about one phrase of one post. Answer in the verdict column, or leave it empty.",
    "Where the kind is predicted, a system gave the phrase and the gold does not have it:",
    "  correct: the phrase is right, and the gold lacks it.",
    "  same: it says what one of the gold phrases says. Copy that phrase into the gold column.",
    "  wrong: it is wrong.",
    "Where the kind is gold, a system missed a gold phrase:",
    "  correct: the gold phrase is right.",
    "  remove: the gold phrase is wrong.",
    "If the rows are a random sample, work from the top down. You may then stop at any row.",
)


def write_sheet(path: Path, run: Results, cases: Sequence[Case], by: str = "") -> None:
    if path.suffix.lower() not in (*_SEPARATORS, ".xlsx"):
        raise InputError(f"A sheet to fill in is a .csv, .tsv or .xlsx file, which {path} is not.")
    if path.exists():
        raise InputError(f"{path} already exists, and may hold verdicts. Choose another name.")
    if not cases:
        raise InputError("There is nothing left to judge, so no sheet was written.")
    rows = [_row(run, case, by) for case in cases]
    with create(path) as file:
        if separator := _SEPARATORS.get(path.suffix.lower()):
            _write_text(file, rows, separator)
        else:
            _write_workbook(file, rows, cases)


def _row(run: Results, case: Case, by: str) -> dict[str, str]:
    """Return a case's row. Its gold is uncorrected, so it reveals no other judge's verdict."""
    gold = dict.fromkeys(run.task.in_words(p.text, p.theme) for p in run.task.gold(case.post))
    return {
        "id": case.post.id,
        "post": _fitted(case.post.content),
        "gold_phrases": _fitted("; ".join(gold)),
        "kind": case.kind,
        "phrase": _fitted(case.phrase),
        **({"theme": case.theme or ""} if run.scoring.typed else {}),
        "verdict": "",
        "gold": "",
        "by": by,
        KEY: row_key(case.post, case.phrase, case.theme),
    }


def _fitted(text: str) -> str:
    """Cut a text to fit a cell. Excel would spill a longer one into the next rows."""
    units = text.replace("\t", " ").encode("utf-16-le", "replace")
    kept = units[: 2 * _LONGEST_CELL].decode("utf-16-le", "ignore")
    return kept if len(units) <= 2 * _LONGEST_CELL else f"{kept} [cut here to fit the cell]"


def _write_text(file: BinaryIO, rows: list[dict[str, str]], separator: str) -> None:
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(rows[0])
    writer.writerows(map(escape_formula, row.values()) for row in rows)
    text.detach()


def _write_workbook(file: BinaryIO, rows: list[dict[str, str]], cases: Sequence[Case]) -> None:
    import xlsxwriter

    header = list(rows[0])
    verdict = header.index("verdict")
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Cases")
        as_text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        for column, name in enumerate(header):
            sheet.set_column(
                column, column, _WIDTHS.get(name, 11), as_text, {"hidden": name == KEY}
            )
        sheet.write_row(0, 0, header, book.add_format({"bold": True}))
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row.values()):
                if cell:
                    sheet.write_string(number, column, cell, as_text)
        # One list serves every row, since sorting the rows does not move their lists.
        verdicts = dict.fromkeys(name for case in cases for name in VERDICTS_FOR[case.kind])
        choices = {"validate": "list", "source": list(verdicts)}
        sheet.data_validation(1, verdict, len(rows), verdict, choices)
        sheet.autofilter(0, 0, len(rows), len(header) - 1)
        sheet.freeze_panes(1, 0)
        book.add_worksheet("Instructions").write_column(0, 0, INSTRUCTIONS)
