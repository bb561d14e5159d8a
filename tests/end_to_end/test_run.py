import asyncio
import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.config.experiment import Config
from tests.conftest import ROOT
from tests.support.files import jsonl, read_jsonl, shouting_posts, write


def test_the_json_contract_and_the_run_folder(cli, server):
    found = cli(
        "run", "--data", shouting_posts(6), "--prompt", "zero-shot", "--model", "openai/gpt-4o",
        "--api-base", server.url, "--baseline", "tfidf", "--out", "out", "--json",
    ).json  # fmt: skip
    assert (found["run"], found["complete"]) == ("out", True)
    expected = {"system": "zero-shot@openai/gpt-4o", "posts": 6, "statuses": {"ok": 6}, "calls": 6}
    assert found["systems"][0].items() >= expected.items()
    assert (
        found["scores"][0].items()
        >= {"match": "exact", "k": "M", "precision": 1, "recall": 0.5}.items()
    )
    [comparison] = found["comparisons"]
    assert comparison["difference"] == pytest.approx(2 / 3 - found["scores"][1]["f1"])
    assert comparison["low"] <= comparison["difference"] <= comparison["high"]

    record = read_jsonl("out/predictions.jsonl")[0]
    reply = record["calls"][0]["reply"]
    assert (record["id"], record["repeat"], record["keyphrases"]) == ("p0", 0, ["baka"])
    assert (reply["text"], reply["served"]) == ('{"keyphrases": ["baka"]}', "toy-001")
    assert reply["input_tokens"] == 100 and reply["date"]
    manifest = json.loads(Path("out/run.json").read_text())
    assert manifest["format"] == 1 and len(manifest["inputs"]["posts.jsonl"]) == 64
    assert {"litellm", "rapidfuzz"} <= manifest["versions"].keys()
    with Path("out/scores.csv").open() as file:
        assert float(next(csv.DictReader(file))["f1"]) == pytest.approx(2 / 3)


def test_a_run_opens_whole_without_its_inputs(server):
    run = harness.demo(models="direct/toy", api_base=server.url, limit=5, repeats=2, out="out")
    shutil.rmtree("home")
    loaded = harness.load_run("out")
    assert (loaded.posts, loaded.predictions) == (run.posts, run.predictions)
    assert loaded.summary == run.summary


def test_a_runs_predictions_score_the_same_when_imported(server):
    run = harness.demo(models="direct/toy", api_base=server.url, repeats=2, out="out")
    again = harness.run(
        data="out/gold.jsonl", predictions="out/predictions.jsonl", schema=run.manifest.schema_
    )
    assert again.summary.scores == run.summary.scores


def test_a_finished_run_is_never_overwritten_silently(cli):
    command = ["run", "--data", shouting_posts(3), "--baseline", "tfidf"]
    cli(*command, "--out", "out")
    assert "--overwrite" in cli(*command, "--out", "out", status=2).stderr
    cli(*command, "--out", "out", "--overwrite")
    assert len({cli(*command, "--json").json["run"] for _ in range(2)}) == 2
    mine = write("mine/predictions.jsonl", "precious")
    cli(*command, "--out", "mine", "--overwrite", status=2)
    assert mine.read_text() == "precious"


def test_imported_predictions(cli):
    rows = [
        {"system": "lists", "id": "p0", "keyphrases": ["baka", "quietly"]},
        {"system": "lists", "id": "p1", "keyphrases": []},
        {"system": "lists", "id": "elsewhere", "keyphrases": ["x"]},
        {"id": "p0", "reply": "1. baka"},
        {"id": "p1", "reply": "I cannot help with that."},
    ]
    command = ["run", "--data", shouting_posts(2), "--predictions", jsonl("raw.jsonl", rows)]
    found = cli(*command, "--match", "exact", "--json").json
    assert [(s["system"], s["recall"]) for s in found["scores"]] == [("lists", 0.5), ("raw", 0.25)]
    assert found["systems"][1]["statuses"] == {"ok": 1, "refused": 1}
    assert found["systems"][1]["cost_usd"] is None


def test_systems_are_compared_on_the_posts_that_all_of_them_have(cli):
    write("a.csv", "ID;Keyphrases\np0;baka\np1;wrong\n")
    write("b.csv", "id,keyphrases\np0,baka\n")
    command = [
        "run",
        "--data",
        shouting_posts(2),
        "--predictions",
        "a.csv",
        "--predictions",
        "b.csv",
    ]
    result = cli(*command, "--json", status=3)
    assert not result.json["complete"] and "1 of 2 posts" in result.stderr
    assert [score["precision"] for score in result.json["scores"]] == [1] * 4


class Memoriser(harness.System):
    """Scores perfectly if it is ever trained on a post that it is asked about."""

    name = "memoriser"

    def __init__(self):
        self.seen = {}

    def fit(self, context):
        assert context.train and all(post.keyphrases is None for post in context.corpus)
        self.seen |= {post.text.lower(): post.gold for post in context.train}

    def predict(self, posts):
        return [post.gold or self.seen.get(post.text.lower(), ["nothing"]) for post in posts]


