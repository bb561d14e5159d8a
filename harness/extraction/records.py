"""From posts to their lines of output. This is the work that is sent to workers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from harness.data.config import DataConfig
from harness.data.copies import CopyIndex, Fingerprint
from harness.data.gold_columns import gold_columns, without_columns
from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.data.readers.rows import column_key
from harness.data.silver import SYSTEM_FIELDS
from harness.data.themes import ThemeIndex
from harness.data.wordings import answer_in_context
from harness.runtime.files import json_line
from harness.runtime.progress import note
from harness.systems.base import Context, System, predictions
from harness.systems.prompted import Prompted
from harness.systems.theme_guessing import ThemeGuesser
from harness.systems.undefined_attributes import undefined_in, undefined_note

_ADDED_FIELDS = (*SYSTEM_FIELDS, "gold")
"""A post's own column with one of these names is written as `post_NAME`."""


class OutputBatch(NamedTuple):
    lines: bytes
    statuses: Counter[str]
    errors: Counter[str]
    replies: int


def learnt_and_shown(system: System, context: Context) -> tuple[list[Post], list[Post]]:
    """The labelled posts that a fitted system was trained on, and those that its prompts show."""
    learnt = [*context.train, *context.dev] if system.reads_labels else []
    prompts = (part for part in system.parts() if isinstance(part, Prompted))
    return learnt, [post for prompt in prompts for post in prompt.shown_examples()]


class Records:
    def __init__(self, system: System, context: Context, data: DataConfig, k: int | None) -> None:
        self._system, self._task, self._k = system, context.task, k
        self._shown_columns = data.show_columns
        self._label_columns = set(map(column_key, data.label))
        learnt, shown = learnt_and_shown(system, context)
        self._learnt = CopyIndex(learnt) if learnt else None
        self._shown = CopyIndex(shown) if shown else None
        self._guesser = ThemeGuesser(system, context)
        marked = (
            (self._task.normaliser.normal(phrase.text), phrase.theme)
            for post in context.train
            for phrase in post.keyphrases or ()
            if phrase.theme
        )
        self._themes = ThemeIndex(context.schema, self._task.normaliser, marked)
        self._undefined: set[str] = set()

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        """The system sees of each post what it would see in a run, and so none of its labels."""
        hidden = gold_columns(posts, self._task.labels, self._shown_columns)
        if self._label_columns:
            columns = {name for post in posts for name in post.metadata}
            hidden += [name for name in columns if column_key(name) in self._label_columns]
        visible = [without_columns(post, hidden).unlabelled() for post in posts]
        return predictions(self._system, visible)

    def __call__(self, posts: Sequence[Post]) -> OutputBatch:
        answers = self.predict(posts)
        calls = [call for answer in answers for call in answer.calls]
        if names := undefined_in(answers, self._task.schema) - self._undefined:
            note(undefined_note(self._system.name, names))
            self._undefined |= names
        final = self._guesser.complete(list(map(self._final_answer, answers, posts)))
        return OutputBatch(
            b"".join(map(json_line, map(self._record, posts, answers, final))),
            Counter(answer.status for answer in answers),
            Counter(call.error for call in calls if call.error),
            sum(call.reply is not None for call in calls),
        )

    def _final_answer(self, answer: Prediction, post: Post) -> Prediction:
        """Cut an answer, and check its aliases against the post.

        The kept phrases are checked first, since a ranker lists ten times as many.
        """
        task = self._task
        final = task.final_answer(answer, self._k)
        if answer_in_context(final, post, task.wordings) is final:
            return final
        return task.final_answer(answer_in_context(answer, post, task.wordings), self._k)

    def _record(self, post: Post, prediction: Prediction, final: Prediction) -> dict[str, Any]:
        """A line that reads both as a labelled post and as a prediction."""
        record = post.record()
        for name in filter(record.__contains__, _ADDED_FIELDS):
            record[f"post_{name}"] = record.pop(name)
        if "keyphrases" in record:
            record["gold"] = record.pop("keyphrases")
        answer = self._task.extracted(final, post, self._themes)
        record |= answer if prediction.has_answer else {"keyphrases": None}
        record["system"], record["status"] = self._system.name, prediction.status
        if prediction.answered_by:
            record["answered_by"] = prediction.answered_by
        if prediction.confidence is not None:
            record["confidence"] = prediction.confidence
        if self._learnt and self._learnt.has_copy(Fingerprint(post)):
            record["trained_on"] = True
        if self._shown and self._shown.has_copy(Fingerprint(post)):
            record["shown_as_example"] = True
        return record
