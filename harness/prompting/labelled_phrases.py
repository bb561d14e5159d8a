"""Examples for a yes-or-no question about one phrase, taken from labelled posts."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from harness.data.post import Post
from harness.text.candidates import Analyser
from harness.text.normal import Normaliser, tidy


class LabelledPhrase(NamedTuple):
    phrase: str
    is_key: bool
    content: str
    """The post that it is from."""


def labelled_phrases(
    posts: Sequence[Post], analyse: Analyser, normaliser: Normaliser, count: int = 5
) -> list[LabelledPhrase]:
    """Up to `count` of the posts' keyphrases, and as many other noun phrases, in turn.

    A noun phrase that shares a word with any of the keyphrases is no clear case, and is left out.
    """

    def stems(phrase: str) -> set[str]:
        return set(normaliser.stem(normaliser.normal(phrase)).split())

    key_stems = {stem for post in posts for phrase in post.gold for stem in stems(phrase)}
    key, others = [], []
    for post, analysis in zip(posts, analyse(post.content for post in posts), strict=True):
        texts = (c.text for c in analysis.candidates if key_stems.isdisjoint(stems(c.text)))
        others.append([LabelledPhrase(text, False, post.content) for text in texts])
        gold = (tidy(phrase, normaliser.language) for phrase in post.gold)
        key.append([LabelledPhrase(text, True, post.content) for text in gold])
    positives = _in_turn(key)[:count]
    return _in_turn([_in_turn(others)[: len(positives)], positives])


def _in_turn(lists: list[list[LabelledPhrase]]) -> list[LabelledPhrase]:
    """The first phrase of each list, then the second, and so on, with none listed twice."""
    examples = filter(None, chain.from_iterable(zip_longest(*lists)))
    return list({example.phrase: example for example in examples}.values())
