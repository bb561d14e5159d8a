"""Which rows of a table are wanted."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from harness.analysis.corpus.mentions import Mentions
from harness.scoring.arrays import Flags, Ints

Rows = Iterator[dict[str, Any]]

COMMONEST = 20
"""Unless a phrase is named, this many of the commonest are given a trend or an estimate."""


class Filters(NamedTuple):
    theme: int | None
    phrase: list[int] | None
    """A phrase is given by its columns, one for each of its themes."""
    scope: str | None
    wording: str | None = None
    """This is the phrase as it was asked for."""

    def columns(self, mentions: Mentions) -> Flags:
        wanted = np.full(len(mentions.theme), self.phrase is None)
        wanted[self.phrase or []] = True
        return np.asarray(wanted & self.of_theme(mentions.theme))

    def of_theme(self, themes: Ints) -> Flags:
        return np.asarray((themes == self.theme) | (self.theme is None))

    def of_scope(self, mentions: Mentions, first: Ints, second: Ints) -> Flags:
        """A pair is within a theme, or across two, only if both its sides have one."""
        themed = np.maximum(first, second) < len(mentions.themes) - 1
        in_scope = (first == second) == (self.scope == "within")
        return np.asarray((themed & in_scope) | (not self.scope))
