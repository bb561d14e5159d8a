"""Which case a judge sees next, under the filters that they chose."""

from collections import defaultdict
from functools import cache, lru_cache
from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt

from harness.data.themes import ThemeIndex
from harness.review.session import Case, Kind, Review
from harness.runtime.documents import Strict
from harness.scoring.arrays import Flags, Ints


class Filters(Strict):
    show: Literal["open", "not_mine", "mine", "disputed"] = "open"
    """A case is `open` until people have settled it, or this judge has given a verdict."""
    sample: PositiveInt | None = None
    """This many cases of the random sample. The filters below would bias it, and do not apply."""
    kind: Kind | None = None
    theme: str | None = None
    search: str = Field("", max_length=500)
    """This is part of the phrase, or the whole id of its post."""


class Worklist:
    """Chooses the next case. That takes a few array operations, however many cases there are."""

    def __init__(self, review: Review) -> None:
        self._review, cases = review, review.cases
        task = review.run.task
        index = ThemeIndex(task.theme_schema, task.normaliser)
        self._themes_of = cache(lambda phrase: index.of(task.normaliser.normal(phrase)))
        typed_themes = sorted({case.theme for case in cases if case.theme})
        self.themes: list[str] = typed_themes or index.names
        self._queue = _numbers(review.queue())
        self._sample = _numbers(review.queue(len(cases)))
        self._scope = lru_cache(8)(self._filtered)
        self._cases_of: dict[str, list[Case]] = defaultdict(list)
        for case in cases:
            self._cases_of[case.post.id].append(case)
        self._forget_verdicts()

    def after(self, case: int | None, filters: Filters, by: str) -> Case | None:
        """The next case to show. Those that were skipped come round again after the last."""
        order = self._scope(filters)
        if case is not None and len(here := np.flatnonzero(order == case)):
            order = np.roll(order, -1 - here[0])
        shown = order[self._shown(filters.show, by)[order]]
        return self._review.cases[shown[0]] if len(shown) else None

    def progress(self, filters: Filters, by: str) -> tuple[int, int]:
        """How many of the filtered cases are done, and how many there are."""
        order = self._scope(filters)
        left = self._shown("not_mine" if filters.show == "not_mine" else "open", by)[order]
        return len(order) - int(left.sum()), len(order)

    def _filtered(self, filters: Filters) -> Ints:
        if filters.sample:
            return self._sample[: filters.sample]
        cases, search = self._review.cases, filters.search.strip()
        if filters.kind:
            cases = [case for case in cases if case.kind == filters.kind]
        if search:
            part = search.casefold()
            cases = [c for c in cases if part in c.phrase.casefold() or c.post.id == search]
        if filters.theme:
            cases = [case for case in cases if filters.theme in self._themes(case)]
        if cases is self._review.cases:
            return self._queue
        return self._queue[np.isin(self._queue, _numbers(cases))]

    def _themes(self, case: Case) -> tuple[str, ...]:
        return (case.theme,) if case.theme else self._themes_of(case.phrase)

    def _shown(self, show: str, by: str) -> Flags:
        """Flag the cases to show. One that only a model has judged is still open to people."""
        self._catch_up()
        is_mine = self._judged_by.get(by.casefold(), self._no_flags())
        if show == "open":
            return ~is_mine & (~self._review.is_judged | self._has_only_models)
        return {"not_mine": ~is_mine, "mine": is_mine, "disputed": self._is_disputed}[show]

    def _forget_verdicts(self) -> None:
        self._verdicts = self._review.verdicts
        self._seen: dict[int, object] = {}
        self._judged_by: dict[str, Flags] = defaultdict(self._no_flags)
        self._has_only_models, self._is_disputed = self._no_flags(), self._no_flags()

    def _catch_up(self) -> None:
        """Update the flags of the posts that have new verdicts.

        Each verdict makes its post's entry in `standing` a new object, which shows the change.
        """
        if self._verdicts is not self._review.verdicts:  # The file was edited, and read afresh.
            self._forget_verdicts()
        posts = self._review.run.primary.phrases.posts
        for post, standing in self._verdicts.standing.items():
            if self._seen.get(post) is not standing:
                self._seen[post] = standing
                for case in self._cases_of[posts[post].id]:
                    self._note_judges(case)

    def _note_judges(self, case: Case) -> None:
        opinions = self._review.opinions(case)
        people = {o.judge: self._verdicts.vote(o) for o in opinions if not o.model}
        for name in {*self._judged_by, *people}:
            self._judged_by[name][case.number] = name in people
        self._has_only_models[case.number] = bool(opinions) and not people
        self._is_disputed[case.number] = len(set(people.values())) > 1

    def _no_flags(self) -> Flags:
        return np.zeros(len(self._review.cases), bool)


def _numbers(cases: list[Case]) -> Ints:
    return np.array([case.number for case in cases], int)
