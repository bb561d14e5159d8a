"""Pretrained vectors for single words, out of context."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from harness.runtime.errors import InputError
from harness.runtime.files import open_text


class WordVectors:
    """The source is a GloVe or word2vec text file, or a hub model's input layer. In a model, a
    word is the mean of its pieces, so slang and misspellings have vectors too."""

    def __init__(self, source: str) -> None:
        self._source = source
        vector_of = self._from_file() if Path(source).is_file() else self._from_model()
        self._vector_of = lru_cache(100_000)(vector_of)

    def __reduce__(self) -> tuple[Any, ...]:
        return WordVectors, (self._source,)

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        return np.stack(list(map(self._vector_of, words)))

    def _from_file(self) -> Any:
        with open_text(Path(self._source)) as file:
            rows = (line.rstrip().split(" ") for line in file)
            try:
                table = {row[0]: np.array(row[1:], np.float32) for row in rows if len(row) > 2}
                [self.size] = {len(vector) for vector in table.values()}
            except ValueError:
                raise InputError(
                    f"Each line of {self._source} should be a word and its numbers."
                ) from None
        unknown = np.zeros(self.size, np.float32)
        return lambda word: table.get(word, table.get(word.lower(), unknown))

    def _from_model(self) -> Any:
        from harness.text.transformer import Transformer

        model = Transformer(self._source)
        table = model.input_vectors()
        self.size = table.shape[1]
        pieces = partial(model.tokenizer.encode, add_special_tokens=False)
        return lambda word: table[pieces(word) or [0]].mean(axis=0)
