"""What `data aliases` proposes."""

import pytest

from harness import Post, Schema
from harness.data.variants import variants


def proposed(*posts):
    posts = [Post(id=str(n), text=text, keyphrases=gold) for n, (text, gold) in enumerate(posts)]
    return variants(posts, Schema(), "en")


@pytest.mark.parametrize(
    ("name", "other"),
    [("bread", "breading"), ("b", "bs"), ("80s", "80"), ("texture", "texturized")],
)
def test_another_word_with_the_same_stem_is_no_variant(name, other):
    assert proposed(("post", [name, other])) == {}


def test_a_plural_is_a_variant():
    assert proposed(("a", ["pill"]), ("b", ["pill"]), ("c", ["pills"])) == {"pill": ["pills"]}


def test_a_short_word_is_a_misspelling_only_where_the_label_bears_it_out():
    posts = [("espresso with crema", ["coffee"]), ("too much suagr", ["sugar"]), ("c", ["cream"])]
    assert proposed(*posts) == {"sugar": ["suagr"]}
