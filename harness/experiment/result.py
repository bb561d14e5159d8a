"""A run: predictions and gold, and everything that follows from them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel

from harness import __version__
from harness.analysis.audit import Audit
from harness.analysis.classes import confusion, per_label
from harness.analysis.deferral import deferral
from harness.analysis.review import inexact_matches
from harness.analysis.table import Table, frame
from harness.data.post import Post
from harness.data.prediction import Prediction, Predictions
from harness.experiment import findings, tables
from harness.experiment.manifest import Manifest
from harness.experiment.settings import Scoring
from harness.experiment.usage import Usage
from harness.llm.cache import cache_folder
from harness.runtime.documents import validate
from harness.runtime.errors import IncompleteError
from harness.runtime.progress import counted
from harness.scoring.agreement import pairwise_counts, pairwise_f1
from harness.scoring.alignment import Alignment
from harness.scoring.board import Comparison, Score, scoreboard
from harness.scoring.matching import Matcher
from harness.scoring.phrases import Phrases
from harness.text.embeddings import Encoder
from harness.text.normal import Normaliser
from harness.text.spelling import Speller

if TYPE_CHECKING:
    import pandas as pd


class PartialScore(BaseModel, defer_build=True):
    """Of a system that a race dropped, on the posts that it had answered by then."""

    system: str
    posts: int
    f1: float | None
    best_f1: float | None
    """The winner's, on the same posts."""


class Summary(BaseModel, defer_build=True):
    """What `--json` prints."""

    run: str | None
    complete: bool
    signature: str
    scored_posts: int
    systems: list[Usage]
    scores: list[Score]
    comparisons: list[Comparison]
    dropped: list[PartialScore]
    annotator_f1: float | None
    """One annotator against another, on the scored posts that have several."""
    causes: Table
    themes: Table
    labels: Table
    confusion: Table
    deferral: Table
    verdict: list[str]
    notes: list[str]


