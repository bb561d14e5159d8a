import json
from collections import Counter
from datetime import date

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness import InputError, Keyphrase, Post
from harness.data.dates import Dates, parse_date
from tests.support.files import WORDS, jsonl, write


def test_check_reports_every_kind_of_fault(cli):
    posts = [
        {
            "id": "a",
            "text": "subs and toast",
            "split": "train",
            "keyphrases": ["suboxone", "sleep"],
        },
        {"id": "b", "text": "Subs, and toast!", "split": "test", "keyphrases": []},
        {"id": "b", "text": "a taper", "keyphrases": [{"text": "taper", "start": 0, "end": 5}]},
        {"id": "c", "text": "unlabelled"},
    ]
    write(
        "s.yaml",
        "themes: {drugs: [suboxone]}\naliases: {suboxone: [subs], sandwich: [Subs2], x: [subs2]}",
    )
    command = ["data", "check", jsonl("a.jsonl", posts), "--schema", "s.yaml"]
    report = cli(*command, "--json", status=1).json
    assert (
        report.items() >= {"posts": 4, "labelled": 3, "labelled_empty": 1, "keyphrases": 3}.items()
    )
    assert report["absent_share"] == pytest.approx(1 / 3)
    assert report["errors"] == {
        "duplicate ids": ["b: line 2, line 3"],
        "overlap between splits": ["a (train) = b (test)"],
        "spans that do not match their text": ["b: 'taper', but 0–5 is 'a tap'"],
        "conflicting aliases": ["'subs2' stands for both 'sandwich' and 'x'"],
    }
    assert report["warnings"]["phrases with no theme"] == ["sleep (1)", "taper (1)"]
    assert "recall cannot pass 67%" in " ".join(cli(*command, status=1).stdout.split())
    assert "No problems" in cli("data", "check", jsonl("b.jsonl", posts[:1])).stdout


def test_a_dump_is_filtered_and_cleaned(cli):
    def post(id, selftext, day=15, **more):
        about = {
            "subreddit": "s",
            "created_utc": 1704067200 + 86400 * (day - 1),
            "author": "someone",
        }
        return {"id": id, "title": "T", "selftext": selftext, "permalink": "/r/s"} | about | more

    dump = jsonl(
        "dump.jsonl",
        [
            post(
                "kept", "&gt; **Ask** u/doc_1 or me@mail.org: [this](http://a.b/c) https://d.e/f_g_"
            ),
            post("title only", "", is_self=True),
            post("deleted", "[deleted]"),
            post("removed", "[ Removed by Reddit ]"),
            post("link", "", is_self=False),
            post("bare link", "https://a.b/c"),
            post("poll", "Which?\n\n[View Poll](https://www.reddit.com/poll/abc)"),
            post("early", "text", day=9),
            post("last day", "text", day=20),
            post("late", "text", day=21),
        ],
    )
    before = dump.read_bytes()
    result = cli("data", "curate", dump, "--since", "2024-01-10", "--until", "2024-01-20")
    kept = list(map(json.loads, result.stdout.splitlines()))
    assert [post["id"] for post in kept] == ["kept", "title only", "last day"]
    assert kept[0]["text"] == "Ask [user] or [user]: this [link]"
    assert "someone" not in result.stdout
    assert "2 outside the dates, 2 deleted, 1 polls, 2 link-only" in result.stderr
    assert dump.read_bytes() == before
    assert "**Ask**" in cli("data", "curate", dump, "--keep", "markdown").stdout


def test_spans_follow_their_text():
    post = Post(
        id="1", text="**pain** and [pain](http://a.b)", keyphrases=[Keyphrase("pain", "t", 14, 18)]
    )
    [cleaned] = harness.curate([post])
    assert (cleaned.text, cleaned.keyphrases) == ("pain and pain", (Keyphrase("pain", "t", 9, 13),))


