"""AttentionRank (Ding and Luo, 2021): the attention that a phrase receives in its sentences, plus
its likeness to the post when the post is read with attention to the phrase."""

import numpy as np
from scipy.special import softmax

from harness.systems.baselines.neural.ranker import NeuralRanker, per_candidate
from harness.systems.baselines.noun_phrases import sentences
from harness.systems.baselines.ranker import Scores
from harness.text.candidates import Analysis
from harness.text.embeddings import unit
from harness.text.tagging import ADJECTIVE, NOUN

SELF_ATTENTION_SHARE = 0.8
MOST_WORDS = 512  # Each phrase is compared with at most this many nouns and adjectives.


class AttentionRank(NeuralRanker):
    name = "attentionrank"
    tidies_candidates = True

    def score(self, analysis: Analysis) -> Scores:
        spans = sentences(analysis)
        passes = [self.model.encode_with_attention(analysis.words[span]) for span in spans]
        words, received = map(np.concatenate, zip(*passes, strict=True))
        is_content = np.array([tag in (NOUN, ADJECTIVE) for tag in analysis.tags])
        is_content &= is_content.cumsum() <= MOST_WORDS
        post = [words[span][is_content[span]] for span in spans if is_content[span].any()]
        attention = [sum(received[span].sum() for span in c.spans) for c in analysis.candidates]
        relevance = [_relevance(words[c.spans[0]], post) for c in analysis.candidates]
        share = SELF_ATTENTION_SHARE
        return per_candidate(
            analysis, share * _scaled(attention) + (1 - share) * _scaled(relevance)
        )


def _relevance(phrase: np.ndarray, post: list[np.ndarray]) -> float:
    sentence_vectors = [_pooled(_cross_attended(sentence, phrase)) for sentence in post]
    return float(unit(_pooled(phrase)) @ unit(_pooled(np.array(sentence_vectors))))


def _cross_attended(sentence: np.ndarray, phrase: np.ndarray) -> np.ndarray:
    """The sentence's words, mixed with what they attend to in the phrase and back again."""
    similarities = sentence @ phrase.T
    to_phrase, to_sentence = softmax(similarities, axis=1), softmax(similarities, axis=0)
    forth, back = to_phrase @ phrase, to_phrase @ (to_sentence.T @ sentence)
    return np.asarray((sentence + forth + sentence * forth + sentence * back) / 4)


def _pooled(vectors: np.ndarray) -> np.ndarray:
    """The mean of the vectors after they have attended to one another."""
    return np.asarray(softmax(vectors @ vectors.T, axis=1).mean(axis=0) @ vectors)


def _scaled(scores: list[float]) -> np.ndarray:
    """The lowest score becomes 0 and the highest 1."""
    return np.asarray((np.array(scores) - min(scores)) / (np.ptp(scores) or 1))
