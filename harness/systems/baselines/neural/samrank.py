"""SAMRank (Kang and Shin, 2023): the attention that one head pays to a phrase's tokens."""

import numpy as np
from pydantic import PositiveInt

from harness.runtime.errors import InputError
from harness.systems.baselines.neural.ranker import NeuralRanker, per_candidate
from harness.systems.baselines.ranker import Scores
from harness.text.candidates import Analysis


class SamRank(NeuralRanker):
    """The default head was chosen on Inspec's development split. Layers and heads count from 1."""

    name = "samrank"

    def __init__(
        self, encoder: str = "openai-community/gpt2", layer: PositiveInt = 1, head: PositiveInt = 1
    ) -> None:
        self.encoder, self.layer, self.head = encoder, layer, head

    def score(self, analysis: Analysis) -> Scores:
        of_word = np.zeros(len(analysis.words) + 1)
        for ids, words in self.model.windows(analysis.words):
            maps = self.model.attention(ids)
            if self.layer > len(maps) or self.head > len(maps[0]):
                raise InputError(f"{self.encoder} has {len(maps)} layers of {len(maps[0])} heads.")
            np.add.at(of_word, words, token_scores(maps[self.layer - 1][self.head - 1]))
        return phrase_scores(analysis, of_word)


def token_scores(attention: np.ndarray) -> np.ndarray:
    received = attention.sum(axis=0)
    received[0] = 0  # heads park their spare attention on the first token
    # A token also earns a share of the score of each token that it attends to.
    shares = attention * received
    return np.asarray(received + (shares / (shares.sum(axis=0) + 1e-10)).sum(axis=1))


def phrase_scores(analysis: Analysis, of_word: np.ndarray) -> Scores:
    """Add up a phrase's occurrences. Average those of a single word, or frequency would decide."""
    totals = [
        sum(of_word[span].sum() for span in candidate.spans)
        / (len(candidate.spans) if len(candidate.stems) == 1 else 1)
        for candidate in analysis.candidates
    ]
    return per_candidate(analysis, totals)
