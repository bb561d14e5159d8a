"""Each source of pseudo-labels, on posts small enough to work through by hand.

Among n texts, a word that d of them have has the idf 1 + ln((n + 1) / (d + 1)). In a text, it
weighs its idf times 1 + ln(count).
"""

from math import hypot, log
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import InputError, Post
from harness.systems.generator.phrase_bank import PhraseBank
from harness.systems.generator.sources import PseudoLabeller, draw
from harness.text.candidates import Analyser
from tests.support.files import jsonl


def labelled(source, *posts, size=100, corpus_file="", held_out=()):
    posts = [
        Post(id=str(n), text=post) if isinstance(post, str) else post
        for n, post in enumerate(posts)
    ]
    context = SimpleNamespace(
        experiment_posts=posts,
        held_out=lambda: [posts[n] for n in held_out],
        analyse=Analyser(),
        language="en",
        seed=0,
    )
    examples = getattr(PseudoLabeller("generator", context, size, corpus_file), source)()
    return {post.id: post for post in examples}


def test_a_phrase_s_cosine_with_its_post():
    post, other = Analyser()(["The oven and the bread and the bread.", "The oven."])
    oven, bread = 1, (1 + log(3 / 2)) * (1 + log(2))
    cosines = PhraseBank([post, other]).phrase_cosines(post, [["oven"], ["bread"], ["unseen"]])
    assert cosines == pytest.approx([oven / hypot(oven, bread), bread / hypot(oven, bread), 0])


def test_present_phrases_are_ranked_by_cosine_over_the_log_of_their_position():
    # oven: 1 / log2(4 + 1) = 0.43. knife: 1.41 / log2(4 + 4) = 0.47.
    # bread: 1.41 * 1.69 / log2(4 + 7) = 0.69. fork: 1.41 / log2(4 + 13) = 0.34.
    post = "The oven and the knife and the bread and the bread and the fork."
    assert labelled("bank", post, "The oven.")["0"].gold == ["bread", "knife", "oven", "fork"]


def test_only_five_present_phrases_are_kept():
    things = ["oven", "knife", "bread", "fork", "spoon", "cake", "soup"]
    post = " and ".join(f"the {thing}" for thing in things)
    assert labelled("bank", post, "The car.")["0"].gold == things[:5]


def test_the_bank_gives_phrases_whose_words_the_post_has_apart():
    # The post has "bread" twice, so "bread knife" is nearer to it than "kitchen knife" is.
    # It lacks "butter", and already has "kitchen" as a phrase.
    post = "The bread is in the kitchen with the knives and the knife and the bread."
    others = ["The kitchen knife.", "The bread knife.", "The butter knife.", "The kitchen."]
    gold = labelled("bank", post, *others)["0"].gold
    assert [phrase for phrase in gold if " " in phrase] == ["bread knife", "kitchen knife"]


NEIGHBOURS = [
    "The bread and the oven and the yeast.",
    "The bread and the oven and the yeast.",
    "The bread and the oven and the butter.",
    "The car and the engine.",
    "The car and the engine.",
]


def test_retrieval_gives_what_two_similar_posts_have_and_this_one_lacks():
    # Of six posts, bread has the idf 1.34, oven 1.56, yeast 1.85 and butter 2.25. The cosines are
    # 0.48, 0.48 and 0.44, so oven scores 1.41 * 1.56 and yeast 0.97 * 1.85. Only one post has
    # butter, and those with an engine have a cosine of 0.
    assert labelled("retrieval", "The bread.", *NEIGHBOURS)["0"].gold == ["bread", "oven", "yeast"]


def test_retrieval_from_another_corpus_reads_its_text_and_not_its_labels():
    other = jsonl("other.jsonl", ({"text": t, "keyphrases": ["secret"]} for t in NEIGHBOURS))
    examples = labelled("retrieval", "The bread.", "The car.", corpus_file=str(other))
    assert {n: post.gold for n, post in examples.items()} == {
        "0": ["bread", "oven", "yeast"],
        "1": ["car", "engine"],
    }


def test_titles_give_their_phrases_first_and_are_hidden_from_the_model():
    examples = labelled(
        "titles",
        Post(id="a", title="Food safety and eggs", text="The egg was in the car."),
        Post(id="b", title="A knife", text="The blade."),
        Post(id="no phrase", title="Why?", text="The blade."),
        Post(id="no title", text="The soup."),
    )
    assert {n: (post.content, post.gold) for n, post in examples.items()} == {
        "a": ("The egg was in the car.", ["food safety", "eggs", "car"]),
        "b": ("The blade.", ["knife", "blade"]),
    }


def reply(number, parent, text):
    return Post(id=f"r{number}", text=text, metadata={"parent_id": f"t3_{parent}"})


def test_replies_give_what_the_post_has_too_or_two_of_them_share():
    # The first two replies have the same cosine c. Of seven texts, yeast is in two (idf 1.98) and
    # bread in three (1.69), so they score 2c * 1.98 and 2c * 1.69. One reply has salt, and one has
    # sugar. No reply has the oven, and the joke shares no word with the post.
    examples = labelled(
        "replies",
        Post(id="a", text="The bread and the oven."),
        reply(1, "a", "The bread and the yeast and the salt."),
        reply(2, "a", "The bread and the yeast and the sugar."),
        reply(3, "a", "The joke."),
        Post(id="b", text="The car."),
        reply(4, "b", "The car and the engine."),
        reply(5, "b", "The joke."),
    )
    assert {n: post.gold for n, post in examples.items()} == {"a": ["yeast", "bread"], "b": ["car"]}


@pytest.mark.parametrize(
    ("source", "texts", "message"),
    [
        ("titles", ["The bread.", "The car."], "both a title and a text"),
        ("replies", ["The bread.", "The car."], "parent_id"),
        ("bank", ["", "😀"], "posts with noun phrases"),
        ("retrieval", ["The bread."], "too few posts"),
    ],
)
def test_a_source_says_what_the_posts_lack(source, texts, message):
    with pytest.raises(InputError, match=message):
        labelled(source, *texts)


def test_held_out_posts_only_fill_up_the_sample():
    texts = ["The bread.", "The car.", "The oven.", "The soup.", "The cake."]
    assert labelled("bank", *texts, size=2, held_out=[0, 2, 4]).keys() == {"1", "3"}
    assert labelled("bank", *texts, size=3, held_out=[0, 2, 4]).keys() > {"1", "3"}


@given(st.permutations(range(20)), st.integers(1, 19))
def test_a_sample_ignores_the_order_of_the_posts_and_lies_within_a_larger_one(order, size):
    posts = [Post(id=str(n), text=f"post {n}") for n in range(20)]
    assert draw((posts[n] for n in order), size, 0) == draw(posts, size + 1, 0)[:size]
    assert draw(posts, 10, 0) != draw(posts, 10, 1)
