import json
import os
import random
from pathlib import Path
from zlib import crc32

import pytest

import harness
from tests.support.server import Answer, error

LONG = "direct/us.provider.a-model-with-a-very-long-name-20270101-v2"
PROMPTS = ["basic", "guided", "few-shot", "few-shot-guided"]


def write_posts(scored=60):
    """Each post has four keyphrases, in capitals. The first 200 posts are for training."""
    chance = random.Random(0)
    words = ["".join(chance.choices("bdfgklmaeiou", k=8)) for _ in range(400)]
    with Path("posts.jsonl").open("w") as file:
        for number in range(200 + scored):
            gold = chance.sample(words[:100], 4)
            text = " ".join([*map(str.upper, gold), *chance.sample(words[100:], 8)])
            split = "train" if number < 200 else "dev"
            print(json.dumps({"text": text, "keyphrases": gold, "split": split}), file=file)
    return "posts.jsonl"


def finding(count):
    """A model that gives as many of a post's four keyphrases as `count` says for its request."""

    def script(seen):
        messages = seen.body["messages"]
        is_guided, has_examples = "Extract the things" in messages[0]["content"], len(messages) > 2
        size = count(seen.body["model"], is_guided, has_examples)
        size -= crc32(seen.last.encode()) % 2
        return Answer(json.dumps({"keyphrases": seen.last.lower().split()[:size]}))

    return script


def run(server, models, **settings):
    settings = {"data": write_posts(), "metric": "recall", "api_base": server.url} | settings
    return harness.run(models=models, **settings)


def test_the_four_prompts_are_a_two_by_two_whatever_the_numbers_of_examples(servers):
    server = servers(finding(lambda model, guided, examples: 1 + guided + 2 * examples))
    result = run(server, "direct/m", prompts=PROMPTS, examples=[0, 1, 3])
    assert len(result.predictions) == 6
    table = {(row["factor"], row["level"]): row["effect"] for row in result.summary.effects}
    assert table[("guidance", "guided")] == pytest.approx(0.25)
    assert table[("few-shot", "examples")] == pytest.approx(0.5)
    assert table[("examples", "3")] == pytest.approx(0.5)
    assert table[("guidance × few-shot", "guided with examples")] == pytest.approx(0)
    assert harness.load_run(result.folder).rows("effects") == result.summary.effects


@pytest.mark.parametrize("race", [False, True])
def test_a_best_prompt_that_differs_between_models_is_found(servers, race):
    server = servers(finding(lambda model, guided, _: 2 + 2 * (guided == (model == "a"))))
    summary = run(server, ["direct/a", "direct/b"], prompts=PROMPTS[:2], race=race).summary
    best = [(row["model"], row["prompt"]) for row in summary.best_prompts if row["best"]]
    assert best == [("direct/a", "guided"), ("direct/b", "basic")]
    assert any("best prompt differs" in line for line in summary.verdict)
    assert len(summary.dropped) == 2 * race
    [interaction] = [row for row in summary.effects if row["interaction"]]
    assert (interaction["effect"], interaction["posts"]) == (pytest.approx(-1), 40 if race else 60)


def test_a_tie_after_a_race_is_only_among_those_that_finished(servers):
    server = servers(finding(lambda model, *_: 1 if model == "poor" else 4))
    summary = run(server, ["direct/a", "direct/b", "direct/poor"], race=True).summary
    assert summary.verdict[0].startswith("Of the 2 systems that finished the race, ")


def test_the_tables_are_printed_in_any_locale(process):
    baselines = ["--baseline", "firstphrases", "--baseline", "dictionary"]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    command = process("run", "--data", write_posts(), *baselines, env=ascii_only, encoding="utf-8")
    stdout, _ = command.communicate()
    assert command.returncode == 0 and "–" in stdout


def test_a_model_that_fails_is_in_no_pair(servers):
    script = finding(lambda model, guided, _: 2 + guided)
    server = servers(lambda seen: error(401, "no") if seen.body["model"] == "b" else script(seen))
    [effect] = run(server, ["direct/a", "direct/b"], prompts=PROMPTS[:2]).summary.effects
    assert (effect["factor"], effect["effect"], effect["pairs"]) == (
        "prompt",
        pytest.approx(0.25),
        1,
    )


def test_the_verdict_names_the_cheapest_adequate_system_and_its_cost(servers, cli):
    server = servers(finding(lambda model, *_: 2 if model == "poor" else 4))
    prices = {"dear": 100, "cheap": 10, "poor": 1}
    models = [
        {"model": f"direct/{n}", "price": {"input": p, "output": 0}} for n, p in prices.items()
    ]
    result = run(server, [*models, "direct/unpriced"], margin=0.1, corpus_size=5000)
    # Each reply has 100 input tokens, so 5,000 posts take half a million.
    assert (
        "The cheapest system shown to be within 0.1 of the best is basic@direct/cheap: $5.00 for "
        "5,000 posts, against $50.00 for the top scorer."
    ) in result.summary.verdict
    assert any("price is unknown for 1 system" in line for line in result.summary.verdict)
    rows = cli("audit", result.folder, "--table", "adequacy", "--margin", 0.01, "--json").json[
        "rows"
    ]
    assert [row["adequate"] for row in rows] == [False] * 4


