"""Scoring predictions by a run's rules, both for its results and while its systems are fitted."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.data.post import MAX_PHRASES, Keyphrase, Post
from harness.data.prediction import Prediction, Predictions
from harness.data.schema import Schema
from harness.scoring.alignment import Alignment, Counts
from harness.scoring.arrays import Flags
from harness.scoring.config import ScoringConfig
from harness.scoring.matching import Match, Matcher
from harness.scoring.phrases import Phrases
from harness.text.embeddings import Encoder
from harness.text.normal import Normaliser
from harness.text.spelling import Speller


class Scorer:
    """`known_terms` are real terms, which fuzzy matching must not take for misspellings.

    The `schema` gives the gold its themes, and has the aliases under which phrases are located.
    """

    def __init__(
        self,
        config: ScoringConfig,
        normaliser: Normaliser,
        known_terms: Iterable[str] = (),
        cache: Path = Path(),
        schema: Schema | None = None,
    ) -> None:
        self._schema = schema or Schema()
        self.config, self.metric, self._normaliser = config, config.main_metric, normaliser
        self._speller = Speller(map(normaliser.normal, set(known_terms)), config.language)
        self._embed = Encoder(config.encoder, cache) if config.encoder else None

    def matcher(self, posts: Sequence[Post], predictions: Predictions) -> Matcher:
        phrases = Phrases(posts, predictions, self._normaliser, self._schema)
        return Matcher(phrases, self._speller, self._embed, self.config.semantic_threshold)

    def align(self, posts: Sequence[Post], *series: list[Prediction], k: str = "M") -> Alignment:
        """Align each series of answers with the posts' gold, at the first match."""
        matcher = self.matcher(posts, {"": list(series)})
        return Alignment(matcher, self.config.match[0], k, typed=self.config.typed)

    def counts(self, posts: Sequence[Post], *series: list[Prediction]) -> Counts:
        return self.align(posts, *series).counts

    def untyped(self) -> "Scorer":
        """The same rules, without regard to themes."""
        scorer = copy(self)
        scorer.config = self.config.model_copy(update={"typed": False})
        return scorer

    def could_hit(
        self, posts: Sequence[Post], answers: list[Prediction], match: Match | None = None
    ) -> Flags:
        """For each phrase of each answer, whether it matches any of the gold, at `match` or else
        at the first. Duplicates are not dropped, and answers are not cut."""
        matcher, match = self.matcher(posts, {"": [answers]}), match or self.config.match[0]
        sides = matcher.mentions if match == "span" else matcher.phrases
        predicted, gold = sides.predicted, sides.gold
        if self.config.typed:
            predicted, gold = matcher.themes.on_predicted(predicted), matcher.themes.on_gold(gold)
        edges = matcher.pairs(predicted.owner, predicted, gold, match)
        return np.isin(matcher.phrases.predicted.row, predicted.row[edges.predicted])

    def gold_answers(self, posts: Sequence[Post]) -> list[Prediction]:
        """Each post's gold as a perfect answer, with its themes and its offsets."""
        matcher = self.matcher(posts, {})
        gold, names = matcher.themes.on_gold(matcher.phrases.gold), matcher.themes.names
        listed = [phrase for post in posts for phrase in post.keyphrases or ()]
        answers: list[list[Keyphrase]] = [[] for _ in posts]
        for post, row, theme in np.column_stack([gold.owner, gold.row, gold.theme]).tolist():
            answers[post].append(replace(listed[row], theme=names[theme]))
        return [Prediction().with_phrases(answer[:MAX_PHRASES]) for answer in answers]
