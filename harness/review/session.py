"""A review of one run: its cases, the verdicts on them, and the scores under those verdicts."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from harness.analysis.rows import Table
from harness.data.judgements.log import JudgementLog
from harness.data.judgements.record import Judgement, Verdict, text_hash
from harness.data.post import Keyphrase, Post
from harness.results.judged import JudgedResults
from harness.results.results import Results
from harness.runtime.errors import InputError
from harness.scoring.judged.verdicts import Verdicts

Kind = Literal["predicted", "gold"]
VERDICTS_FOR: dict[Kind, tuple[Verdict, ...]] = {
    "predicted": ("correct", "same", "wrong"),
    "gold": ("correct", "remove"),
}


class Case(NamedTuple):
    """A phrase to judge. It does not say which systems gave it or missed it."""

    number: int
    """Its position in `Review.cases`."""
    post: Post
    phrase: str
    kind: Kind
    """A `predicted` phrase matched no gold, and a `gold` phrase was missed by some system."""
    theme: str | None
    """Only the cases of a typed run have one."""

    def judgement(self, verdict: Verdict | Literal["undo"], **fields: Any) -> Judgement:
        fields |= {"text_hash": text_hash(self.post)}
        return Judgement(self.post.id, self.phrase, verdict, theme=self.theme, **fields)


class Review:
    """New verdicts are saved in `log` under the name `by`. `earlier` ones are only read."""

    def __init__(
        self, run: Results, log: JudgementLog, by: str, earlier: Sequence[Judgement] = ()
    ) -> None:
        self.run, self.log, self.by, self._earlier = run, log, by, earlier
        self._start_from(log.read())

    def _start_from(self, logged: list[Judgement]) -> None:
        self._logged, run = logged, self.run
        self._judged = JudgedResults([run.primary], [], run.scorer, self.judgements)
        self._by_person: dict[str, Verdicts] = {}
        self._pool, self.verdicts = self._judged.pool, self._judged.verdicts
        self.is_judged = self._judged.is_judged
        """For each case, whether a verdict stands on it."""

    @property
    def judgements(self) -> list[Judgement]:
        return [*self._earlier, *self._logged]

    @cached_property
    def cases(self) -> list[Case]:
        """Every case, post by post."""
        pool, phrases = self._pool, self.run.primary.phrases
        themes = self.run.primary.theme_names
        columns = pool.cases.owner, pool.cases.written, pool.cases.theme, pool.is_predicted
        return [
            Case(
                number,
                phrases.posts[post],
                self._spelling(post, written) if is_predicted else phrases.spellings[written],
                "predicted" if is_predicted else "gold",
                themes[theme],
            )
            for number, (post, written, theme, is_predicted) in enumerate(
                zip(*(column.tolist() for column in columns), strict=True)
            )
        ]

    def queue(self, sample: int | None = None) -> list[Case]:
        """Return the cases in the order in which to judge them, the judged ones included.

        That is every case, post by post, with the predicted phrases first. Or it is a random
        `sample` of the predicted phrases, in an order that leaves a random sample at any stop.
        """
        pool, order = self._pool, self._pool.random_order
        if sample is None:
            # Within a post the order is random, or it would tell which system gave a phrase.
            order = order[np.lexsort((~pool.is_predicted[order], pool.cases.owner[order]))]
        else:
            order = order[pool.is_predicted[order]][:sample]
        return [self.cases[number] for number in order.tolist()]

    def gold(self, case: Case) -> list[Keyphrase]:
        """Return the gold of a case's post, as this judge has corrected it so far.

        Other judges' corrections are left out, as they would give their verdicts away.
        """
        return self._own_verdicts.corrected_gold(self._post_of(case))

    def own_verdict(self, case: Case) -> Judgement | None:
        return self._pool.verdict(case.number, self._own_verdicts)

    def is_judged_by_people(self, case: Case) -> bool:
        judgement = self.standing(case)
        return not judgement.model if judgement else bool(self.is_judged[case.number])

    def standing(self, case: Case) -> Judgement | None:
        """Return the verdict that counts, which may be another judge's or a model's."""
        return self._pool.verdict(case.number, self.verdicts)

    def opinions(self, case: Case) -> list[Judgement]:
        """Return the latest verdict of each judge."""
        return self.verdicts.opinions(self._post_of(case), self._pool.subjects[case.number])

    def judge(self, case: Case, verdict: Verdict, gold: str | None = None) -> None:
        """Save a verdict. For `same`, `gold` is the gold phrase that says the same."""
        if verdict not in VERDICTS_FOR[case.kind]:
            allowed = ", ".join(VERDICTS_FOR[case.kind])
            raise InputError(f"The verdict on a {case.kind} phrase is one of: {allowed}.")
        judgement = case.judgement(verdict, gold=gold if verdict == "same" else None, by=self.by)
        normal = self.verdicts.normal
        if judgement.gold and normal(judgement.gold) not in (
            normal(phrase.text) for phrase in self.gold(case)
        ):
            raise InputError(f"{gold!r} is not a gold phrase of the post {case.post.id}.")
        self.save([judgement])

    def undo(self, case: Case) -> None:
        """Take back this judge's latest verdict on a case."""
        self.save([case.judgement("undo", by=self.by)])

    def save(self, judgements: Sequence[Judgement]) -> None:
        """The judgements are on disk when this returns."""
        self.log.append(judgements)
        self.refresh()

    def refresh(self) -> None:
        """Take in what has been added to the log, by this judge or by any other."""
        logged = self.log.read()
        if logged[: len(self._logged)] != self._logged:
            self._start_from(logged)
        added, self._logged = logged[len(self._logged) :], logged
        self._judged.add(added)
        for name, verdicts in self._by_person.items():
            verdicts.add(_given_by(name, added))

    def scores(self) -> Table:
        """Return each system's plain and judged scores, without intervals, which take longer."""
        return self._judged.progress()

    def estimates(self) -> Table:
        """Return each system's fully judged precision, as the random sample estimates it."""
        return self._judged.estimates()

    @property
    def _own_verdicts(self) -> Verdicts:
        """The verdicts of the current judge. `by` changes when two tabs share one review."""
        if (name := self.by.casefold()) not in self._by_person:
            phrases = self.run.primary.phrases
            self._by_person[name] = Verdicts(phrases, _given_by(name, self.judgements))
        return self._by_person[name]

    def _spelling(self, post: int, written: int) -> str:
        """Capitalise a phrase as its post does, or its capitals could reveal its system."""
        phrases, normal = self.run.primary.phrases, self.verdicts.normal
        phrase, text = phrases.spellings[written], phrases.posts[post].content
        if self.run.task.closed or phrase in text:
            return phrase
        start = text.lower().find(phrase.lower())
        in_post = text[start : start + len(phrase)] if start >= 0 else phrase
        return in_post if in_post == phrase or normal(in_post) == normal(phrase) else phrase

    def _post_of(self, case: Case) -> int:
        return int(self._pool.cases.owner[case.number])


def _given_by(person: str, judgements: Sequence[Judgement]) -> list[Judgement]:
    return [j for j in judgements if not j.model and j.judge == person]
