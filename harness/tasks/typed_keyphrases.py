"""The task of listing a post's keyphrases, each with its theme."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from harness.data.post import Keyphrase, Post
from harness.data.schema import Schema, Theme
from harness.data.theme_names import ThemeNames
from harness.data.themes import ThemeIndex
from harness.prompting.replies import Parsed, reply_schema
from harness.prompting.themed.replies import ThemedReader
from harness.runtime.errors import InputError, suggest
from harness.tasks.keyphrases import KeyphraseTask
from harness.text.normal import Normaliser


class ExamplePhrase(str):
    """A phrase of an example. Templates use it as a string, and `answer` also shows its theme."""

    theme: str


class TypedKeyphraseTask(KeyphraseTask):
    """A phrase is right only if it has the theme that the gold gives it."""

    causes = ("wrong_theme", "other_theme", *KeyphraseTask.causes)
    tables = ("themes", "confusion")

    @property
    def themes(self) -> list[str]:
        return list(self.schema.themes)

    def reply_schema(self, reasoning: bool, choices: tuple[str, ...]) -> dict[str, Any]:
        return _reply_schema(self.field, tuple(self.themes), reasoning, choices)

    def parse(self, text: str, finish: str) -> Parsed:
        return self._reader.parse(text, finish)

    def gold(self, post: Post) -> list[Keyphrase]:
        return [
            replace(phrase, theme=theme)
            for phrase in post.keyphrases or ()
            for theme in self._themes_of(phrase) or [None]
        ]

    def checked_gold(self, posts: list[Post], others: Sequence[Post] = ()) -> list[Post]:
        marked = (
            (self.normaliser.normal(phrase.text), phrase.theme)
            for post in (*posts, *others)
            for phrase in self.gold(post)
        )
        index = ThemeIndex(self.schema, self.normaliser, marked)
        return [
            post.model_copy(update={"keyphrases": tuple(self._completed(post, index))})
            for post in posts
        ]

    def example_phrases(self, post: Post) -> list[str]:
        """A phrase whose theme is unknown is left out, or it would teach a model to give none."""
        phrases: list[str] = []
        for text, theme in dict.fromkeys((p.text, p.theme) for p in self.gold(post)):
            if theme:
                phrases.append(phrase := ExamplePhrase(text))
                phrase.theme = theme
        return phrases

    def in_words(self, phrase: str, theme: str | None) -> str:
        return f"{phrase} ({theme})" if theme else phrase

    def _reply_value(self, answer: Sequence[Any]) -> list[Any]:
        return [{"text": phrase.text, "theme": phrase.theme} for phrase in self._shown(answer)]

    def _reply_line(self, answer: Sequence[Any]) -> str:
        return "; ".join(self.in_words(phrase.text, phrase.theme) for phrase in self._shown(answer))

    def _shown(self, answer: Sequence[Any]) -> Iterable[Keyphrase]:
        """A template may also write an example itself, with mappings or the schema's phrases."""
        for phrase in answer:
            fields = phrase if isinstance(phrase, dict) else {"text": phrase}
            text = str(fields.get("text", ""))
            theme = fields.get("theme") or getattr(phrase, "theme", None)
            if not (themes := [theme] if theme else self._themes_of(Keyphrase(text))):
                raise ValueError(
                    f"the example's phrase {text!r} has no theme. Write it as "
                    '{"text": ..., "theme": ...}'
                )
            yield from (Keyphrase(text, theme) for theme in themes)

    def _extracted_themes(self, form: str, chosen: str | None, index: ThemeIndex) -> Sequence[str]:
        return [chosen] if chosen else []

    def _themes_of(self, phrase: Keyphrase) -> tuple[str, ...]:
        """A gold phrase's own theme, or else those that the schema lists it under."""
        marked = self._names.find(phrase.theme or "")
        return self._listed.of_typed_gold(self.normaliser.normal(phrase.text), marked)

    def _completed(self, post: Post, index: ThemeIndex) -> Iterable[Keyphrase]:
        for phrase in post.keyphrases or ():
            form, themes = self.normaliser.normal(phrase.text), self._themes_of(phrase)
            if phrase.theme and not themes:
                raise InputError(
                    f"Post {post.id!r} gives {phrase.text!r} the theme {phrase.theme!r}, which the "
                    f"schema lacks. Add it to the schema. {suggest(phrase.theme, self.themes)}"
                )
            if form and not (themes := themes or index.of(form)):
                raise InputError(
                    f"--typed needs a theme for each gold phrase, and {phrase.text!r} in post "
                    f"{post.id!r} has none. Give it one, or list it under a theme in the schema."
                )
            yield from (replace(phrase, theme=theme) for theme in themes)

    @cached_property
    def _names(self) -> ThemeNames:
        return ThemeNames(self.themes)

    @cached_property
    def _listed(self) -> ThemeIndex:
        return ThemeIndex(self.schema, self.normaliser)

    @cached_property
    def _reader(self) -> ThemedReader:
        return ThemedReader(self.themes)


def with_gold_themes(schema: Schema, posts: Iterable[Post]) -> Schema:
    """The schema, with the themes that the gold is marked with if it has none of its own."""
    if schema.themes:
        return schema
    marked = {("", phrase.theme) for post in posts for phrase in post.keyphrases or ()}
    if not (names := ThemeIndex(schema, Normaliser(), marked).names):
        raise InputError(
            "--typed needs themes to choose from, and there are none. List them under `themes` in "
            '--schema, or give the labelled posts\' phrases as {"text": ..., "theme": ...}.'
        )
    return schema.model_copy(update={"themes": dict.fromkeys(names, Theme())})


@lru_cache(8)  # The result is shared between requests, so it must never be changed.
def _reply_schema(
    field: str, themes: tuple[str, ...], reasoning: bool, choices: tuple[str, ...]
) -> dict[str, Any]:
    """The schema of a plain reply, with an object of `text` and `theme` in place of each string."""
    plain = reply_schema(field, choices, several=True, reasoning=reasoning)
    phrases = plain["properties"][field]
    properties = {"text": phrases["items"], "theme": {"type": "string", "enum": list(themes)}}
    phrase = plain | {"properties": properties, "required": list(properties)}
    return plain | {"properties": plain["properties"] | {field: phrases | {"items": phrase}}}
