import csv
import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest

import harness
from harness.report.paper.latex import latex_table
from harness.report.paper.run import run_bundle
from harness.report.paper.tables import PaperTable, markdown_table, words
from harness.report.public_names import model_without_paths
from tests.support.drawings import named_run
from tests.support.files import WORDS, jsonl, score, write
from tests.support.server import Answer, capitals, error

STORED = Path(__file__).parents[1] / "stored"


def table(run, name):
    return next(table for table in run_bundle(run).tables if table.name == name)


def everything(folder):
    return "\n".join(p.read_text() for p in Path(folder).iterdir() if p.suffix != ".pdf")


def compiled(engine, folder, name):
    if not shutil.which(engine):
        pytest.skip(f"no {engine} on PATH")
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert "Float too large" not in done.stdout and "Overfull \\hbox" not in done.stdout


def test_the_main_table_tests_each_k_afresh():
    # `first` is right at rank 1 alone. `second` is right at ranks 2 and 3, and `near` nearly so.
    gold = [["a", "b"]] * 20
    second = [["x", "a", "b"]] * 20
    near = [["x", "a", "y"], *second[1:]]
    run = score(
        gold, _first=[["a", "x", "y"]] * 20, _second=second, _near=near, k=[1, 3], match="exact"
    )
    assert markdown_table(table(run, "main")).splitlines()[2:5] == [
        "| first | 1.000 | 0.500 | **0.667** | 0.333 | 0.500 | 0.400 |",
        "| second | 0.000 | 0.000 | 0.000 | 0.667 | 1.000 | **0.800** |",
        "| near | 0.000 | 0.000 | 0.000 | 0.650 | 0.975 | 0.780† |",
    ]


def test_differences_are_from_the_best_whichever_came_first():
    run = score([["a"]] * 10, _worse=[["x"]] * 10, _best=[["a"]] * 10, _half=[["a"], ["x"]] * 5)
    rows = table(run, "comparisons").rows
    assert [(row["system"], row["difference"]) for row in rows] == [("half", -0.5), ("worse", -1)]
    assert rows[0]["low"] < -0.5 < rows[0]["high"]


def test_judged_scores_stand_beside_the_plain_ones():
    run = score([["a"]] * 4, _one=[["a", "b"]] * 4, match="exact", metric="f2")
    judgements = [harness.Judgement(str(n), "b", "correct", by="Ada Secret") for n in range(3)]
    judgements.append(harness.Judgement("3", "b", "correct", by="/models/judge", model=True))
    harness.write_paper(run.with_judgements(judgements), "paper")
    plain, judged = (
        next(csv.DictReader(Path(f"paper/table-{n}.csv").read_text().splitlines()))
        for n in ("main", "judged")
    )
    assert float(plain["f2@M"]) == pytest.approx(5 / 6) and float(judged["f2@M"]) == 1
    text = everything("paper")
    assert "4 of the 4 cases" in text
    assert "model-labelled: 1" in text and "Secret" not in text and "/models" not in text


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_the_bundle_compiles(engine, cli):
    named_run(k=[3, 5])
    assert "XeLaTeX" in cli("report", "run", "--paper", "paper").stderr
    compiled(engine, "paper", "preview.tex")


def test_a_long_table_of_any_characters_needs_only_booktabs():
    characters = [*map(chr, range(1, 0x250)), *"–—‘’“”…†−×≥→😀한ไ\u200f\u0301"]
    rows = [{"name": "".join(characters[n : n + 7])} for n in range(0, len(characters), 7)]
    write("table.tex", latex_table(PaperTable("t", "100% of 中_文", [words("Name", "name")], rows)))
    write(
        "a.tex",
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}",
    )
    assert Path("table.tex").read_text().count(r"\toprule") > 1
    compiled("pdflatex", ".", "a.tex")


