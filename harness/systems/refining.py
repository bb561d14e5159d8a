"""Rules against overprediction: cap a list, ground it in the post, or snap it to known labels."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Annotated, Any, NamedTuple, TypedDict, Unpack

import numpy as np
from pydantic import Field, PositiveInt
from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from harness.data.post import Post
from harness.data.prediction import Prediction, combined
from harness.data.wordings import answer_in_context
from harness.runtime.documents import Strict
from harness.runtime.memory import Memo
from harness.systems import holdout
from harness.systems.base import Context, System, Wrapper, predictions
from harness.systems.baselines.ranker import Ranker
from harness.systems.phrase_details import with_details

Share = Annotated[float, Field(ge=0, le=1)]


class Rules(Strict):
    """None turns a rule off."""

    cap: PositiveInt | None = None
    grounded: Share | None = None
    """Keep a phrase only if this share of its words is in the post."""
    snap: Share | None = None
    """Replace a phrase by the nearest known label, if it is at least this similar."""
    known_only: bool | None = None


class RuleSettings(TypedDict, total=False):
    """The rules as keyword arguments. A rule that is left out is fitted."""

    cap: int | None
    grounded: float | None
    snap: float | None
    known_only: bool | None


# The mildest value of each comes first, and so wins a tie.
_TRIED: dict[str, Sequence[Any]] = {
    "cap": (None, 15, 10, 8, 6, 5, 4, 3, 2, 1),
    "grounded": (None, 0.5, 1),
    "snap": (None, 1, 0.9, 0.8, 0.7),
    "known_only": (None, True),
}


class _Phrase(NamedTuple):
    form: str
    grounded: float
    nearest: str
    similarity: float
    answered: bool
    """Whether the system put it in its answer, and not among the further ranks."""
    chance: float | None


class Refined(Wrapper):
    """Applies the rules that are given, and fits the rest for the run's metric."""

    reads_labels = True

    def __init__(
        self,
        system: System,
        *,
        name: str = "",
        fit_posts: int = holdout.POSTS,
        **rules: Unpack[RuleSettings],
    ) -> None:
        super().__init__(system, name or f"refined {system.name}")
        self.rules, self.fit_posts = Rules(**rules), fit_posts
        self._rules_to_fit = [rule for rule in _TRIED if rule not in rules]

    def fit(self, context: Context) -> None:
        self._normaliser, self._wordings = context.task.normaliser, context.task.wordings
        if self._rules_to_fit:
            posts, [answers], rest = holdout.predict_holdout(self, context, self.fit_posts)
            fits_snap = "snap" in self._rules_to_fit
            self._learn_labels(rest, _TRIED["snap"] if fits_snap else [self.rules.snap])
            phrases = list(map(self._read, posts, answers))
            options = [
                self.rules.model_copy(update=dict(zip(self._rules_to_fit, values, strict=True)))
                for values in product(*(_TRIED[rule] for rule in self._rules_to_fit))
            ]
            scorer = context.scorer()
            series = (list(map(partial(self._apply, rules), phrases, answers)) for rules in options)
            scores = scorer.metric.score(scorer.counts(posts, *series))
            self.rules = options[np.nan_to_num(scores).argmax()]
        self._learn_labels(context, [self.rules.snap])
        super().fit(context)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return [
            combined(self._apply(self.rules, self._read(post, answer), answer), [answer])
            for post, answer in zip(posts, predictions(self.system, posts), strict=True)
        ]

    def describe(self) -> dict[str, Any]:
        return super().describe() | self.rules.model_dump()

    def _learn_labels(self, context: Context, possible_snaps: Sequence[float | None]) -> None:
        terms = [*context.schema.known_terms(), *(p for post in context.train for p in post.gold)]
        labels = dict.fromkeys(map(self._normaliser.normal, terms))
        uninflected, choices = self._normaliser.uninflected, list(labels)
        by_base_form = {uninflected(label): label for label in reversed(labels)}
        # A label that is too far to snap to need not be found. The cutoff leaves room for rounding.
        snaps = [snap for snap in possible_snaps if snap is not None]

        def nearest(form: str) -> tuple[str, float]:
            if label := form if form in labels else by_base_form.get(uninflected(form)):
                return label, 1
            if not snaps:
                return form, 0
            match = extractOne(form, choices, scorer=ratio, score_cutoff=99 * min(snaps))
            return (match[0], match[1] / 100) if match else (form, 0)

        self._nearest = Memo(nearest)

    def _read(self, post: Post, prediction: Prediction) -> list[_Phrase]:
        prediction = answer_in_context(prediction, post, self._wordings)
        return [
            _Phrase(
                form,
                self._normaliser.share_contained(post.content, form),
                *self._nearest[form],
                answered=rank < len(prediction.answer),
                chance=prediction.chances[rank] if prediction.chances else None,
            )
            for rank, form in enumerate(map(self._normaliser.normal, prediction.keyphrases))
        ]

    def _apply(self, rules: Rules, phrases: list[_Phrase], answer: Prediction) -> Prediction:
        """`phrases` are those of `answer`, which has their details."""
        names = []
        kept: dict[str, _Phrase] = {}
        for phrase in phrases:
            snaps = rules.snap is not None and phrase.similarity >= rules.snap
            known = snaps or (phrase.form == phrase.nearest and phrase.similarity == 1)
            names.append(phrase.nearest if known else phrase.form)
            if phrase.grounded >= (rules.grounded or 0) and (known or not rules.known_only):
                kept.setdefault(names[-1], phrase)
        size = sum(phrase.answered for phrase in kept.values())
        if rules.cap:
            # An unsupervised ranker rejects no phrase, so the cap replaces its default length.
            size = rules.cap if isinstance(self.system, Ranker) else min(rules.cap, size)
        chances = tuple(phrase.chance for phrase in kept.values() if phrase.chance is not None)
        result = Prediction(tuple(kept), cut=size, chances=chances)
        if not answer.has_details:
            return result
        renamed = Prediction(
            tuple(names), themes=answer.themes, spans=answer.spans, attributes=answer.attributes
        )
        return with_details(result, [renamed], str)
