"""The tasks of classifying a post: with any number of labels, with one of several, or yes or no."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar

from numpy.typing import NDArray

from harness.data.labels import LabelNormaliser
from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.data.schema import Schema, Theme
from harness.data.themes import ThemeIndex
from harness.prompting.label_parser import mentioned_labels, stated_answer, yes_or_no
from harness.prompting.replies import Parsed, parse_reply, reply_schema
from harness.tasks.base import Task


class LabelTask(Task):
    """A post has any number of the schema's labels."""

    title = "Classification"
    predicts, field, closed = "labels", "answer", True
    normaliser_class = LabelNormaliser
    scoring_settings: ClassVar[dict[str, Any]] = {"match": ("exact",), "k": ("M",)}
    causes = ("wrong_label", "failed_reply", "missed_label")
    tables = ("labels", "confusion")

    @property
    def labels(self) -> list[str]:
        return list(self.schema.labels)

    @property
    def theme_schema(self) -> Schema:
        return Schema(themes={label: Theme(keyphrases=(label,)) for label in self.labels})

    def reply_schema(self, reasoning: bool, choices: tuple[str, ...]) -> dict[str, Any]:
        several = not self.exclusive
        return reply_schema(self.field, tuple(self.labels), several=several, reasoning=reasoning)

    def parse(self, text: str, finish: str) -> Parsed:
        """A reply that names no label, or two where one was asked for, is unparseable."""
        status = parse_reply(text, finish).status
        stated = stated_answer(text, cut=finish == "length")
        labels = None if stated is None else self._labels_in(stated)
        if labels is None or finish in ("too_long", "content_filter"):
            return Parsed(status="unparseable" if status == "ok" else status)
        return Parsed(status="truncated" if finish == "length" else "ok", keyphrases=labels)

    def final_answer(self, prediction: Prediction, k: int | None) -> Prediction:
        return Prediction(prediction.answer)

    def extracted(self, answer: Prediction, post: Post, themes: ThemeIndex) -> dict[str, Any]:
        return {"keyphrases": list(answer.keyphrases)}

    def _labels_in(self, stated: str) -> tuple[str, ...] | None:
        return mentioned_labels(stated, self.labels)


class OneLabelTask(LabelTask):
    exclusive = True

    def decide(
        self, candidates: Sequence[str], chances: NDArray[Any], threshold: float, depth: int
    ) -> Prediction:
        """The likeliest label wins, and the first one wins a tie."""
        if not chances.any():
            return Prediction()
        confidence = round(float((chances / chances.sum()).max()), 6)
        return Prediction((candidates[int(chances.argmax())],), confidence=confidence)

    def _labels_in(self, stated: str) -> tuple[str, ...] | None:
        labels = super()._labels_in(stated)
        return labels if labels and len(labels) == 1 else None

    def _reply_value(self, answer: Sequence[str]) -> str:
        return "".join(answer)


class BinaryTask(LabelTask):
    """A post has the schema's one label, or has not."""

    def reply_schema(self, reasoning: bool, choices: tuple[str, ...]) -> dict[str, Any]:
        return reply_schema(self.field, ("yes", "no"), several=False, reasoning=reasoning)

    def read_number(self, number: float, column: Collection[float]) -> Prediction | None:
        if number in (0, 1):
            return None
        if 0 < number < 1:  # the probability that the label applies
            labels = tuple(self.labels) if number >= 0.5 else ()
            return Prediction(labels, confidence=max(number, 1 - number))
        if number == -1 and {-1, 1}.issuperset(column):
            return Prediction()
        raise ValueError(
            f"the label {number:g} is neither yes nor no. Use yes and no, 1 and 0, 1 and -1, or a "
            "probability from 0 to 1"
        )

    def _labels_in(self, stated: str) -> tuple[str, ...] | None:
        applies = yes_or_no(stated)
        return None if applies is None else tuple(self.labels) * applies

    def _reply_value(self, answer: Sequence[str]) -> str:
        return "yes" if answer else "no"
