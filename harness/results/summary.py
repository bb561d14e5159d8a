"""A run's summary: what `--json` prints, and what the terminal and the report open on."""

from pydantic import BaseModel, Field

from harness.analysis.rows import Table
from harness.data.prediction import UNSCORED
from harness.llm.pricing import total
from harness.results.results import Results
from harness.results.sweep import Sweep
from harness.results.tables import TABLES
from harness.results.usage import Usage
from harness.scoring.agreement import pairwise_counts
from harness.scoring.arrays import known
from harness.scoring.leaderboard import Comparison, Score, means, ranked
from harness.scoring.metric import metric_named


class PartialScore(BaseModel, defer_build=True, extra="allow"):
    """The score of a system that is not in the ranking, on the posts that it answered."""

    system: str
    posts: int
    f1: float | None
    best_f1: float | None
    """The winner's on the same posts, if it answered them all."""


class Summary(BaseModel, defer_build=True):
    run: str | None
    complete: bool
    signature: str
    metric: str
    predicts: str
    """What an answer holds: `phrases` or `labels`."""
    typed: bool = False
    scored_posts: int
    systems: list[Usage]
    spent_usd: float | None
    """What the run paid for all its calls, those that fitted systems included."""
    scores: list[Score]
    comparisons: list[Comparison]
    judged_scores: list[Score] = Field(default_factory=list)
    """This and the next four are empty unless the run has judgements."""
    judged_comparisons: list[Comparison] = Field(default_factory=list)
    judged: Table = Field(default_factory=list)
    judged_precision: Table = Field(default_factory=list)
    judges: Table = Field(default_factory=list)
    dropped: list[PartialScore] = Field(default_factory=list)
    set_apart: list[PartialScore] = Field(default_factory=list)
    annotator_f1: float | None = None
    """One annotator against another, on the scored posts that have several."""
    causes: Table = Field(default_factory=list)
    themes: Table = Field(default_factory=list)
    labels: Table = Field(default_factory=list)
    confusion: Table = Field(default_factory=list)
    spans: Table = Field(default_factory=list)
    deferral: Table = Field(default_factory=list)
    attributes: Table = Field(default_factory=list)
    alias_hits: Table = Field(default_factory=list)
    effects: Table = Field(default_factory=list)
    best_prompts: Table = Field(default_factory=list)
    learning_curve: Table = Field(default_factory=list)
    adequacy: Table = Field(default_factory=list)
    optimism: float | None = None
    """By about how much the top score is too high, because it was chosen as the highest."""
    verdict: list[str]
    notes: list[str]

    @property
    def ranking(self) -> list[str]:
        """The names of the scored systems, best first."""
        return [score.system for score in ranked(self.scores)]

    @property
    def most_draws(self) -> int:
        return max((score.draws for score in self.scores), default=0)

    def in_rank_order(self, rows: Table) -> Table:
        ranking = self.ranking
        return sorted(rows, key=lambda row: ranking.index(row["system"]))


def summarise(results: Results, verdict: list[str], notes: list[str]) -> Summary:
    spending, (scores, comparisons) = results.manifest.spending, results.leaderboard
    summary = Summary(
        run=results.folder and str(results.folder),
        complete=results.complete,
        signature=results.signature,
        metric=results.scoring.metric,
        predicts=results.task.predicts,
        typed=results.scoring.typed,
        scored_posts=len(results.scored_posts),
        systems=results.usage,
        spent_usd=spending.usd if spending else total(usage.spent_usd for usage in results.usage),
        scores=scores,
        comparisons=comparisons,
        verdict=verdict,
        notes=notes,
    )
    if scores:
        best = summary.ranking[0]
        summary.dropped = [_partial(results, name, best) for name in results.dropped_systems]
        summary.set_apart = [_partial(results, name, best) for name in results.set_apart_systems]
        summary.annotator_f1 = _annotator_f1(results)
        for name in ("causes", "themes", "deferral", "attributes", *results.task.tables):
            setattr(summary, name, TABLES[name](results))
        summary.alias_hits = TABLES["alias-hits"](results)
        sweep = Sweep(results)
        summary.effects, summary.best_prompts = sweep.effects(), sweep.best_prompts()
        summary.learning_curve, summary.adequacy = sweep.learning_curve(), sweep.adequacy()
        summary.optimism = sweep.optimism()
        if "span" in results.scoring.match:
            summary.spans = TABLES["spans"](results)
    if judged := results.judged:
        summary.judged_scores, summary.judged_comparisons = judged.leaderboard
        summary.judged, summary.judged_precision = judged.progress(), judged.estimates()
        summary.judges = TABLES["judges"](results)
    return summary


def _partial(results: Results, name: str, best: str) -> PartialScore:
    answered = [
        position
        for position, draws in enumerate(zip(*results.predictions[name], strict=True))
        if all(prediction.status not in UNSCORED for prediction in draws)
    ]
    posts = [results.posts[position] for position in answered]
    fields: dict[str, float | None] = {}
    for prefix, system in (("", name), ("best_", best)):
        draws = [[draw[position] for position in answered] for draw in results.predictions[system]]
        part = results.with_predictions(posts, {system: draws})
        scores = means(part.primary.counts, results.scoring) if posts and part.complete else {}
        fields |= {prefix + m.name: scores.get(m.name) for m in results.scoring.metrics()}
    return PartialScore(system=name, posts=len(posts), **fields)


def _annotator_f1(results: Results) -> float | None:
    posts = [post for post in results.scored_posts if len(post.annotations) > 1]
    f1 = metric_named("f1", results.scoring.average)
    return known(f1.score(pairwise_counts(posts, results.scorer))[0]) if posts else None
