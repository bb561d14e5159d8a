"""A common mistake is either understood, or gets a message that says what to do instead."""

from pathlib import Path

import pandas as pd
import pytest

import harness
from tests.support.files import forum, jsonl, read_jsonl, shouting_posts, write


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("run posts.jsonl --baseline tfidf", "Pass posts with --data"),
        ("optimize posts.jsonl", "Pass posts with --data"),
        ("run --data forum.jsonl --baseline tfidf", "run `harness review`"),
        ("data curate posts.jsonl --splits 70,15,15", "as in train=70,dev=15,test=15"),
        ("data curate posts.jsonl --out forum.jsonl", "or pass --overwrite"),
        ("data convert posts.jsonl --out forum.jsonl", "or pass --overwrite"),
    ],
)
def test_the_error_says_what_to_do(cli, command, advice):
    shouting_posts(4), forum(4)
    assert advice in cli(*command.split(), status=2).stderr


def test_curated_posts_that_were_read_are_not_written_as_an_empty_file():
    curated = harness.curate(forum(4))
    assert len(list(curated)) == 4
    with pytest.raises(harness.InputError, match="read already"):
        harness.write_posts(curated, "kept.jsonl")
    assert not Path("kept.jsonl").exists()


def test_a_frame_is_written_as_posts():
    assert harness.write_posts(pd.DataFrame({"Text": ["a", "b"]}), "out.jsonl") == 2
    assert read_jsonl("out.jsonl") == [{"id": "1", "text": "a"}, {"id": "2", "text": "b"}]


def test_a_column_to_slice_by_may_be_spelt_in_another_case():
    posts = read_jsonl(shouting_posts(6))
    jsonl("posts.jsonl", (p | {"Sub Forum": "ab"[n < 2]} for n, p in enumerate(posts)))
    rows = harness.run(data="posts.jsonl", baselines="tfidf").rows("slices", by="sub_forum")
    assert {row["value"]: row["posts"] for row in rows} == {"a": 4, "b": 2}


def test_an_extractor_s_file_may_end_in_capitals(cli):
    write("code/MY-CODE.PY", "def extract(text):\n    return ['quietly']\n")
    command = ["run", "--data", shouting_posts(4), "--json", "--system"]
    assert cli(*command, "code/MY-CODE.PY:extract").json["scores"][0]["f1"] == pytest.approx(2 / 3)
    assert "MY-CODE.PY:extract" in cli(*command, "code/MY-CODE.PY", status=2).stderr


def test_what_extract_returns_stands_for_its_file():
    extraction = harness.extract(forum(5), "phrases.jsonl", baselines="tfidf")
    assert harness.insights(extraction).posts == 5
    assert harness.export_suggestions(extraction, "tasks.jsonl", "doccano").posts == 5