def test_methods_hold_the_facts_and_no_post_or_path(servers, tmp_path):
    def model(seen):
        if "number 20 " in seen.last:
            return error(500, f"cannot read: {seen.last}", {"retry-after": "0"})
        return Answer("", finish="content_filter") if "number 21 " in seen.last else capitals(seen)

    records = [
        {
            "id": f"p{n}",
            "text": f"my private story number {n} about {WORDS[n].upper()} confidential",
            "keyphrases": [WORDS[n]],
            "split": "train" if n < 10 else "dev",
            "author": f"person{n % 2}",
        }
        for n in range(30)
    ]
    template = (
        f"List the drugs. See {tmp_path}/notes/a.txt. For instance: {records[0]['text']}\n"
        "{% for e in examples %}{{ e.content }} {{ answer(e.keyphrases) }}{% endfor %}"
        "```{{ post.content }}``` by {{ post.author }}"
    )
    run = harness.run(
        data=jsonl(tmp_path / "deep/posts.jsonl", records),
        prompts=[str(write(tmp_path / "deep/mine.jinja", template))],
        models=[
            {
                "model": "direct/m",
                "api_base": servers(model).url,
                "price": {"input": 1000, "output": 0},
            }
        ],
        baselines=["yake"],
        examples=2,
        resamples=200,
    )
    harness.write_paper(run.folder, "paper")
    text, methods = everything("paper"), Path("paper/methods.md").read_text()
    for private in (
        "private",
        "confidential",
        "person0",
        str(tmp_path),
        "deep",
        "127.0.0.1",
        "cannot read",
    ):
        assert private not in text
    for fact in (
        "19 posts of `posts.jsonl`, all in the split `dev`",
        "Another 10 labelled posts",
        "with 2 examples drawn at random",
        "`temperature=0`",
        f"`direct/m`, as `toy-001`, on {run.manifest.created[:10]}",
        "1 refused",
        "1 from `mine@direct/m`",
        "19 of 20 posts",
        "US$1.90",
        "200 resamples",
        "YAKE! Keyword extraction",
        "````text\nUSER\nList the drugs.",
        "[text of example 2]",
    ):
        assert fact in methods
    for untrue in ("Holm, 1979", "raced", "draws for", "cross-fitting", "verdict", "TextRank"):
        assert untrue not in methods


@pytest.mark.parametrize(
    ("model", "public"),
    [
        ("openrouter/meta-llama/llama-3.3-70b", "openrouter/meta-llama/llama-3.3-70b"),
        ("local/home/ada/m.gguf", "local/m.gguf"),
        ("direct//home/ada/m", "direct/m"),
        ("/home/ada/m", "m"),
    ],
)
def test_a_model_keeps_its_provider_and_loses_its_path(model, public):
    assert model_without_paths(model) == public


def test_models_whose_paths_end_alike_stay_apart(servers):
    posts = [{"text": f"on {word.upper()}", "keyphrases": [word]} for word in WORDS[:8]]
    run = harness.run(
        data=jsonl("posts.jsonl", posts),
        models=["direct//srv/old/m", "direct//srv/new/m", "direct/one/x/y", "direct/two/x/y"],
        prompts=["basic", "guided"],
        schema=harness.Schema(subject="words"),
        api_base=servers(capitals).url,
    )
    bundle = run_bundle(run)
    models = {"direct/m", "direct/m (2)", "direct/one/x/y", "direct/two/x/y"}
    rows = next(table.rows for table in bundle.tables if table.name == "best-prompts")
    assert {row["model"] for row in rows} == models
    for model in models:
        assert f"`basic@{model}`: the prompt `basic` on `{model}`" in bundle.methods
        assert f"- `{model}`, as `toy-001`" in bundle.methods
    assert "srv" not in bundle.methods


def test_methods_of_steps_that_share_replies(servers):
    def model(seen):
        return capitals(seen) if seen.last.startswith("on ") else Answer("yes")

    server = servers(model)
    posts = [
        {"id": f"secret{n}", "text": f"on TEA {word}", "keyphrases": ["tea"], "split": split}
        for n, (word, split) in enumerate(zip(WORDS, ["train"] * 4 + ["dev"] * 6, strict=False))
    ]
    experiment = {
        "data": str(jsonl("posts.jsonl", posts)),
        "models": [
            {"model": "direct/m", "api_base": server.url, "price": {"input": 1000, "output": 0}}
        ],
        "prompts": ["basic"],
        "systems": [
            {"label": "checked", "steps": ["basic", "verify"]},
            {"label": "pinned", "prompt": "few-shot", "example_ids": ["secret1"]},
        ],
    }
    bundle = run_bundle(harness.run(write("experiment.yaml", json.dumps(experiment))))
    # Six posts by two prompts, and one question about "tea". Each has 100 input tokens.
    for fact in ("13 replies", "1,300 input", "US$1.30", "a yes or no", "from 1 chosen post"):
        assert fact in bundle.methods
    assert "secret" not in bundle.methods
    assert "USER\n[a candidate phrase]" in bundle.methods
    assert "6 posts of the dev split" in bundle.tables[0].caption


