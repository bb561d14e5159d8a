"""Joining the rows of one post: one row per span, per phrase or per annotator."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal

from harness.data.post import Keyphrase, Post
from harness.runtime.errors import InputError
from harness.text.normal import tidy

Merge = Literal["union", "majority", "intersection"]
Placed = tuple[str, Post]


def merged(
    annotations: Mapping[str, Sequence[Keyphrase]],
    rule: Merge = "union",
    normal: Callable[[str], str] = tidy,
) -> tuple[Keyphrase, ...]:
    """The phrases that any, more than half, or all of a post's annotators gave."""
    votes = Counter(form for own in annotations.values() for form in {normal(p.text) for p in own})
    needed = {"union": 1, "majority": len(annotations) // 2 + 1, "intersection": len(annotations)}
    given = dict.fromkeys(phrase for own in annotations.values() for phrase in own)
    return tuple(phrase for phrase in given if votes[normal(phrase.text)] >= needed[rule])


def gathered(rows: Iterable[tuple[str, str, Post]], source: str) -> Iterator[Placed]:
    """Rows come as (place, key, post), and those with one key become one post."""
    groups: dict[str, list[Placed]] = {}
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
            for name, own in post.annotations.items():
                annotations.setdefault(name, []).extend(own)
        labelled = any(post.keyphrases is not None for _, post in group)
        update = {
            "keyphrases": tuple(dict.fromkeys(phrases)) if labelled else None,
            "annotations": {name: tuple(dict.fromkeys(own)) for name, own in annotations.items()},
        }
        yield place, first.model_copy(update=update)
