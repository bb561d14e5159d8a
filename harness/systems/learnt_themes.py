"""The theme that the training posts most often give a phrase."""

from collections import Counter, defaultdict
from dataclasses import replace

from harness.data.prediction import Prediction
from harness.systems.base import Context


class LearntThemes:
    """A phrase that is no label gets the theme of the labels with its stems, or the commonest."""

    def __init__(self, context: Context) -> None:
        self._normaliser, task = context.task.normaliser, context.task
        counts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for post in context.train if task.themes else ():
            for phrase in task.gold(post):
                if phrase.theme:
                    for key in self._keys(phrase.text):
                        counts[key][phrase.theme] += 1
        self._themes = {key: themes.most_common(1)[0][0] for key, themes in counts.items()}

    def added_to(self, answer: Prediction) -> Prediction:
        if not self._themes:
            return answer
        return replace(answer, themes=tuple(map(self._theme, answer.keyphrases)))

    def _theme(self, phrase: str) -> str:
        return next(self._themes[key] for key in self._keys(phrase) if key in self._themes)

    def _keys(self, phrase: str) -> list[tuple[str, ...]]:
        """The groups of labels that a phrase belongs to, from itself alone to all of them."""
        form = self._normaliser.normal(phrase)
        return [("form", form), ("stems", self._normaliser.stemmed(form)), ()]
