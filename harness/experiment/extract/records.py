"""From posts to their lines of output. This is the work that is sent to workers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.data.themes import ThemeIndex
from harness.runtime.lines import encoded
from harness.systems.base import Context, System, predictions

_OURS = ("system", "status", "confidence", "trained_on", "gold")


class Piece(NamedTuple):
    lines: bytes
    statuses: Counter[str]
    errors: Counter[str]
    replies: int


class Records:
    def __init__(self, system: System, context: Context, k: int | None) -> None:
        self._system, self._k = system, k
        self._labels = bool(context.schema.answer)
        learnt = (*context.train, *context.dev) if system.reads_labels else ()
        self._learnt = {mark for post in learnt for mark in post.fingerprints()}
        self._normaliser = context.normaliser()
        self._themes = ThemeIndex(context.schema, self._normaliser)
        for phrase in (each for post in context.train for each in post.keyphrases or ()):
            if phrase.theme:
                self._themes.learn(self._normaliser.normal(phrase.text), phrase.theme)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return predictions(self._system, [post.unlabelled() for post in posts])

    def __call__(self, posts: Sequence[Post]) -> Piece:
        found = self.predict(posts)
        calls = [call for each in found for call in each.calls]
        return Piece(
            b"".join(map(encoded, map(self._record, posts, found))),
            Counter(each.status for each in found),
            Counter(call.error for call in calls if call.error),
            sum(call.reply is not None for call in calls),
        )

    def _record(self, post: Post, found: Prediction) -> dict[str, Any]:
        """A line that reads both as a labelled post and as a prediction."""
        record = post.record()
        for name in filter(record.__contains__, _OURS):
            record[f"post_{name}"] = record.pop(name)
        if "keyphrases" in record:
            record["gold"] = record.pop("keyphrases")
        record["keyphrases"] = None if found.status == "failed" else self._phrases(found)
        record["system"], record["status"] = self._system.name, found.status
        if found.confidence is not None:
            record["confidence"] = found.confidence
        if self._learnt and not self._learnt.isdisjoint(post.fingerprints()):
            record["trained_on"] = True
        return record

    def _phrases(self, found: Prediction) -> list[Any]:
        if self._labels:
            return list(found.answer)
        ranked = found.answer if found.decided and not self._k else found.keyphrases
        forms = [form for form in dict.fromkeys(map(self._normaliser.normal, ranked)) if form]
        return [
            {"text": form, "theme": theme} if (theme := self._themes.of(form)) else form
            for form in forms[: self._k or found.cut]
        ]
