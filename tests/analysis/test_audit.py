import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
import yaml

import harness
from harness import Post, Prediction
from harness.report.export import to_csv, to_latex, to_markdown
from harness.results.tables import TABLES
from harness.text.embeddings import DEFAULT_ENCODER, Encoder
from tests.support.files import Fixed, jsonl, read_jsonl, score, shouting_posts, write
from tests.support.server import Answer, capitals

TEXT = "Bad night sweats and back pain since my taper. Toast helps, as does my dog. Heroin is over."


def causes(run):
    return {row["phrase"]: row["cause"] for row in run.rows("cases")}


def test_each_unmatched_phrase_gets_its_cause():
    gold = ["night sweats", "back pain", "taper", "heroin", "relapse", "dog"]
    answer = ["bad night sweats", "pain", "taper", "tapering", "herion", "toast", "toasts"]
    answer += ["kratom", "insomnia"]
    run = score([gold], [TEXT], _a=[Prediction(keyphrases=answer, shown=["Kratom", "toast"])])
    assert causes(run) == {
        "bad night sweats": "too_broad",
        "pain": "too_narrow",
        "tapering": "near_duplicate",
        "herion": "near_duplicate",
        "toast": "not_key",
        "toasts": "near_duplicate",
        "kratom": "copied",
        "insomnia": "not_in_post",
        "night sweats": "boundary",
        "back pain": "boundary",
        "heroin": "variant",
        "relapse": "absent",
        "dog": "passed_over",
    }


def test_misses_of_a_failed_reply_are_counted_apart():
    run = score([["dog", "relapse"]], [TEXT], _a=[Prediction(status="refused")])
    assert set(causes(run).values()) == {"failed_reply"}


def test_a_phrase_is_in_the_post_through_an_alias_or_inside_one():
    schema = harness.Schema(aliases={"suboxone": ["subs"], "low libido": ["no sex drive"]})
    run = score([["suboxone"]], ["On subs, no sex drive"], _a=[["sex drive"]], schema=schema)
    assert causes(run) == {"suboxone": "passed_over", "sex drive": "not_key"}


def test_what_each_cause_costs():
    run = score([["taper", "dog"]], [TEXT], _a=[["taper", "toast", "kratom"]])
    cost = {row["cause"]: row["f1_cost"] for row in run.rows("causes") if row["count"]}
    expected = {
        "not_key": 2 / 4 - 2 / 5,
        "not_in_post": 2 / 4 - 2 / 5,
        "passed_over": 4 / 6 - 2 / 5,
    }
    assert cost == pytest.approx(expected)


def test_blind_spots_need_more_than_three_posts_and_every_draw():
    gold = [["always", "sometimes", "half"] + ["rare"] * (n < 3) for n in range(4)]
    rows = [
        {"id": n, "repeat": r, "keyphrases": ["noise"] + ["sometimes"] * r + ["half"] * (n % 2)}
        for n in range(4)
        for r in range(2)
    ]
    run = score(gold, predictions=jsonl("a.jsonl", rows))
    expected = {"system": "a", "phrase": "always", "posts": 4, "missed": 8, "miss_rate": 1}
    assert run.rows("blind-spots") == [expected]
    assert run.rows("spurious") == [
        {"system": "a", "phrase": "noise", "spurious": 8, "predicted": 8}
    ]
    [over] = run.rows("overprediction")
    assert (over["predicted_per_post"], over["gold_per_post"]) == (2, 3.75)


def test_label_gaps_are_what_most_systems_agree_on():
    answers = {"_a": [["toast", "dog", "pain"]], "_b": [["toasts", "pain"]], "_c": [["heroin"]]}
    gaps = score([["back pain"]], [TEXT], **answers).rows("label-gaps")
    assert gaps == [{"id": "0", "phrase": "toast", "systems": 2, "in_post": True}]


def test_every_inexact_match_is_listed():
    run = score([["heroin", "taper", "dog"]], _a=[["herion", "tapering", "dog"]])
    listed = [(row["match"], row["predicted"], row["gold"]) for row in run.rows("matches")]
    assert listed == [("fuzzy", "herion", "heroin"), ("stem", "tapering", "taper")]


@pytest.mark.parametrize("forums", ["abab", ["a", "b", "A ", "B"]])
def test_slices_by_length_and_metadata(forums):
    posts = [
        Post(id=str(n), text="w " * (n + 1), keyphrases=["x"], metadata={"forum": forums[n % 4]})
        for n in range(8)
    ]
    system = Fixed("a", [["x"], ["y"]] * 4)
    table = harness.run(data=harness.Dataset(posts), systems=system).table("slices")
    assert dict(zip(table.value, table.f1, strict=True)) == {
        "1–2": 0.5, "3–4": 0.5, "5–6": 0.5, "7–8": 0.5, "a": 1, "b": 0,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("file", "split", "mined"),
    [("a.jsonl", "dev", True), ("a.jsonl", "test", False), ("a_test.jsonl", None, False)],
)
def test_aliases_worth_adding_are_never_mined_from_test_posts(cli, file, split, mined):
    pairs = [("fent", "fentanyl"), ("herion", "heroin"), ("toast", "relapse")]
    pairs += [("blues", "oxycodone")] * 5
    jsonl(
        file,
        [{"text": f"{a} {n}", "keyphrases": [b], "split": split} for n, (a, b) in enumerate(pairs)],
    )
    jsonl("p.jsonl", [{"id": n, "keyphrases": [a]} for n, (a, _) in enumerate(pairs, 1)])
    write("schema.yaml", "aliases: {Heroin: [smack]}")
    cli("run", "--data", file, "--predictions", "p.jsonl", "--schema", "schema.yaml", "--out", "r")
    result = yaml.safe_load(cli("audit", "r", "--table", "aliases").stdout)["aliases"]
    expected = {"fentanyl": ["fent"], "Heroin": ["smack", "herion"], "oxycodone": ["blues"]}
    assert result == (expected if mined else {})


