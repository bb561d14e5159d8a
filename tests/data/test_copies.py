"""A repost with a small edit is a copy, and its labels never reach the post that it copies."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness import Post
from harness.data.copies import CopyIndex, Fingerprint, copy_groups
from harness.data.pool import Pool
from tests.support.files import WORDS, jsonl

STORY = "Third week on the new inhaler and my throat is dry every morning, is that normal"


def are_copies(first, second):
    return copy_groups([Post(id="a", **first), Post(id="b", **second)]) == [[0, 1]]


@pytest.mark.parametrize(
    "repost",
    [
        {"title": "Dry throat [x-post]", "text": STORY},
        {"title": "Dry throat [x-post]", "text": STORY + " Thanks all!"},
        {"title": "A completely different and much longer title this time around", "text": f"Hi! {STORY}"},
        {"title": "Dry throat", "text": STORY.replace("morning", "mornign")},
        {"text": f"Dry throat. {STORY}\n\nEDIT: it went away once I rinsed after each dose"},
        {"title": "Dry throat", "text": STORY + " UPDATE. " + " ".join(WORDS[:20])},
        {"title": "Dry throat", "text": STORY[:-16]},
        {"text": f"RT @someone: Dry throat. {STORY} https://t.example/abc"},
    ],
)  # fmt: skip
def test_small_edits_make_copies(repost):
    assert are_copies({"title": "Dry throat", "text": STORY}, repost)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("my doctor put me on sertraline for anxiety", "my doctor put me on melatonin for sleep"),
        ("me too", "me too sadly"),
        (
            "Has anyone here had any experience with taking kratom for back pain",
            "Has anyone here had any experience with taking tramadol for back pain",
        ),
        (
            f"Melatonin gave me vivid nightmares. {STORY}",
            f"Ibuprofen upsets your stomach badly. {STORY}",
        ),
        ("is that normal for anyone else", f"{STORY} for anyone else"),
    ],
)
def test_shared_turns_of_phrase_do_not(first, second):
    assert not are_copies({"text": first}, {"text": second})


def test_short_posts_and_bare_titles():
    assert are_copies({"text": "Try ginger tea"}, {"title": "[x-post]", "text": "Try ginger tea. Thanks all!"})  # fmt: skip
    title = "Is a dry throat normal with inhalers"
    assert are_copies({"title": title, "text": " ".join(WORDS)}, {"title": title})
    assert not are_copies(
        {"title": title, "text": " ".join(WORDS)}, {"title": title, "text": STORY}
    )


def test_a_script_without_spaces():
    text = "吃了新药以后连续三天头痛失眠早上起来还很恶心"
    assert are_copies({"text": text}, {"text": f"转发：{text}谢谢大家"})
    assert not are_copies({"text": text}, {"text": "今天地铁又晚点了票价还要上涨真让人生气"})


@given(st.integers(0, 10**6), st.integers(30, 400))
def test_the_index_finds_an_edited_post_among_others(seed, length):
    chance = random.Random(seed)
    texts = [chance.choices(WORDS, k=length) for _ in range(10)]
    index = CopyIndex(Post(id=str(n), text=" ".join(text)) for n, text in enumerate(texts[1:]))
    edited = ["xpost", *texts[1], "thanks", "all"]
    edited[chance.randrange(length)] = "typo"
    assert index.has_copy(Fingerprint(Post(id="x", text=" ".join(edited))))
    assert not index.has_copy(Fingerprint(Post(id="y", text=" ".join(texts[0]))))


def story(number):
    return " ".join(random.Random(number).choices(WORDS, k=20))


def posts(split, numbers, edit=""):
    return [
        {"id": f"{split}{n}", "split": split, "text": story(n) + edit, "keyphrases": [f"label{n}x"]}
        for n in numbers
    ]


def test_the_dictionary_learns_nothing_from_reposts():
    """Each post has a label of its own, which only its repost could teach."""
    records = posts("test", range(20)) + posts("train", range(100, 130))
    data = jsonl("posts.jsonl", records + posts("train", range(20), " Thanks all!"))
    assert harness.run(data=data, baselines="dictionary").summary.scores[0].hits == 0


def shown(data, post, prompt="few-shot", **settings):
    """The numbers of the posts whose labels a prompt shows, in order."""
    messages = harness.messages(prompt, data=data, post=post, **settings)
    return [
        int(m.content.split("label")[1].split("x")[0]) for m in messages if m.role == "assistant"
    ]


def test_a_barred_example_is_skipped_and_the_others_keep_their_order():
    order = list(range(10))
    random.Random("0/0").shuffle(order)
    records = posts("train", range(10), " Thanks all!") + posts("test", [order[1], 50])
    data = jsonl("posts.jsonl", records)
    assert shown(data, "test50") == order[:3]
    assert shown(data, f"test{order[1]}") == [order[0], order[2], order[3]]
    assert order[1] not in shown(data, f"test{order[1]}", "few-shot-similar")


def test_no_piece_of_a_long_post_is_shown_its_repost(server):
    text = " ".join(map(story, range(5)))
    records = [
        {"id": "long", "split": "test", "text": text, "keyphrases": ["secret"]},
        {"id": "again", "split": "train", "text": f"{text} Thanks!", "keyphrases": ["secret"]},
        *posts("train", (10, 11)),
    ]
    harness.run(
        data=jsonl("posts.jsonl", records),
        systems=[{"prompt": "few-shot", "chunk_words": 20}],
        models="direct/toy",
        api_base=server.url,
    )
    assert len(server.seen) == 5
    assert not any("secret" in str(seen.body) for seen in server.seen)


def test_test_labels_serve_nothing_while_dev_is_scored():
    data = jsonl("posts.jsonl", posts("dev", range(8)) + posts("test", range(8, 40)))
    order = list(range(40))
    random.Random("0/0").shuffle(order)
    assert shown(data, "dev0") == [n for n in order if 0 < n < 8][:3]
    assert max(shown(data, "dev0", "few-shot-similar")) < 8

    class Witness(harness.System):
        name = "witness"

        def fit(self, context):
            assert not any(post.gold for post in context.train.held_out.values())
            assert not any(post.gold for post in context.train.draw_order if post.split != "dev")
            self.splits = sorted({post.split for post in (*context.train, *context.dev)})

        def predict(self, posts):
            return [self.splits for _ in posts]

    data = jsonl("posts.jsonl", posts("dev", range(8)) + posts("test", [8]) + posts("holdout", [9]))
    for settings in ({}, {"train": jsonl("more.jsonl", posts("dev", [50]) + posts("test", [51]))}):
        [answers] = harness.run(data=data, systems=[Witness()], **settings).predictions["witness"]
        assert {answer.keyphrases for answer in answers} == {("dev",)}


def test_each_fold_bars_its_own_copies_and_no_others():
    story, repost = Post(id="story", text=STORY), Post(id="repost", text=f"{STORY} Thanks all!")
    other = Post(id="other", text=" ".join(WORDS[:20]))
    first, second = Pool([story, repost, other]).for_folds([[story], [other]])
    assert (first, first.draw_order, list(first.held_out)) == ([other], [repost, other], ["story"])
    assert (second, second.draw_order) == ([story, repost], [story, repost])


def test_hiding_other_posts_does_not_give_the_pool_that_was_made_before():
    story, other = Post(id="story", text=STORY), Post(id="other", text=" ".join(WORDS[:20]))
    pool = Pool([story, other])
    assert [pool.hiding([post]) for post in (story, other, story)] == [[other], [story], [other]]
