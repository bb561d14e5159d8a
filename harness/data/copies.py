"""Finding copies of a post: the same words again, or a repost with a small edit.

Two posts are *exact copies* if they have the same words, or the same body under different titles.
They are *near-copies* if most pairs of neighbouring words in the shorter one are also in the longer
one, as when a repost gains "[x-post]" in its title or "Thanks all!" at its end.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from harness.data.post import Post
from harness.runtime.memory import Memo, gc_paused
from harness.text.normal import fold, words

SHARE_OF_SHORTER, SHARE_OF_LONGER = 0.8, 0.5
FEWEST_WORDS = 5
"""A shorter text, such as "me too, thanks", is written by many people independently."""

_SKETCH_SIZE = 8
# Boilerplate gives many posts the same hashes. These two limits keep the cost of a post constant.
_MOST_POSTS_PER_HASH, _MOST_COMPARISONS = 20, 10
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")

# Python's own hash of a string differs between processes, and the same posts must always be found.
_word_hashes = Memo[str, int](lambda word: zlib.crc32(word.encode(errors="replace")))


class Fingerprint:
    """What is compared of a post. Letter case and punctuation play no part."""

    def __init__(self, post: Post) -> None:
        body = _words(post.text)
        whole = _words(post.title) + body if post.title else body
        self.exact = {" ".join(whole) or post.content}
        """Exact copies share one of these."""
        self._texts = [whole] if len(whole) >= FEWEST_WORDS else []
        if FEWEST_WORDS <= len(body) < len(whole):
            self.exact.add(" ".join(body))
            self._texts.append(body)

    def is_exact_copy(self, other: "Fingerprint") -> bool:
        return not self.exact.isdisjoint(other.exact)

    def is_copy(self, other: "Fingerprint") -> bool:
        """Whether the two posts are exact copies or near-copies."""
        return self.is_exact_copy(other) or any(
            _mostly_shared(ours, theirs)
            for ours in self._word_pairs
            for theirs in other._word_pairs
        )

    def sketch(self) -> list[int]:
        """The smallest hashes of its runs of five words, of which near-copies share some."""
        if not self._texts:
            return []
        hashes = list(map(_word_hashes.__getitem__, self._texts[0]))
        runs = zip(*(hashes[start:] for start in range(FEWEST_WORDS)), strict=False)
        return sorted(set(map(hash, runs)))[:_SKETCH_SIZE]

    @cached_property
    def _word_pairs(self) -> list[set[tuple[str, str]]]:
        return [set(pairwise(text)) for text in self._texts]


class CopyIndex:
    """Finds a post's copies among many posts, in a time that does not grow with their number.

    Only posts whose sketches share a hash are compared (Broder, 1997).
    """

    def __init__(self, posts: Iterable[Post] = ()) -> None:
        self._posts: list[Post] = []
        self._by_exact: dict[str, int] = {}
        self._by_hash: dict[int, list[int]] = defaultdict(list)
        with gc_paused():
            for post in posts:
                fingerprint = Fingerprint(post)
                self._add(post, fingerprint, fingerprint.sketch())

    def has_exact_copy(self, fingerprint: Fingerprint) -> bool:
        return not self._by_exact.keys().isdisjoint(fingerprint.exact)

    def has_copy(self, fingerprint: Fingerprint) -> bool:
        if not self._posts:
            return False
        return next(self._copies(fingerprint, fingerprint.sketch()), None) is not None

    def add(self, post: Post) -> list[int]:
        """Add a post, and return the positions of copies of it that were added before."""
        fingerprint = Fingerprint(post)
        sketch = fingerprint.sketch()
        earlier = list(self._copies(fingerprint, sketch))
        self._add(post, fingerprint, sketch)
        return earlier

    def _add(self, post: Post, fingerprint: Fingerprint, sketch: list[int]) -> None:
        position = len(self._posts)
        self._posts.append(post)
        if self._by_exact.keys() >= fingerprint.exact:
            return  # an earlier post stands for this one
        for text in fingerprint.exact:
            self._by_exact.setdefault(text, position)
        for key in sketch:
            if len(positions := self._by_hash[key]) < _MOST_POSTS_PER_HASH:
                positions.append(position)

    def _copies(self, fingerprint: Fingerprint, sketch: list[int]) -> Iterator[int]:
        yield from (self._by_exact[text] for text in fingerprint.exact if text in self._by_exact)
        if not (lists := list(filter(None, map(self._by_hash.get, sketch)))):
            return
        likelihood = Counter[int]()
        for positions in lists:  # a hash that few posts have says more
            likelihood.update(dict.fromkeys(positions, _MOST_POSTS_PER_HASH // len(positions)))
        for position, _ in likelihood.most_common(_MOST_COMPARISONS):
            if fingerprint.is_copy(Fingerprint(self._posts[position])):
                yield position


def copy_groups(posts: Sequence[Post]) -> list[list[int]]:
    """The posts' positions in groups, where each post is with its copies and with theirs."""
    parents = list(range(len(posts)))

    def root(position: int) -> int:
        while parents[position] != position:
            parents[position] = parents[parents[position]]
            position = parents[position]
        return position

    index = CopyIndex()
    with gc_paused():
        for position, post in enumerate(posts):
            for copy in index.add(post):
                first, second = sorted((root(position), root(copy)))
                parents[second] = first
    groups: dict[int, list[int]] = {}
    for position in range(len(posts)):
        groups.setdefault(root(position), []).append(position)
    return list(groups.values())


def without_exact_copies(posts: Sequence[Post], others: Iterable[Post]) -> list[Post]:
    taken = {text for other in others for text in Fingerprint(other).exact}
    return [post for post in posts if taken.isdisjoint(Fingerprint(post).exact)]


def _words(text: str) -> list[str]:
    """In a script without spaces, such as Chinese, each character counts as a word."""
    return words(fold(text if text.isascii() else _UNSPACED_SCRIPT.sub(r" \g<0> ", text)))


def _mostly_shared(ours: set[tuple[str, str]], theirs: set[tuple[str, str]]) -> bool:
    shorter, longer = sorted((len(ours), len(theirs)))
    needed = max(SHARE_OF_SHORTER * shorter, SHARE_OF_LONGER * longer)
    return shorter >= needed and len(ours & theirs) >= needed
