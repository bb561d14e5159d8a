"""A step that asks a model about each candidate phrase in turn: is this a keyphrase?"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import islice
from math import exp
from typing import Any, Self, Unpack
from zlib import crc32

import numpy as np

from harness.data.post import Post
from harness.data.prediction import Call, Message, Prediction, Reply, combined
from harness.llm.model import Model
from harness.llm.request import Request
from harness.prompting.config import PromptConfig, PromptSettings
from harness.prompting.examples import shortened
from harness.prompting.label_parser import stated_answer, yes_or_no
from harness.prompting.labelled_phrases import labelled_phrases
from harness.prompting.templates import Template
from harness.runtime.errors import InputError
from harness.runtime.signatures import lists_settings
from harness.systems import holdout
from harness.systems.base import Context, System, predictions
from harness.systems.baselines.tfidf import TfIdf
from harness.systems.category import propose_categories
from harness.systems.phrase_details import with_details
from harness.systems.prompted import Prompted, calls_in, from_call
from harness.text.normal import tidy

CANDIDATE = "candidate"
"""A template that reads this variable is rendered once for each candidate."""
_THRESHOLD = 0.5
_CHECKED_POSTS, _CHECKED_LABELS = 40, 15  # to choose among the names of a category
_QUESTIONS_KEPT = 10_000

_Questions = dict[str, Request]
"""For one post, the request about each candidate."""


class _RecentQuestions:
    """One prompt's messages. A search asks the same questions in every fold of many trials."""

    def __init__(self, context: Context) -> None:
        self.messages: dict[tuple[str, str, str], tuple[Message, ...]] = {}
        """The keys are the examples, the post if the prompt shows it, and the candidate."""


