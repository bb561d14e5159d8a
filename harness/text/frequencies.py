"""In how many posts each phrase occurs, for corpora whose phrases would not fit in memory.

A phrase is known by a 64-bit hash of its stems. Counts wait on disk, in buckets by hash, and only
those above 1 are kept: most phrases occur once.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from hashlib import blake2s
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.runtime.memory import Memo
from harness.text.candidates import Analyser, Analysis, Candidate

_COUNT = np.dtype([("phrase", np.int64), ("posts", np.int32)])
_BUCKET_BITS = 7
_BUCKET_STARTS = (
    np.arange(1 - 2 ** (_BUCKET_BITS - 1), 2 ** (_BUCKET_BITS - 1)) << 64 - _BUCKET_BITS
)
_BUCKET_BYTES = 200_000  # held in memory
_LAST = np.array([(np.iinfo(np.int64).max, 1)], _COUNT)  # so that every search ends on a row

# Python hashes a tuple of numbers alike in every process, but not a string.
_codes: Memo[str, int] = Memo(lambda stem: int.from_bytes(blake2s(stem.encode()).digest()[:7]))
_code = _codes.__getitem__


class Tally(NamedTuple):
    """The counts of one batch of posts."""

    posts: int
    counts: NDArray[Any]


def tally(analyse: Analyser, texts: Sequence[str]) -> Tally:
    found = [phrase for analysis in analyse(texts) for phrase in _phrases(analysis)]
    return Tally(len(texts), _summed(np.array(found, np.int64), None))


class Frequencies:
    """The same, however the posts were divided among the tallies."""

    def __init__(self, tallies: Iterable[Tally]) -> None:
        self.posts = 0
        table = np.concatenate([*self._repeated(tallies), _LAST])
        self._phrases, self._counts = table["phrase"].copy(), table["posts"].copy()

    def of(self, candidates: Sequence[Candidate]) -> list[int]:
        """A phrase that was never seen counts as seen once."""
        wanted = np.array([hash(tuple(map(_code, each.stems))) for each in candidates], np.int64)
        rows = self._phrases.searchsorted(wanted)
        return list(np.where(self._phrases[rows] == wanted, self._counts[rows], 1).tolist())

    def _repeated(self, tallies: Iterable[Tally]) -> Iterator[NDArray[Any]]:
        with ExitStack() as files:
            buckets = [
                files.enter_context(SpooledTemporaryFile(_BUCKET_BYTES))
                for _ in range(2**_BUCKET_BITS)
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
    found = set()
    for _, stems, _ in analysis.candidates:
        codes = tuple(map(_code, stems))
        found.add(codes)
        for size in range(1, len(codes)):
            found.update([codes[start : start + size] for start in range(len(codes) - size + 1)])
    return set(map(hash, found))


def _summed(phrases: NDArray[Any], posts: NDArray[Any] | None) -> NDArray[Any]:
    distinct, row = np.unique(phrases, return_inverse=True)
    table = np.empty(len(distinct), _COUNT)
    table["phrase"], table["posts"] = distinct, np.bincount(row, posts)
    return table
