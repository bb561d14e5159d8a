"""A table for a paper, before it is written as LaTeX, Markdown or CSV."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from harness.analysis.rows import Row, Table
from harness.data.curation.flow import Flow
from harness.report.export import markdown_text
from harness.report.numbers import UNKNOWN, fixed, interval

DAGGER = "†"


class Marked(NamedTuple):
    text: str
    bold: bool = False
    dagger: bool = False


class Column(NamedTuple):
    heading: str
    cell: Callable[[Row], str | Marked]
    numeric: bool = True
    group: str = ""
    """Neighbours with the same group share it as a heading above theirs."""


class PaperTable(NamedTuple):
    name: str
    caption: str
    columns: Sequence[Column]
    rows: Table
    """The CSV file has these as they are, with every field and at full precision."""

    def cells(self) -> list[list[Marked]]:
        contents = ([column.cell(row) for column in self.columns] for row in self.rows)
        return [[Marked(c) if isinstance(c, str) else c for c in row] for row in contents]


def words(heading: str, key: str, absent: str = UNKNOWN) -> Column:
    return Column(heading, lambda row: absent if row[key] is None else str(row[key]), False)


def number(heading: str, key: str, form: Callable[[Any], str] = fixed, group: str = "") -> Column:
    return Column(heading, lambda row: form(row[key]), group=group)


def count(heading: str, key: str) -> Column:
    return number(heading, key, lambda value: UNKNOWN if value is None else f"{value:,}")


def bounds(prefix: str = "", form: Callable[[float], str] = fixed) -> Column:
    low, high = f"{prefix}low", f"{prefix}high"
    return Column("95% interval", lambda row: interval(row[low], row[high], form) or UNKNOWN)


def yes_or_no(heading: str, key: str) -> Column:
    return Column(heading, lambda row: "yes" if row[key] else "no", False)


def markdown_table(table: PaperTable) -> str:
    headings = [f"{c.heading} ({c.group})" if c.group else c.heading for c in table.columns]
    rows = [
        list(map(markdown_text, headings)),
        ["--:" if column.numeric else ":--" for column in table.columns],
        *(list(map(_markdown_cell, row)) for row in table.cells()),
    ]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([*lines, "", markdown_text(table.caption), ""])


def _markdown_cell(cell: Marked) -> str:
    text = markdown_text(cell.text)
    return (f"**{text}**" if cell.bold else text) + DAGGER * cell.dagger


def flow_table(flow: Flow | None) -> PaperTable:
    rows = [{"reason": "read", "removed": 0, "remaining": flow.read}, *flow.rows()] if flow else []
    columns = [words("Step", "reason"), count("Removed", "removed"), count("Left", "remaining")]
    return PaperTable("flow", "The posts that each step of curation removed.", columns, rows)
