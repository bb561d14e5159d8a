"""Counts over a corpus, against plain Python and scipy; and their page in a browser."""

import csv
import io
import random
from collections import Counter
from datetime import date, timedelta
from itertools import combinations
from math import log
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

import harness
from harness.analysis.corpus import association, strings
from tests.conftest import ROOT
from tests.support.browser import follow_links, listed_ids
from tests.support.files import WORDS, jsonl, write

SCHEMA = harness.Schema(
    themes={"drug": ["suboxone", "kratom"], "effect": ["sleep", "itch"]},
    aliases={"suboxone": ["subs"]},
)
LISTS = [
    ["Subs", "suboxone", "sleep"],
    ["suboxone", "Sleep.", "kratom"],
    ["subs", "kratom", "work"],
    ["itch", "work"],
    [],
]
DAYS = ["2024-01-31", "2024-01-02", "2024-03-01", "2024-03-31T23:00:00Z", None]


def posts(lists, days=()):
    dated = [{"date": day} for day in days] or [{}] * len(lists)
    return [
        harness.Post(
            id=f"p{n}",
            text=f"On {', '.join(map(str, items or ()))}",
            keyphrases=items,
            metadata=about,
        )
        for n, (items, about) in enumerate(zip(lists, dated, strict=True))
    ]