@pytest.mark.parametrize(
    ("price", "advice"),
    [
        # Systems that always agree need ln(1 / 0.04) / 0.02 = 161 posts.
        (10, "a run of those two alone on about 160 new posts should show it."),
        (99, "behind the best, and nothing much cheaper scores within 0.02 of it."),
    ],
)
def test_the_verdict_says_what_would_settle_adequacy(servers, price, advice):
    server = servers(finding(lambda model, *_: 2 if model == "poor" else 4))
    prices = {"dear": 100, "cheap": price, "poor": 1}
    models = [
        {"model": f"direct/{n}", "price": {"input": p, "output": 0}} for n, p in prices.items()
    ]
    *_, unsettled, last = run(server, models).summary.verdict
    assert unsettled.startswith("No system is shown to be within 0.02 of the best on 60 posts.")
    assert last.endswith(advice)
    assert last.startswith("basic@direct/cheap might be adequate, at $100.00") == (price == 10)


def test_the_learning_curve_says_when_the_dictionary_passes_the_model(servers):
    server = servers(finding(lambda *_: 3))
    result = run(server, "direct/m", baselines="dictionary", train_limit=[5, 100, 999], metric="f1")
    assert len(server.seen) == 60
    curve = result.summary.learning_curve
    assert [(row["labels"], row["lead"] > 0) for row in curve] == [
        (5, False),
        (100, True),
        (200, True),
    ]
    scores = {score.system: score.f1 for score in result.summary.scores}
    assert [row["score"] for row in curve] == pytest.approx(
        [scores[row["system"]] for row in curve]
    )
    passing = "dictionary passes basic@direct/m at 100 labelled posts, and clearly so."
    assert any(line.startswith(passing) for line in result.summary.verdict)


def test_a_race_that_drops_the_rivals_still_shows_the_passing():
    settings = {"baselines": ["dictionary", "tfidf"], "train_limit": [2, 200], "race": True}
    summary = harness.run(data=write_posts(), **settings).summary
    assert "tfidf" in [row.system for row in summary.dropped]
    assert summary.learning_curve[-1]["rival"] == "tfidf"
    assert summary.learning_curve[-1]["lead_low"] > 0


def test_a_sample_without_keyphrases_scores_zero():
    posts = [harness.Post(id=str(n), text=f"Nothing in post {n}", keyphrases=[]) for n in range(9)]
    result = harness.run(data=write_posts(), train=posts, baselines="dictionary", train_limit=3)
    assert result.summary.scores[0].recall == 0


def test_fifty_long_names_stay_readable_at_80_columns(server, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    models = [{"model": LONG + name, "grid": {"top_p": [0.5, 1]}} for name in "abc"]
    settings = {"data": write_posts(3), "models": models, "prompts": PROMPTS, "examples": [1, 2, 3]}
    Path("experiment.yaml").write_text(json.dumps(settings | {"api_base": server.url}))
    output = cli("run", "--baseline", "tfidf", "--baseline", "rake", "--out", "run").stdout
    lines = output.splitlines()
    assert max(map(len, lines)) <= 80 and len(lines) < 150
    ranking = output.partition("Ranking")[2].partition("\n\n")[0].splitlines()[3:]
    assert len({line.split()[0] for line in ranking}) == len(ranking) == 50
    assert f"[2] is {LONG}b" in lines
    assert " ".join(harness.load_run("run").summary.verdict).count("@") <= 3
    audited = cli("audit", "run", "--table", "systems").stdout.splitlines()
    assert f"basic@{LONG}a:top_p=1" in audited


def test_prompts_shows_the_first_combination(cli):
    result = cli("prompts", "few-shot", "--examples", 2, "--examples", 5, "--json")
    assert len(result.json["messages"]) == 6 and "first of 2 combinations" in result.stderr


def test_a_publication_has_no_path_in_its_factors(server, tmp_path):
    models = ["direct/a", f"direct/{tmp_path}/weights.gguf"]
    result = run(server, models, prompts=PROMPTS[:2], limit=5)
    assert str(tmp_path) not in harness.write_report(result, text=False).read_text()


def test_the_figure_does_not_call_an_interaction_a_gap_between_two_systems(servers):
    server = servers(finding(lambda model, guided, _: 2 + guided))
    result = run(server, ["direct/a", "direct/b"], prompts=PROMPTS[:2])
    drawn = json.dumps(result.figures["effects"].spec(2000))
    assert "guided on direct/b" in drawn and "against basic on" not in drawn
