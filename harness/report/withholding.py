"""Models sometimes answer with a sentence of the post. A publication must not carry those."""

import re

import numpy as np

from harness.experiment.result import Run
from harness.scoring.phrases import Numbering

MOST_WORDS, MOST_CHARACTERS = 5, 60
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{11}")  # Thai, Lao, Japanese and Chinese
_INFLECTIONS = ("passage", "passages", "passaged", "passaging")


class Withheld:
    """Maps a long prediction that earned nothing to a placeholder, which scores the same."""

    def __init__(self, run: Run) -> None:
        phrases = run.primary.phrases
        self._normaliser = phrases.normaliser
        credited = {phrases.forms[form] for form in np.unique(phrases.gold.form)}
        credited |= {row["predicted"] for row in run.inexact_matches}
        self._credited = set(map(self._normaliser.stem, credited))
        self._numbers = Numbering()
        self._forms: dict[str, Numbering] = {}

    def __call__(self, phrase: str) -> str:
        normal = self._normaliser.normal(phrase)
        long = normal.count(" ") >= MOST_WORDS or len(normal) > MOST_CHARACTERS
        unspaced = _UNSPACED.search("".join(filter(str.isalnum, normal)))
        if not (long or unspaced) or (stem := self._normaliser.stem(normal)) in self._credited:
            return phrase
        # Phrases that share a stem get placeholders that do, so that duplicates count as before.
        form = self._forms.setdefault(stem, Numbering())[normal]
        return f"withheld {_INFLECTIONS[form % len(_INFLECTIONS)]} {self._numbers[stem] + 1}"
