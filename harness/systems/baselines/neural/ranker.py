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
from harness.systems.base import Context
from harness.systems.baselines.ranker import Ranker, Scores
from harness.text.candidates import Analysis

if TYPE_CHECKING:
    from harness.text.transformer import Transformer

BERT = "google-bert/bert-base-uncased"


class NeuralRanker(Ranker):
    threaded = True

    def __init__(self, encoder: str = BERT) -> None:
        self.encoder = encoder

    def options(self) -> dict[str, Any]:
        return {"encoder": self.encoder}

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
        recipe = [__version__, type(self).__name__, self.options(), self._revision]
        for analysis in analyses:
            key = hashlib.sha256(
                json.dumps([recipe, self.context.language, analysis]).encode()
            ).hexdigest()
            stored = self._store.get(key) if analysis.candidates else "{}"
            yield json.loads(stored or self._store.keep(key, json.dumps(self.score(analysis))))

    def describe(self) -> dict[str, Any]:
        return super().describe() | self.options() | {"revision": self._revision}


def per_candidate(analysis: Analysis, scores: Iterable[float]) -> Scores:
    return {
        each.text: float(score) for each, score in zip(analysis.candidates, scores, strict=True)
    }
