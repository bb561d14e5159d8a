"""SIFRank (Sun et al., 2020): cosine between smooth-inverse-frequency means of word vectors."""

import numpy as np

from harness.systems.baselines.neural.ranker import NeuralRanker, per_candidate
from harness.systems.baselines.ranker import Scores
from harness.text.candidates import Analysis
from harness.text.embeddings import unit
from harness.text.spelling import word_share
from harness.text.tagging import ADJECTIVE, NOUN

SMOOTHING = 1e-3


class SifRank(NeuralRanker):
    name = "sifrank"

    def score(self, analysis: Analysis) -> Scores:
        vectors = self.model.word_vectors(analysis.words)
        # Every occurrence of a word is aligned to their mean.
        words, word = np.unique([each.lower() for each in analysis.words], return_inverse=True)
        sums = np.zeros((len(words), vectors.shape[1]))
        np.add.at(sums, word, vectors)
        share = np.array([word_share(each, self.context.language) for each in words])
        weighted = (sums * (SMOOTHING / (SMOOTHING + share) / np.bincount(word))[:, None])[word]
        post = weighted[[tag in (NOUN, ADJECTIVE) for tag in analysis.tags]].sum(axis=0)
        phrases = np.array([weighted[each.spans[0]].sum(axis=0) for each in analysis.candidates])
        return per_candidate(analysis, unit(phrases) @ unit(post))
