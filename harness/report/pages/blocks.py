"""What a page is made of. `assets/blocks.js` has a function that displays each kind of block.

A function here returns None if there is nothing to show, and None is left out wherever it stands.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from harness.analysis.rows import Row, Table
from harness.report.export import cell
from harness.report.figures.figure import NARROW, Figure
from harness.report.numbers import UNKNOWN, fixed, interval

Block = dict[str, Any] | None
Selection = dict[str, str]
"""This names an option for each of some filters. It is the query in the address of a list."""
Columns = Mapping[str, str | Callable[[Row], Any]]
"""Under each heading is the key of the column's values, or a function that gives a row's cell."""

MOST_ROWS = 200
# The widths in pixels at which charts are laid out. A page enlarges them a little if it has room.
_WIDTHS, _HALF_WIDTHS = (NARROW, 620, 880), (NARROW, 430)


@dataclass(slots=True)
class Link:
    text: str
    to: Selection


def link(value: Any, **filters: str) -> Link:
    """Link a name or a count to a list of posts. A count must be the one that the list states."""
    return Link(shown(value), filters)


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else fixed(value)
    return cell(value) or UNKNOWN


def interval_of(key: str) -> Callable[[Row], str]:
    """Make a column for the interval of `key`, whose ends are as in `f1_low` and `f1_high`."""
    return lambda row: interval(row[f"{key}_low"], row[f"{key}_high"])


def text(sentences: str) -> Block:
    return {"kind": "text", "text": sentences} if sentences else None


def table(
    title: str,
    rows: Table,
    caption: str = "",
    columns: Columns | None = None,
    *,
    most: int | None = None,
    rest: str = "",
) -> Block:
    """Show all the rows' columns, or else `columns`.

    A table with more than `most` rows is cut, and says that the command `rest` lists more.
    """
    if not rows:
        return None
    columns = columns or {_heading(key): key for key in rows[0]}
    if most and len(rows) > most:
        caption = f"{caption} These are the first {most:,} rows; {rest} lists more.".strip()
    cells = [[_cell(row, column) for column in columns.values()] for row in rows[:most]]
    return {"kind": "table", "title": title, "caption": caption, "head": [*columns], "rows": cells}


def chart(
    figure: Figure, select: Callable[[Row], Selection | None] | None = None, *, half: bool = False
) -> Block:
    """Show a figure across the page, or across `half` of it. `select` gives each row's link."""
    selections = [select and select(row) for row in figure.rows]
    widths = _HALF_WIDTHS if half else _WIDTHS
    return {
        "kind": "chart",
        "name": figure.name,
        "title": figure.title,
        "caption": figure.caption,
        "rows": figure.rows,
        "links": [Link("", selection) if selection else None for selection in selections],
        "layouts": [[width, figure.layout(width)] for width in widths],
    }


def chips(title: str, links: list[Link], caption: str = "") -> Block:
    return {"kind": "chips", "title": title, "caption": caption, "links": links} if links else None


def side_by_side(*blocks: Block) -> Block:
    return _group("sideBySide", blocks)


def folded(title: str, *blocks: Block) -> Block:
    """The blocks are hidden under the title until the reader opens them."""
    return _group("folded", blocks, title=title)


def folded_table(title: str, rows: Table, *details: Any, **limits: Any) -> Block:
    """This takes the arguments of `table`."""
    return folded(title, table("", rows, *details, **limits))


def menu(title: str, options: Mapping[str, Block]) -> Block:
    """The reader chooses which one of the blocks is shown."""
    if not any(options.values()):
        return None
    blocks = [[name, block or text("There are none.")] for name, block in options.items()]
    return {"kind": "menu", "title": title, "options": blocks}


def section(name: str, title: str, *blocks: Block) -> Block:
    """A section has a place in the navigation bar, and its `name` in the address."""
    return _group("section", blocks, name=name, title=title)


def links_in(part: Any) -> Iterator[Link]:
    """Find every link in a block, or in a list of blocks."""
    if isinstance(part, Link):
        yield part
    elif isinstance(part, dict | list):
        for child in part.values() if isinstance(part, dict) else part:
            yield from links_in(child)


def _group(kind: str, blocks: tuple[Block, ...], **fields: str) -> Block:
    present = [block for block in blocks if block]
    return {"kind": kind, "blocks": present, **fields} if present else None


def _heading(key: str) -> str:
    return key[:1].upper() + key[1:].replace("_", " ")


def _cell(row: Row, column: str | Callable[[Row], Any]) -> str | Link:
    value = row[column] if isinstance(column, str) else column(row)
    return value if isinstance(value, Link) else shown(value)