@pytest.mark.parametrize("splits", [(None, None), ("train", "test")])
def test_a_trained_system_never_sees_the_post_or_a_copy(splits):
    posts = [
        {"text": text, "keyphrases": [f"k{n}"], "split": split}
        for n in range(20)
        for text, split in zip((f"post {n}", f"POST {n}"), splits, strict=True)
    ]
    posts.append({"text": "another", "keyphrases": ["k"], "split": splits[0]})
    run = harness.run(data=jsonl("posts.jsonl", posts), systems=Memoriser())
    assert run.summary.scores[0].hits == 0
    assert len(run.posts) == (20 if splits[0] else 41)


def test_tfidf_prefers_what_is_rare_and_answers_with_the_mean_gold_count():
    posts = [
        {"text": "The doctor and the nurse.", "keyphrases": ["a"], "split": "train"},
        {"text": "A doctor.", "keyphrases": ["a", "b"], "split": "train"},
        {"text": "The doctor, the nurse and the pharmacy.", "keyphrases": ["pharmacy"]},
    ]
    [[found]] = harness.run(data=jsonl("p.jsonl", posts), baselines="tfidf").predictions["tfidf"]
    assert (found.keyphrases, found.cut) == (("pharmacy", "nurse", "doctor"), 2)


def test_init_writes_the_papers_design(cli, server):
    cli("init", "study")
    design = Config.load("study/experiment.yaml")
    assert [p.prompt for p in design.systems.prompts] == [
        "basic",
        "guided",
        "few-shot",
        "few-shot-guided",
    ]
    assert (design.prompt.examples, design.systems.repeats, design.scoring.k) == (
        3,
        5,
        ("M", "5", "10", "15"),
    )
    options = ["--model", "direct/toy", "--api-base", server.url, "--limit", 3]
    table = cli("run", "study/experiment.yaml", *options).stdout
    assert "few-shot-guided@direct/toy" in table and "average:micro" in table
    cli("run", "study", *options, "--prompt", "study/my-prompt.jinja")
    assert "already exists" in cli("init", "study", status=2).stderr


def test_the_table_fits_100_columns(cli, server):
    model = "direct/" + "a-very-long-organisation/" * 3
    table = cli("demo", "--model", model, "--api-base", server.url).stdout
    assert max(map(len, table.splitlines())) <= 100
    assert "…" not in table


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("promts: [basic]", "line 2: unknown setting `promts`. Did you mean 'prompts'?"),
        ("prompts:\n  - basic\n  - fewshot", "line 4: `prompts.prompt`: 'fewshot' is neither"),
        ("baselines: [tf-idf]", "Did you mean 'tfidf'?"),
        ("k: [5, ten]", "line 2: `k`: k is a whole number"),
        ("train: missing.csv", "line 2: `train`: missing.csv does not exist"),
        ("models:\n  - model: a\n    api_key: sk-1234567", "line 4: unknown setting `models.api_key`. Did you mean 'api_key_env'?"),
        ("models:\n  - {model: a, api_base: localhost}", "line 3: `models.api_base`: give a whole address"),
        ("prompts: [basic]", "pass --model"),
        ("models: [direct/a, direct/a]", "2 systems are named 'basic@direct/a'"),
        ("models: [direct/a]", "pass --api-base"),
        ("models: [anthropic/claude-haiku-4-5]", "set ANTHROPIC_API_KEY"),
        ("models: [gpt-4o]", "set OPENAI_API_KEY"),
        ("models:\n  - {model: openai/a, api_key_env: LAB_KEY}", "set LAB_KEY"),
        ("models: [nobody/a]", "knows no provider"),
        ("models: [local/missing.gguf]", "does not exist"),
    ],
)  # fmt: skip
def test_experiment_mistakes(cli, lines, message):
    write("experiment.yaml", f"data: {shouting_posts(2)}\n{lines}\n")
    said = cli("run", status=2).stderr
    assert message in said and "sk-1234567" not in said


def test_it_works_inside_a_running_event_loop(server):
    async def notebook_cell():
        return harness.run(data=shouting_posts(3), models="openai/toy", api_base=server.url)

    assert asyncio.run(notebook_cell()).scores["f1"][0] == pytest.approx(2 / 3)


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "harness", *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_heavy_libraries_load_only_when_needed(cli, server):
    assert not imported_by("--help") & {"pydantic", "numpy", "rich"}
    command = ["run", "--data", shouting_posts(3), "--model", "openai/a", "--api-base", server.url]
    cli(*command)
    assert not imported_by(*command) & {"litellm", "pandas", "scipy", "aiohttp"}


def test_the_wheel_works_outside_the_checkout():
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT]
    subprocess.run(build, check=True, capture_output=True)
    shutil.unpack_archive(next(Path("dist").glob("*.whl")), "site", "zip")
    script = (
        "import sys; sys.path.insert(0, 'site'); import harness\n"
        "run = harness.run(harness.init('study'), prompts=[], models=[])\n"
        "print(harness.__file__, len(run.posts), len(harness.messages('few-shot')))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip().endswith("site/harness/__init__.py 40 8"), done.stderr
