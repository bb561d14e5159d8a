"""In how many posts each phrase occurs, for corpora whose phrases would not fit in memory.

A phrase is known by a 64-bit hash of its stems. Counts wait on disk, in buckets by hash, and only
those above 1 are kept: most phrases occur once.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from hashlib import blake2s
from tempfile import SpooledTemporaryFile

import numpy as np

from harness.runtime.memory import Memo
from harness.text.candidates import Analyser, Analysis, Candidate

_COUNT = np.dtype([("phrase", np.int64), ("posts", np.int32)])
_BUCKET_BITS = 7
_BUCKETS = 2**_BUCKET_BITS
_BUCKET_STARTS = np.arange(1 - _BUCKETS // 2, _BUCKETS // 2) << 64 - _BUCKET_BITS
_BUCKET_BYTES = 200_000  # held in memory
_LAST = np.array([(np.iinfo(np.int64).max, 1)], _COUNT)  # so that every search ends on a row

# Python hashes a tuple of numbers alike in every process, but not a string.
_codes: Memo[str, int] = Memo(lambda stem: int.from_bytes(blake2s(stem.encode()).digest()[:7]))
_code = _codes.__getitem__

Tally = tuple[int, np.ndarray]
"""The number of posts in a batch, and the counts of their phrases."""


def tally(analyse: Analyser, texts: Sequence[str]) -> Tally:
    phrases = [phrase for analysis in analyse(texts) for phrase in _phrases(analysis)]
    return len(texts), _summed(np.array(phrases, np.int64), None)


class Frequencies:
    """The sum of the tallies, which does not depend on how the posts were divided among them."""

    def __init__(self, tallies: Iterable[Tally]) -> None:
        self.posts = 0
        table = np.concatenate([*self._repeated(tallies), _LAST])
        self._phrases, self._counts = table["phrase"].copy(), table["posts"].copy()

    def of(self, candidates: Sequence[Candidate]) -> list[int]:
        """A phrase that was never seen counts as seen once."""
        wanted = np.array([hash(tuple(map(_code, c.stems))) for c in candidates], np.int64)
        rows = self._phrases.searchsorted(wanted)
        return list(np.where(self._phrases[rows] == wanted, self._counts[rows], 1).tolist())

    def _repeated(self, tallies: Iterable[Tally]) -> Iterator[np.ndarray]:
        with ExitStack() as files:
            buckets = [
                files.enter_context(SpooledTemporaryFile(_BUCKET_BYTES)) for _ in range(_BUCKETS)
            ]
            for posts, counts in tallies:
                self.posts += posts
                parts = np.split(counts, counts["phrase"].searchsorted(_BUCKET_STARTS))
                for bucket, part in zip(buckets, parts, strict=True):
                    bucket.write(part.tobytes())
            for bucket in buckets:
                bucket.seek(0)
                counts = np.frombuffer(bucket.read(), _COUNT)
                counts = _summed(counts["phrase"], counts["posts"])
                yield counts[counts["posts"] > 1]


def _phrases(analysis: Analysis) -> set[int]:
    """A phrase also occurs in a post when it is part of a longer candidate."""
    phrases = set()
    for _, stems, _ in analysis.candidates:
        codes = tuple(map(_code, stems))
        phrases.add(codes)
        for size in range(1, len(codes)):
            phrases.update([codes[start : start + size] for start in range(len(codes) - size + 1)])
    return set(map(hash, phrases))


def _summed(phrases: np.ndarray, posts: np.ndarray | None) -> np.ndarray:
    distinct, row = np.unique(phrases, return_inverse=True)
    table = np.empty(len(distinct), _COUNT)
    table["phrase"], table["posts"] = distinct, np.bincount(row, posts)
    return table
