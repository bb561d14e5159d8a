"""Themes for the phrases of a system that gives none, in a run that asks for them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from harness.data.prediction import Prediction
from harness.data.theme_names import ThemeNames
from harness.data.themes import ThemeIndex
from harness.runtime.extras import require
from harness.systems.base import Context, System
from harness.text.embeddings import DEFAULT_ENCODER, Encoder, Vectors, unit

_SCHEMA, _EMBEDDING = "the schema's terms", "the nearest theme by embedding"
ANY_SOURCE = f"{_SCHEMA}, or else {_EMBEDDING}"
_BRACKETED_END = re.compile(r"(.+)[(\[]([^()\[\]]+)[)\]]")


class ThemeGuesser:
    """A phrase gets the theme that the schema lists it under, or else the nearest by embedding.

    It reads no labelled post, so an unsupervised system stays unsupervised.
    """

    def __init__(self, system: System, context: Context) -> None:
        self._task, self._cache = context.task, context.cache
        self._encoder_name = context.scoring.encoder or DEFAULT_ENCODER
        self._themes = context.task.themes
        self._name, self._guesses = system.name, bool(self._themes) and not system.gives_themes
        self._names = ThemeNames(self._themes)
        self._methods: set[str] = set()

    @property
    def source(self) -> str | None:
        """Where the themes that were guessed so far came from, in words."""
        return ANY_SOURCE if len(self._methods) > 1 else next(iter(self._methods), None)

    def complete(self, answers: list[Prediction]) -> list[Prediction]:
        """The answers with any guessed themes, and with the others spelt as the schema has them."""
        if not self._themes:
            return answers
        answers = list(map(self._with_written_themes, answers))
        guessed = self._guess(
            phrase.text
            for answer in answers
            if self._guesses and not answer.provisional
            for phrase in answer.phrases
            if not phrase.theme
        )
        written = {theme for answer in answers for theme in answer.themes if theme}
        spelt = {theme: self._names.find(theme) or theme for theme in written}
        completed = []
        for answer in answers:
            themes = tuple(
                spelt[p.theme] if p.theme else guessed.get(p.text) for p in answer.phrases
            )
            completed.append(replace(answer, themes=themes) if any(themes) else answer)
        return completed

    def _with_written_themes(self, answer: Prediction) -> Prediction:
        """A cell of a table can give a theme only in the phrase's text, as `nausea (symptom)`."""
        if not any(text.endswith((")", "]")) for text in answer.keyphrases):
            return answer
        phrases = []
        for phrase in answer.phrases:
            parts = None if phrase.theme else _BRACKETED_END.fullmatch(phrase.text)
            theme = parts and self._names.find(parts[2])
            phrases.append(
                replace(phrase, text=parts[1].strip(), theme=theme) if parts and theme else phrase
            )
        return answer.with_phrases(phrases)

    def _guess(self, phrases: Iterable[str]) -> dict[str, str]:
        forms = {phrase: self._task.normaliser.normal(phrase) for phrase in dict.fromkeys(phrases)}
        themes = {form: listed[0] for form in forms.values() if (listed := self._listed.of(form))}
        if themes:
            self._methods.add(_SCHEMA)
        if unlisted := [form for form in dict.fromkeys(forms.values()) if form not in themes]:
            self._methods.add(_EMBEDDING)
            themes |= zip(unlisted, self._nearest(unlisted), strict=True)
        return {phrase: themes[form] for phrase, form in forms.items()}

    def _nearest(self, forms: Sequence[str]) -> list[str]:
        if len(self._themes) == 1:
            return self._themes * len(forms)
        nearest = (self._embed(forms) @ self._centres.T).argmax(axis=1)
        return [self._themes[number] for number in nearest]

    @cached_property
    def _listed(self) -> ThemeIndex:
        return ThemeIndex(self._task.schema, self._task.normaliser)

    @cached_property
    def _embed(self) -> Encoder:
        require("embed", f"{self._name} gives no themes, and finding the nearest one")
        return Encoder(self._encoder_name, self._cache)

    @cached_property
    def _centres(self) -> Vectors:
        """For each theme, the mean direction of its name, its definition and its terms."""
        texts = (
            list(filter(None, [name.replace("_", " "), theme.definition, *theme.keyphrases]))
            for name, theme in self._task.schema.themes.items()
        )
        return unit(np.stack([self._embed(of_theme).mean(axis=0) for of_theme in texts]))
