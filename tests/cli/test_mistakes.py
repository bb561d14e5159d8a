"""A common mistake is either understood, or gets a message that says what to do instead."""

from pathlib import Path

import pandas as pd
import pytest

import harness
from harness.report.labelling_notes import after_labelling
from tests.support.files import forum, jsonl, read_jsonl, shouting_posts, write


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("run posts.jsonl --baseline tfidf", "Pass posts with --data"),
        ("optimize posts.jsonl", "Pass posts with --data"),
        ("run --data forum.jsonl --baseline tfidf", "run `harness review`"),
        ("data curate posts.jsonl --splits 70,15,15", "as in train=70,dev=15,test=15"),
        ("data curate posts.jsonl --out forum.jsonl", "or pass --overwrite"),
        ("curate posts.jsonl", "Did you mean `harness data curate`?"),
        ("label posts.jsonl", "Did you mean `harness review POSTS`?"),
        ("audit .", "`latest` names the newest"),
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


def test_a_run_s_report_stands_for_its_folder(cli):
    harness.run(data=shouting_posts(4), baselines="tfidf", out="run")
    assert cli("audit", "run/report.html", "--json").json == cli("audit", "run", "--json").json


def test_a_run_s_tables_take_a_limit_and_refuse_an_unknown_filter():
    run = harness.run(data=shouting_posts(4), baselines="tfidf")
    assert run.rows("alignment", limit=2) == run.rows("alignment")[:2] != run.rows("alignment")
    with pytest.raises(harness.InputError, match="Did you mean 'system'"):
        run.table("cases", systems="tfidf")


def test_the_cache_counts_its_holdings(server):
    harness.run(data=shouting_posts(3), models="direct/m", api_base=server.url, cache="replies")
    with harness.Cache("replies") as cache:
        assert cache.holdings() == [("direct/m", 3, None)]


def test_verdicts_in_the_run_s_folder_are_not_left_out_in_silence(cli):
    jsonl("p.jsonl", ({"id": f"p{n}", "keyphrases": ["noise"]} for n in range(4)))
    review = harness.open_review(
        harness.run(data=shouting_posts(4), predictions="p.jsonl", out="r")
    )
    review.judge(review.queue(sample=1)[0], "wrong")
    option = "--judgements r/judgements.jsonl"
    for command in (["audit", "r"], ["report", "r"]):
        assert option in cli(*command).stderr
        assert "leaves out" not in cli(*command, *option.split()).stderr
    assert option in cli("audit", "r", "--table", "judged", status=2).stderr
    assert f"{option} --judgements s.csv" in cli("review", "r", "--sheet", "s.csv").stderr
    assert "not estimated for 1 system" in cli("audit", "r", *option.split()).stdout


def test_the_command_after_labelling_keeps_the_schema_and_the_language():
    schema = write("my schema.yaml", "subject: cooking")
    harness.extract(forum(3), "x.jsonl", baselines="tfidf", schema=schema, language="fr")
    finished = [harness.Post(id="1", keyphrases=[])]
    advice = after_labelling(finished, "x.jsonl", Path("gold.jsonl"), None, None)
    assert "run --data gold.jsonl --schema SCHEMA --language fr" in advice
    advice = after_labelling(finished, "forum.jsonl", Path("gold.jsonl"), str(schema), None)
    assert "run --data gold.jsonl --schema 'my schema.yaml' --baseline" in advice


def test_results_and_folders_stand_for_their_files_in_python_as_on_the_command_line():
    shouting_posts(4, "study/posts.jsonl")
    write("study/experiment.yaml", "data: posts.jsonl\nbaselines: [tfidf]")
    first = harness.run("study")
    assert harness.run(first).rows("scores") == first.rows("scores")
    assert harness.init("again", run=first).exists()
    extraction = harness.extract("study/posts.jsonl", "x.jsonl", experiment="study")
    assert len(list(harness.read_posts(extraction))) == 4
    imported = harness.run(data="study/posts.jsonl", predictions=extraction)
    assert imported.summary.scores[0].f1 == first.summary.scores[0].f1
