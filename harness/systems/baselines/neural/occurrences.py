"""What JointGL and its successors share: a graph whose nodes are the occurrences of candidates."""

from abc import abstractmethod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from harness.systems.baselines.neural.ranker import NeuralRanker
from harness.systems.baselines.ranker import Scores
from harness.text.candidates import Analysis

if TYPE_CHECKING:
    from harness.text.transformer import Transformer

MOST_OCCURRENCES = 3000  # Every pair is compared, so any further occurrences are left out.


class EncodedPost(NamedTuple):
    analysis: Analysis
    words: np.ndarray
    """The vector of each word."""
    first_token: np.ndarray
    """The encoder's own vector for the whole post."""
    phrases: np.ndarray
    """For each occurrence in reading order, the maximum over its words in each dimension."""
    starts: np.ndarray
    """The index of each occurrence's first word."""
    texts: tuple[str, ...]
    """The candidate of each occurrence."""

    @classmethod
    def of(cls, analysis: Analysis, model: "Transformer") -> "EncodedPost":
        occurrences = sorted((span, c.text) for c in analysis.candidates for span in c.spans)
        spans, texts = zip(*occurrences[:MOST_OCCURRENCES], strict=True)
        words, first_token = model.encode(analysis.words)
        phrases = np.array([words[span].max(axis=0) for span in spans])
        starts = np.array([span.start for span in spans])
        return cls(analysis, words, first_token, phrases, starts, texts)


class OccurrenceRanker(NeuralRanker):
    """A phrase scores as its best occurrence does."""

    tidies_candidates = True

    @abstractmethod
    def score_occurrences(self, post: EncodedPost) -> np.ndarray: ...

    def score(self, analysis: Analysis) -> Scores:
        post = EncodedPost.of(analysis, self.model)
        best: dict[str, float] = {}
        for text, score in zip(post.texts, self.score_occurrences(post).tolist(), strict=True):
            best[text] = max(score, best.get(text, score))
        return best


def closeness(phrases: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The reciprocal of the Manhattan distance."""
    return np.asarray(1 / np.abs(phrases - vector).sum(axis=1).clip(1e-9))


def position_weights(count: int) -> np.ndarray:
    """The softmax of 1, 1/2, 1/3 and so on."""
    weights = np.exp(1 / np.arange(1, count + 1))
    return np.asarray(weights / weights.sum())


def strong_edges(similarities: np.ndarray, share: float) -> np.ndarray:
    """How far each edge between two nodes exceeds a share of the largest similarity."""
    edges = (similarities - share * similarities.max()).clip(0)
    np.fill_diagonal(edges, 0)
    return np.asarray(edges)
