"""An alignment as the report lists it: a row for each predicted phrase and for each miss."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from harness.analysis.attribute_scores import Outcome, attribute_outcomes, scored_names
from harness.analysis.causes import Cause
from harness.analysis.typed_themes import NO_MATCH, TypedThemes
from harness.analysis.wins import post_scores
from harness.data.themes import theme_name
from harness.report.pages.filters import Filter
from harness.report.pages.vocabulary import Vocabulary
from harness.report.run import Run
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Ints, Numbering, places

OUTCOMES = ("hit", "spurious", "missed")
ATTRIBUTE_REMARKS: dict[Outcome, str] = {
    (False, False): "",
    (True, True): "yes",
    (False, True): "yes, gold: no",
    (True, False): "no, gold: yes",
    (False, None): "",
    (True, None): "unknown, gold: yes",
}
"""What the page says of a hit's attribute. A filter's column has the outcome's position here."""


def scoring_name(match: str, k: str) -> str:
    return f"{match} at {k}"


def cell_name(gold: str | None, predicted: str | None) -> str:
    """Name a cell of a confusion matrix."""
    return f"gold {theme_name(gold)}, predicted {theme_name(predicted)}"


class Cases:
    """The rows are in order of answer. Only the run's first alignment is audited for causes."""

    def __init__(self, run: Run, alignment: Alignment) -> None:
        self._run, self.alignment = run, alignment
        self._audit = run.audit if alignment is run.primary else None
        self._missed = series, golds = np.nonzero(~alignment.found)
        answers_of_misses = series * alignment.shape[1] + alignment.gold.owner[golds]
        answers = np.concatenate([alignment.predicted.owner, answers_of_misses])
        self._order = np.argsort(answers, kind="stable")
        self.answer = answers[self._order]
        self.filters = {"outcome": self._outcome_filter()}
        """The filters carry everything that the page shows of a row, except its words and span."""
        if self._audit:
            self.filters["cause"] = self._cause_filter()
            self.filters |= self._attribute_filters()
        if self._audit or alignment.typed:
            self.filters["theme"] = self._theme_filter()
        if self._audit and alignment.typed:
            self.filters["confusion"] = self._confusion_filter()

    def column(self, of_predicted: Ints, of_gold: Ints | int) -> Ints:
        """Give each row its value. Those of the gold may have a row for each series."""
        of_misses = np.broadcast_to(of_gold, self.alignment.found.shape)[self._missed]
        return np.asarray(np.concatenate([of_predicted, of_misses])[self._order])

    def columns(self, vocabulary: Vocabulary) -> dict[str, Ints]:
        """Say which phrase each row is, where it stands, and what other gold phrase it resembles.

        `position` counts from 0 in the answer's phrases, or from -1 downwards in the post's gold.
        It takes far less room than a spelling's number would, at every match and k.
        """
        alignment, phrases = self.alignment, self.alignment.phrases
        predicted, gold = alignment.predicted, alignment.gold
        in_answer = places(phrases.predicted.owner)[predicted.row]
        in_post = places(phrases.gold.owner)[gold.row]
        related = self._audit.causes.related if self._audit else alignment.partner
        related_spelling = np.append(vocabulary.gold[gold.row], -1)[related]
        differs = np.append(gold.form, -1)[related] != predicted.form
        columns = {
            "position": self.column(in_answer, -1 - in_post),
            "related": self.column(np.where(differs, related_spelling, -1), -1),
        }
        if self.alignment.typed:
            gold_theme = TypedThemes(self.alignment, self._run.scoring).sets.gold
            columns["relatedTheme"] = self.column(np.append(gold_theme, -1)[related], -1)
        if self.alignment.by_span:
            columns["start"] = self.column(predicted.start, gold.start)
            columns["end"] = self.column(predicted.end, gold.end)
        return columns

    def phrase_filter(self, predicted: Collection[str], missed: Collection[str]) -> Filter:
        """Make a filter for some normal forms that were predicted, and some that were missed."""
        alignment, numbers = self.alignment, Numbering()
        sides = []
        for wanted, column in ((predicted, alignment.predicted), (missed, alignment.gold)):
            codes = [numbers[form] if form in wanted else -1 for form in alignment.phrases.forms]
            sides.append(np.array(codes, np.int32)[column.form])
        return Filter.of_names("Phrase", "phrase", numbers, self.column(*sides))

    @cached_property
    def post_scores(self) -> dict[str, Ints]:
        return post_scores(self.alignment, self._run.scoring.metric)

    def _outcome_filter(self) -> Filter:
        hit, spurious, missed = range(len(OUTCOMES))
        options = {name: [number] for number, name in enumerate(OUTCOMES)}
        column = self.column(np.where(self.alignment.hit, hit, spurious), missed)
        return Filter("Outcome", "phrase", options | {"predicted": [hit, spurious]}, column)

    def _cause_filter(self) -> Filter:
        causes = self._run.audit.causes
        options = {cause.key: [int(cause)] for cause in Cause if cause}
        return Filter("Cause", "phrase", options, self.column(causes.predicted, causes.gold))

    def _attribute_filters(self) -> dict[str, Filter]:
        names = scored_names(self.alignment)
        codes = {outcome: code for code, outcome in enumerate(ATTRIBUTE_REMARKS)}
        columns = {name: np.full(len(self.alignment.hit), -1) for name in names}
        for row, name, outcome in attribute_outcomes(self.alignment, names):
            columns[name][row] = codes[outcome]
        options = {
            "matched": list(codes.values()),
            "yes in the gold": [code for (gold, _), code in codes.items() if gold],
            "unknown": [code for (_, value), code in codes.items() if value is None],
            "wrong": [codes[True, False], codes[False, True]],
        }
        return {
            f"attribute:{name}": Filter(name, "phrase", options, self.column(column, -1))
            for name, column in columns.items()
        }

    def _theme_filter(self) -> Filter:
        themes = (
            self._audit.themes if self._audit else TypedThemes(self.alignment, self._run.scoring)
        )
        predicted, gold, members = themes.sets
        column = self.column(predicted, gold)
        is_used = np.bincount(column, minlength=len(members)) @ members
        options = {
            theme_name(name): np.flatnonzero(members[:, number])
            for number, name in enumerate(themes.names)
            if name or is_used[number]
        }
        return Filter("Label" if self._run.task.labels else "Theme", "phrase", options, column)

    def _confusion_filter(self) -> Filter:
        """A miss that is paired with a prediction is counted with it, and is in no cell itself."""
        themes = self._run.audit.typed_themes
        names, (gold_themes, unpaired) = [*themes.names, NO_MATCH], themes.counterparts
        size = len(names)
        cells = self.column(
            gold_themes % size * size + themes.sets.predicted,
            np.where(unpaired, themes.sets.gold * size + size - 1, -1),
        )
        options = {
            cell_name(names[cell // size], names[cell % size]): [cell]
            for cell in np.unique(cells[cells >= 0]).tolist()
        }
        return Filter("Confusion", "phrase", options, cells)
