"""Listing runs, and naming them."""

import shutil
from pathlib import Path

import pytest

import harness
from harness.results.history import run_before
from tests.conftest import ROOT
from tests.support.files import Fixed, score, shouting_posts, write

GOLD = [["a", "b"], ["c"]]


def saved(out=None, answers=(["a"], ["c"]), gold=GOLD, **options):
    return score(gold, _mine=answers, out=out, **options).folder


def test_runs_are_listed_in_order_with_their_notes_and_scores(cli):
    first, second = saved(note="first [try]"), saved(answers=GOLD)
    rows = cli("runs", "--json").json
    assert [(row["run"], row["note"]) for row in rows] == [
        (str(first), "first [try]"),
        (str(second), None),
    ]
    assert [(row["best"], row["score"], row["cost_usd"]) for row in rows] == [
        ("mine", pytest.approx(0.8), 0),
        ("mine", 1, 0),
    ]
    text = cli("runs").stdout
    assert "first [try]" in text and "1.000*" in text and "0.800*" not in text
    assert [row["run"] for row in cli("runs", "--json", "--limit", 1).json] == [str(second)]


def test_runs_share_a_group_exactly_when_compare_accepts_them():
    variants = [
        {},
        {"k": ["M", 5]},
        {"seed": 3},
        {"k": 1},
        {"metric": "recall"},
        {"gold": [["a"], ["c"]]},
    ]
    variants += [{"gold": [["b", "a"], ["c"]]}, {"schema": harness.Schema(aliases={"a": ["z"]})}]
    for options in variants:
        saved(**options)
    first, *others = harness.runs()
    assert [run.group == first.group for run in others] == [
        True,
        True,
        False,
        False,
        False,
        True,
        False,
    ]
    for run in others:
        if run.group == first.group:
            assert harness.compare(first.run, run.run).passed
        else:
            with pytest.raises(harness.InputError):
                harness.compare(first.run, run.run)


def test_a_folder_that_is_not_whole_hides_no_other(cli):
    for name in ("good", "cut", "no-manifest", "garbled", "no-gold"):
        saved(f"all/{name}")
    saved("all/failed", answers=[["a"], harness.Prediction(status="failed")])
    write("all/cut/predictions.jsonl", "")
    write("all/garbled/run.json", "[1, 2]")
    write("all/newer/run.json", '{"format": 99}')
    write("all/killed/.harness-draft/gold.jsonl", "")
    write("all/notes/readme.txt", "not a run")
    Path("all/no-manifest/run.json").unlink()
    Path("all/no-gold/gold.jsonl").unlink()
    shutil.copytree(ROOT / "tests/stored/run-1", "all/old")
    rows = {Path(row["run"]).name: row for row in cli("runs", "all", "--json").json}
    assert {name: row["status"] for name, row in rows.items()} == {
        **dict.fromkeys(("good", "old"), "complete"),
        **dict.fromkeys(("failed", "killed"), "incomplete"),
        **dict.fromkeys(("cut", "no-manifest", "garbled", "no-gold", "newer"), "unreadable"),
    }
    assert rows["old"]["score"] == pytest.approx(2 / 3)
    assert {name for name, row in rows.items() if row["group"]} == {"good", "old"}
    text = cli("runs", "all").stdout
    assert "newer harness" in text and "predictions.jsonl has been cut short" in text


def test_no_runs_is_no_error_but_a_wrong_directory_is(cli):
    assert cli("runs", "--json").json == []
    assert "not a directory" in cli("runs", "nowhere", status=2).stderr
    assert "no `latest` run" in cli("audit", "latest", status=2).stderr


def test_latest_is_the_newest_run_wherever_it_was_saved(cli):
    first, second, third = saved(), saved("elsewhere/x"), saved()
    names = {
        "latest": third,
        "latest~1": second,
        "latest~2": first,
        "results/latest~1": first,
        first.name: first,
    }
    assert {name: harness.load_run(name).folder for name in names} == names
    assert cli("report", "latest").stdout.strip() == str(third / "report.html")
    assert "holds 3 runs" in cli("compare", "latest~3", "latest", status=2).stderr
    harness.run(data=harness.load_run(first).posts, systems=[Fixed("x", GOLD)], out="latest")
    saved()
    assert harness.load_run("latest").folder == Path("latest")


def test_each_edit_is_named_in_the_list_and_set_against_the_run_before(cli, server):
    write("mine.jinja", '{% include "rules.txt" %}{{ post.content }}')
    options = ["--data", shouting_posts(3), "--prompt", "mine.jinja", "--model", "direct/toy"]
    options += ["--api-base", server.url]
    notes = []
    for rule, more in (("a", []), ("b", []), ("b", ["--baseline", "rake"]), ("b", ["--limit", 2])):
        write("rules.txt", f"Rule {rule}.\n\n")
        notes.append(cli("run", *options, *more).stderr)
    assert [run.changed for run in harness.runs()] == [[], ["rules.txt"], ["+rake"], []]
    assert ["the run before scored F1" in note for note in notes] == [False, True, True, False]
    assert "@@ rules.txt\n-Rule a.\n+Rule b." in cli("compare", "latest~3", "latest~2").stdout


def test_runs_whose_aliases_have_other_exceptions_are_in_different_groups():
    for exceptions in ([], ["this z"]):
        folder = saved(schema=harness.Schema(aliases={"a": ["z"]}, exceptions=exceptions))
    assert [run.group for run in harness.runs()] == [1, 2]
    assert run_before(folder) is None
