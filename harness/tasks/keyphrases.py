"""The task of listing a post's keyphrases."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, ClassVar

from harness.data.post import Keyphrase, Post
from harness.data.prediction import Prediction
from harness.data.themes import ThemeIndex
from harness.prompting.replies import Parsed, parse_reply, reply_schema
from harness.tasks.base import Task


class KeyphraseTask(Task):
    predicts, field = "phrases", "keyphrases"
    causes: ClassVar[tuple[str, ...]] = (
        "near_duplicate", "too_broad", "too_narrow", "synonym", "copied", "not_in_post", "not_key",
        "variant", "boundary", "failed_reply", "absent", "passed_over",
    )  # fmt: skip

    def reply_schema(self, reasoning: bool, choices: tuple[str, ...]) -> dict[str, Any]:
        return reply_schema(self.field, choices, several=True, reasoning=reasoning)

    def parse(self, text: str, finish: str) -> Parsed:
        return parse_reply(text, finish, self.schema.themes)

    def final_answer(self, prediction: Prediction, k: int | None) -> Prediction:
        """Distinct normal forms. A phrase with offsets is kept once for each mention."""
        ranked = prediction.answer if prediction.decided and not k else prediction.keyphrases
        forms, size = map(self.normaliser.normal, ranked), k or prediction.cut
        if not (prediction.themes or prediction.spans):
            return Prediction(tuple(filter(None, dict.fromkeys(forms)))[:size])
        distinct = dict.fromkeys(
            replace(phrase, text=form, theme=phrase.theme if self.themes else None)
            for form, phrase in zip(forms, prediction.phrases, strict=False)
            if form
        )
        kept = list(dict.fromkeys((phrase.text, phrase.theme) for phrase in distinct))[:size]
        return Prediction().with_phrases(p for p in distinct if (p.text, p.theme) in kept)

    def extracted(self, answer: Prediction, post: Post, themes: ThemeIndex) -> list[Any]:
        """A phrase comes once for each of its themes. With offsets, it has the post's words."""
        records: list[Any] = []
        for form, chosen, span in zip_longest(answer.keyphrases, answer.themes, answer.spans):
            names: Sequence[str | None] = self._extracted_themes(form, chosen, themes)
            for theme in names or [None]:
                if span:
                    records.append(Keyphrase(post.text[slice(*span)], theme, *span).record())
                else:
                    records.append({"text": form, "theme": theme} if theme else form)
        return records

    def _extracted_themes(self, form: str, chosen: str | None, index: ThemeIndex) -> Sequence[str]:
        """The themes to write for a phrase, given the one that the system has `chosen`."""
        return index.of(form)
