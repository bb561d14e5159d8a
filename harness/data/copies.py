"""Finding copies of a post: the same words again, or a repost with a small edit.

Two posts are *exact copies* if they have the same words, or the same body under different titles.
They are *near-copies* if the longer one holds nearly all of the shorter one, as when a repost gains
"[x-post]" in its title or "Thanks all!" at its end, or keeps only the start of the original.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, zip_longest

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from harness.data.post import Post
from harness.runtime.memory import Memo, gc_paused
from harness.text.normal import fold, words

_FEWEST_WORDS = 5
"""A shorter text, such as "me too", is written by many people independently."""
_DISTINCTIVE_WORDS = 12
"""A text this long does not turn up inside a much longer one by chance."""
_SHARED_PAIRS = 0.8
# What a repost gains: a retweet mark, links, tags in brackets, thanks, and an edit at the end.
_ADDITION = re.compile(
    r"^rt @\w+ ?:?|https?://\S+|\[[^\[\]]{1,40}\]|\b(?:edit|update)\d? ?:.*"
    r"|\bthank(?:s| you)(?: \w+){0,3}\W*$",
    re.IGNORECASE | re.DOTALL,
)
_HINTS_OF_ADDITION = ("rt @", "http", "[", "edit", "update", "thank")

_SKETCH_SIZE = 8
# Boilerplate gives many posts the same hashes. These two limits keep the cost of a post constant.
MOST_POSTS_PER_HASH, _MOST_COMPARISONS = 20, 10
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")

# Python's own hash of a string differs between processes, and the same posts must always be found.
_word_hashes = Memo[str, int](lambda word: zlib.crc32(word.encode(errors="replace")))


class Fingerprint:
    """What is compared of a post. Letter case and punctuation play no part."""

    def __init__(self, post: Post) -> None:
        title, body = _words(post.title), _words(post.text)
        self.exact = {" ".join(title + body) or post.content}
        """Exact copies share one of these."""
        if title and len(body) >= _FEWEST_WORDS:
            self.exact.add(" ".join(body))
        self._title = _without_additions(post.title, title)
        self._body = _without_additions(post.text, body) or body
        self._whole = self._title + self._body

    def is_exact_copy(self, other: "Fingerprint") -> bool:
        return not self.exact.isdisjoint(other.exact)

    def is_copy(self, other: "Fingerprint") -> bool:
        """Whether the two posts are exact copies or near-copies."""
        if self.is_exact_copy(other) or _mostly_shared(self._whole, other._whole):
            return True
        if not (self._body and other._body):  # a crosspost may have only the title
            ours, theirs = self._title or self._body, other._title or other._body
            return len(ours) > 2 and _mostly_shared(ours, theirs)
        long_bodies = min(len(self._body), len(other._body)) >= _DISTINCTIVE_WORDS
        has_title = bool(self._title or other._title)
        return has_title and long_bodies and _mostly_shared(self._body, other._body)

    @cached_property
    def sketch(self) -> set[int]:
        """Hashes of its runs of five words: the smallest, those at its starts, and its title."""
        hashes = list(map(_word_hashes.__getitem__, self._whole))
        starts = (hashes[start : start + _FEWEST_WORDS] for start in (0, len(self._title)))
        title = hashes[: len(self._title)] if len(self._title) > 2 else []
        runs = zip(*(hashes[start:] for start in range(_FEWEST_WORDS)), strict=False)
        smallest = sorted(set(map(hash, runs)))[:_SKETCH_SIZE]
        return {*smallest, *(hash(tuple(run)) for run in (*starts, title) if run)}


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
                self._add(post, Fingerprint(post))

    def has_exact_copy(self, fingerprint: Fingerprint) -> bool:
        return not self._by_exact.keys().isdisjoint(fingerprint.exact)

    def has_copy(self, fingerprint: Fingerprint) -> bool:
        if not self._posts:
            return False
        return next(self._copies(fingerprint), None) is not None

    def add(self, post: Post) -> list[int]:
        """Add a post, and return the positions of copies of it that were added before."""
        fingerprint = Fingerprint(post)
        earlier = list(self._copies(fingerprint))
        self._add(post, fingerprint)
        return earlier

    def _add(self, post: Post, fingerprint: Fingerprint) -> None:
        position = len(self._posts)
        self._posts.append(post)
        if self._by_exact.keys() >= fingerprint.exact:
            return  # an earlier post stands for this one
        for text in fingerprint.exact:
            self._by_exact.setdefault(text, position)
        for key in fingerprint.sketch:
            if len(positions := self._by_hash[key]) < MOST_POSTS_PER_HASH:
                positions.append(position)

    def _copies(self, fingerprint: Fingerprint) -> Iterator[int]:
        yield from (self._by_exact[text] for text in fingerprint.exact if text in self._by_exact)
        posts_by_hash = list(filter(None, map(self._by_hash.get, fingerprint.sketch)))
        for position in likeliest_copies(posts_by_hash):
            if fingerprint.is_copy(Fingerprint(self._posts[position])):
                yield position


def likeliest_copies(posts_by_hash: Collection[Sequence[int]]) -> list[int]:
    """Choose the posts that are worth comparing, from those that have each hash of a sketch."""
    if not posts_by_hash:
        return []
    likelihood = Counter[int]()
    for positions in posts_by_hash:  # a hash that few posts have says more
        likelihood.update(dict.fromkeys(positions, MOST_POSTS_PER_HASH // len(positions)))
    return [position for position, _ in likelihood.most_common(_MOST_COMPARISONS)]


def copy_groups(posts: Sequence[Post], authors: Sequence[Hashable] = ()) -> list[list[int]]:
    """The posts' positions in groups, where each post is with its copies and with theirs.

    With `authors`, which has each post's author or None, it is with its author's posts too.
    """
    parents = list(range(len(posts)))

    def root(position: int) -> int:
        while parents[position] != position:
            parents[position] = parents[parents[position]]
            position = parents[position]
        return position

    index, first_post = CopyIndex(), dict[Hashable, int]()
    with gc_paused():
        for position, (post, author) in enumerate(zip_longest(posts, authors)):
            same_author = [] if author is None else [first_post.setdefault(author, position)]
            for earlier in index.add(post) + same_author:
                first, second = sorted((root(position), root(earlier)))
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


def _without_additions(text: str, all_words: list[str]) -> list[str]:
    has_hint = any(map(text.lower().__contains__, _HINTS_OF_ADDITION))
    rest = _words(_ADDITION.sub(" ", text)) if has_hint else all_words
    # What makes up most of a long text, as in "Taper update: ...", is the post and no addition.
    return rest if 2 * len(rest) + _DISTINCTIVE_WORDS > len(all_words) else all_words


def _mostly_shared(first: list[str], second: list[str]) -> bool:
    shorter, longer = sorted((first, second), key=len)
    if len(shorter) < _FEWEST_WORDS:
        return bool(shorter) and shorter == longer
    if len(shorter) < _DISTINCTIVE_WORDS and len(longer) > 2 * len(shorter):
        return False
    vocabulary = set(longer)
    missing = [word for word in shorter if word not in vocabulary]
    if len(missing) > (1 - _SHARED_PAIRS) * len(shorter):
        return False
    # In a short post, one other word can name another drug. Only a corrected spelling is allowed.
    added = vocabulary.difference(shorter)
    respelt = {word: _respelt(word, added) for word in missing}
    if sum(respelt[word] == word for word in missing) > max(0, len(shorter) - 10) / 10:
        return False
    pairs = set(pairwise(respelt.get(word, word) for word in shorter))
    return len(pairs.intersection(pairwise(longer))) >= _SHARED_PAIRS * len(pairs)


def _respelt(word: str, candidates: set[str]) -> str:
    """The candidate that is one slip of the keyboard from this word, or else the word itself."""
    if len(word) < 5 or not word.isalpha():
        return word
    match = extractOne(word, sorted(candidates), scorer=OSA.distance, score_cutoff=1)
    return match[0] if match else word