def cells(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@pytest.fixture
def counts():
    return harness.insights(posts(LISTS, DAYS), schema=SCHEMA)


@pytest.fixture
def corpus():
    harness.write_posts(posts(LISTS, DAYS), "corpus.jsonl")
    return [
        "corpus.jsonl",
        "--schema",
        write("schema.json", SCHEMA.model_dump_json(exclude_defaults=True)),
    ]


def test_frequencies_count_each_post_once(counts):
    assert cells(counts.rows("themes"), "theme", "posts", "share", "phrases", "mentions") == [
        ("drug", 3, 0.6, 2, 5),
        ("effect", 3, 0.6, 2, 3),
        (None, 2, 0.4, 1, 2),
    ]
    assert cells(counts.rows("phrases", theme="Drug"), "phrase", "posts") == [
        ("suboxone", 3),
        ("kratom", 2),
    ]
    assert cells(counts.rows("rare", theme="effect"), "phrase", "ids") == [
        ("itch", ["p3"]),
        ("sleep", ["p0", "p1"]),
    ]


def test_pairs_within_and_across_themes(counts):
    assert cells(counts.rows("pairs", scope="within"), "a", "b", "posts") == [
        ("suboxone", "kratom", 2)
    ]
    assert cells(counts.rows("pairs", scope="across"), "a", "b", "posts") == [
        ("suboxone", "sleep", 2)
    ]
    assert cells(counts.rows("theme-pairs"), "theme_a", "theme_b", "posts") == [
        ("drug", "drug", 2),
        ("drug", "effect", 2),
        ("effect", "effect", 0),
    ]
    assert cells(counts.rows("companions", phrase="SUBS"), "phrase", "posts", "share") == [
        ("kratom", 2, 2 / 3),
        ("sleep", 2, 2 / 3),
        ("work", 1, 1 / 3),
    ]


@settings(max_examples=40)
@given(st.lists(st.sets(st.sampled_from(WORDS[:6])), min_size=1, max_size=25), st.integers(1, 3))
def test_pairs_and_their_measures_agree_with_a_plain_count(lists, least):
    lists = [sorted(items) for items in [*lists, {"always"}]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(association, "_PRODUCTS_AT_ONCE", 7)
        rows = harness.insights(posts(lists), min_posts=least).rows("pairs")
    both = Counter(pair for items in lists for pair in combinations(items, 2))
    alone, size = Counter(phrase for items in lists for phrase in items), len(lists)
    assert sorted((*sorted((a, b)), n) for a, b, n in cells(rows, "a", "b", "posts")) == sorted(
        (*pair, n) for pair, n in both.items() if n >= least
    )
    for row in rows:
        n, a, b = row["posts"], alone[row["a"]], alone[row["b"]]
        table = chi2_contingency([[n, a - n], [b - n, size - a - b + n]], False, "log-likelihood")
        assert row["g2"] == pytest.approx(table.statistic, abs=1e-9)
        assert row["expected"] == pytest.approx(table.expected_freq[0, 0])
        assert row["npmi"] == pytest.approx(log(a / size * b / size) / log(n / size) - 1, abs=1e-9)


def test_trends_show_empty_periods_as_unknown():
    counts = harness.insights(posts(LISTS, DAYS), schema=SCHEMA, period="month")
    assert cells(counts.rows("trends", phrase="subs"), "period", "posts", "of", "share") == [
        ("2024-01", 2, 2, 1),
        ("2024-02", 0, 0, None),
        ("2024-03", 1, 2, 0.5),
    ]
    assert cells(counts.rows("changes", phrase="work"), "share_before", "share_since") == [(0, 1)]


@pytest.mark.parametrize(
    ("period", "code"),
    [("day", "D"), ("week", "W"), ("month", "M"), ("quarter", "Q"), ("year", "Y")],
)
def test_periods_are_those_of_pandas(period, code):
    chance = random.Random(0)
    days = [date(2019, 12, 1) + timedelta(chance.randrange(800)) for _ in range(300)]
    rows = harness.insights(posts([["a"]] * 300, days), period=period).rows("trends")
    expected = pd.Series(pd.to_datetime(days)).dt.to_period(code).value_counts()
    assert {
        pd.Period(row["period"].replace("-Q", "Q"), code): row["posts"] for row in rows if row["of"]
    } == expected.to_dict()


def test_a_phrase_keeps_the_theme_that_each_post_gives_it():
    place, person = (harness.Keyphrase("Paris", theme) for theme in ("place", "Person"))
    counts = harness.insights(posts([[place, "tea"], [person, "tea"], ["paris"]]))
    assert cells(counts.rows("phrases", phrase="paris"), "theme", "posts") == [
        ("Person", 2),
        ("place", 2),
    ]
    assert cells(counts.rows("companions", phrase="paris"), "phrase", "posts") == [("tea", 2)]


def test_stems_merge_under_the_commonest_spelling():
    counts = harness.insights(
        posts([["craving"], ["cravings", "craving"], ["Cravings"], ["cravings"]]), match="stem"
    )
    assert cells(counts.rows("phrases"), "phrase", "posts") == [("cravings", 4)]


def test_unlabelled_and_repeated_posts_are_not_counted():
    items = posts([["a"], None, ["b"]])
    counts = harness.insights([*items, items[0]])
    assert (counts.posts, counts.left_out) == (2, {"unlabelled": 1, "repeated": 1})
    assert counts.table("phrases")["share"].tolist() == [0.5, 0.5]


def test_the_terminal_and_csv(cli, corpus):
    shown = cli("insights", *corpus).stdout
    assert all(part in shown for part in ("Themes", "across themes", "at most 2 posts", "by week"))
    assert "What goes with it" in cli("insights", *corpus, "--phrase", "subs").stdout
    rows = list(csv.DictReader(io.StringIO(cli("insights", *corpus, "--csv").stdout)))
    assert rows[0] == {"phrase": "suboxone", "theme": "drug", "posts": "3", "share": "0.6"}
    jsonl("formula.jsonl", [{"text": "x", "keyphrases": ["=1+1"]}])
    assert "\n'=1+1," in cli("insights", "formula.jsonl", "--csv").stdout


@pytest.mark.parametrize(
    ("record", "options", "message"),
    [
        ({}, ["--table", "trends"], "--date-column"),
        ({}, ["--date-column", "when"], "--date-column"),
        ({"date": "01/02/2024"}, [], "--date-order"),
        ({}, ["--phrase", "tapir"], "Did you mean 'taper'"),
        ({}, ["--table", "companions"], "--phrase"),
        ({"keyphrases": None}, [], "harness extract"),
        ({"keyphrases": []}, [], "harness extract"),
        ({"keyphrases": ["..."]}, [], "harness extract"),
    ],
)
def test_wrong_input_names_the_mend(cli, record, options, message):
    path = jsonl("in.jsonl", [{"text": "x", "keyphrases": ["taper"]} | record])
    assert message in cli("insights", path, *options, status=2).stderr


def test_an_extraction_in_format_1_brings_its_schema():
    counts = harness.insights(ROOT / "tests/stored/extraction-1.jsonl")
    assert cells(counts.rows("phrases", phrase="subs"), "phrase", "theme", "posts") == [
        ("suboxone", "drug", 1)
    ]


def test_the_page_marks_the_phrases_that_were_asked_for(cli, corpus, visit):
    cli("insights", *corpus, "--out", "page.html")
    assert listed_ids(visit("page.html", "#posts?themes=drug+and+drug")) == ["p1", "p2"]
    page = visit("page.html", "#posts?phrase=suboxone&with=sleep")
    assert listed_ids(page) == ["p0", "p1"]
    assert page.locator("#list mark.hit").all_inner_texts()[:3] == ["Subs", "suboxone", "sleep"]


def test_text_stays_text_in_the_page(visit):
    hostile = "</script><img src=x onerror=alert(1)>"
    items = [harness.Keyphrase(hostile, hostile), "__proto__"]
    page = visit(harness.write_insights(harness.insights(posts([items, items])), "page.html"))
    assert hostile in page.inner_text("#list")
    assert hostile not in Path("page.html").read_text()


def test_one_unambiguous_date_settles_the_order_of_all():
    counts = harness.insights(posts([["a"]] * 2, ["05/01/2023", "13/01/2023"]), period="month")
    assert cells(counts.rows("trends"), "period", "posts") == [("2023-01", 2)]
    with pytest.raises(harness.InputError, match="day or month first"):
        harness.insights(posts([["a"]] * 3, ["01/13/2023", "13/01/2023", "05/01/2023"]))


def test_links_tell_the_themes_of_one_phrase_apart(visit):
    place, person = (harness.Keyphrase("Paris", theme) for theme in ("place", "person"))
    counts = harness.insights(
        posts([[place, "tea"]] * 2 + [[person, "tea"]] * 3 + [[place, person]] * 2)
    )
    assert sorted(row["posts"] for row in counts.rows("pairs")) == [2, 3]
    page = visit(harness.write_insights(counts))
    links = [link for link in follow_links(page) if link["text"].isdigit()]
    assert links and all(link["articles"] == int(link["text"]) for link in links)


@given(st.lists(st.text("ab\0é\U0001f600 ", max_size=4), max_size=30))
def test_phrases_are_ranked_as_python_sorts_them(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(strings, "_AT_ONCE", 3)
        distinct, ranks = strings.ranked(strings.strings(texts))
    assert list(distinct) == sorted(set(texts))
    assert list(distinct[ranks]) == texts


def test_a_column_called_system_does_not_make_a_file_an_extraction():
    post = {"text": "a", "keyphrases": ["a"], "system": "nervous"}
    labelled = harness.insights(jsonl("gold.jsonl", [post]))
    assert not labelled.extracted and "basis" not in labelled.rows("phrases")[0]
    assert harness.insights(jsonl("out.jsonl", [post | {"status": "ok"}])).extracted
