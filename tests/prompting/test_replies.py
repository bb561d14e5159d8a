import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import parse_reply
from tests.support.files import WORDS, read_jsonl

BOTH = ("naloxone", "night sweats")


@pytest.mark.parametrize(
    "reply",
    [
        '{"keyphrases": ["naloxone", "night sweats"]}',
        '{"Key_Phrases": "naloxone, night sweats"}',
        '{"result": {"keyphrases": ["naloxone", "night sweats"]}, "notes": ["none"]}',
        '{keyphrases: ["naloxone", "night sweats",]}',
        '{"keyphrases": ["naloxone", "night sweats"',
        "[“naloxone”, “night sweats”]",
        '[["naloxone", 0.9], ["night sweats", 0.5]]',
        '[{"text": "naloxone", "score": 1}, {"text": "night sweats"}]',
        '[{"theme": "a", "keyphrases": ["naloxone"]}, {"theme": "b", "keyphrases": ["night sweats"]}]',
        '{"reasoning": ["look", "choose"], "Drugs": ["naloxone"], "Effects": ["night sweats"]}',
        '```json\n["naloxone", "night sweats"]\n```\nI left out ["toast"] as incidental.',
        '{"keyphrases": ["naloxone", "night sweats"]}\nNot included: ["toast"]',
        'Treatment: ["naloxone"]\nEffects: ["night sweats"]',
        'Maybe ["toast"]?</think>["naloxone", "night sweats"]',
        'I cannot give medical advice, but here you are: ["naloxone", "night sweats"]',
        "I can't give advice, but these are the keyphrases:\n- naloxone\n- night sweats",
        "[naloxone, night sweats]",
        "Keyphrases: naloxone; night sweats\n\nHope this helps",
        "Keyphrase: naloxone\nKeyphrase: night sweats",
        '{"keyphrase": "naloxone"}\n{"keyphrase": "night sweats"}',
        "<answer>\nnaloxone, night sweats\n</answer>",
        "1. **naloxone**\n   - A medicine\n2. **night sweats**\n   - Dose effect",
        "Here are the keyphrases:\n- naloxone\n- night sweats\nExcluded:\n- toast",
        '[{"phrase": "naloxone", "tags": ["a"]}, {"keyphrase_text": "night sweats"}]',
        '{"reasons_for_use": ["naloxone"], "thoughts_and_feelings": ["night sweats"]}',
        '{"keyphrases": ["naloxone", "night sweats"]}\nOtherwise I would say {"keyphrases": []}.',
        "naloxone\nnight sweats",
        "naloxone | night sweats",
        '"naloxone", "night sweats"',
        "1. naloxone 2. night sweats",
        "1) naloxone\n2) night sweats",
        "* `naloxone`\n* *night sweats*",
        "- naloxone: the rescue medicine they carry\n- night sweats: what keeps them awake",
        "- **Treatment**: naloxone\n- **Effects**: night sweats\n- **History**: None",
        "**Treatment:**\n- naloxone\n\n**Effects:**\n- night sweats",
        "1. Treatment\n   - naloxone\n2. Effects\n   - night sweats",
        "## Keyphrases\nnaloxone, night sweats",
        "| Keyphrase | Theme |\n|---|---|\n| naloxone | a |\n| night sweats | b |",
        "The keyphrases are naloxone, and night sweats.",
        "Sure, here are the keyphrases: naloxone, night sweats",
        "Here you go:\nnaloxone, night sweats\nLet me know if you need more!",
        "1. They mention toast.\n2. They fear an overdose.\nKeyphrases: naloxone; night sweats",
        "Keyphrases:\n- naloxone\n- night sweats\n\nExplanation:\n- toast\n- tea",
        'The post lists ["toast"].\nKeyphrases: naloxone; night sweats',
    ],
)
def test_the_same_answer_in_any_dress(reply):
    parsed = parse_reply(reply)
    assert (parsed.status, parsed.keyphrases) == ("ok", BOTH)


