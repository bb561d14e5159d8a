"""One gold from several annotators, who may disagree about a phrase's place, theme or attributes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness import Keyphrase
from harness.data.annotator_votes import merge_annotations
from tests.support.files import write


def paris(theme=None, start=None, **attributes):
    end = None if start is None else start + 5
    return Keyphrase("paris", theme, start, end, attributes=tuple(attributes.items()))


def merged(rule, *lists):
    return list(merge_annotations({str(n): phrases for n, phrases in enumerate(lists)}, rule))


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ([[paris("person")], [paris("city")], [paris("city")]], [paris("city")]),
        ([[paris("person")], [paris("city")], [paris("film")]], [paris("person")]),
        ([[paris()], [paris()], [paris("city")]], [paris("city")]),
        ([[paris("a"), paris("b")], [paris("b"), paris("a")], []], [paris("a"), paris("b")]),
        ([[paris(start=0), paris(start=9)], [paris(start=9)], []], [paris(start=9)]),
        ([[paris("city")], [paris(start=9)], []], [paris("city", 9)]),
        (
            [[paris("a", 0), paris("b", 9)], [paris("a", 0), paris("b", 9)], [paris("b", 0)]],
            [paris("a", 0), paris("b", 9)],
        ),
        (
            [[paris(negated=True)], [paris(negated=False)], [paris(negated=False)]],
            [paris(negated=False)],
        ),
        ([[paris()], [paris()], [paris(negated=True)]], [paris(negated=True)]),
        (
            [
                [paris(negated=True, past=True)],
                [paris(negated=True, past=False)],
                [paris(negated=False, past=False)],
            ],
            [paris(negated=True, past=False)],
        ),
        (
            [[paris(negated=True), paris(negated=False)]] * 2,
            [paris(negated=True), paris(negated=False)],
        ),
        ([[paris("a"), paris("b")], [], []], []),
    ],
)
def test_the_majority_also_decides_mentions_themes_and_attributes(lists, expected):
    assert merged("majority", *lists) == expected


def test_an_intersection_has_only_the_mentions_that_everyone_marked():
    both = [paris(start=0), paris(start=9)]
    assert merged("intersection", both, both, both[:1]) == both[:1]
    assert merged("union", both[:1], both) == both


_phrases = st.builds(paris, st.sampled_from([None, "a", "b"]), st.sampled_from([None, 0, 9]))


@given(st.lists(st.lists(_phrases, max_size=3), min_size=1, max_size=5))
def test_a_phrase_is_kept_exactly_if_most_annotators_gave_it(lists):
    gold = merged("majority", *lists)
    assert bool(gold) == (sum(map(bool, lists)) > len(lists) / 2)
    assert len(set(gold)) == len(gold)


def test_python_takes_a_list_of_annotators_files():
    files = [
        write(f"{name}.csv", f"id,text,tags\n1,x,{tags}\n" + more)
        for name, tags, more in [("a", "p;q", "2,y,r\n"), ("b", "p", ""), ("c", "s;p", "")]
    ]
    assert [post.gold for post in harness.curate(files, merge="majority")] == [["p"], ["r"]]
    curated = harness.curate(files, merge="majority", missing_is_empty=True)
    assert [post.gold for post in curated] == [["p"], []]
    assert harness.agree(files).annotators == ["a", "b", "c"]
