"""The task of listing a post's keyphrases."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, ClassVar

from harness.data import wordings
from harness.data.attributes import Attributes, attributes_in, value_of
from harness.data.post import Keyphrase, Post
from harness.data.prediction import Prediction
from harness.data.themes import ThemeIndex
from harness.prompting.attributed.replies import AttributedReader
from harness.prompting.replies import Parsed, Reader, detailed_reply_schema, reply_schema
from harness.tasks.base import Task
from harness.text.wordings import Wording


class ExamplePhrase(str):
    """A phrase of an example. Templates use it as a string, and `answer` shows its details too."""

    theme: str | None = None
    attributes: Attributes = ()


class KeyphraseTask(Task):
    title = "Keyphrase extraction"
    predicts, field = "phrases", "keyphrases"
    causes: ClassVar[tuple[str, ...]] = (
        "near_duplicate", "too_broad", "too_narrow", "synonym", "copied", "not_in_post", "not_key",
        "variant", "boundary", "failed_reply", "absent", "passed_over",
    )  # fmt: skip

    def reply_schema(self, reasoning: bool, choices: tuple[str, ...]) -> dict[str, Any]:
        themes, attributes = tuple(self.themes), tuple(self.schema.attributes.items())
        if not (themes or attributes):
            return reply_schema(self.field, choices, several=True, reasoning=reasoning)
        return detailed_reply_schema(self.field, choices, themes, attributes, reasoning=reasoning)

    def parse(self, text: str, finish: str) -> Parsed:
        return self._reader.parse(text, finish)

    def example_phrases(self, post: Post) -> list[str]:
        """List an example's phrases, with the themes and attributes that are asked for.

        A phrase that lacks its theme is left out, because it would teach a model to give none.
        """
        if not (self.themes or self.schema.attributes):
            return super().example_phrases(post)
        phrases: list[str] = []
        details = ((p.text, p.theme, self._defined(p.attributes)) for p in self.gold(post))
        for text, theme, attributes in dict.fromkeys(details):
            if theme or not self.themes:
                phrases.append(phrase := ExamplePhrase(text))
                phrase.theme, phrase.attributes = theme, attributes
        return phrases

    def final_answer(self, prediction: Prediction, k: int | None) -> Prediction:
        """Keep the first wording of each normal form.

        A phrase is kept again for each mention that has other offsets or other attributes.
        """
        ranked = prediction.answer if prediction.decided and not k else prediction.keyphrases
        forms, size = map(self.normaliser.normal, ranked), k or prediction.cut
        if not prediction.has_details:
            first: dict[str, str] = {}
            for form, text in zip(forms, ranked, strict=True):
                if len(first) == size:
                    break
                if form:
                    first.setdefault(form, text)
            return Prediction(tuple(first.values()))
        distinct: dict[Keyphrase, str] = {}
        for form, phrase in zip(forms, prediction.phrases, strict=False):
            if form:
                theme = phrase.theme if self.themes else None
                distinct.setdefault(replace(phrase, text=form, theme=theme), phrase.text)
        kept = list(dict.fromkeys((phrase.text, phrase.theme) for phrase in distinct))[:size]
        return Prediction().with_phrases(
            replace(p, text=text) for p, text in distinct.items() if (p.text, p.theme) in kept
        )

    def extracted(self, answer: Prediction, post: Post, themes: ThemeIndex) -> dict[str, Any]:
        """Write a phrase once for each of its themes.

        It is in normal form, unless it has offsets: it then keeps the words that they mark.
        """
        records: list[Any] = []
        written: list[dict[str, Any]] = []
        details = zip_longest(answer.keyphrases, answer.themes, answer.spans, answer.attributes)
        for text, chosen, span, attributes in details:
            form = self.normaliser.normal(text)
            start, end = span or (None, None)
            marked = Wording(post.text[start:end], *span) if span else None
            wording = marked or self.wordings.find(text, post.title, post.text)
            names: Sequence[str | None] = self._extracted_themes(form, chosen, themes)
            for theme in names or [None]:
                if marked or attributes:
                    words = marked.text if marked else form
                    phrase = Keyphrase(words, theme, start, end, attributes=attributes or ())
                    records.append(phrase.record())
                else:
                    records.append({"text": form, "theme": theme} if theme else form)
                written.append(wordings.wording_record(text, wording))
        return {"keyphrases": records, wordings.FIELD: written}

    def _extracted_themes(self, form: str, chosen: str | None, index: ThemeIndex) -> Sequence[str]:
        """The themes to write for a phrase, given the one that the system has `chosen`."""
        return index.of(form)

    def _reply_value(self, answer: Sequence[Any]) -> list[Any]:
        if not (self.themes or self.schema.attributes):
            return list(answer)
        return [
            {"text": p.text} | ({"theme": p.theme} if p.theme else {}) | dict(p.attributes)
            for p in self._shown(answer)
        ]

    def _reply_line(self, answer: Sequence[Any]) -> str:
        return "; ".join(
            self.in_words(phrase.text, phrase.theme) + _in_brackets(phrase.attributes)
            for phrase in self._shown(answer)
        )

    def _shown(self, answer: Sequence[Any]) -> Iterable[Keyphrase]:
        """A template may also write an example itself, with strings or mappings."""
        for phrase in answer:
            if isinstance(phrase, dict):
                text, theme = str(phrase.get("text", "")), phrase.get("theme")
                attributes = attributes_in(phrase)
            else:
                text, theme = str(phrase), getattr(phrase, "theme", None)
                attributes = getattr(phrase, "attributes", ())
            for name in self._shown_themes(text, theme):
                yield Keyphrase(text, name, attributes=self._defined(attributes))

    def _shown_themes(self, text: str, theme: str | None) -> Sequence[str | None]:
        return [None]

    def _defined(self, attributes: Attributes) -> Attributes:
        """Keep the attributes that the schema defines, in its order and as it spells them."""
        values = ((name, value_of(name, attributes)) for name in self.schema.attributes)
        return tuple((name, value) for name, value in values if value is not None)

    @cached_property
    def _reader(self) -> Reader:
        themes, attributes = list(self.schema.themes), list(self.schema.attributes)
        return AttributedReader(themes, attributes) if attributes else Reader(themes)


def _in_brackets(attributes: Attributes) -> str:
    listed = ", ".join(f"{name}: {'yes' if value else 'no'}" for name, value in attributes)
    return f" [{listed}]" if listed else ""
