"""The labelled posts that a system may learn from, and seeded draws from them."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from harness.data.copies import CopyIndex, Fingerprint
from harness.data.dataset import sample
from harness.data.post import Post


class Pool(list[Post]):
    """A list of the posts that may be learnt from, which also remembers those that were barred.

    A barred post keeps its place in every seeded draw, and is skipped when its turn comes. Taking
    it out of the draw would reorder all the others, so that every prompt changed and every cached
    reply had to be paid for again.
    """

    def __init__(self, posts: Iterable[Post] = ()) -> None:
        super().__init__(posts)
        self.draw_order = list(self)
        """The posts in the list, and the barred ones among them. Any with labels may be an
        example, for a post that it is no copy of."""
        self.held_out: Mapping[str, Post] = {}
        """By id, the posts whose copies were barred, without their labels."""
        self._hiding: dict[tuple[tuple[str, str], ...], Pool] = {}

    @classmethod
    def of(cls, posts: Sequence[Post]) -> "Pool":
        return posts if isinstance(posts, Pool) else cls(posts)

    def without_copies(self, others: Iterable[Post]) -> "Pool":
        """Exact copies of the other posts leave the pool, and near-copies are barred."""
        return self.for_folds([list(others)])[0] if self.draw_order else self

    def for_folds(self, folds: Sequence[Sequence[Post]]) -> list["Pool"]:
        """For each fold, the pool `without_copies` of it. Each post is read once for them all."""
        indexes, allowed = list(map(CopyIndex, folds)), set(map(id, self))
        pools = [Pool() for _ in folds]
        for post in self.draw_order:
            fingerprint = Fingerprint(post)
            for index, pool in zip(indexes, pools, strict=True):
                if not index.has_exact_copy(fingerprint):
                    pool.draw_order.append(post)
                    if id(post) in allowed and not index.has_copy(fingerprint):
                        pool.append(post)
        for pool, fold in zip(pools, folds, strict=True):
            pool.held_out = {**self.held_out, **{post.id: _text_alone(post) for post in fold}}
        return pools

    def hiding(self, others: Iterable[Post]) -> "Pool":
        """The other posts and their copies lose their labels, but keep their places in the draws.

        A prompt therefore shows the same random examples, unless one of them was hidden.
        """
        others = list(others)
        # The trials of a search hide the same posts, and finding their copies reads the whole pool.
        if (texts := tuple((post.title, post.text) for post in others)) not in self._hiding:
            self._hiding[texts] = self._hiding_copies(CopyIndex(others))
        return self._hiding[texts]

    def _hiding_copies(self, index: CopyIndex) -> "Pool":
        hidden = {id(post) for post in self.draw_order if index.has_copy(Fingerprint(post))}
        pool = self._narrowed(post for post in self if id(post) not in hidden)
        pool.draw_order = [_text_alone(p) if id(p) in hidden else p for p in self.draw_order]
        return pool

    def without_splits(self, splits: Collection[str | None]) -> "Pool":
        """The posts of these splits are barred, and lose their labels so that none is shown."""
        pool = self._narrowed(post for post in self if post.split not in splits)
        pool.draw_order = [_text_alone(p) if p.split in splits else p for p in self.draw_order]
        return pool

    def sample(self, size: int, seed: int) -> list[Post]:
        """A seeded sample of `size` posts, in which the next in line replaces a barred post."""
        allowed = set(map(id, self))
        return sample(self.draw_order, size, seed, only=lambda post: id(post) in allowed)

    def limited(self, size: int, seed: int) -> "Pool":
        """A pool of only that sample. With one seed, a larger pool contains every smaller one."""
        if size >= len(self):
            return self
        pool = Pool(self.sample(size, seed))
        pool.held_out = self.held_out
        return pool

    def _narrowed(self, posts: Iterable[Post]) -> "Pool":
        pool = Pool(posts)
        pool.draw_order, pool.held_out = self.draw_order, self.held_out
        return pool


def without_copies(posts: Sequence[Post], others: Iterable[Post]) -> Pool:
    """The posts that are neither exact copies nor near-copies of any of the others."""
    return Pool.of(posts).without_copies(others)


def _text_alone(post: Post) -> Post:
    return post.model_copy(update={"keyphrases": None, "annotations": {}, "metadata": {}})