@pytest.mark.parametrize(
    ("reply", "finish", "status", "phrases"),
    [
        ("[]", "stop", "ok", ()),
        ("", "stop", "ok", ()),
        ("Keyphrases: none", "stop", "ok", ()),
        ("There are no relevant keyphrases in this post.", "stop", "ok", ()),
        ('["null", "none"]', "stop", "ok", ("null", "none")),
        ('["I can\'t help it"]', "stop", "ok", ("I can't help it",)),
        ("NA, 2,3-dioxygenase", "stop", "ok", ("NA", "2,3-dioxygenase")),
        ("int[] array, pointer", "stop", "ok", ("int[] array", "pointer")),
        ('{"keyphrases": ["naloxone", "night sweats"', "length", "truncated", BOTH),
        ("['naloxone', 'night sweats', 'ins", "length", "truncated", BOTH),
        ("naloxone, night sweats, ins", "length", "truncated", BOTH),
        ("- naloxone\n- night sweats\n", "length", "truncated", BOTH),
        ('{"reasoning": "toast, tea, and', "length", "truncated", ()),
        ("I won’t be able to assist with that.", "stop", "refused", ()),
        ("I can't help with that. Try:\n- a doctor\n- a helpline", "stop", "refused", ()),
        ('{"error": "overloaded"}', "stop", "unparseable", ()),
        ("<think>toast, tea", "stop", "unparseable", ()),
        (
            "Congratulations! That is a big step, and you should be proud.",
            "stop",
            "unparseable",
            (),
        ),
        ("html\ntags\ncss", "stop", "ok", ("html", "tags", "css")),
        ("Keyphrases: none (it is off topic)\n\nOnly a dog", "stop", "ok", ()),
        ("No relevant terms found.", "stop", "ok", ()),
        ('{"keyphrases": ["N/A"]}', "stop", "ok", ()),
        ('{"keyphrases": [{"rank": 1}]}', "stop", "unparseable", ()),
        ("Keyphrases:\nI cannot help with that request.", "stop", "refused", ()),
        ("Je ne peux pas vous aider avec cela.", "stop", "unparseable", ()),
        ("anything", "too_long", "too_long", ()),
    ],
)
def test_statuses(reply, finish, status, phrases):
    parsed = parse_reply(reply, finish)
    assert (parsed.status, parsed.keyphrases) == (status, phrases)


phrase_lists = st.lists(
    st.tuples(st.sampled_from(WORDS), st.sampled_from(["", " b", ", c", "'s", ' "q" z', " [1] é"])),
    unique_by=lambda parts: parts[0],
    max_size=6,
).map(lambda parts: tuple(map("".join, parts)))


@given(phrase_lists, st.sampled_from(["{}", "Sure:\n```json\n{}\n```", "<think>[1]</think>{}"]))
def test_json_survives_any_wrapping(phrases, wrapper):
    assert parse_reply(wrapper.format(json.dumps({"keyphrases": phrases}))).keyphrases == phrases


@given(phrase_lists, st.integers(0, 200))
def test_a_cut_reply_keeps_exactly_its_whole_phrases(phrases, length):
    reply = json.dumps({"keyphrases": phrases})[:length]
    whole = tuple(phrase for phrase in phrases if json.dumps(phrase) in reply)
    assert parse_reply(reply, "length").keyphrases == whole


@given(st.text(st.sampled_from("ab[]{}\"',:;|-*1. \n\\()"), max_size=40), st.booleans())
def test_nothing_crashes_the_parser(reply, cut):
    parsed = parse_reply(reply, "length" if cut else "stop")
    assert all(phrase.strip() for phrase in parsed.keyphrases)
    assert (parsed.status == "truncated") == cut


@pytest.mark.parametrize("file", ["replies.jsonl", "replies-2.jsonl"])
def test_reference_reply_cases(shared, file):
    for case in read_jsonl(shared / "cases" / file):
        parsed = parse_reply(case["reply"], case["finish_reason"])
        assert [parsed.status, list(parsed.keyphrases)] == [case["status"], case["keyphrases"]]


def test_real_answers_parse(shared):
    rows = read_jsonl(shared / "data/hal/replies.jsonl")
    odd = [(r["system"], r["id"]) for r in rows if parse_reply(r["reply"]).status != "ok"]
    assert odd == [("gpt-4o", "469")]  # it copied out the abstract instead of answering
    assert Counter(bool(parse_reply(row["reply"]).keyphrases) for row in rows)[False] < 10


def test_theme_names_tell_headings_from_phrases():
    reply = "- **Treatment**: naloxone\n- **Effects**: night sweats"
    assert parse_reply(reply, themes=["treatment", "effects"]).keyphrases == BOTH
