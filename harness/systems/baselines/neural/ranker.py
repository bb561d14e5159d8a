"""What the neural rankers share: a model loaded on first use, and rankings cached on disk."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from harness import __version__
from harness.runtime.extras import require
from harness.runtime.hub import revision
from harness.runtime.store import Store
from harness.systems.base import Context, options_of
from harness.systems.baselines.ranker import Ranker, Scores
from harness.text.candidates import Analysis

if TYPE_CHECKING:
    from harness.text.transformer import Transformer

BERT = "google-bert/bert-base-uncased"


class NeuralRanker(Ranker):
    threaded = True

    def __init__(self, encoder: str = BERT) -> None:
        self.encoder = encoder

    def fit(self, context: Context) -> None:
        require("neural", self.name)
        super().fit(context)
        self._store = Store(context.cache / "derived")
        self._revision = revision(self.encoder)

    @cached_property
    def model(self) -> "Transformer":
        from harness.text.transformer import Transformer

        return Transformer(self.encoder)

    def score_all(self, analyses: Iterable[Analysis]) -> Iterator[Scores]:
        settings = [__version__, type(self).__name__, options_of(self), self._revision]
        for analysis in analyses:
            identity = json.dumps([settings, self.context.language, analysis])
            key = hashlib.sha256(identity.encode()).hexdigest()
            stored = self._store.get(key) if analysis.candidates else "{}"
            yield json.loads(stored or self._store.keep(key, json.dumps(self.score(analysis))))

    def describe(self) -> dict[str, Any]:
        return super().describe() | options_of(self) | {"revision": self._revision}


def per_candidate(analysis: Analysis, scores: Iterable[float]) -> Scores:
    phrases = (candidate.text for candidate in analysis.candidates)
    return dict(zip(phrases, map(float, scores), strict=True))
