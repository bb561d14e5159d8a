"""EmbedRank (Bennani-Smires et al., 2018) on a sentence encoder, as KeyBERT does it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from harness.runtime.executor import batched
from harness.systems.base import POSTS_AT_ONCE, Context, options_of
from harness.systems.baselines.ranker import Ranker, Scores
from harness.text.candidates import Analysis
from harness.text.embeddings import DEFAULT_ENCODER, Encoder, Vectors

Diversity = Annotated[float, Field(ge=0, le=1)]


class Sbert(Ranker):
    name = "sbert"
    threaded = True

    def __init__(self, encoder: str = DEFAULT_ENCODER, mmr: Diversity = 0) -> None:
        self.encoder, self.mmr = encoder, mmr

    def fit(self, context: Context) -> None:
        super().fit(context)
        self._embed = Encoder(self.encoder, context.cache)

    def score(self, analysis: Analysis) -> Scores:
        return next(self.score_all([analysis]))

    def score_all(self, analyses: Iterable[Analysis]) -> Iterator[Scores]:
        for batch in batched(analyses, POSTS_AT_ONCE):
            yield from by_similarity(batch, self._embed, self.mmr, self.context.depth)

    def describe(self) -> dict[str, Any]:
        return super().describe() | options_of(self)


def by_similarity(
    analyses: Sequence[Analysis], embed: Callable[[Sequence[str]], Vectors], mmr: float, depth: int
) -> Iterator[Scores]:
    """Score candidates by their cosine with the post, or by maximal marginal relevance."""
    texts = [[analysis.text, *(c.text for c in analysis.candidates)] for analysis in analyses]
    vectors = np.split(embed(list(chain.from_iterable(texts))), np.cumsum(list(map(len, texts))))
    for (_, *phrases), rows in zip(texts, vectors, strict=False):
        relevance = rows[1:] @ rows[0]
        if not mmr:
            yield dict(zip(phrases, relevance.tolist(), strict=True))
            continue
        chosen: list[int] = []
        gain, overlap = relevance, np.full(len(phrases), -1.0)
        while len(chosen) < min(depth, len(phrases)):
            chosen.append(best := int(gain.argmax()))
            overlap = np.maximum(overlap, rows[1:] @ rows[1 + best])
            gain = (1 - mmr) * relevance - mmr * overlap
            gain[chosen] = -np.inf
        yield {phrases[n]: -rank for rank, n in enumerate(chosen)}
