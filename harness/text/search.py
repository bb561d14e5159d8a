"""Okapi BM25 over documents that are already split into words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

_K1, _B = 1.2, 0.75


class Bm25:
    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        self._size = len(documents)
        lengths = np.array(list(map(len, documents)), float)
        damping = _K1 * (1 - _B + _B * lengths / (lengths.mean() or 1))
        found = defaultdict(list)
        for number, document in enumerate(documents):
            for word, count in Counter(document).items():
                found[word].append((number, count))
        self._postings = {}
        for word, entries in found.items():
            numbers, counts = np.array(entries).T
            rarity = np.log(1 + (self._size - len(entries) + 0.5) / (len(entries) + 0.5))
            self._postings[word] = (
                numbers,
                rarity * counts * (_K1 + 1) / (counts + damping[numbers]),
            )

    def scores(self, query: Iterable[str]) -> NDArray[np.float64]:
        total = np.zeros(self._size)
        for word in dict.fromkeys(query):
            if word in self._postings:
                numbers, weights = self._postings[word]
                total[numbers] += weights
        return total