def test_the_four_way_split():
    gold = ["night sweat", "sweats at night", "pain back", "relapse", "dog"]
    run = score([gold], [TEXT], _a=[["night sweat", "pain back", "toast", "kratom"]])
    result = {r["kind"]: (r["gold"], r["predicted"], r["hits"]) for r in run.rows("presence")}
    assert result == {
        "present": (2, 2, 1), "absent": (3, 2, 1),
        "reordered": (1, 1, 1), "mixed": (1, 0, 0), "unseen": (1, 1, 0),
    }  # fmt: skip


def test_lexical_metrics_worked_by_hand():
    gold = [["night sweats", "dog"], ["kratom"]]
    [row] = score(gold, [TEXT, "kratom"], _a=[["bad night sweats", "night owl"], []]).rows(
        "metrics"
    )
    precision, recall = (2 / 3 + 1 / 2) / 2, (2 / 3 + 0) / 2
    assert row["kmr"] == pytest.approx((2 * precision * recall / (precision + recall) + 0) / 2)
    assert row["repeated_words"] == pytest.approx(1 / 5)
    assert (row["faithful_words"], row["retrieval_mrr"]) == (1 / 2, (1 + 0) / 2)
    assert row["coverage"] is None


def test_tied_posts_share_their_retrieval_ranks():
    [row] = score([["dog"], ["dog"]], _a=[["dog"], ["dog"]]).rows("metrics")
    assert row["retrieval_mrr"] == (1 + 1 / 2) / 2


def test_semantic_matching_and_synonyms():
    run = score(
        [["physician", "toast"]], [TEXT], _a=[["doctor", "bicycle"]], match=["exact", "semantic"]
    )
    assert [row.hits for row in run.summary.scores] == [0, 1]
    assert (causes(run)["doctor"], causes(run)["physician"]) == ("synonym", "variant")
    assert "semantic:" in run.signature
    assert causes(run.rescored(match="exact"))["doctor"] == "not_in_post"


def test_embedding_metrics_follow_their_formulas():
    sentences = ["My knee hurts.", "The surgeon is away."]
    answer, gold = ["knee pain", "surgeon", "banana"], ["knee", "doctor"]
    [row] = score([gold], [" ".join(sentences)], _a=[answer], embeddings=True).rows("metrics")
    embed = Encoder(DEFAULT_ENCODER, Path("another"))

    def soft(targets):
        grid = embed(answer) @ embed(targets).T
        return 2 / (1 / grid.max(axis=1).mean() + 1 / grid.max(axis=0).mean())

    assert row["soft_f1"] == pytest.approx(soft(gold), abs=1e-4)
    assert row["coverage"] == pytest.approx(soft([*sentences, " ".join(sentences)]), abs=1e-4)
    pairs = embed(answer) @ embed(answer).T
    assert row["mutual_similarity"] == pytest.approx((pairs.sum() - 3) / 6, abs=1e-4)


def test_embeddings_are_cached_and_read_long_texts_whole():
    texts = ["bread", "word " * 300 + "volcano " * 300, "word " * 600]
    first = Encoder(DEFAULT_ENCODER, Path("cache"))(texts)
    assert first[1] @ first[2] < 0.95
    again = Encoder(DEFAULT_ENCODER, Path("cache"))
    assert np.array_equal(again(texts[::-1]), first[::-1]) and "_session" not in vars(again)


def test_coverage_needs_no_gold(cli):
    jsonl("posts.jsonl", [{"id": "a", "text": "My sourdough bread will not rise in the oven."}])
    rows = [{"system": s, "id": "a", "keyphrases": [s]} for s in ("sourdough bread", "tax law")]
    result = cli("coverage", "posts.jsonl", "--predictions", jsonl("p.jsonl", rows), "--json").json
    apt, stray = result["rows"]
    assert apt["coverage"] > 0.5 > 0.2 > stray["coverage"]
    assert (apt["faithful_words"], stray["faithful_meaning"]) == (1, 0)


