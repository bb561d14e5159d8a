"""A run's summary: what `--json` prints, and what the terminal and the report open on."""

from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from harness.analysis.classes import confusion, per_label
from harness.analysis.deferral import deferral
from harness.analysis.table import Table
from harness.data.prediction import Prediction, Predictions
from harness.experiment import findings
from harness.results.usage import Usage
from harness.llm.pricing import total
from harness.scoring.agreement import pairwise_counts, pairwise_f1
from harness.scoring.alignment import Alignment
from harness.scoring.leaderboard import Comparison, Score, scoreboard
from harness.scoring.phrases import Phrases

if TYPE_CHECKING:
    from harness.results.results import Run


class PartialScore(BaseModel, defer_build=True):
    """Of a system that is not in the ranking, on the posts that it answered."""

    system: str
    posts: int
    f1: float | None
    best_f1: float | None
    """The winner's on the same posts, if it answered them all."""


class Summary(BaseModel, defer_build=True):
    run: str | None
    complete: bool
    signature: str
    scored_posts: int
    systems: list[Usage]
    spent_usd: float | None = None
    """What the run paid for all its calls, those that fitted systems included."""
    scores: list[Score] = Field(default_factory=list)
    comparisons: list[Comparison] = Field(default_factory=list)
    dropped: list[PartialScore] = Field(default_factory=list)
    set_apart: list[PartialScore] = Field(default_factory=list)
    annotator_f1: float | None = None
    """One annotator against another, on the scored posts that have several."""
    causes: Table = Field(default_factory=list)
    themes: Table = Field(default_factory=list)
    labels: Table = Field(default_factory=list)
    confusion: Table = Field(default_factory=list)
    deferral: Table = Field(default_factory=list)
    verdict: list[str] = Field(default_factory=list)
    notes: list[str]


def summarise(run: "Run") -> Summary:
    scoring, schema, described = run.scoring, run.manifest.schema_, run.manifest.systems
    usage = [
        Usage.of(name, draws, run.manifest.fitting.get(name), free="file" not in described[name])
        for name, draws in run.predictions.items()
    ]
    spending = run.manifest.spending
    found = Summary(
        run=run.folder and str(run.folder),
        complete=run.complete,
        signature=run.signature,
        scored_posts=len(run.scored_posts),
        systems=usage,
        spent_usd=spending.usd if spending else total(system.spent_usd for system in usage),
        notes=list(findings.caveats(usage, described, run.scored_posts, run.set_apart_systems)),
    )
    if not run.scored_posts:
        return found
    found.scores, found.comparisons = scoreboard(
        run.alignments, scoring.average, resamples=scoring.resamples, seed=scoring.seed
    )
    best = findings.ranked(found.scores)[0].system
    found.verdict = findings.verdict(found.scores, found.comparisons)
    found.dropped = [_partial(run, name, best) for name in run.dropped_systems]
    found.set_apart = [_partial(run, name, best) for name in run.set_apart_systems]
    found.annotator_f1 = _annotator_f1(run)
    found.causes, found.themes = run.audit.causes.table(scoring.average), run.audit.themes.table
    cascades = [name for name in run.scored_systems if "second" in described[name]]
    found.deferral = [row for name in cascades for row in _deferral(run, name)]
    if schema.answer:
        found.labels = per_label(run.primary, schema, scoring.resamples, scoring.seed)
        found.confusion = confusion(run.primary, schema)
    return found


def _partial(run: "Run", name: str, best: str) -> PartialScore:
    answered = [
        position
        for position, draws in enumerate(zip(*run.predictions[name], strict=True))
        if all(prediction.status not in ("failed", "dropped") for prediction in draws)
    ]

    def f1(system: str) -> float | None:
        draws = [[draw[position] for position in answered] for draw in run.predictions[system]]
        part = run.alike([run.posts[position] for position in answered], {system: draws})
        return part.summary.scores[0].f1 if answered and part.complete else None

    return PartialScore(system=name, posts=len(answered), f1=f1(name), best_f1=f1(best))


def _annotator_f1(run: "Run") -> float | None:
    posts = [post for post in run.scored_posts if len(post.annotations) > 1]
    if not posts:
        return None
    counts = pairwise_counts(posts, run.normaliser, run.matcher_for, run.scoring.match[0])
    return pairwise_f1(counts, run.scoring.average)


def _deferral(run: "Run", cascade: str) -> Table:
    """For the first draw."""
    scoring = run.scoring

    def align(parts: Predictions) -> Alignment:
        matcher = run.matcher_for(Phrases(run.scored_posts, parts, run.normaliser))
        return Alignment(matcher, scoring.match[0], scoring.k[0])

    return deferral(cascade, run.scored(cascade)[0], _alone(run, cascade), align, scoring.average)


def _alone(run: "Run", cascade: str) -> list[Prediction] | None:
    """The answers of the cascade's second system, if that very system also ran on its own.

    A name does not show this, since the same name may stand for other settings. The two must have
    the same description, and the same answers for the posts that were deferred.
    """
    described, final = run.manifest.systems, run.scored(cascade)[0]
    second = described[cascade]["members"][1]
    for name in run.scored_systems:
        alone = run.scored(name)[0]
        # A user's own system may describe nothing but its class.
        named = second.keys() != {"class"} or name == described[cascade]["second"]
        alike = named and all(described[name].get(key) == value for key, value in second.items())
        pairs = zip(final, alone, strict=True)
        if alike and all(a.overruled is None or a.answer == b.answer for a, b in pairs):
            return alone
    return None
