"""Scoring predictions by a run's rules, both for its results and while its systems are fitted."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.data.post import Post
from harness.data.prediction import Prediction, Predictions
from harness.scoring.alignment import Alignment, Counts
from harness.scoring.config import ScoringConfig
from harness.scoring.matching import Matcher
from harness.scoring.phrases import Phrases
from harness.text.embeddings import Encoder
from harness.text.normal import Normaliser
from harness.text.spelling import Speller


class Scorer:
    """`known_terms` are real terms, which fuzzy matching must not take for misspellings."""

    def __init__(
        self,
        config: ScoringConfig,
        normaliser: Normaliser,
        known_terms: Iterable[str] = (),
        cache: Path = Path(),
    ) -> None:
        self.config, self.metric, self._normaliser = config, config.main_metric, normaliser
        self._speller = Speller(map(normaliser.normal, set(known_terms)), config.language)
        self._embed = Encoder(config.encoder, cache) if config.encoder else None

    def matcher(self, posts: Sequence[Post], predictions: Predictions) -> Matcher:
        phrases = Phrases(posts, predictions, self._normaliser)
        return Matcher(phrases, self._speller, self._embed, self.config.semantic_threshold)

    def align(self, posts: Sequence[Post], *series: list[Prediction], k: str = "M") -> Alignment:
        """Align each series of answers with the posts' gold, at the first match."""
        return Alignment(self.matcher(posts, {"": list(series)}), self.config.match[0], k)

    def counts(self, posts: Sequence[Post], *series: list[Prediction]) -> Counts:
        return self.align(posts, *series).counts