class Verify(Prompted):
    """Keeps the first `candidates` phrases of the step before it to which the model says yes.

    A phrase's chance is the model's probability of "yes", or 0 or 1 if the route gives none.
    """

    @lists_settings(PromptConfig)
    def __init__(
        self,
        prompt: str | Template,
        model: str | Model,
        *,
        label: str | None = None,
        after: System | None = None,
        example_ids: Sequence[str] = (),
        **settings: Unpack[PromptSettings],
    ) -> None:
        super().__init__(prompt, model, label=label, example_ids=example_ids, **settings)
        if CANDIDATE not in self.template.variables:
            raise InputError(f"{self.template.name} verifies phrases, but never shows `candidate`.")
        self.follows_step = after is not None
        self.after = after or TfIdf()
        self.members = [self.after]
        self._category = ""

    @property
    def reads_labels(self) -> bool:
        return "category" in self.template.variables or super().reads_labels

    @property
    def gives_themes(self) -> bool:
        """Each phrase keeps the theme that it came with."""
        return all(member.gives_themes for member in self.members)

    def without_step(self) -> Self:
        """A copy for a caller that brings its own candidates to `verify`."""
        alone = copy(self)
        alone.after, alone.members = None, []
        return alone

    def fit(self, context: Context) -> None:
        context.task.require("phrases", self.name)
        super().fit(context)
        if "category" in self.template.variables:
            first, *others = names = propose_categories(self, self.model, context)
            self._category = max(names, key=self._accuracy_under) if others else first

    def describe(self) -> dict[str, Any]:
        category = {"category": self._category} if self._category else {}
        return super().describe() | {"candidates": self.config.candidates} | category

    def requests(self, posts: Sequence[Post]) -> Sequence[Request]:
        if not self.after or self.after.calls_models:
            return System.requests(self, posts)
        questions = self._ask_about(posts, self._earlier_answers(posts))
        return [request for of_post in questions for request in of_post.values()]

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        sources = self._earlier_answers(posts)
        return [
            replace(verified, shown=earlier.shown, calls=(*earlier.calls, *verified.calls))
            for [earlier], verified in zip(sources, self.verify(posts, sources), strict=True)
        ]

    def verify(
        self, posts: Sequence[Post], sources: Sequence[Sequence[Prediction]]
    ) -> list[Prediction]:
        """For each post, judge the first `candidates` phrases of each of its source answers.

        The results hold only the calls that were made here.
        """
        questions = self._ask_about(posts, sources)
        requests = [request for of_post in questions for request in of_post.values()]
        calls = iter(self._context.client.complete(requests))
        return [
            self._decide(dict(zip(of_post, islice(calls, len(of_post)), strict=True)), answers)
            for of_post, answers in zip(questions, sources, strict=True)
        ]

    def _accuracy_under(self, category: str) -> float:
        """Return how well the model tells training labels from other noun phrases under this name.

        The score is the sum of the probabilities that it gives to the right answers.
        """
        self._category, context = category, self._context
        posts = list(islice((post for post in context.train if post.gold), _CHECKED_POSTS))
        phrases = labelled_phrases(posts, context.analyse, context.task.normaliser, _CHECKED_LABELS)
        answers = self.verify(
            [Post(id="", text=example.content) for example in phrases],
            [[Prediction((example.phrase,))] for example in phrases],
        )
        holdout.check_answered(self, [answers])
        return sum(
            chance if example.is_key else 1 - chance
            for example, answer in zip(phrases, answers, strict=True)
            for chance in answer.chances or ()
        )

    def _earlier_answers(self, posts: Sequence[Post]) -> list[list[Prediction]]:
        assert self.after
        return [[answer] for answer in predictions(self.after, posts)]

    def _ask_about(
        self, posts: Sequence[Post], sources: Sequence[Sequence[Prediction]]
    ) -> list[_Questions]:
        """What does not depend on the post is worked out once, for all that share its examples."""
        chosen = self._selector.choose(posts) if self.examples else [[]] * len(posts)
        prompt = tuple(self.template.sources.items()), self.config, self._category
        recent = self._context.once(_RecentQuestions, *prompt).messages
        by_examples: dict[tuple[int, ...], tuple[str, dict[str, Any]]] = {}
        questions, sample = [], self._sample_number()
        for post, examples, answers in zip(posts, chosen, sources, strict=True):
            if (key := tuple(map(id, examples))) not in by_examples:
                by_examples[key] = repr(examples), self._variables(examples)
            shown_examples, variables = by_examples[key]
            shown_post = repr(post) if "post" in self.template.variables else ""
            requests = {}
            for candidate in self._candidates(answers):
                if (question := (shown_examples, shown_post, candidate)) not in recent:
                    rendered = self.template.render(post, candidate=candidate, **variables)
                    recent[question] = rendered.messages
                requests[candidate] = Request(
                    self.model, recent[question], sample=sample, logprobs=True
                )
            questions.append(requests)
        if len(recent) > _QUESTIONS_KEPT:
            recent.clear()
        return questions

    def _variables(self, examples: list[Post]) -> dict[str, Any]:
        task, posts = (
            self._context.task,
            [shortened(e, self.config.example_words) for e in examples],
        )
        return {
            "examples": [(post, task.example_phrases(post)) for post in posts],
            "labelled": labelled_phrases(posts, self._context.analyse, task.normaliser),
            "category": self._category,
            "schema": task.schema,
            "typed": bool(task.themes),
        }

    def _candidates(self, answers: Sequence[Prediction]) -> list[str]:
        """Phrases are asked about in lower case, so that "Oxy" and "oxy" share one reply."""
        if any(answer.status == "failed" for answer in answers):
            return []
        candidates = []
        for answer in answers:
            # Real replies differ from one another, so a dry run must not count these as shared.
            keys = repr([call.key for call in answer.calls]).encode() if answer.provisional else b""
            suffix = f" {crc32(keys):08x}" if keys else ""
            phrases = answer.distinct[: self.config.candidates]
            candidates += [self._tidy(phrase) + suffix for phrase in phrases]
        return list(filter(None, dict.fromkeys(candidates)))

    def _decide(self, calls: dict[str, Call], sources: Sequence[Prediction]) -> Prediction:
        """A candidate whose reply is neither yes nor no is left out. If all of a post's are, the
        post has the status of those replies."""
        if not calls:
            return Prediction(status=combined(Prediction(), sources).status)
        chances = {
            phrase: call.reply and chance_of_yes(call.reply) for phrase, call in calls.items()
        }
        judged = {phrase: chance for phrase, chance in chances.items() if chance is not None}
        task, depth = self._context.task, max(self._context.depth, len(judged))
        result = task.decide(list(judged), np.array(list(judged.values())), _THRESHOLD, depth)
        replies = [self._status_of(call, phrase in judged) for phrase, call in calls.items()]
        return combined(with_details(result, sources, self._tidy), replies)

    def _status_of(self, call: Call, is_judged: bool) -> Prediction:
        if is_judged:
            return Prediction(calls=calls_in(call))
        read = from_call(call, self._context.task)
        unread = "unparseable" if read.status == "ok" else read.status
        return Prediction(status=unread, calls=read.calls)

    def _tidy(self, phrase: str) -> str:
        return tidy(phrase, self._context.language)


def chance_of_yes(reply: Reply) -> float | None:
    """The probability of "yes" against "no". None if the reply says neither."""
    answer = stated_answer(reply.text, cut=False)
    if answer is None or (says_yes := yes_or_no(answer)) is None:
        return None
    weights = {True: 0.0, False: 0.0}
    listed = reply.first_tokens or {}
    for token, logprob in listed.items():
        if (meaning := yes_or_no(token.strip())) is not None:
            weights[meaning] += exp(min(0, logprob))
    if not weights[says_yes]:
        return float(says_yes)
    if not weights[not says_yes] and len(listed) > 1:  # it is no likelier than the last one listed
        weights[not says_yes] = exp(min(0, *listed.values()))
    return weights[True] / sum(weights.values())
