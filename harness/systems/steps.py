"""Steps that call no model: retrieving the labels of similar posts, and splitting long ones."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from harness.data.post import MAX_PHRASES, Post
from harness.data.prediction import Prediction, combined
from harness.llm.request import Request
from harness.prompting.examples import SimilarExamples
from harness.systems.base import Context, System, Wrapper, predictions
from harness.systems.voting import tally
from harness.text.normal import tidy

_WORD = re.compile(r"\S+\s*")


class Retrieve(Wrapper):
    """An earlier step's answer, followed by the labels of the most similar training posts."""

    reads_labels = True

    def __init__(self, system: System, posts: int = 3) -> None:
        super().__init__(system, f"{system.name} + retrieve")
        self.posts = posts

    def fit(self, context: Context) -> None:
        super().fit(context)
        self._similar = SimilarExamples(context.train, self.posts, context.task.normaliser)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        answers, results = predictions(self.system, posts), []
        for earlier, similar in zip(answers, self._similar.choose(posts), strict=True):
            labels, _ = tally([post.gold for post in reversed(similar)], tidy)
            phrases = {tidy(phrase): phrase for phrase in (*earlier.answer, *labels)}
            results.append(combined(Prediction(tuple(phrases.values())[:MAX_PHRASES]), [earlier]))
        return results


class Chunked(Wrapper):
    """Asks about a long post in pieces. A phrase that more pieces give ranks higher."""

    reads_labels = True  # a piece is no copy of its post, so example selection would not skip it

    def __init__(self, system: System, words: int = 400) -> None:
        super().__init__(system, f"{system.name} by {words} words")
        self.words = words

    def requests(self, posts: Sequence[Post]) -> Sequence[Request]:
        return self.system.requests([piece for post in posts for piece in self._pieces(post)])

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        pieces = list(map(self._pieces, posts))
        answers = iter(predictions(self.system, [piece for of_post in pieces for piece in of_post]))
        results = []
        for of_post in pieces:
            parts = list(islice(answers, len(of_post)))
            phrases, _ = tally([part.answer for part in parts], tidy)
            results.append(combined(Prediction(tuple(phrases[:MAX_PHRASES])), parts))
        return results

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"words": self.words}

    def _pieces(self, post: Post) -> list[Post]:
        """Each piece keeps the title. It stops at a sentence's end if its second half has one."""
        words, texts, start = _WORD.findall(post.text), [], 0
        while len(words) - start > self.words:
            stops = range(start + self.words, start + self.words // 2, -1)
            end = next((n for n in stops if re.search(r"[.!?]\s|\n", words[n - 1])), stops[0])
            texts.append("".join(words[start:end]))
            start = end
        texts.append("".join(words[start:]))
        return [post.model_copy(update={"text": text}) for text in texts] if start else [post]
