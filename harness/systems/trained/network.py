"""The tagger's network: two LSTM layers, dropout, a dense layer and a softmax over three tags."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

HIDDEN, DENSE, DROPOUT = 100, 150, 0.3
_PADDING = -100  # the tag that the loss ignores


class Tagger(nn.Module):  # type: ignore[misc]
    def __init__(self, size: int, *, bidirectional: bool) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(size)
        self.lstm = nn.LSTM(
            size, HIDDEN, 2, batch_first=True, dropout=DROPOUT, bidirectional=bidirectional
        )
        self.head = nn.Sequential(
            nn.Dropout(DROPOUT),
            nn.Linear(HIDDEN * (1 + bidirectional), DENSE),
            nn.ReLU(),
            nn.Linear(DENSE, 3),
        )

    def forward(self, vectors: Any) -> Any:
        return self.head(self.lstm(self.norm(vectors))[0])

    def loss(self, texts: Sequence[np.ndarray], tags: Sequence[np.ndarray]) -> Any:
        vectors = pad_sequence(list(map(torch.from_numpy, texts)), batch_first=True)
        targets = pad_sequence(
            list(map(torch.from_numpy, tags)), batch_first=True, padding_value=_PADDING
        )
        return nn.functional.cross_entropy(self(vectors).flatten(0, 1), targets.flatten())

    def chances(self, vectors: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return np.asarray(self(torch.from_numpy(vectors)[None])[0].softmax(-1).numpy())
