"""An alignment's counts under judgements.

`correct` and `remove` change the gold, for every system alike. `same` adds a possible pair, and
`wrong` takes away the pairs that only a loose match made. The phrases are then paired one to one as
always. No verdict changes which predicted phrases are scored.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from harness.data.judgements.record import Judgement
from harness.data.post import MAX_PHRASES, Post
from harness.data.prediction import Predictions
from harness.scoring.alignment import Alignment, Counts
from harness.scoring.arrays import Ints, firsts, paired
from harness.scoring.judged.verdicts import Subject, Verdicts
from harness.scoring.matching import LEVELS, Edges, Matcher, same_theme
from harness.scoring.phrases import Column
from harness.scoring.scorer import Scorer
from harness.scoring.themes import theme_key

# A pair that a verdict makes never takes a gold phrase from one that matches, whatever their ranks.
_BY_VERDICT = len(LEVELS) * (MAX_PHRASES + 1)


class JudgedCounts:
    """An alignment's counts under the verdicts.

    Only the posts that have verdicts are aligned again, so one more verdict costs little.
    """

    def __init__(self, plain: Alignment, scorer: Scorer, verdicts: Verdicts) -> None:
        self.plain, self._scorer, self._verdicts = plain, scorer, verdicts
        self.match, self.k, self.phrases = plain.match, plain.k, plain.phrases
        self.counts = Counts(*map(np.array, plain.counts))
        self.hit = plain.hit.copy()
        """For each of the plain alignment's predicted phrases, whether it is a hit now."""
        self.update(sorted(verdicts.standing))

    def update(self, posts: Sequence[int]) -> None:
        """Count these posts again after their verdicts have changed. `posts` must be sorted."""
        if posts:
            matcher = self._scorer.matcher(list(map(self._corrected, posts)), self._answers(posts))
            aligned = _JudgedAlignment(matcher, self.plain, posts, self._verdicts)
            counts = aligned.counts
            self.hit[np.isin(self.plain.post, posts)] = aligned.hit
            self.counts.hits[:, posts], self.counts.gold[:, posts] = counts.hits, counts.gold

    def by_system(self) -> dict[str, Counts]:
        return self.counts.by_system(self.phrases)

    def _corrected(self, post: int) -> Post:
        gold = self._verdicts.corrected_gold(post, by_span=self.plain.by_span)
        if self.plain.typed:  # A theme can come from a post that is not aligned again.
            gold = [themed for phrase in gold for themed in self._verdicts.with_themes(phrase)]
        return self.phrases.posts[post].model_copy(update={"keyphrases": tuple(gold)})

    def _answers(self, posts: Sequence[int]) -> Predictions:
        answers: Predictions = defaultdict(list)
        for series, (system, _) in enumerate(self.phrases.series):
            first = series * len(self.phrases.posts)
            answers[system].append([self.phrases.answers[first + post] for post in posts])
        return answers


def subjects(alignment: Alignment, column: Column) -> list[Subject]:
    """Return what a verdict on each of these predicted or gold phrases is about."""
    forms = alignment.phrases.forms
    themes = list(map(theme_key, alignment.theme_names))
    subject = cache(lambda form, theme: Subject(forms[form], themes[theme]))
    return list(map(subject, column.form.tolist(), column.theme.tolist()))


class _JudgedAlignment(Alignment):
    """Aligns some of the posts of `plain` again. `matcher` holds their corrected gold."""

    def __init__(
        self, matcher: Matcher, plain: Alignment, posts: Sequence[int], verdicts: Verdicts
    ) -> None:
        self._posts, self._verdicts = posts, verdicts
        # At k = O, a longer gold would otherwise let in phrases that nobody was asked to judge.
        self.cuts = plain.cuts.reshape(plain.shape)[:, posts].ravel()
        super().__init__(matcher, plain.match, plain.k, typed=plain.typed)

    def edges(self, *, any_theme: bool = False) -> Edges:
        posts = map(self._posts.__getitem__, self.post.tolist())
        verdicts = [
            self._verdicts.on(post, subject, typed=self.typed)
            for post, subject in zip(posts, subjects(self, self.predicted), strict=True)
        ]
        is_wrong = np.array([bool(v and v.verdict == "wrong") for v in verdicts], bool)
        edges = super().edges(any_theme=any_theme)
        is_loose = self.predicted.form[edges.predicted] != self.gold.form[edges.gold]
        edges = edges.take(~(is_loose & is_wrong[edges.predicted]))
        edges = Edges(*map(np.concatenate, zip(edges, self._judged_pairs(verdicts), strict=True)))
        return edges.take(firsts(paired(edges.predicted, edges.gold)))

    def _judged_pairs(self, verdicts: Sequence[Judgement | None]) -> Edges:
        """Pair each phrase with the gold phrase that its verdict names, if their themes agree.

        A correct phrase names itself, since at `span` it may have no place in the post.
        """
        forms, stem = self.phrases.forms, self.phrases.normaliser.stem
        wording = cache(stem) if self.by_stem else str
        gold_rows = defaultdict(list)
        posts, gold_posts = self.post.tolist(), self.gold.owner.tolist()
        for row, (post, form) in enumerate(zip(gold_posts, self.gold.form.tolist(), strict=True)):
            gold_rows[post, wording(forms[form])].append(row)
        pairs = [
            (row, gold)
            for row, judgement in enumerate(verdicts)
            if judgement and judgement.verdict in ("correct", "same")
            for named in [self._verdicts.normal(judgement.gold or judgement.phrase)]
            for gold in gold_rows.get((posts[row], wording(named)), ())
        ]
        rows: Ints = np.array(pairs, int).reshape(-1, 2)
        edges = Edges(rows[:, 0], rows[:, 1], np.full(len(rows), _BY_VERDICT))
        return edges.take(
            same_theme(self.predicted.theme[edges.predicted], self.gold.theme[edges.gold])
        )
