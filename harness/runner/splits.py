"""An experiment's data, divided so that no system learns from a post that it is scored on."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from zlib import crc32

from harness.config.experiment import Config
from harness.data.copies import without_exact_copies
from harness.data.dataset import is_test, sample
from harness.data.gold_columns import gold_columns, without_columns
from harness.data.judgements.record import JUDGED_TEST_POST
from harness.data.pool import Pool
from harness.data.post import Post
from harness.data.readers.rows import split_in_name
from harness.data.silver import extracted_by
from harness.runtime.errors import InputError
from harness.runtime.memory import gc_paused
from harness.runtime.paths import file_hash
from harness.tasks.registry import set_task

FOLDS = 5


def fold_of(post: Post) -> int:
    return crc32(post.id.encode()) % FOLDS


class Splits:
    def __init__(self, config: Config, *, scored: bool = True) -> None:
        """If nothing is to be `scored`, the posts are only there to learn from."""
        data = config.data
        datasets = map(data.read, [data.posts, data.train] if data.train else [data.posts])
        self.task, self.datasets = set_task(
            data, list(datasets), config.scoring.language, typed=config.scoring.typed
        )
        self.config = config.updated(**self.task.scoring_settings)
        self.data, self._train = self.datasets[0], self.datasets[1] if data.train else None
        self._eligible = self.data.to_score(data.split) if scored else []
        self._eligible = self.task.checked_gold(self._eligible, self._training_posts())
        self.posts = sample(self._eligible, data.limit, config.scoring.seed)
        """The posts that are scored."""
        self.extracted_by = extracted_by(self._eligible)
        """The systems whose output is the gold, if it is not people's."""
        if self.extracted_by and not config.scoring.silver:
            raise InputError(
                f"The keyphrases in {self.data.source} were extracted by {self.extracted_by[0]}, "
                "so they are not gold. If people's labels are in another column, name it with "
                "--keyphrases-column. To measure agreement with that system, pass --silver."
            )

    @cached_property
    def gold_columns(self) -> list[str]:
        """The metadata columns that hold a copy of the gold. No system is shown them."""
        labels, shown = self.task.labels, self.config.data.show_columns
        unjudged = (posts for posts in self.datasets if not posts.prepared)
        columns = (name for posts in unjudged for name in gold_columns(posts.posts, labels, shown))
        return list(dict.fromkeys(columns))

    @cached_property
    def training(self) -> Pool:
        """Labelled posts set apart for learning, less any copy of a post that could be scored."""
        pool = self._pool(self.task.checked_gold(self._training_posts()))
        if (kept := pool.without_copies(self._eligible)) or not self._train:
            return kept
        raise InputError(
            f"{self._train.source} has no labelled posts to learn from. The scored posts and "
            "copies of them cannot be used, nor can test posts while another split is scored."
        )

    @cached_property
    def corpus(self) -> list[Post]:
        """Every post, without its labels."""
        extra = without_exact_copies(self._train.posts, self.data) if self._train else []
        with gc_paused():
            return [self.blinded(post) for post in (*self.data, *extra)]

    @cached_property
    def asked(self) -> list[Post]:
        """The scored posts as systems see them."""
        blind = {post.id: post for post in self.corpus[: len(self.data)]}
        return [blind[post.id] for post in self.posts]

    def held_out(self) -> list[Post]:
        """The posts that could be scored, and those of any test split, without their labels."""
        tests = (post for posts in self.datasets for post in posts if is_test(post, posts.source))
        by_content = {post.content: post for post in (*self._eligible, *tests)}
        return list(map(self.blinded, by_content.values()))

    def blinded(self, post: Post) -> Post:
        """A post as systems see it: without its labels, or any column that repeats them."""
        return without_columns(post, self.gold_columns).unlabelled()

    def fold(self, posts: list[Post], training: Pool) -> "Splits":
        """A copy that scores these posts and learns from those. The caller keeps the two apart."""
        fold = copy(self)
        fold.posts, fold.asked = posts, list(map(self.blinded, posts))
        fold.training = fold.learnable = training
        return fold

    def _training_posts(self) -> list[Post]:
        if not self._train:
            return self.data.labelled("train")
        return self._train.labelled("train") or self._train.labelled()

    def _pool(self, posts: Iterable[Post], *, for_training: bool = True) -> Pool:
        """Test posts serve nothing while other posts are scored.

        Unless the posts were set apart `for_training`, any unknown split may be a test split too.
        A test post whose gold verdicts have changed never serves.
        """
        posts = (post for post in posts if not post.metadata.get(JUDGED_TEST_POST))
        pool = Pool(without_columns(post, self.gold_columns) for post in posts)
        scored = {post.split or split_in_name(Path(self.data.source)) for post in self._eligible}
        if not scored or "test" in scored:
            return pool
        splits = {post.split for post in pool if post.split} - scored - {"train", "dev"}
        return pool.without_splits({s for s in splits if not for_training or s.startswith("test")})

    def development(self) -> Sequence[Post]:
        """The `dev` split, if it is not being scored and there are other posts to train on."""
        if not self.training:
            return []
        dev = self._pool(post for posts in self.datasets for post in posts.labelled("dev"))
        return dev.without_copies([*self._eligible, *self.training.draw_order])

    def known_terms(self) -> list[str]:
        """Real terms, which fuzzy matching must not take for misspellings of one another."""
        return sorted(
            {*self.task.schema.known_terms(), *(p for post in self.training for p in post.gold)}
        )

    def input_hashes(self) -> dict[str, str]:
        inputs = (self.config.data.posts, self.config.data.train, self.config.data.schema_)
        return {str(path): file_hash(path) for path in inputs if isinstance(path, Path)}

    @cached_property
    def learnable(self) -> Pool:
        """The training posts; or with none, all the labelled posts, to be used fold by fold."""
        return self.training or self._pool(self.data.labelled(), for_training=False)

    @cached_property
    def fold_pools(self) -> list[Pool]:
        """For each fold, the posts that a system may learn from when it answers that fold."""
        posts = self.learnable.draw_order
        folds = [[post for post in posts if fold_of(post) == fold] for fold in range(FOLDS)]
        return self.learnable.for_folds(folds)
