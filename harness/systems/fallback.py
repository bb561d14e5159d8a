"""A second system answers the posts that the first refuses or cannot answer."""

from collections.abc import Sequence
from dataclasses import replace

from harness.data.post import Post
from harness.data.prediction import UNANSWERED, Prediction
from harness.llm.request import Request
from harness.systems.base import System, predictions


class Fallback(System):
    """Each system is asked only about the posts that those before it did not answer.

    A call that `failed` is not passed on: the network or a key was at fault, so the same system
    is asked again when the command is repeated.
    """

    def __init__(self, *systems: System, name: str = "") -> None:
        self.members = list(systems)
        self.name = name or " else ".join(system.name for system in systems)

    def requests(self, posts: Sequence[Post]) -> Sequence[Request]:
        return self.members[0].requests(posts)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        first, *others = self.members
        results = _signed(first, posts)
        for system in others:
            # A dry run cannot know which posts will be refused, so it counts them all.
            places = [n for n, r in enumerate(results) if r.status in UNANSWERED or r.provisional]
            answers = _signed(system, [posts[n] for n in places]) if places else []
            for n, answer in zip(places, answers, strict=True):
                results[n] = _better(results[n], answer)
        return results


def _signed(system: System, posts: Sequence[Post]) -> list[Prediction]:
    """The system's predictions, with its name on each that is an answer."""
    return [
        replace(answer, answered_by=answer.answered_by or system.name)
        if answer.has_answer
        else answer
        for answer in predictions(system, posts)
    ]


def _better(earlier: Prediction, later: Prediction) -> Prediction:
    """Take the later answer, unless it is faulty and the earlier has phrases. Keep all calls."""
    keeps_earlier = earlier.has_answer and later.status in UNANSWERED
    return replace(earlier if keeps_earlier else later, calls=(*earlier.calls, *later.calls))
