"""Models sometimes answer with a sentence of the post. A publication must not carry those."""

import numpy as np

from harness.experiment.result import Run

LONGEST_PHRASE = 5  # words


class Withheld:
    """Maps a long prediction that earned nothing to a placeholder, which scores the same."""

    def __init__(self, run: Run) -> None:
        phrases = run.primary.phrases
        self._normaliser = phrases.normaliser
        credited = {phrases.forms[form] for form in np.unique(phrases.gold.form)}
        credited |= {row["predicted"] for row in run.inexact_matches}
        self._credited = set(map(self._normaliser.stem, credited))
        self._placeholders: dict[str, str] = {}

    def __call__(self, phrase: str) -> str:
        normal = self._normaliser.normal(phrase)
        if normal.count(" ") < LONGEST_PHRASE or self._normaliser.stem(normal) in self._credited:
            return phrase
        return self._placeholders.setdefault(normal, f"(withheld {len(self._placeholders) + 1})")