class Run:
    def __init__(
        self,
        manifest: Manifest,
        posts: list[Post],
        predictions: Predictions,
        folder: Path | None = None,
        cache: Path | None = None,
    ) -> None:
        self.manifest, self.posts, self.predictions = manifest, posts, predictions
        self.folder = folder
        self.scoring = manifest.scoring
        self.cache = cache_folder(cache)
        """Where embeddings are kept."""
        answered = {
            name: np.all([[each.status != "failed" for each in draw] for draw in draws], axis=0)
            for name, draws in predictions.items()
        }
        self.complete = manifest.complete = all(flags.all() for flags in answered.values())
        # A system that answered nothing is left out, so that the others can still be compared.
        self._dropped = [
            n for n, draws in predictions.items() if any(p.status == "dropped" for p in draws[0])
        ]
        self.scored_systems = [
            n for n, flags in answered.items() if flags.any() and n not in self._dropped
        ]
        shared = [answered[name] for name in self.scored_systems]
        self._shared = np.all(shared, axis=0).tolist() if shared else []
        self.scored_posts = list(compress(posts, self._shared))

    def __repr__(self) -> str:
        return (
            f"<Run {self.folder or ''}: {len(self.predictions)} systems, {len(self.posts)} posts>"
        )

    @cached_property
    def matcher(self) -> Matcher:
        if not self.scored_posts:
            raise IncompleteError(
                "This run has no post that its systems all answered. Run it again."
            )
        predictions = {name: self._scored(name) for name in self.scored_systems}
        normaliser = Normaliser(self.manifest.schema_.aliases, self.scoring.language)
        return self._matcher(Phrases(self.scored_posts, predictions, normaliser))

    def _scored(self, system: str) -> list[list[Prediction]]:
        return [list(compress(draw, self._shared)) for draw in self.predictions[system]]

    def _deferral(self, system: str) -> Table:
        """For the first draw."""
        scoring, second = self.scoring, self.manifest.systems[system]["second"]

        def align(parts: Predictions) -> Alignment:
            phrases = Phrases(self.scored_posts, parts, self.matcher.phrases.normaliser)
            return Alignment(self._matcher(phrases), scoring.match[0], scoring.k[0])

        alone = self._scored(second)[0] if second in self.scored_systems else None
        return deferral(system, self._scored(system)[0], alone, align, scoring.average)

    def _matcher(self, phrases: Phrases) -> Matcher:
        scoring = self.scoring
        speller = Speller(
            map(phrases.normaliser.normal, self.manifest.known_terms), scoring.language
        )
        embed = Encoder(scoring.encoder, self.cache) if scoring.encoder else None
        return Matcher(phrases, speller, embed, scoring.semantic_threshold)

    def _partial(self, name: str, best: str) -> PartialScore:
        asked = [each.status != "dropped" for each in self.predictions[name][0]]
        both = {
            n: [list(compress(draw, asked)) for draw in self.predictions[n]] for n in (name, best)
        }
        part = Run(
            self.manifest.model_copy(), list(compress(self.posts, asked)), both, cache=self.cache
        )
        f1 = {score.system: score.f1 for score in findings.ranked(part.summary.scores)}
        return PartialScore(
            system=name, posts=len(part.scored_posts), f1=f1.get(name), best_f1=f1.get(best)
        )

    def _annotator_f1(self) -> float | None:
        posts = [post for post in self.scored_posts if len(post.annotations) > 1]
        if not posts:
            return None
        normaliser = self.matcher.phrases.normaliser
        counts = pairwise_counts(posts, normaliser, self._matcher, self.scoring.match[0])
        return pairwise_f1(counts, self.scoring.average)

    @cached_property
    def alignments(self) -> list[Alignment]:
        scoring = self.scoring
        return [Alignment(self.matcher, match, k) for match in scoring.match for k in scoring.k]

    @property
    def primary(self) -> Alignment:
        """The alignment at the first match and k, which comparisons and the audit use."""
        return self.alignments[0]

    @cached_property
    def audit(self) -> Audit:
        return Audit(self.primary, self.manifest.schema_)

    @cached_property
    def inexact_matches(self) -> Table:
        return inexact_matches(self.alignments)

    @cached_property
    def summary(self) -> Summary:
        scoring, described = self.scoring, self.manifest.systems
        usage = [
            Usage.of(name, draws, free="file" not in described[name])
            for name, draws in self.predictions.items()
        ]
        scores: list[Score] = []
        comparisons: list[Comparison] = []
        if self.scored_posts:
            scores, comparisons = scoreboard(
                self.alignments,
                scoring.average,
                resamples=scoring.resamples,
                seed=scoring.seed,
            )
        schema = self.manifest.schema_
        classes = bool(scores and schema.answer)
        cascades = [name for name in self.scored_systems if scores and "second" in described[name]]
        with_examples = [
            name for name, about in described.items() if findings.draws_examples(about)
        ]
        return Summary(
            run=self.folder and str(self.folder),
            complete=self.complete,
            signature=self.signature,
            scored_posts=len(self.scored_posts),
            systems=usage,
            scores=scores,
            comparisons=comparisons,
            dropped=[
                self._partial(name, findings.ranked(scores)[0].system)
                for name in self._dropped
                if scores
            ],
            annotator_f1=self._annotator_f1(),
            causes=self.audit.causes.table(scoring.average) if scores else [],
            themes=self.audit.themes.table if scores else [],
            labels=per_label(self.primary, schema, scoring.resamples, scoring.seed)
            if classes
            else [],
            confusion=confusion(self.primary, schema) if classes else [],
            deferral=[row for name in cascades for row in self._deferral(name)],
            verdict=findings.verdict(scores, comparisons),
            notes=list(findings.caveats(usage, with_examples, self.scored_posts))
            + [
                f"Fitting {name} took {counted(about['fitting_calls'], 'more call')}."
                for name, about in described.items()
                if "fitting_calls" in about
            ],
        )

    @property
    def signature(self) -> str:
        """The settings that a reader needs in order to compare these scores with others."""
        scoring = self.scoring
        parts = {
            "match": ",".join(scoring.match),
            "k": ",".join(scoring.k),
            "average": scoring.average,
            "lang": scoring.language,
            "aliases": sum(map(len, self.manifest.schema_.aliases.values())),
            **(
                {"semantic": f"{scoring.encoder}>={scoring.semantic_threshold}"}
                if "semantic" in scoring.match
                else {}
            ),
            "posts": len(self.scored_posts),
            "seed": scoring.seed,
            "harness": __version__,
        }
        return "|".join(f"{name}:{value}" for name, value in parts.items())

    def rows(self, name: str, *, by: Sequence[str] = (), **only: str | None) -> Table:
        """One of the audit's tables, as a list of rows."""
        return tables.table(self, name, by, **only)

    def table(self, name: str, *, by: Sequence[str] = (), **only: str | None) -> "pd.DataFrame":
        """The same as a frame."""
        return frame(self.rows(name, by=by, **only))

    @property
    def scores(self) -> "pd.DataFrame":
        return self.table("scores")

    def rescored(self, **settings: Any) -> "Run":
        """The same predictions under other scoring settings, such as `match` or `embeddings`."""
        scoring = validate(Scoring, self.scoring.model_dump() | settings)
        manifest = self.manifest.model_copy(update={"scoring": scoring})
        return Run(manifest, self.posts, self.predictions, self.folder, self.cache)
