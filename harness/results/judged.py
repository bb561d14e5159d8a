"""A run's scores under judgements. They stand beside its plain scores, which stay as they are."""

from collections.abc import Sequence
from functools import cached_property

from harness.analysis.rows import Table
from harness.data.judgements.record import Judgement
from harness.scoring.alignment import Alignment
from harness.scoring.judged.counts import JudgedCounts
from harness.scoring.judged.error_pool import ErrorPool
from harness.scoring.judged.precision_estimate import precision_estimates
from harness.scoring.judged.verdicts import Subject, Verdicts
from harness.scoring.leaderboard import Comparison, Score, leaderboard, means
from harness.scoring.scorer import Scorer
from harness.scoring.themes import theme_key


class JudgedResults:
    """The errors of the first alignment are the cases to judge.

    In a typed run, `untyped` holds the same alignments without regard to themes.
    """

    def __init__(
        self,
        alignments: Sequence[Alignment],
        untyped: Sequence[Alignment],
        scorer: Scorer,
        judgements: Sequence[Judgement],
    ) -> None:
        self._alignments, self._untyped, self._scorer = alignments, untyped, scorer
        self._judgements = list(judgements)
        self.verdicts = Verdicts(alignments[0].phrases, judgements)
        self.pool = ErrorPool(alignments[0])
        self.primary = self._counts(alignments[0])
        self.is_judged = self.pool.judged(self.verdicts)
        """For each case, whether a verdict stands on it."""

    def add(self, judgements: Sequence[Judgement]) -> None:
        """Take in later judgements. Only their posts are scored again."""
        posts = self.verdicts.add(judgements)
        self.primary.update(posts)
        for post in posts:
            self.is_judged[self.pool.of_post(post)] = self.pool.judged_in(post, self.verdicts)
        self._judgements += judgements
        if posts:
            vars(self).pop("leaderboard", None)
        if by_people := vars(self).get("_by_people"):  # Making it afresh would delay the page.
            by_people.add([judgement for judgement in judgements if not judgement.model])
        else:
            vars(self).pop("_by_people", None)

    @cached_property
    def leaderboard(self) -> tuple[list[Score], list[Comparison]]:
        judged = [self.primary, *map(self._counts, self._alignments[1:])]
        return leaderboard(judged, self._scorer.config, list(map(self._counts, self._untyped)))

    def progress(self) -> Table:
        """Return each system's plain and judged scores, and how many of its errors are judged."""
        config, progress = self._scorer.config, self.pool.progress(self.is_judged)
        plain = self.primary.plain.by_system()
        return [
            {"system": system, **means(plain[system], config)}
            | {f"judged_{name}": value for name, value in means(counts, config).items()}
            | progress[system]
            for system, counts in self.primary.by_system().items()
        ]

    def estimates(self) -> Table:
        """Return each system's fully judged precision, as the random sample estimates it.

        Models' verdicts count for a system only if people's verdicts give it no estimate.
        """
        rows = self._estimates("models" if self._by_people else "people")
        if not self._by_people:
            return rows
        pairs = zip(self._by_people.estimates(), rows, strict=True)
        return [row if row["estimate"] is not None else mixed for row, mixed in pairs]

    def _estimates(self, judges: str) -> Table:
        estimates = precision_estimates(
            self.pool, self.primary, self.verdicts, self.is_judged, self._scorer.config.average
        )
        return [
            {"system": system, **row._asdict(), "judges": None if row.estimate is None else judges}
            for system, row in estimates.items()
        ]

    @cached_property
    def _by_people(self) -> "JudgedResults | None":
        """The results without the models' verdicts, if there are any."""
        judgements = [judgement for judgement in self._judgements if not judgement.model]
        if len(judgements) == len(self._judgements):
            return None
        return JudgedResults(self._alignments[:1], [], self._scorer, judgements)

    def with_verdicts(self, errors: Table) -> Table:
        """Add to each row of the audit's errors the verdict that stands on it, if there is one."""
        typed, verdicts = self.primary.plain.typed, self.verdicts
        posts = {post.id: number for number, post in enumerate(self.primary.phrases.posts)}
        for row in errors:
            theme = theme_key(row["theme"]) if typed else None
            subject = Subject(verdicts.normal(row["phrase"]), theme)
            judgement = verdicts.on(posts[row["id"]], subject, typed=typed)
            row["verdict"] = judgement and judgement.verdict
        return errors

    def _counts(self, alignment: Alignment) -> JudgedCounts:
        return JudgedCounts(alignment, self._scorer, self.verdicts)
