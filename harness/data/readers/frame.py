"""A pandas frame."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from harness.data.readers.rows import Row

if TYPE_CHECKING:
    import pandas as pd


def read(frame: "pd.DataFrame") -> Iterator[Row]:
    if any(name and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    names = list(map(str, frame.columns))
    cells = frame.astype(object).where(frame.notna(), None)
    for number, row in enumerate(cells.itertuples(index=False, name=None), 1):
        yield Row(f"row {number}", dict(zip(names, map(_plain, row), strict=True)))


def _plain(cell: Any) -> Any:
    """NumPy's arrays and scalars as Python's own."""
    return cell.tolist() if hasattr(cell, "tolist") else cell
