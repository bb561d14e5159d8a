"""A corpus's posts, as columns of numbers. Their texts are kept on disk."""

import marshal
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import repeat
from tempfile import SpooledTemporaryFile
from weakref import finalize

import numpy as np

from harness.analysis.corpus.answers import Stored
from harness.analysis.corpus.columns import DesignReader, Groups
from harness.data.cells import is_true
from harness.data.dates import Dates
from harness.data.post import AnyPost
from harness.data.prediction import UNANSWERED
from harness.data.silver import is_extracted
from harness.runtime.errors import InputError
from harness.runtime.executor import batched
from harness.scoring.arrays import Ints, firsts

KeepAnswer = Callable[[AnyPost], Stored]

REPOST_CHARACTERS = 100  # Two people may well write the same shorter text.

_SEEN_MARKS = frozenset(("trained_on", "shown_as_example"))
_POSTS_AT_ONCE = 200
_TEXT_BYTES = 50_000_000  # Texts stay in memory up to this size.


class CorpusPosts:
    """Holds every post, answered or not, at its position in the file. Repeats are left out."""

    def __init__(
        self,
        posts: Iterable[AnyPost],
        dates: Dates | None,
        by: str | None,
        author_column: str | None,
        keep_answer: KeepAnswer,
    ) -> None:
        """`keep_answer` is called with each post that is counted, and its result is stored."""
        self.left_out: Counter[str] = Counter()
        self._texts = SpooledTemporaryFile(_TEXT_BYTES)  # noqa: SIM115
        finalize(self, self._texts.close)
        self.is_extraction = False
        groups, design = Groups(by) if by else None, DesignReader(author_column)
        self.size = 0
        self._counted, self._seen = array("q"), array("q")
        blocks = [np.zeros((6, 0), int)]
        for pairs in batched(self._new(posts, keep_answer), _POSTS_AT_ONCE):
            batch, packed = [post for post, _ in pairs], [data for _, data in pairs]
            self._texts.write(b"".join(packed))
            bodies = [(post.text or post.title).strip() for post in batch]
            names = set[str]().union(*(post.metadata for post in batch))
            design.add(batch, names)
            columns = (
                map(len, packed),
                [hash(post.id) for post in batch],
                map(hash, bodies),
                map(len, bodies),
                map(partial(_day, dates), batch) if dates and dates.may_be_in(names) else repeat(0),
                map(groups.number, batch) if groups else repeat(0),
            )
            blocks.append(np.array([np.fromiter(column, int, len(batch)) for column in columns]))
        sizes, self.id_hashes, self.text_hashes, self.lengths, self.days, self.group = (
            np.concatenate(blocks, axis=1)
        )
        """A post's day is an ordinal, or 0 if it has no date."""
        self._ends = sizes.cumsum(out=sizes)
        self.design = design.finish()
        self.groups = groups.names() if groups else []
        self.counted: Ints = np.asarray(self._counted)
        """These posts have an answer. They are the rows of `Mentions`."""
        self.seen: Ints = np.asarray(self._seen)
        """The system trained on these posts, or was shown them as examples."""

    def __getitem__(self, position: int) -> list[str]:
        """Return a post's id, title and text."""
        return list(self._unpacked(position)[:3])

    def stored(self, row: int) -> tuple[str, str, str, Stored]:
        """Return the id, title, text and answer of a row of `Mentions`."""
        return self._unpacked(self.counted[row])

    def originals(self) -> Ints:
        """Return the counted posts that are not reposts, as rows of `Mentions`."""
        is_short = self.lengths[self.counted] < REPOST_CHARACTERS
        return np.flatnonzero(is_short | firsts(self.text_hashes[self.counted]))

    def _unpacked(self, position: int) -> tuple[str, str, str, Stored]:
        start = self._texts.seek(self._ends[position - 1] if position else 0)
        id_, title, text, answer = marshal.loads(self._texts.read(self._ends[position] - start))
        return id_, title, text, answer

    def _new(
        self, posts: Iterable[AnyPost], keep_answer: KeepAnswer
    ) -> Iterator[tuple[AnyPost, bytes]]:
        """Yield the posts that are not repeats, each with what is stored of it."""
        keys: set[int] = set()
        for post in posts:
            reason = None if post.keyphrases else _reason_to_leave_out(post)
            key, answer = hash((post.id, post.title, post.text, reason)), None
            if reason or key in keys:
                self.left_out[reason or "repeated"] += 1
                if key in keys:
                    continue
            else:
                self._counted.append(self.size)
                answer = keep_answer(post)
            if not _SEEN_MARKS.isdisjoint(post.metadata) and _was_seen(post):
                self._seen.append(self.size)
            self.is_extraction = self.is_extraction or is_extracted(post.metadata)
            keys.add(key)
            self.size += 1
            yield post, marshal.dumps((post.id, post.title, post.text, answer))


def _reason_to_leave_out(post: AnyPost) -> str | None:
    """A post that a system could not answer is not a post about nothing."""
    status = post.metadata.get("status") if "system" in post.metadata else None
    if status in UNANSWERED or (status == "failed" and post.keyphrases is None):
        return str(status)
    return "unlabelled" if post.keyphrases is None else None


def _was_seen(post: AnyPost) -> bool:
    return any(is_true(post.metadata.get(mark)) for mark in _SEEN_MARKS)


def _day(dates: Dates, post: AnyPost) -> int:
    """An unreadable date is no error in a post that is not counted."""
    try:
        return day.toordinal() if (day := dates(post)) else 0
    except InputError:
        if _reason_to_leave_out(post) and not post.keyphrases:
            return 0
        raise
