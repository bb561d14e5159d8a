"""The task of listing a post's keyphrases."""

from typing import Any, ClassVar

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

    def extracted(self, prediction: Prediction, k: int | None, themes: ThemeIndex) -> list[Any]:
        """Distinct normal forms: each once for each of its themes, or as a plain string."""
        ranked = prediction.answer if prediction.decided and not k else prediction.keyphrases
        forms = [form for form in dict.fromkeys(map(self.normaliser.normal, ranked)) if form]
        return [
            {"text": form, "theme": theme} if theme else form
            for form in forms[: k or prediction.cut]
            for theme in themes.of(form) or [None]
        ]