def test_every_table_prints_in_every_format(cli, server):
    cli("demo", "--model", "direct/toy", "--api-base", server.url, "--out", "r")
    assert "--judgements" in cli("audit", "r", "--table", "judged", status=2).stderr
    for name in (name for name in TABLES if not name.startswith("judge")):
        text = cli("audit", "r", "--table", name).stdout
        assert max(map(len, text.splitlines())) <= 100
        rows = cli("audit", "r", "--table", name, "--json").json["rows"]
        as_csv = cli("audit", "r", "--table", name, "--csv").stdout
        assert len(list(csv.DictReader(io.StringIO(as_csv)))) == len(rows)
        assert r"\toprule" in cli("audit", "r", "--table", name, "--format", "latex").stdout
    assert "Did you mean 'tfidf'" in cli("audit", "r", "--system", "tfid", status=2).stderr
    assert "not a run folder" in cli("audit", ".", status=2).stderr


def test_exported_text_stays_text():
    table = [{"phrase": p, "n": -1.5} for p in ("=1+1", "+a", "-a", " @a", "\t=a", "a|<b>_50%\\")]
    cells = list(csv.reader(io.StringIO(to_csv(table))))
    assert [row[0][0] for row in cells[1:]] == [*"'''''", "a"] and cells[1][1] == "-1.5"
    assert r"| a\|\<b\>\_50%\\ | -1.500 |" in to_markdown(table)
    assert r"a\textbar{}\textless{}b\textgreater{}\_50\%\textbackslash{} & -1.500" in to_latex(
        table
    )


def test_a_post_cannot_steer_the_terminal(cli):
    score([["[bold]a"]], ["\x1b[2Jwiped"], _a=[["\x1b]0;title\x07"]])
    printed = cli("audit", "run").stdout
    assert "\x1b" not in printed and "[bold]a" in printed


@pytest.fixture
def two_runs(cli, server):
    """The second prompt makes the model answer only every other post."""

    def moody(seen):
        lazy = "Be lazy" in str(seen.body) and int(seen.last.split()[1]) % 2
        return Answer("[]") if lazy else capitals(seen)

    server.script = moody
    command = ["run", "--data", shouting_posts(40), "--prompt", "mine.jinja"]
    command += ["--model", "direct/toy", "--api-base", server.url]
    for name, advice in (("old", "Be keen."), ("new", "Be lazy.")):
        write(
            "mine.jinja",
            f'{{% extends "basic" %}}\n{{% block guidance %}}\n{advice}\n{{% endblock %}}',
        )
        cli(*command, "--out", name)
    return command


def test_compare_finds_a_regression_and_its_cause(cli, two_runs):
    [change] = cli("compare", "old", "new", "--json", status=1).json["changes"]
    assert change["difference"] == pytest.approx(2 / 5 - 2 / 3) and change["high"] < 0
    assert (len(change["regressed"]), change["improved"]) == (20, [])
    assert change["regressed"][0].items() >= {"id": "p1", "lost": ["bako"]}.items()
    printed = cli("compare", "old", "new", status=1).stdout
    assert "-Be keen.\n+Be lazy." in printed and "WORSE" in printed
    assert "better" in cli("compare", "new", "old").stdout
    assert "no clear change" in cli("compare", "old", "old").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--limit", 10], "different posts or gold"),
        (["--average", "macro"], "different average (micro and macro)"),
        (["--match", "stem"], "different match"),
        (["--schema", "schema.yaml"], "different aliases"),
        (["--data", "relabelled.jsonl"], "1 differ, such as 'p0'"),
    ],
)
def test_compare_refuses_unlike_runs(cli, two_runs, options, message):
    write("schema.yaml", "aliases: {a: [b]}")
    write("relabelled.jsonl", Path("posts.jsonl").read_text().replace('"baka"', '"other"'))
    cli(*two_runs, *options, "--out", "unlike")
    assert message in cli("compare", "old", "unlike", status=2).stderr


def test_a_publication_has_no_text_and_scores_the_same(cli, server):
    def quoting(seen):
        return Answer(
            json.dumps({"reasoning": "RAWREPLY", "keyphrases": ["suboxen", seen.last[:90]]})
        )

    server.script = quoting
    options = {"models": "direct/toy", "api_base": server.url, "repeats": 2, "k": ["M", 3]}
    run = harness.demo(**options, out="r")
    cli("report", "r", "--no-text")
    published = " ".join(path.read_text() for path in Path("r/public").iterdir()).lower()
    assert "rawreply" not in published and "you extract keyphrases" not in published
    for post in run.posts:
        words = post.content.lower().split()
        assert not any(" ".join(words[n : n + 6]) in published for n in range(len(words) - 6))
    assert all(row["text"] == "" for row in read_jsonl("r/public/gold.jsonl"))
    assert harness.run("r/public/experiment.yaml").summary.scores == run.summary.scores
    cli("report", "r", "--no-text", "--out", "r", status=2)


def test_long_quotations_are_withheld_in_any_script_and_still_score_the_same():
    quoted = [
        "我住在北京朝阳区，每天都睡不着觉",
        "one two three four five dogs",
        "one two three four five dog",
    ]
    run = score([["dog"]], _a=[["dog", *quoted]], match=["exact", "stem"])
    page = harness.write_report(run, text=False)
    assert "北京" not in page.read_text() and "four five" not in page.read_text()
    assert harness.run(page.with_name("experiment.yaml")).summary.scores == run.summary.scores
