"""Word-by-word taggers on stacked LSTMs, as in Hudobivnik's study of Reddit keywords."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import PositiveInt

from harness.data.dataset import Dataset
from harness.data.pool import without_copies
from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.runtime.extras import require
from harness.runtime.hub import revision
from harness.runtime.paths import file_hash
from harness.runtime.progress import tracked
from harness.scoring.scorer import Scorer
from harness.systems.base import Context
from harness.systems.trained.saved import Arrays, Trained, train_and_dev
from harness.text.normal import Normaliser
from harness.text.tagging import tokens
from harness.text.word_vectors import WordVectors

OUTSIDE, BEGIN, INSIDE = range(3)
_PRETRAINING_EPOCHS = 2
_RATE = 2e-3


class Lstm(Trained):
    name = "lstm"
    threaded = True
    saved_name = "Lstm"
    bidirectional = False

    def __init__(
        self,
        vectors: str = "sentence-transformers/all-MiniLM-L6-v2",
        epochs: PositiveInt = 8,
        pretrain: str = "",
    ) -> None:
        self.vectors, self.epochs, self.pretrain = vectors, epochs, pretrain

    def inputs(self, context: Context) -> Any:
        require("neural", self.name)
        context.task.require("phrases", self.name)
        self._pretraining: Sequence[Post] = []
        if self.pretrain:
            dataset = Dataset.read(self.pretrain)
            labelled = dataset.labelled("train") or dataset.labelled()
            self._pretraining = without_copies(labelled, context.corpus)
        self._vectors, path = WordVectors(self.vectors), Path(self.vectors)
        source = file_hash(path) if path.is_file() else revision(self.vectors)
        # The best epoch depends on the scoring. The default is left out, as saved models have it.
        scoring = context.scoring.metric, context.scoring.match[0], context.scoring.average
        chosen_by = [] if scoring == ("f1", "exact", "micro") else [scoring]
        return [source, [(post.content, post.gold) for post in self._pretraining], *chosen_by]

    def train(self, context: Context, seed: int) -> Arrays:
        import torch

        from harness.systems.trained.network import Tagger
        from harness.systems.trained.training_loop import weights_of

        posts, dev = train_and_dev(self.name, context, seed)
        torch.manual_seed(seed)
        self._network = Tagger(self._vectors.size, bidirectional=self.bidirectional)
        if self._pretraining:
            self._learn(self._pretraining, (), _PRETRAINING_EPOCHS, seed)
        self._learn(posts, dev, self.epochs, seed)
        return weights_of(self._network)

    def load(self, arrays: Arrays) -> None:
        from harness.systems.trained.network import Tagger
        from harness.systems.trained.training_loop import restore

        self._network = Tagger(self._vectors.size, bidirectional=self.bidirectional)
        restore(self._network, arrays)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return [self._tag(post) for post in tracked(posts, self.name, len(posts))]

    def _learn(self, posts: Sequence[Post], dev: Sequence[Post], epochs: int, seed: int) -> None:
        from harness.systems.trained.training_loop import train_network

        texts = [(words, _tags(words, post)) for post in posts if (words := tokens(post.content))]

        # It scores without aliases, so that a saved model stays valid when the schema is edited.
        context = self.context
        scorer = Scorer(context.scoring, Normaliser(language=context.language), (), context.cache)

        def losses(batch: list[int]) -> Iterator[Any]:
            words, tags = zip(*(texts[n] for n in batch), strict=True)
            yield self._network.loss(list(map(self._vectors, words)), tags)

        def validation_score() -> float:
            counts = scorer.counts(dev, list(map(self._tag, dev))) if dev else None
            return float(np.nan_to_num(scorer.metric.score(counts)[0])) if counts else 0

        lengths = [len(words) for words, _ in texts]
        train_network(
            self._network,
            lengths,
            losses,
            validation_score,
            name=self.name,
            epochs=epochs,
            rate=_RATE,
            seed=seed,
        )

    def _tag(self, post: Post) -> Prediction:
        if not (words := tokens(post.content)):
            return Prediction(confidence=1)
        chances = self._network.chances(self._vectors(words))
        key = 1 - chances[:, OUTSIDE]
        spans: list[list[int]] = []
        for place in np.flatnonzero(key > 0.5).tolist():
            continues = chances[place, INSIDE] > chances[place, BEGIN]
            if continues and spans and spans[-1][-1] == place - 1:
                spans[-1].append(place)
            else:
                spans.append([place])
        spans.sort(key=lambda span: -key[span].mean())
        phrases = dict.fromkeys(" ".join(words[n] for n in span).lower() for span in spans)
        confidence = round(float(np.maximum(key, 1 - key).min()), 6)
        return Prediction(tuple(phrases)[: self.context.depth], confidence=confidence)


class BiLstm(Lstm):
    name = "bilstm"
    saved_name = "BiLstm"
    bidirectional = True


def _tags(words: list[str], post: Post) -> np.ndarray:
    """Tag every occurrence of a gold phrase. Where two overlap, the longer one wins."""
    lower, tags = [word.lower() for word in words], np.full(len(words), OUTSIDE)
    for phrase in sorted(filter(None, (tokens(p.lower()) for p in post.gold)), key=len):
        for start in (n for n, word in enumerate(lower) if word == phrase[0]):
            if lower[start : start + len(phrase)] == phrase:
                tags[start : start + len(phrase)] = [BEGIN] + [INSIDE] * (len(phrase) - 1)
    return tags
