"""Joining the rows of a post that takes several."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from harness.data.post import Keyphrase, Post
from harness.data.readers.rows import blank
from harness.runtime.errors import InputError

PlacedPost = tuple[str, Post]
"""A post with its place in the file, such as `line 12`."""
_CLASS_COLUMNS = ("label", "accept")  # The annotation tools use these names.


def majority(answers: Sequence[Any]) -> Any:
    """Return the class that more than half of the annotators chose, or None if they are divided.

    An answer may be a list of classes, and then each class has its own vote.
    """
    answers = [answer for answer in answers if not blank(answer)]
    lists = [answer if isinstance(answer, list) else [answer] for answer in answers]
    chosen = list(chain.from_iterable(lists))
    distinct = [name for index, name in enumerate(chosen) if name not in chosen[:index]]
    agreed = [name for name in distinct if 2 * sum(name in names for names in lists) > len(lists)]
    if not agreed:
        return [] if 2 * answers.count([]) > len(answers) else None
    return agreed if any(isinstance(answer, list) for answer in answers) else agreed[0]


def join_rows(
    rows: Iterable[tuple[str, str, Post]],
    source: str,
    is_label: Callable[[str], bool] = lambda column: False,
) -> Iterator[PlacedPost]:
    """Rows come as (place, key, post), and those with one key become one post.

    The post has the metadata of its first row, but the class labels of the majority.
    """
    groups: dict[str, list[PlacedPost]] = {}
    for place, key, post in rows:
        groups.setdefault(key, []).append((place, post))
    for group in groups.values():
        place, first = group[0]
        phrases: list[Keyphrase] = []
        annotations: dict[str, list[Keyphrase]] = {}
        for other_place, post in group:
            if post.content not in ("", first.content):
                raise InputError(
                    f"{source}, {other_place}: the id {post.id!r} has another text at {place}. "
                    "Give each post its own id."
                )
            if post.split not in (None, first.split):
                raise InputError(
                    f"{source}, {other_place}: this post has another split at {place}."
                )
            phrases += post.keyphrases or ()
            for name, marked in post.annotations.items():
                annotations.setdefault(name, []).extend(marked)
        labelled = any(post.keyphrases is not None for _, post in group)
        classes = {
            column: majority([post.metadata.get(column) for _, post in group])
            for column in {name for _, post in group for name in post.metadata}
            if len(group) > 1 and (column in _CLASS_COLUMNS or is_label(column))
        }
        update = {
            "keyphrases": tuple(dict.fromkeys(phrases)) if labelled else None,
            "annotations": {name: tuple(dict.fromkeys(annotations[name])) for name in annotations},
            "metadata": first.metadata | classes,
        }
        yield place, first.model_copy(update=update)