@pytest.mark.parametrize(
    "written",
    ["2024-03-25", "2024-03-25T23:00:00Z", "2024-03-26T01:00+02:00", "25.03.2024", "3/25/24 10:00",
     "25 March 2024", "Mar 25, 2024", "2024/03/25", 20240325, 1711360000, "1711360000.0", 1711360000000, 45376],
)  # fmt: skip
def test_dates_however_spelt(written):
    assert parse_date(written) == date(2024, 3, 25)
    post = harness.Post(id="1", metadata={"date": written})
    assert Dates(None, None, list)(post) == date(2024, 3, 25)


def test_an_ambiguous_date_is_not_guessed():
    posts = [Post(id="1", text="x", metadata={"Date": "01/02/2024"})]
    with pytest.raises(InputError, match="--date-order"):
        list(harness.curate(posts, since="2024-01-15"))
    assert list(harness.curate(posts, since="2024-01-15", date_order="dmy")) == posts
    assert list(harness.curate(posts, since="2024-01-15", date_order="mdy")) == []
    with pytest.raises(InputError, match="--date-column"):
        list(harness.curate(posts, since="2024-01-15", date_column="when"))


def test_a_sample_is_seeded_and_keeps_the_order():
    posts = [Post(id=f"{n:03}", text="x") for n in range(200)]
    drawn = [[p.id for p in harness.curate(posts, sample=10, seed=seed)] for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] == sorted(drawn[0]) != drawn[2] and len(drawn[0]) == 10


@given(st.lists(st.sampled_from(WORDS[:12]), min_size=1, max_size=40), st.integers(0, 9))
def test_copies_never_straddle_splits(texts, seed):
    posts = [Post(id=str(n), text=t.upper() if n % 2 else t) for n, t in enumerate(texts)]
    split = list(harness.curate(posts, splits="train=2,test=1", seed=seed))
    assert len({(post.text.lower(), post.split) for post in split}) == len(set(texts))


def test_splits_have_their_shares():
    posts = harness.curate(
        [Post(id=w, text=w) for w in WORDS[:100]], splits="train=.7,val=.1,test=.2"
    )
    assert Counter(post.split for post in posts) == {"train": 70, "dev": 10, "test": 20}


@pytest.mark.parametrize(
    ("rule", "expected"), [("union", "abc"), ("majority", "ab"), ("intersection", "a")]
)
def test_merging_annotators(cli, rule, expected):
    files = [
        write(f"{n}.csv", f"id,text,tags\n1,x,{tags}\n")
        for n, tags in enumerate(("a;b;c", "a;b", "a"))
    ]
    assert json.loads(cli("data", "curate", *files, "--merge", rule).stdout)["keyphrases"] == [
        *expected
    ]


def test_spelling_variants_are_proposed_but_not_from_test_posts(cli):
    posts = [
        {"text": "bad withdrawl on herion", "keyphrases": ["withdrawal", "herion", "pain"]},
        {"text": "paint", "keyphrases": ["heroin", "paint", "herion"]},
        {"text": "x", "keyphrases": ["withdrawel"], "split": "test"},
    ]
    proposals = yaml.safe_load(cli("data", "aliases", jsonl("a.jsonl", posts)).stdout)
    assert proposals == {"aliases": {"withdrawal": ["withdrawl"], "heroin": ["herion"]}}


def test_ordinary_text_survives_and_names_do_not():
    plain = "sleep&regret, a<b and c>d, 2*3*4 mg/day"
    about = {"name": "Jo", "user_group": "a", "extra": {"author": "Jo", "said": "hi U/Jo_1"}}
    post = Post(id="1", text=f"{plain} reddit.com/user/jo ```kept```", metadata=about)
    [cleaned] = harness.curate([post])
    assert cleaned.text == f"{plain} [link] kept"
    assert cleaned.metadata == {"user_group": "a", "extra": {"said": "hi [user]"}}


def test_annotators_files_without_ids_are_joined_by_text(cli):
    files = (
        write("a.csv", "text,tags\none,x\ntwo,y\nthree,\n"),
        write("b.csv", "text,tags\ntwo,y\none,x\n"),
    )
    assert cli("agree", *files, "--json").json["jaccard"] == 1
    assert "Kept 3 of 3" in cli("data", "curate", *files, "--merge", "union").stderr
