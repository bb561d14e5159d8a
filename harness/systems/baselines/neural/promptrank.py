"""PromptRank (Kong et al., 2023): how likely a decoder is to name the phrase as the topic."""

import numpy as np

from harness.systems.baselines.neural.ranker import NeuralRanker, per_candidate
from harness.systems.baselines.ranker import Scores
from harness.text.candidates import Analysis

BEFORE, AFTER, LEAD_IN = 'Book:"', '"', "This book mainly talks about"
ALPHA, GAMMA = 0.6, 1.2e8


class PromptRank(NeuralRanker):
    name = "promptrank"

    def __init__(self, encoder: str = "google-t5/t5-base") -> None:
        self.encoder = encoder

    def score(self, analysis: Analysis) -> Scores:
        starts = np.array([candidate.positions[0] for candidate in analysis.candidates])
        likelihood = np.full(len(starts), np.nan)
        # Each phrase is judged against the window in which it first appears.
        for _, words in self.model.windows(analysis.words):
            here = np.flatnonzero(np.isin(starts, words) & np.isnan(likelihood))
            if len(here):
                text = " ".join(analysis.words[words[words >= 0].min() : words.max() + 1])
                phrases = [analysis.candidates[n].text for n in here]
                sums, lengths = self.model.likelihoods(BEFORE + text + AFTER, LEAD_IN, phrases)
                likelihood[here] = sums / lengths**ALPHA
        size = len(analysis.words)
        penalty = starts / size + GAMMA / size**3  # position counts only in a long text
        return per_candidate(analysis, np.nan_to_num(likelihood * penalty, nan=-np.inf))
