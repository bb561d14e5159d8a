"""The posts to label, in a seeded random order, with the phrases that a system suggests."""

import hashlib
import heapq
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from harness.data.post import Keyphrase, Post
from harness.data.schema import Schema
from harness.data.silver import SUGGESTED_BY, SYSTEM_FIELDS, extracted_by
from harness.runtime.errors import InputError


class PostToLabel(NamedTuple):
    post: Post
    """The post without its labels, and without the fields that an extraction adds."""
    suggestions: tuple[Keyphrase, ...] = ()
    system: str | None = None
    """The system whose answer is shown. It is set even for an empty answer, which sways too."""


def draw_posts(
    posts: Iterable[Post], source: str, *, sample: int, seed: int, blind: bool
) -> list[PostToLabel]:
    """The first `sample` posts of a random order, so that any first few are a random sample.

    A post's place depends only on the seed and its id. A file of posts and each extraction of it
    therefore have the same order, and only `sample` posts are ever held in memory.
    """

    def place(post: Post) -> bytes:
        return hashlib.blake2b(f"{seed}:{post.id}".encode(), digest_size=8).digest()

    drawn: dict[str, Post] = {}
    for post in heapq.nsmallest(sample, posts, key=place):
        if drawn.setdefault(post.id, post).content != post.content:
            raise InputError(
                f"In {source}, two posts have the id {post.id!r}. Give each post its own id."
            )
    if not drawn:
        raise InputError(f"There are no posts in {source}.")
    return [_to_label(post, blind) for post in drawn.values()]


def theme_names(schema: Schema, phrases: Iterable[Keyphrase]) -> list[str]:
    """The schema's themes in its order, and then any others that these phrases have."""
    used = sorted({phrase.theme for phrase in phrases if phrase.theme})
    return list(dict.fromkeys([*schema.themes, *used]))


def _to_label(post: Post, blind: bool) -> PostToLabel:
    """Only a system's phrases are suggested. Other people's labels are never shown."""
    systems = extracted_by([post])
    is_extracted = bool(systems) or (
        "system" in post.metadata and post.metadata.get("status") == "failed"
    )
    dropped = (SUGGESTED_BY, *(SYSTEM_FIELDS if is_extracted else ()))
    metadata = {name: cell for name, cell in post.metadata.items() if name not in dropped}
    plain = post.unlabelled().model_copy(update={"metadata": metadata})
    if blind or not systems:
        return PostToLabel(plain)
    suggestions = (_as_gold(phrase, post.text) for phrase in post.keyphrases or ())
    return PostToLabel(plain, tuple(dict.fromkeys(suggestions)), systems[0])


def _as_gold(phrase: Keyphrase, text: str) -> Keyphrase:
    """In gold, a phrase has offsets only if the post has that very phrase there."""
    if phrase.start is None or text[phrase.start : phrase.end] == phrase.text:
        return phrase
    return replace(phrase, start=None, end=None)
