"""Finding documents by their words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import log

import numpy as np

_K1, _B = 1.2, 0.75


class _Index:
    """Lists the documents that have each word, with counts that a subclass turns into weights."""

    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        self._size = len(documents)
        numbers, counts = defaultdict(list), defaultdict(list)
        for number, document in enumerate(documents):
            for word, count in Counter(document).items():
                numbers[word].append(number)
                counts[word].append(count)
        self._postings = {w: (np.array(numbers[w]), np.array(counts[w])) for w in numbers}

    def _sum(self, query: dict[str, float]) -> np.ndarray:
        postings = [(*self._postings[w], query[w]) for w in query if w in self._postings]
        if not postings:
            return np.zeros(self._size)
        numbers, weights, factors = zip(*postings, strict=True)
        terms = np.concatenate(weights) * np.repeat(factors, list(map(len, numbers)))
        return np.bincount(np.concatenate(numbers), terms, self._size)


class Bm25(_Index):
    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        super().__init__(documents)
        lengths = np.array(list(map(len, documents)), float)
        damping = _K1 * (1 - _B + _B * lengths / (lengths.mean() or 1))
        for word, (numbers, counts) in self._postings.items():
            idf = log(1 + (self._size - len(numbers) + 0.5) / (len(numbers) + 0.5))
            self._postings[word] = numbers, idf * counts * (_K1 + 1) / (counts + damping[numbers])

    def scores(self, query: Iterable[str]) -> np.ndarray:
        return self._sum(dict.fromkeys(query, 1.0))


class Neighbours(_Index):
    """The most similar documents, by the cosine of TF-IDF vectors."""

    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        super().__init__(documents)
        self._idf = {w: log((self._size + 1) / len(ns)) for w, (ns, _) in self._postings.items()}
        squares = np.zeros(self._size)
        for word, (numbers, counts) in self._postings.items():
            self._postings[word] = numbers, (1 + np.log(counts)) * self._idf[word]
            squares[numbers] += self._postings[word][1] ** 2
        self._lengths = np.sqrt(squares).clip(1e-12)

    def similarities(self, words: Iterable[str]) -> np.ndarray:
        counts = Counter(filter(self._idf.__contains__, words))
        query = {word: (1 + log(count)) * self._idf[word] for word, count in counts.items()}
        length = sum(weight**2 for weight in query.values()) ** 0.5 or 1
        return np.asarray(self._sum(query) / self._lengths / length)

    def nearest(
        self, words: Iterable[str], count: int, skip: int | None = None
    ) -> list[tuple[int, float]]:
        """Documents and their cosines, nearest first. One that shares no word is no neighbour."""
        cosines = self.similarities(words)
        if skip is not None:
            cosines[skip] = 0
        least = np.partition(cosines, -count)[-count] if count < len(cosines) else 0
        best = np.flatnonzero((cosines >= least) & (cosines > 0))
        best = best[np.argsort(-cosines[best], kind="stable")][:count]
        return list(zip(best.tolist(), cosines[best].tolist(), strict=True))