def test_methods_define_causes_and_identify_imported_predictions():
    answers = jsonl("answers.jsonl", [{"id": 0, "keyphrases": ["tea"]}])
    methods = run_bundle(score([["pain"]], ["pain and tea"], predictions=answers)).methods
    assert "*passed over* (missed): In the post, and passed over." in methods
    assert f"`answers.jsonl`: `{hashlib.sha256(Path(answers).read_bytes()).hexdigest()}`" in methods


def test_methods_of_labels_and_a_race():
    records = [
        {
            "id": str(n),
            "text": f"{WORDS[n]} {'good' if n % 2 else 'bad'}",
            "mood": "up" if n % 2 else "down",
        }
        for n in range(120)
    ]
    wrong = [
        {"system": "wrong", "id": str(n), "keyphrases": ["down" if n % 2 else "up"]}
        for n in range(120)
    ]
    files = {"data": jsonl("posts.jsonl", records), "predictions": jsonl("wrong.jsonl", wrong)}
    harness.write_paper(harness.run(**files, label="mood", baselines="linear", race=True), "paper")
    methods, main = (Path("paper", name).read_text() for name in ("methods.md", "table-main.md"))
    assert "5-fold cross-fitting" in methods and "It dropped `wrong` after" in methods
    assert "Porter" not in methods and "keyphrases" not in methods
    assert "| linear | 1.000 | 1.000 | 1.000 |" in main and "only some posts: wrong" in main
    assert Path("paper/figure-confusion-linear.pdf").exists()


@pytest.mark.parametrize("name", ["run-1", "composed-run-1"])
def test_runs_of_an_earlier_release(name):
    made_with = json.loads((STORED / name / "run.json").read_text())["harness"]
    methods = run_bundle(harness.load_run(STORED / name)).methods
    assert f"keyphrase-harness {made_with}" in methods and "[text of the post]" in methods


def test_a_bundle_replaces_its_own_files_and_no_others(cli):
    score([["a"]] * 3, _one=[["a"]] * 3)
    write("paper/notes.txt", "mine")
    cli("report", "run", "--paper", "paper")
    write("paper/table-main-fuzzy.md", "edited")
    score([["a"]] * 3, _one=[["a"]] * 3, match="exact")
    cli("report", "run", "--paper", "paper")
    assert [path.name for path in Path("paper").glob("*fuzzy*")] == ["table-main-fuzzy.md"]
    write("paper/methods.md", "rewritten")
    assert "methods.md" in cli("report", "run", "--paper", "paper", status=2).stderr
    assert Path("paper/methods.md").read_text() == "rewritten"
    assert Path("paper/notes.txt").read_text() == "mine"
    assert "is a file" in cli("report", "run", "--paper", "paper/notes.txt", status=2).stderr


def test_insights_name_no_phrase_of_a_single_post(cli):
    quoted = "a whole sentence that a model copied out"
    records = [
        {
            "id": str(n),
            "text": "x",
            "group": "ab"[n % 2],
            "keyphrases": [f"lonely{WORDS[n]}", quoted, *["pain"] * (n < 10)],
        }
        for n in range(40)
    ]
    posts = jsonl("posts.jsonl", records)
    cli(
        "insights",
        posts,
        "--labelled",
        posts,
        "--by",
        "group",
        "--phrase",
        "pain",
        "--paper",
        "paper",
    )
    text = everything("paper")
    assert "| pain | 10 | 25.0% |" in text and "corrected with 40 labelled posts" in text
    assert "lonely" not in text and "sentence" not in text
    [difference] = csv.DictReader(Path("paper/table-differences.csv").read_text().splitlines())
    assert list(difference)[:4] == ["theme", "phrase", "a", "b"]
    assert Path("paper/table-prevalence.csv").read_text().startswith("theme,phrase,")


