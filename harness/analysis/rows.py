"""Results as plain rows, which print, export and become frames alike."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

Table = list[dict[str, Any]]


def frame(table: Table) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(table)
