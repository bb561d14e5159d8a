"""A run: predictions and gold, and everything that follows from them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from harness import __version__
from harness.analysis.audit import Audit
from harness.analysis.review import inexact_matches
from harness.analysis.table import Table, frame
from harness.data.dataset import Dataset
from harness.data.labels import normaliser_for
from harness.data.post import Post
from harness.data.prediction import Prediction, Predictions
from harness.data.silver import extracted_by
from harness.results import tables
from harness.results.manifest import Manifest
from harness.config.experiment import Scoring
from harness.results.summary import Summary, summarise
from harness.llm.cache import cache_folder
from harness.runtime.documents import validate
from harness.runtime.errors import IncompleteError
from harness.scoring.alignment import Alignment
from harness.scoring.matching import Matcher
from harness.scoring.phrases import Flags, Phrases
from harness.text.embeddings import Encoder
from harness.text.spelling import Speller

if TYPE_CHECKING:
    import pandas as pd

_LEAST_SHARE_OF_POSTS = 0.5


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
        self.datasets: dict[str, Dataset] = {}
        """`data` and `train`, if they were given as objects, which no folder can point to."""
        self.scoring = manifest.scoring
        self.cache = cache_folder(cache)
        """Where embeddings are kept."""
        answered = {
            name: np.all([[each.status != "failed" for each in draw] for draw in draws], axis=0)
            for name, draws in predictions.items()
        }
        self.complete = manifest.complete = all(flags.all() for flags in answered.values())
        self.dropped_systems = [
            name
            for name, draws in predictions.items()
            if any(p.status == "dropped" for p in draws[0])
        ]
        finished = {k: flags for k, flags in answered.items() if k not in self.dropped_systems}
        self.scored_systems, self._shared = _comparable(finished)
        self.set_apart_systems = [name for name in finished if name not in self.scored_systems]
        """Those that answered too few posts to be ranked with the others."""
        self.scored_posts = list(compress(posts, self._shared))
        self.normaliser = normaliser_for(manifest.schema_, self.scoring.language)

    def __repr__(self) -> str:
        return (
            f"<Run {self.folder or ''}: {len(self.predictions)} systems, {len(self.posts)} posts>"
        )

    def alike(self, posts: list[Post], predictions: Predictions) -> "Run":
        """Other predictions, to be scored as these are."""
        return Run(self.manifest.model_copy(), posts, predictions, cache=self.cache)

    def scored(self, system: str) -> list[list[Prediction]]:
        """A system's predictions for the scored posts."""
        return [list(compress(draw, self._shared)) for draw in self.predictions[system]]

    def matcher_for(self, phrases: Phrases) -> Matcher:
        scoring = self.scoring
        speller = Speller(map(self.normaliser.normal, self.manifest.known_terms), scoring.language)
        embed = Encoder(scoring.encoder, self.cache) if scoring.encoder else None
        return Matcher(phrases, speller, embed, scoring.semantic_threshold)

    @cached_property
    def alignments(self) -> list[Alignment]:
        if not self.scored_posts:
            raise IncompleteError(
                "No post was answered by all of this run's systems. Run it again."
            )
        predictions = {name: self.scored(name) for name in self.scored_systems}
        matcher = self.matcher_for(Phrases(self.scored_posts, predictions, self.normaliser))
        return [
            Alignment(matcher, match, k) for match in self.scoring.match for k in self.scoring.k
        ]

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
        return summarise(self)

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
            "posts": len(self.scored_posts),
            "seed": scoring.seed,
            "harness": __version__,
        }
        if extracted_by(self.scored_posts):
            parts["gold"] = "silver"
        if "semantic" in scoring.match:
            encoder = Path(scoring.encoder or "")  # a folder is named without its private path
            name = encoder.name if encoder.is_absolute() or encoder.is_dir() else scoring.encoder
            parts["semantic"] = f"{name}>={scoring.semantic_threshold}"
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


def _comparable(answered: dict[str, Flags]) -> tuple[list[str], list[bool]]:
    """The systems that are ranked together, and which posts all of them answered.

    Systems join in order of how many posts they answered. One that would leave the others with
    fewer than half of the posts is set apart.
    """
    names = sorted(answered, key=lambda name: -answered[name].sum())
    if not (names and answered[names[0]].any()):
        return [], []
    shared, members = answered[names[0]], set()
    least = _LEAST_SHARE_OF_POSTS * shared.sum()
    for name in names:
        if (narrowed := shared & answered[name]).sum() >= least:
            shared = narrowed
            members.add(name)
    return [name for name in answered if name in members], shared.tolist()