def test_agreement_says_what_was_left_out(cli):
    first = [{"id": str(n), "text": f"private {n}", "keyphrases": ["a", "b"]} for n in range(5)]
    second = [record | {"keyphrases": ["a"]} for record in first[:3]]
    cli("agree", jsonl("ada.jsonl", first), jsonl("bob.jsonl", second), "--paper", "paper")
    text = everything("paper")
    assert "| Mean Jaccard index | 0.500 |" in text and "left out 2 posts" in text
    assert "Krippendorff" not in text and "private" not in text and "bob" not in text
    score([["a"]], _one=[["a"]])
    assert "harness agree" in cli("report", "run", "--paper", "paper", status=2).stderr


def test_the_methods_give_a_sample_size_only_for_a_system_that_learnt():
    posts = [
        {"id": n, "text": f"The {WORDS[n]} is here.", "keyphrases": [WORDS[n]], "split": split}
        for n, split in enumerate(["train"] * 8 + ["dev"] * 2)
    ]
    run = harness.run(
        data=jsonl("posts.jsonl", posts), baselines=["tfidf", "dictionary"], train_limit=5
    )
    methods = run_bundle(run).methods
    assert methods.count("it learnt from a sample of") == 1
    assert "it learnt from a sample of 5 labelled posts" in methods


def test_a_users_class_is_not_described_as_the_baseline_of_the_same_name():
    write("mine.py", "import harness\n\nclass Yake(harness.System):\n"
          "    def predict(self, posts):\n        return [['a'] for _ in posts]\n")  # fmt: skip
    posts = jsonl("posts.jsonl", [{"id": 1, "text": "a b", "keyphrases": ["a"]}])
    methods = run_bundle(harness.run(data=posts, systems=["mine.py:Yake"])).methods
    assert "a system of our own, `Yake`" in methods and "Campos" not in methods


class Generator(harness.System):
    name = "mine"

    def predict(self, posts):
        return [["a"] for _ in posts]


def test_nor_is_a_users_object_alone_or_as_a_member():
    posts = jsonl("posts.jsonl", [{"id": 1, "text": "a b", "keyphrases": ["a"]}])
    systems = [Generator(), harness.Fallback(Generator(), harness.baseline("rake"))]
    methods = run_bundle(harness.run(data=posts, systems=systems)).methods
    assert "`mine`: a system of our own, `Generator`." in methods
    assert "member (a system of our own, `Generator`); member (RAKE" in methods


@pytest.mark.parametrize("source", ["file", "deleted file", "memory"])
def test_a_training_post_that_a_template_quotes_is_withheld(server, source):
    quoted = "my sister relapsed in the garden shed again"
    posts = [
        harness.Post(id="1", text=f"Sadly {quoted} today", keyphrases=["relapse"], split="train"),
        harness.Post(id="2", text="I cannot SLEEP", keyphrases=["sleep"], split="dev"),
    ]
    harness.write_posts(posts, "posts.jsonl")
    harness.run(
        data=posts if source == "memory" else "posts.jsonl",
        prompts=write("mine.jinja", f"For example: {quoted}.\n{{{{ post.content }}}}"),
        models="direct/m",
        api_base=server.url,
        out="run",
    )
    if source != "file":
        Path("posts.jsonl").unlink()
    methods = run_bundle(harness.load_run("run")).methods
    assert "For example: [text of a post withheld]." in methods


def test_methods_hide_a_secret_that_an_older_version_saved_in_a_list(server):
    posts = [harness.Post(id="1", text="OXY", keyphrases=["oxy"])]
    run = harness.run(data=posts, models="direct/toy", api_base=server.url, prompts="basic")
    [info] = run.manifest.systems.values()
    info.params["extra_body"] = {"data_sources": [{"index": "posts", "key": "s3arch-k3y"}]}
    methods = run_bundle(run).methods
    assert "index: posts" in methods and "s3arch-k3y" not in methods
