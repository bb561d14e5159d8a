"""A word that only resembles a label is neither answered for it nor proposed as its alias."""

import harness
from harness import Post, Schema
from harness.data.variants import variants
from tests.support.files import WORDS, jsonl, score


def proposed(pairs):
    rows = [
        {"text": f"{a} {n}", "keyphrases": [b], "split": "dev"} for n, (a, b) in enumerate(pairs)
    ]
    answers = [{"id": n, "keyphrases": [a]} for n, (a, _) in enumerate(pairs, 1)]
    run = harness.run(data=jsonl("a.jsonl", rows), predictions=jsonl("p.jsonl", answers))
    return {row["alias"]: row["name"] for row in run.rows("aliases")}


def test_one_post_does_not_make_an_alias_of_an_ambiguous_clipping():
    pairs = [("meth", "methadone"), ("hydro", "hydrocodone"), ("it", "insulin therapy")]
    assert proposed([*pairs, ("gabap", "gabapentin")]) == {"gabap": "gabapentin"}


def test_a_phrase_of_the_same_topic_is_no_alias():
    assert proposed([("car trunk", "food safety")] * 4) == {}
    assert proposed([("blues", "oxycodone")] * 5) == {"blues": "oxycodone"}
    others = [(word, "equipment") for word in WORDS[:6]]
    assert proposed([("rust", "equipment")] * 5 + others) == {}


def test_two_posts_are_enough_for_an_ambiguous_clipping():
    assert proposed([("meth", "methadone")] * 2) == {"meth": "methadone"}


def test_an_opposite_sign_is_no_spelling():
    assert proposed([("Rh-", "Rh")] * 2) == {}


def test_variants_are_spellings_of_the_same_word():
    labels = ["crab", "organ", "organic", "spinach"]
    post = Post(id="1", text="Few carbs in spinnach", keyphrases=labels)
    assert variants([post], Schema(), "en") == {"spinach": ["spinnach"]}


def test_the_dictionary_finds_inflections_only():
    labels = ["organ", "INS", "咳嗽"]
    train = [
        {"text": f"{word} {label}{'了' * (label == '咳嗽')}", "keyphrases": [label]}
        for label in labels
        for word in WORDS
    ]
    texts = ["An organization", "Two organs", "Stuck in traffic", "我咳嗽两天"]
    run = score([["x"]] * 4, texts, baselines="dictionary", train=jsonl("train.jsonl", train))
    answers = [list(prediction.answer) for prediction in run.predictions["dictionary"][0]]
    assert answers[0] == answers[2] == []
    assert answers[1] in (["organ"], ["organs"])
    assert answers[3] == ["咳嗽"]


def test_causes_in_a_script_with_no_spaces():
    run = score([["花粉症", "咳"]], ["花粉症で咳と鼻水が出る"], _a=[["花粉", "鼻水", "発熱"]])
    assert {row["phrase"]: row["cause"] for row in run.rows("cases")} == {
        "花粉": "too_narrow",
        "鼻水": "not_key",
        "発熱": "not_in_post",
        "花粉症": "boundary",
        "咳": "passed_over",
    }
