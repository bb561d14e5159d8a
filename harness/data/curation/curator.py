"""The steps of curating, in order: filter, sample, clean and split."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from harness.data.anonymising import Anonymiser
from harness.data.authors import Authors
from harness.data.curation.cleaning import Cleaner
from harness.data.curation.config import Curation
from harness.data.curation.filters import filters
from harness.data.curation.flow import NOT_DRAWN, Flow, Step, Stratum, flow_of
from harness.data.curation.pseudonyms import Pseudonyms
from harness.data.curation.sampling import WeightedPost, draw, in_file_order
from harness.data.curation.splitting import assign_splits
from harness.data.metadata import Column
from harness.data.post import Post
from harness.data.schema import Schema
from harness.data.weights import WEIGHT, Weights


class CuratedPosts(Iterator[Post]):
    """A stream of posts. Only a sample, and posts that are to be split, are held in memory."""

    def __init__(
        self,
        posts: Iterable[Post],
        curation: Curation,
        schema: Schema,
        reread: Callable[[], Iterable[Post]],
        source: object = None,
    ) -> None:
        """If `source` is a file that was curated before, the flow continues that file's."""
        self._curation, self._source = curation, source
        normaliser = schema.normaliser(curation.language)
        self._anonymiser = Anonymiser(curation.keep, curation.author_column)
        self._clean = Cleaner(curation, normaliser, self._anonymiser)
        self._authors, self._weights = Authors(curation.author_column), Weights()
        self._needs_authors = curation.pseudonyms or bool(curation.author_column)
        self._pseudonyms = Pseudonyms(curation.salt_file) if curation.pseudonyms else None
        self._filters = list(filters(curation, normaliser, self._anonymiser, reread))
        self._flow = Flow(steps=[Step(reason=step.reason) for step in self._filters])
        self._posts = self._curated(posts)
        self.has_started = False
        """Whether any post has been taken from the stream, which cannot be read a second time."""

    def __next__(self) -> Post:
        return next(self._posts)

    @property
    def flow(self) -> Flow:
        """How many posts were read and removed. It is whole once the stream has ended."""
        return self._flow.after(flow_of(self._source, self._flow.read))

    def _curated(self, posts: Iterable[Post]) -> Iterator[Post]:
        curation, self.has_started = self._curation, True
        kept: Iterable[WeightedPost] = (
            (post, self._weights(post)) for post in self._filtered(posts)
        )
        if curation.sample:
            kept = self._sampled(kept, curation.sample)
        if curation.splits:
            yield from self._split(list(kept))
        else:
            yield from (self._finished(post, weight) for post, weight in kept)
        if self._needs_authors and self._flow.kept and not self._authors.column.was_found:
            raise self._authors.missing()

    def _filtered(self, posts: Iterable[Post]) -> Iterator[Post]:
        read, removed = 0, Counter[int]()
        for post in posts:
            read += 1
            for number, step in enumerate(self._filters):
                if step.removes(post):
                    removed[number] += 1
                    break
            else:
                yield post
        self._flow.read = remaining = read
        for number, step in enumerate(self._filters):
            if remaining:
                step.check()
            self._flow.steps[number].removed = removed[number]
            remaining -= removed[number]

    def _sampled(self, posts: Iterable[WeightedPost], size: int) -> Iterator[WeightedPost]:
        """A stratified sample gains weights. Any weight that a post has already is multiplied."""
        column = self._curation.stratify
        strata = draw(posts, size, self._curation.seed, Column(column) if column else None)
        not_drawn = sum(stratum.seen - len(stratum.held) for stratum in strata)
        self._flow.steps.append(Step(reason=NOT_DRAWN, removed=not_drawn))
        self._flow.stratified_by = column
        for stratum in strata if column else ():
            name = self._anonymiser.shown_value(column or "", stratum.name) or "(none)"
            drawn = len(stratum.held)
            self._flow.strata.append(Stratum(name=name, posts=stratum.seen, drawn=drawn))
        for (post, earlier), weight in in_file_order(strata):
            yield post, weight * (earlier or 1) if column or earlier else None

    def _split(self, kept: list[WeightedPost]) -> Iterator[Post]:
        """An author stays in one split even if the output does not name authors."""
        authors = [self._authors(post) for post, _ in kept]
        posts = [self._finished(post, weight) for post, weight in kept]
        splits = assign_splits(posts, authors, self._curation.splits, self._curation.seed)
        self._flow.splits = dict(Counter(splits).most_common())
        for post, split in zip(posts, splits, strict=True):
            yield post.model_copy(update={"split": split})

    def _finished(self, post: Post, weight: float | None) -> Post:
        cleaned, added = self._clean(post), dict[str, str | float]()
        if self._needs_authors and (author := self._authors(post)) and self._pseudonyms:
            added["author"] = self._pseudonyms(author)
        if weight:
            added[WEIGHT] = weight
        if not added:
            return cleaned
        rest = {k: v for k, v in cleaned.metadata.items() if not self._weights.column.is_among([k])}
        return cleaned.model_copy(update={"metadata": rest | added})
