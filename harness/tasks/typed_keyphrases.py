"""The task of listing a post's keyphrases, each with its theme."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from harness.data.post import Keyphrase, Post
from harness.data.schema import Schema, Theme
from harness.data.theme_names import ThemeNames
from harness.data.themes import ThemeIndex
from harness.prompting.attributed.replies import AttributedThemedReader
from harness.prompting.replies import Reader
from harness.prompting.themed.replies import ThemedReader
from harness.runtime.errors import InputError, suggest
from harness.tasks.keyphrases import KeyphraseTask
from harness.text.normal import Normaliser


class TypedKeyphraseTask(KeyphraseTask):
    """A phrase is right only if it has the theme that the gold gives it."""

    title = "Typed keyphrase extraction"
    causes = ("wrong_theme", "other_theme", *KeyphraseTask.causes)
    tables = ("themes", "confusion")

    @property
    def themes(self) -> list[str]:
        return list(self.schema.themes)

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

    def in_words(self, phrase: str, theme: str | None) -> str:
        return f"{phrase} ({theme})" if theme else phrase

    def _shown_themes(self, text: str, theme: str | None) -> Sequence[str | None]:
        """A phrase that a template writes itself may have its theme from the schema."""
        if themes := [theme] if theme else self._themes_of(Keyphrase(text)):
            return themes
        raise ValueError(
            f"the example's phrase {text!r} has no theme. Write it as "
            '{"text": ..., "theme": ...}'
        )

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
    def _reader(self) -> Reader:
        if attributes := list(self.schema.attributes):
            return AttributedThemedReader(self.themes, attributes)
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
