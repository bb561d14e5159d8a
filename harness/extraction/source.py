"""The posts to extract from, read again for each pass over them."""

from collections.abc import Collection, Iterator
from itertools import compress
from pathlib import Path

from harness.data.columns import Layout
from harness.data.dataset import Dataset, placed_posts, sample
from harness.data.post import Post
from harness.runtime.errors import InputError
from harness.runtime.paths import file_hash
from harness.runtime.progress import tracked


class Source:
    def __init__(self, posts: Path | Dataset, layout: Layout) -> None:
        self.posts, self.layout = posts, layout
        self.name = posts.source if isinstance(posts, Dataset) else str(posts)
        self._count: int | None = None
        if isinstance(posts, Path) and posts.exists() and not (posts.is_file() or posts.is_dir()):
            raise InputError(f"{posts} is read more than once, so it must be a file.")
        if next(iter(self), None) is None:
            raise InputError(f"There are no posts in {self.name}.")

    def __iter__(self) -> Iterator[Post]:
        count = 0
        for _, post in placed_posts(self.posts, self.layout)[0]:
            count += 1
            yield post
        self._count = count

    def count(self) -> int:
        """Unless a pass has been made, this makes one, and so finds any fault in the file."""
        return self._count or sum(1 for _ in tracked(self, "reading"))

    def sample(self, limit: int | None, seed: int) -> Iterator[Post]:
        if limit is None:
            return iter(self)
        drawn = set(sample(range(self.count()), limit, seed))
        return compress(self, map(drawn.__contains__, range(self.count())))

    def digest(self) -> str:
        return file_hash(self.posts) if isinstance(self.posts, Path) else self.posts.digest()


class Corpus(Collection[Post]):
    """Corpus statistics come from these posts: the experiment's, then the rest of the source."""

    def __init__(self, known: Collection[Post], source: Source) -> None:
        self._known, self._source = known, source

    def __iter__(self) -> Iterator[Post]:
        texts = {post.content for post in self._known}
        yield from self._known
        yield from (post.unlabelled() for post in self._source if post.content not in texts)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, post: object) -> bool:
        return any(post == member for member in self)
