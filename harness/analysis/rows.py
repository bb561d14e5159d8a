"""A table is a list of plain rows, which can be printed, exported or made into a frame."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
Table = list[Row]


def frame(table: Table) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(table)
