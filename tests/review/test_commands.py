"""`--judgements` on the commands that score, and in the experiment file."""

from pathlib import Path

import pytest

import harness
from tests.support.files import jsonl, score, write


@pytest.fixture(autouse=True)
def files():
    jsonl("posts.jsonl", ({"id": n, "text": f"post {n}", "keyphrases": ["pain"]} for n in range(4)))
    for name, phrases in (("old", ["pain", "privatephrase"]), ("new", ["ache", "other"])):
        jsonl(f"{name}.jsonl", ({"id": n, "keyphrases": phrases} for n in range(4)))
    jsonl(
        "j.jsonl",
        [
            {"id": 0, "phrase": "privatephrase", "verdict": "correct"},
            {"id": 1, "phrase": "privatephrase", "verdict": "same", "gold": "no such gold"},
            {"id": 1, "phrase": "ache", "verdict": "same", "gold": "pain"},
            {"id": 9, "phrase": "ache", "verdict": "wrong"},
        ],
    )


def run(name, **settings):
    return harness.run(data="posts.jsonl", predictions=f"{name}.jsonl", out=name, **settings)


def test_a_run_keeps_its_judgements_beside_its_plain_scores(cli):
    write(
        "e/experiment.yaml",
        "data: ../posts.jsonl\npredictions: ../old.jsonl\njudgements: ../j.jsonl",
    )
    output = cli("run", "e", "--out", "run", "--json").json
    assert output["scores"] == run("old").summary.model_dump()["scores"]
    assert [row.keys() for row in output["judged_scores"]] == [r.keys() for r in output["scores"]]
    assert output["judged_scores"][0]["f1"] == pytest.approx(2 * 5 / (8 + 5))
    assert output["judged"][0]["judged_share"] == 2 / 4
    assert "1 judgement, such as one on the post '9'" in output["notes"][0]
    assert "1 `same` verdict" in output["notes"][1]
    assert harness.open_review("run").log.path.samefile("j.jsonl")
    Path("j.jsonl").unlink()
    assert cli("audit", "run", "--json").json["judged_scores"] == output["judged_scores"]
    assert harness.open_review("run").is_judged.sum() == 2


def test_audit_and_report_apply_judgements_to_a_finished_run(cli):
    run("old")
    assert "--judgements" in cli("audit", "old", "--table", "judged", status=2).output
    rows = cli("audit", "old", "--judgements", "j.jsonl", "--json").json["rows"]
    assert [row["verdict"] for row in rows] == ["correct", "same", None, None]
    assert "50% of 4" in cli("audit", "old", "--judgements", "j.jsonl").stdout
    cli("report", "old", "--judgements", "j.jsonl", "--no-text")
    assert not any("privatephrase" in path.read_text() for path in Path("old/public").iterdir())


def test_compare_judges_both_runs_and_gates_on_the_plain_scores(cli):
    run("old"), run("new")
    command = "compare", "old", "new", "--judgements", "j.jsonl", "--max-drop", 0.64
    output = cli(*command, "--json", status=1).json
    [change] = output["judged_changes"]
    assert [change["f1_before"], change["f1_after"]] == pytest.approx([10 / 13, 2 / 13])
    assert (change["judged_share_before"], change["judged_share_after"]) == (2 / 4, 2 / 12)
    assert output["judged_scores"][0]["hits"] == 1
    assert "50% → 17%" in cli(*command, status=1).stdout


@pytest.mark.parametrize("start", [harness.run, harness.dry_run])
def test_a_bad_file_stops_a_run_before_any_call(server, start):
    bad = write("bad.csv", "id,phrase,verdict\n0,pain,fine\n")
    with pytest.raises(harness.InputError, match="line 2"):
        start(data="posts.jsonl", models="direct/m", api_base=server.url, judgements=bad)
    assert not server.seen


def test_compare_says_100_percent_judged_only_if_nothing_is_left(cli):
    phrases = [f"wrong {n}" for n in range(250)]
    for out in ("old", "new"):
        score([[]], _mine=[phrases], out=out)
    jsonl("most.jsonl", ({"id": "0", "phrase": p, "verdict": "wrong"} for p in phrases[1:]))
    assert "99% → 99%" in cli("compare", "old", "new", "--judgements", "most.jsonl").stdout
