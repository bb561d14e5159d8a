"""The interface of a task: all that differs between asking for phrases, themes and labels."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from harness.data.post import Keyphrase, Post
from harness.data.prediction import Prediction
from harness.data.schema import Schema
from harness.data.themes import ThemeIndex
from harness.prompting.config import Output
from harness.prompting.replies import Parsed
from harness.runtime.errors import InputError
from harness.text.normal import Normaliser
from harness.text.wordings import WordingFinder


class Task(ABC):
    title: ClassVar[str]
    predicts: ClassVar[str]
    """What an answer holds, as a plural noun."""
    field: ClassVar[str]
    """The name of the answer in a reply."""
    normaliser_class: ClassVar[type[Normaliser]] = Normaliser
    scoring_settings: ClassVar[dict[str, Any]] = {}
    """Scoring settings that the task fixes, whatever the experiment says."""
    causes: ClassVar[tuple[str, ...]]
    """The causes of error that the audit looks for."""
    tables: ClassVar[tuple[str, ...]] = ()
    """The tables that a summary has for this task alone."""
    closed: ClassVar[bool] = False
    """Whether every right answer is listed beforehand, so that no other can have a theme."""
    exclusive: ClassVar[bool] = False
    """Whether a post has exactly one label, so that labels can be confused with one another."""

    def __init__(self, schema: Schema, language: str) -> None:
        self.schema = schema
        self.normaliser = self.normaliser_class(schema.aliases, language, schema.exceptions)
        """Gives the key on which two answers match."""

    @cached_property
    def wordings(self) -> WordingFinder:
        return WordingFinder(self.normaliser)

    @abstractmethod
    def reply_schema(self, reasoning: bool, choices: tuple[str, ...]) -> dict[str, Any]:
        """The JSON schema that a model is asked to follow. Any `choices` limit its answer."""

    @abstractmethod
    def parse(self, text: str, finish: str) -> Parsed:
        """Read a model's reply."""

    @abstractmethod
    def final_answer(self, prediction: Prediction, k: int | None) -> Prediction:
        """What an extraction keeps of a prediction: its first `k` phrases, or else its answer."""

    @abstractmethod
    def extracted(self, answer: Prediction, post: Post, themes: ThemeIndex) -> dict[str, Any]:
        """A final answer as the fields of an extraction's line, such as `keyphrases`."""

    @property
    def noun(self) -> str:
        """The singular of `predicts`."""
        return self.predicts.removesuffix("s")

    @property
    def labels(self) -> list[str]:
        """The class labels to choose among, if the task has any."""
        return []

    @property
    def themes(self) -> list[str]:
        """The themes to choose among for each phrase, if the task asks for any."""
        return []

    @property
    def theme_schema(self) -> Schema:
        """The schema that gives answers their themes."""
        return self.schema

    def gold(self, post: Post) -> list[Keyphrase]:
        """What a system learns from a labelled post, with themes only if the task asks for them."""
        return [replace(phrase, theme=None) for phrase in post.keyphrases or ()]

    def checked_gold(self, posts: list[Post], others: Sequence[Post] = ()) -> list[Post]:
        """The posts, with all that the task needs of their gold, which `others` may supply."""
        return posts

    def example_phrases(self, post: Post) -> list[str]:
        """An example's gold, as a template gets it and hands it to `show`."""
        return list(dict.fromkeys(post.gold))

    def in_words(self, phrase: str, theme: str | None) -> str:
        """Write a phrase for a reply in plain text, with its theme if the task asks for one."""
        return phrase

    def read_number(self, number: float, column: Collection[float]) -> Prediction | None:
        """The answer that a number in a file of predictions stands for. None reads it as text."""
        return None

    def show(self, answer: Sequence[str], output: Output, reasoning: str = "") -> str:
        """An example's answer, in the form of reply that is asked for."""
        if output == "text":
            line = self._reply_line(answer)
            return f"{reasoning}\n{self.field.title()}: {line or 'none'}".strip()
        value = self._reply_value(answer)
        thought = {"reasoning": reasoning} if reasoning else {}
        return json.dumps({**thought, self.field: value or []}, ensure_ascii=False)

    def decide(
        self, candidates: Sequence[str], chances: NDArray[Any], threshold: float, depth: int
    ) -> Prediction:
        """Turn each candidate's share of a vote, or its probability, into an answer.

        The `depth` likeliest are ranked, and those that reach the threshold are the answer. The
        confidence is the probability of the least sure of these decisions.
        """
        order = np.argsort(-chances, kind="stable")[:depth]
        kept = chances >= threshold
        return Prediction(
            keyphrases=tuple(candidates[position] for position in order),
            cut=min(depth, int(kept.sum())),
            chances=tuple(chances[order].round(4).tolist()),
            confidence=round(float(np.where(kept, chances, 1 - chances).min(initial=1)), 6),
        )

    def require(self, predicts: str, system: str) -> None:
        """Refuse a system that cannot do this task."""
        if predicts != self.predicts:
            raise InputError(
                f"{system} predicts {predicts}, not {self.predicts}. Labels are predicted when "
                "--label names their column, by prompts, `linear` or `finetuned`."
            )

    def _reply_value(self, answer: Sequence[str]) -> str | list[Any]:
        return list(answer)

    def _reply_line(self, answer: Sequence[str]) -> str:
        value = self._reply_value(answer)
        return value if isinstance(value, str) else "; ".join(value)
