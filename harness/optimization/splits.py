"""Training, development and test posts. The search is never handed the last."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.config.experiment import Config
from harness.data.copies import without_exact_copies
from harness.data.dataset import Dataset, sample
from harness.data.pool import without_copies
from harness.data.post import Post, split_name
from harness.runtime.errors import InputError

DEV_POSTS = 200
_FEWEST = 6


class SearchSplits(NamedTuple):
    search: Dataset
    """Splits `train` and `dev`."""
    final: Dataset
    """Splits `train`, which now takes in the development posts, and `test`."""


def split_for_search(config: Config) -> SearchSplits:
    settings, seed = config.data, config.scoring.seed
    if settings.label:
        raise InputError("`optimize` searches for keyphrase systems; it does not take `label`.")
    data = settings.read(settings.posts)
    extra = settings.read(settings.train).labelled() if settings.train else []
    labelled, wanted = data.labelled(), split_name(settings.split or "test")
    if settings.split or data.labelled(wanted):
        test = data.to_score(wanted)
    else:
        apart = [post for post in labelled if post.split not in ("train", "dev")]
        pool = apart or data.labelled("train") or labelled
        whole = apart and (extra or data.labelled("train"))
        test = apart if whole else sample(pool, len(pool) // 4, seed)
    others = [post for post in (*extra, *labelled) if post.split != "test"]
    rest = without_copies(others, test)
    if not test or len(rest) < _FEWEST:
        raise InputError(
            f"A search needs test posts, and at least {_FEWEST} other labelled posts. "
            "`harness data curate --splits train=60,dev=20,test=20` makes them."
        )
    own = [post for post in rest if post.split == "dev"]
    size = settings.limit or DEV_POSTS
    dev = sample(own or rest, size if own else min(size, len(rest) // 3), seed)
    # Near-copies of the posts to be scored stay in these two sets, and each run bars them itself.
    train = without_exact_copies(rest, own or dev)
    return SearchSplits(
        Dataset([*_as("train", train, rename=True), *_as("dev", dev, rename=True)]),
        Dataset([*_as("train", rest.draw_order, rename=True), *_as("test", test, rename=False)]),
    )


def _as(split: str, posts: Sequence[Post], *, rename: bool) -> list[Post]:
    """Posts from two files may share ids, so all but the test posts get new ones."""
    return [
        post.model_copy(
            update={"split": split, "id": f"{split}-{n}-{post.id}" if rename else post.id}
        )
        for n, post in enumerate(posts, 1)
    ]
