"""MDERank (Zhang et al., 2022): a phrase is key if masking it moves the post's embedding."""

import numpy as np

from harness.runtime.errors import InputError
from harness.systems.baselines.neural.ranker import NeuralRanker, per_candidate
from harness.systems.baselines.ranker import Scores
from harness.text.candidates import Analysis
from harness.text.embeddings import unit


class MdeRank(NeuralRanker):
    name = "mderank"

    def score(self, analysis: Analysis) -> Scores:
        mask = self.model.tokenizer.mask_token_id
        if mask is None:
            raise InputError(f"{self.name} needs an encoder with a mask token, such as BERT.")
        hidden = np.zeros((len(analysis.candidates), len(analysis.words) + 1), bool)
        for row, candidate in zip(hidden, analysis.candidates, strict=True):
            for span in candidate.spans:
                row[span] = True
        # The post's vector is the maximum over its tokens, and so over its windows. Only the
        # windows that hold a phrase are encoded again.
        whole, masked = -np.inf, -np.inf
        for ids, words in self.model.windows(analysis.words):
            touched = hidden[:, words].any(axis=1)
            variants = np.where(hidden[touched][:, words], mask, ids)
            pooled = self.model.states(np.vstack([ids, variants])).max(axis=1)
            whole = np.maximum(whole, pooled[0])
            masked = np.maximum(masked, pooled[np.cumsum(touched) * touched])
        return per_candidate(analysis, -unit(np.asarray(masked)) @ unit(np.asarray(whole)))
