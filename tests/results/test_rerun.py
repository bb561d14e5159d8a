"""Running a run folder again, and getting its templates back."""

import json
import shutil
from datetime import date, datetime
from pathlib import Path

import pytest

import harness
from harness.results.stored_specs import reachable
from harness.runtime.files import read_text
from tests.conftest import ROOT
from tests.support.files import WORDS, Fixed, jsonl, read_jsonl, score, shouting_posts, write
from tests.support.server import Answer

MAIN = '{% extends "few-shot" %}{% block guidance %}{% include "parts/rules.txt" %}{% endblock %}'


def posts(splits):
    return [
        {
            "id": f"p{n}",
            "text": f"post {n} says {WORDS[n].upper()} and {WORDS[n + 100]} quietly",
            "split": (split := splits[n % len(splits)]),
            "keyphrases": [{"text": f"{split}-label" if split == "test" else WORDS[n], "theme": "ab"[n % 2]}],
            "copy": [f"{split}-label" if split == "test" else WORDS[n]],
            "kind": "secret" if split == "test" else "xy"[n % 4 // 2],
        }
        for n in range(36)
    ]  # fmt: skip


def study(server, splits=("train", "dev", "test"), **settings):
    jsonl("study/posts.jsonl", posts(splits))
    write("study/mine.jinja", MAIN)
    write("study/parts/rules.txt", "Rule one.")
    write("study/schema.yaml", f"subject: tests\naliases: {{{WORDS[1]}: [{WORDS[101]}]}}")
    experiment = {"data": "posts.jsonl", "schema": "schema.yaml", "prompts": ["mine.jinja"]}
    experiment |= {"models": ["direct/toy"], "api_base": server.url, "resamples": 100}
    write("study/experiment.yaml", json.dumps(experiment | settings))
    return harness.run("study/experiment.yaml", out="first", note="one")


def answers(run):
    return {
        name: [(p.keyphrases, p.themes, p.status, [call.key for call in p.calls]) for draw in draws for p in draw]
        for name, draws in run.predictions.items()
    }  # fmt: skip


@pytest.mark.parametrize("splits", [("train", "dev", "test"), ("dev", "test", "dev")])
@pytest.mark.parametrize(
    "settings",
    [
        {"baselines": ["tfidf", "dictionary"], "repeats": 2, "limit": 8},
        {"typed": True, "limit": 8},
        {"label": "kind"},
        {"examples": [1, 2], "train_limit": [4, 8]},
        {"prompts": [], "systems": [{"vote": ["mine.jinja", "few-shot-similar", "tfidf"], "refine": "fit"}]},
    ],
    ids=lambda settings: next(iter(settings)),
)  # fmt: skip
def test_a_run_is_the_same_from_elsewhere_with_all_its_files_gone(
    server, monkeypatch, splits, settings
):
    first = study(server, splits, **settings)
    calls = len(server.seen)
    shutil.rmtree("study")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    second = harness.run("../first")
    third = harness.run(second.folder)
    assert len(server.seen) == calls > 0
    assert answers(first) == answers(second) == answers(third)
    assert first.summary.scores == second.summary.scores == third.summary.scores
    assert len({run.group for run in [*harness.runs(), *harness.runs("../first")]}) == 1


def test_posts_that_were_not_used_are_kept_only_for_a_system_that_reads_them_all(cli):
    unlabelled = {"id": "u", "text": "a private remark"}
    data = jsonl("posts.jsonl", [*posts(("train", "dev", "test")), unlabelled])
    for name in ("firstphrases", "tfidf"):
        harness.run(data=data, baselines=name, out=name)
        copy = read_text(Path(name, "inputs.jsonl.zst"))
        assert ("a private remark" in copy) == ("post 2 says" in copy) == (name == "tfidf")
    data.unlink()
    cli("run", "firstphrases", "--out", "again")
    for run in ("firstphrases", "again"):
        refusal = cli("run", run, "--baseline", "tfidf", status=2).stderr
        assert "needs every post of posts.jsonl" in refusal


def test_a_training_file_keeps_only_the_posts_that_can_be_learnt_from():
    records = posts(("train", "dev", "test"))
    files = {"data": jsonl("data.jsonl", records[:18]), "train": jsonl("more.jsonl", records[18:])}
    first = harness.run(**files, baselines="firstphrases")
    kept = read_text(first.folder / "inputs.jsonl.zst")
    assert [n for n in range(36) if f"post {n} says" not in kept] == list(range(2, 36, 3))
    files["train"].unlink()
    assert answers(harness.run(first.folder)) == answers(first)


def test_the_folder_has_no_test_label_and_no_key(server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-0123456789abcdef")
    study(server, models=[{"model": "direct/toy", "api_key_env": "MY_KEY"}])
    stored = "".join(map(read_text, Path("first").iterdir()))
    assert "post 2 says" not in stored  # the text of a test post
    assert not any(secret in stored for secret in ("test-label", 'secret"', "sk-0123"))


def test_edits_change_nothing_and_the_folder_answers_for_a_lost_cache(cli, server):
    first = study(server)
    calls = len(server.seen)
    write("study/parts/rules.txt", "Rule two.")
    write("study/schema.yaml", "subject: other")
    jsonl("study/posts.jsonl", posts(["dev"]))
    cli("cache", "clear", "--yes")
    assert cli("run", "latest", "--dry-run", "--json").json["systems"][0]["calls"] == 0
    again = cli("run", "latest", "--json")
    assert again.json["scores"] == first.summary.model_dump()["scores"]
    assert len(server.seen) == calls and "own copy" in again.stderr
    assert "one" in harness.runs()[-1].note
    assert cli("cache", "--json").json["replies"] == 0
    assert "cannot serve another `split`" in cli("run", "first", "--split", "test", status=2).stderr


def test_options_override_a_run_whose_data_is_unchanged(cli, server):
    study(server)
    write("study/parts/rules.txt", "Rule two.")
    cli("run", "first", "--split", "test")
    assert "post 35" in "".join(seen.last for seen in server.seen)
    assert all("Rule one." in seen.body["messages"][0]["content"] for seen in server.seen)


def test_a_template_that_is_chosen_while_rendering_is_kept(server):
    write("mine.jinja", '{% include "part" ~ 1 ~ ".txt" %}{{ post.content }}')
    part = write("part1.txt", "Hello. ")
    first = harness.run(
        data=shouting_posts(3), prompts="mine.jinja", models="direct/toy", api_base=server.url
    )
    part.unlink()
    assert answers(harness.run(first.folder)) == answers(first)


def test_a_file_of_predictions_is_taken_from_the_folder_once_it_has_changed():
    file = jsonl("theirs.jsonl", [{"id": "0", "reply": "1. a"}, {"id": "1", "keyphrases": ["x"]}])
    first = score([["a"], ["b"]], predictions=file)
    file.unlink()
    assert answers(harness.run(harness.run("run").folder)) == answers(first)


def test_a_python_object_has_to_be_passed_again():
    score([["a"]], _mine=[["a"]])
    with pytest.raises(harness.InputError, match="does not record how mine is made"):
        harness.run("run")
    assert harness.run("run", systems=[Fixed("mine", [["a"]])]).summary.scores[0].f1 == 1


def test_an_address_with_a_secret_has_to_be_passed_again(cli, server):
    address = server.url.replace("//", "//me:password@")
    study(server, api_base=address)
    calls = len(server.seen)
    assert "--api-base" in cli("run", "first", status=2).stderr
    cli("run", "first", "--api-base", address)
    assert len(server.seen) == calls


def test_an_incomplete_run_asks_only_for_what_it_lacks(cli, servers):
    server = servers(lambda seen: Answer('{"keyphrases": ["a"]}'))
    options = ["--data", shouting_posts(4), "--model", "direct/toy", "--api-base", server.url]
    cli("run", *options, "--limit", 2)
    cli("run", *options, "--offline", status=3)
    cli("run", "latest", status=3)
    assert harness.run("latest", offline=False).complete
    assert len(server.seen) == 4


def test_a_folder_of_an_earlier_release_runs_again_or_says_why_not(cli):
    shutil.copytree(ROOT / "tests/stored/composed-run-1", "old")
    assert "has no copy of its posts" in cli("run", "old", status=2).stderr
    shutil.copy("old/posts.jsonl", "posts.jsonl")
    address = read_jsonl("old/predictions.jsonl")[0]["calls"][0]["reply"]["endpoint"]
    again = harness.run("old", api_base=address, offline=True)
    assert again.complete and answers(again) == answers(harness.load_run("old"))


def test_the_old_templates_can_be_edited_again(cli, server):
    first = study(server)
    calls = len(server.seen)
    write("study/mine.jinja", "Something else: {{ post.content }}")
    shutil.rmtree("study/parts")
    cli("init", "back", "--run", "latest")
    assert Path("back/mine.jinja").read_text() == MAIN
    assert Path("back/parts/rules.txt").read_text() == "Rule one."
    assert answers(harness.run("back/experiment.yaml")) == answers(first)
    assert len(server.seen) == calls
    assert "already exists" in cli("init", "study", "--run", "first", status=2).stderr
    assert "Rule one." in cli("prompts", "mine", "--run", "first").stdout


def test_a_folder_cannot_have_a_file_written_outside_the_new_experiment(cli, server):
    study(server)
    manifest = Path("first/run.json")
    manifest.write_text(manifest.read_text().replace('"parts/rules.txt"', '"../rules.txt"'))
    assert "outside" in cli("init", "back", "--run", "first", status=2).stderr
    assert not Path("rules.txt").exists()


def test_an_extraction_learns_from_the_copy_once_the_data_has_gone(cli, server):
    study(server)
    calls = len(server.seen)
    shutil.rmtree("study")
    cli("extract", "first/gold.jsonl", "--run", "latest", "--out", "out.jsonl")
    assert len(server.seen) == calls == len(read_jsonl("out.jsonl"))


def test_the_judgements_of_a_run_are_applied_again():
    file = jsonl("verdicts.jsonl", [{"id": "0", "phrase": "b", "verdict": "correct"}])
    score(
        [["a"]],
        predictions=jsonl("theirs.jsonl", [{"id": "0", "keyphrases": ["a", "b"]}]),
        judgements=file,
    )
    file.unlink()
    assert harness.run("run").summary.judged_scores[0].f1 == 1


def test_a_template_sees_the_same_dates_in_the_copy(server):
    cells = {"when": datetime(2024, 1, 2, 3), "day": date(2024, 1, 2), "score": float("nan")}
    data = [harness.Post(id="0", text="A", keyphrases=["a"], metadata=cells)]
    prompt = write("mine.jinja", "{{ post.when.year }} {{ post.metadata }} {{ post.content }}")
    first = harness.run(data=data, prompts=prompt, models="direct/toy", api_base=server.url)
    assert answers(harness.run("latest")) == answers(first) and len(server.seen) == 1


def test_runs_share_a_copy_only_if_it_is_whole_and_of_the_same_posts():
    def copy_of(count=4, **settings):
        run = harness.run(data=shouting_posts(count), baselines="firstphrases", **settings)
        return run.folder / "inputs.jsonl.zst"

    first = copy_of()
    assert copy_of(k=5).samefile(first)
    assert copy_of(out=first.parent, overwrite=True) == first
    assert not copy_of(limit=2).samefile(first) and not copy_of(5).samefile(first)
    first.write_bytes(first.read_bytes()[:-5])
    assert "post 3" in read_text(copy_of())
    Path("posts.jsonl").unlink()
    with pytest.raises(harness.InputError, match="damaged"):
        harness.run(first.parent)


@pytest.mark.parametrize("quantisation", ["", ":Q8_0"])
def test_local_weights_are_found_from_another_directory(tmp_path, monkeypatch, quantisation):
    manifest = score([["a"]], _mine=[["a"]]).manifest
    write("weights/config.json", "{}")
    monkeypatch.chdir("run")
    name = f"local/weights{quantisation}"
    assert reachable(name, manifest, new_address=False) == {
        "model": f"local/{tmp_path}/weights{quantisation}",
        "label": name,
    }
