"""The quick reader gives what the full one does."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.data.post import PlainPost
from harness.data.skimming import skimmed_posts
from tests.support.files import jsonl

PHRASES = st.lists(
    st.sampled_from(
        ["itch", "Dry mouth", " ", "B-12", 7, {"text": "itch", "theme": " a"}, {"text": "x"}]
    ),
    max_size=3,
)
RECORDS = st.fixed_dictionaries(
    {"text": st.sampled_from(["itch", "a\r\nb", "", None, 5])},
    optional={
        "id": st.sampled_from(["a", " b ", 3, 4.0, ""]),
        "title": st.sampled_from([" A title", "", None, 8]),
        "keyphrases": st.one_of(PHRASES, PHRASES, st.none(), st.just("a; b")),
        "label": st.sampled_from(["yes", [[0, 1, "x"]]]),
        "meta": st.just({"date": "2024-01-01"}),
    },
)


def described(read):
    try:
        return [
            (post.id, post.title, post.text, post.metadata, marked(post.keyphrases))
            for post in read()
        ]
    except harness.InputError as error:
        return str(error)


def marked(phrases):
    if phrases is None:
        return None
    return [(p, None) if isinstance(p, str) else (p.text, p.theme) for p in phrases]


@settings(max_examples=300)
@given(st.lists(RECORDS, max_size=3))
def test_skimming_agrees_with_reading(records):
    path = jsonl("posts.jsonl", records)
    skimmed = described(lambda: skimmed_posts(path, harness.Layout())[0])
    assert skimmed == described(lambda: harness.read_posts(path))


@pytest.mark.parametrize(("cell", "is_plain"), [(["dry mouth"], True), (["B-X", "I-X"], False)])
def test_only_phrases_are_skimmed_and_tags_are_read_in_full(cell, is_plain):
    path = jsonl("posts.jsonl", [{"text": "dry mouth", "keyphrases": cell}])
    (post,) = skimmed_posts(path, harness.Layout())[0]
    assert isinstance(post, PlainPost) == is_plain
    assert marked(post.keyphrases)[0][0] == "dry mouth"
