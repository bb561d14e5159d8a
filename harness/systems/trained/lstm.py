"""Word-by-word taggers on stacked LSTMs, as in Hudobivnik's study of Reddit keywords."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import PositiveInt

from harness.data.dataset import Dataset
from harness.data.pool import without_copies
from harness.data.post import MAX_PHRASES, Keyphrase, Post
from harness.data.prediction import Prediction
from harness.runtime.extras import require
from harness.runtime.hub import revision
from harness.runtime.paths import file_hash
from harness.runtime.progress import tracked
from harness.scoring.scorer import Scorer
from harness.systems.base import Context
from harness.systems.trained.saved import Arrays, Trained, train_and_dev
from harness.text.normal import Normaliser
from harness.text.tagging import token_spans, tokens
from harness.text.word_vectors import WordVectors

OUTSIDE, BEGIN, INSIDE = range(3)
_PRETRAINING_EPOCHS = 2
_RATE = 2e-3


class Lstm(Trained):
    name = "lstm"
    threaded = gives_themes = True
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
        inputs: list[Any] = [
            source,
            [(post.content, post.gold) for post in self._pretraining],
            *chosen_by,
        ]
        self._themes = context.task.themes
        if self._themes or "span" in scoring:
            posts = (*self._pretraining, *context.train, *context.dev)
            inputs += [
                self._themes,
                [[p.record() for p in context.task.gold(post)] for post in posts],
            ]
        return inputs

    def train(self, context: Context, seed: int) -> Arrays:
        import torch

        from harness.systems.trained.network import Tagger
        from harness.systems.trained.training_loop import weights_of

        posts, dev = train_and_dev(self.name, context, seed)
        torch.manual_seed(seed)
        self._network = Tagger(
            self._vectors.size, len(self._themes), bidirectional=self.bidirectional
        )
        if self._pretraining:
            self._learn(self._pretraining, (), _PRETRAINING_EPOCHS, seed)
        self._learn(posts, dev, self.epochs, seed)
        return weights_of(self._network)

    def load(self, arrays: Arrays) -> None:
        from harness.systems.trained.network import Tagger
        from harness.systems.trained.training_loop import restore

        self._network = Tagger(
            self._vectors.size, len(self._themes), bidirectional=self.bidirectional
        )
        restore(self._network, arrays)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return [self._tag(post) for post in tracked(posts, self.name, len(posts))]

    def _learn(self, posts: Sequence[Post], dev: Sequence[Post], epochs: int, seed: int) -> None:
        from harness.systems.trained.training_loop import train_network

        context, gold = self.context, self.context.task.gold
        texts = [
            (words, _labels(words, gold(post), self._themes))
            for post in posts
            if (words := tokens(post.content))
        ]
        dev = [post.model_copy(update={"keyphrases": tuple(gold(post))}) for post in dev]

        # It scores without aliases, so that a saved model stays valid when the schema is edited.
        scorer = Scorer(context.scoring, Normaliser(language=context.language), (), context.cache)

        def losses(batch: list[int]) -> Iterator[Any]:
            words, labels = zip(*(texts[n] for n in batch), strict=True)
            yield self._network.loss(list(map(self._vectors, words)), labels)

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
        chances, theme_chances = self._network.chances(self._vectors(words))
        key = 1 - chances[:, OUTSIDE]
        spans: list[list[int]] = []
        for place in np.flatnonzero(key > 0.5).tolist():
            continues = chances[place, INSIDE] > chances[place, BEGIN]
            if continues and spans and spans[-1][-1] == place - 1:
                spans[-1].append(place)
            else:
                spans.append([place])
        spans.sort(key=lambda span: -key[span].mean())
        phrases = [
            Keyphrase(
                " ".join(words[n] for n in span).lower(),
                self._themes[theme_chances[span].sum(axis=0).argmax()] if self._themes else None,
            )
            for span in spans
        ]
        kept = list(dict.fromkeys(phrases))[: self.context.depth]
        if "span" in self.context.scoring.match:
            kept = _mentions(post, phrases, spans, set(kept))
        confidence = round(float(np.maximum(key, 1 - key).min()), 6)
        return Prediction(confidence=confidence).with_phrases(kept)


class BiLstm(Lstm):
    name = "bilstm"
    saved_name = "BiLstm"
    bidirectional = True


def _labels(words: list[str], gold: list[Keyphrase], themes: list[str]) -> np.ndarray:
    """A row for each word, with its tag and the number of its theme, or -1 if it has none.

    Every occurrence of a gold phrase is tagged. Where two overlap, the longer one wins.
    """
    lower, labels = [word.lower() for word in words], np.full((len(words), 2), (OUTSIDE, -1))
    phrases = [(tokens(phrase.text.lower()), phrase.theme) for phrase in gold]
    for phrase, theme in sorted(phrases, key=lambda pair: len(pair[0])):
        for start in (n for n, word in enumerate(lower) if [word] == phrase[:1]):
            if lower[start : (end := start + len(phrase))] == phrase:
                labels[start:end] = INSIDE, themes.index(theme) if theme else -1
                labels[start, 0] = BEGIN
    return labels


def _mentions(
    post: Post, phrases: list[Keyphrase], spans: list[list[int]], kept: set[Keyphrase]
) -> list[Keyphrase]:
    """Each mention of the kept phrases, with its offsets. A mention in the title has none."""
    words, title_length = token_spans(post.content), len(post.content) - len(post.text)
    mentions = []
    for phrase, span in zip(phrases, spans, strict=True):
        start, end = words[span[0]][0] - title_length, words[span[-1]][1] - title_length
        if phrase in kept:
            mentions.append(replace(phrase, start=start, end=end) if start >= 0 else phrase)
    return mentions[:MAX_PHRASES]
