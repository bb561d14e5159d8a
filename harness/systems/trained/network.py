"""The tagger's network: two LSTM layers, dropout, a dense layer and a softmax over three tags.

If it learns themes, a second softmax over the same layer gives each word of a phrase its theme.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

HIDDEN, DENSE, DROPOUT = 100, 150, 0.3
_TAGS = 3
_IGNORED = -1  # by the loss: padding, and the theme of a word that has none


class Tagger(nn.Module):  # type: ignore[misc]
    def __init__(self, size: int, themes: int, *, bidirectional: bool) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(size)
        self.lstm = nn.LSTM(
            size, HIDDEN, 2, batch_first=True, dropout=DROPOUT, bidirectional=bidirectional
        )
        self.head = nn.Sequential(
            nn.Dropout(DROPOUT),
            nn.Linear(HIDDEN * (1 + bidirectional), DENSE),
            nn.ReLU(),
            nn.Linear(DENSE, _TAGS + themes),
        )

    def forward(self, vectors: Any) -> Any:
        return self.head(self.lstm(self.norm(vectors))[0])

    def loss(self, texts: Sequence[np.ndarray], labels: Sequence[np.ndarray]) -> Any:
        """Each word's label is its tag, and the number of its theme or -1."""
        vectors = pad_sequence(list(map(torch.from_numpy, texts)), batch_first=True)
        padded = pad_sequence(
            list(map(torch.from_numpy, labels)), batch_first=True, padding_value=_IGNORED
        )
        scores, (tags, themes) = self(vectors).flatten(0, 1), padded.flatten(0, 1).T
        loss = nn.functional.cross_entropy(scores[:, :_TAGS], tags, ignore_index=_IGNORED)
        if not (themed := themes != _IGNORED).any():
            return loss
        # Each word counts the same in both parts, so the few themed ones do not outweigh the tags.
        summed = nn.functional.cross_entropy(
            scores[themed, _TAGS:], themes[themed], reduction="sum"
        )
        return loss + summed / (tags != _IGNORED).sum()

    def chances(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each word, the probabilities of the tags and those of the themes."""
        with torch.inference_mode():
            scores = self(torch.from_numpy(vectors)[None])[0]
            return scores[:, :_TAGS].softmax(-1).numpy(), scores[:, _TAGS:].softmax(-1).numpy()
