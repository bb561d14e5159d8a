"""Typed keyphrases, from the prompt to the run folder, the publication and the extraction."""

import json
import re
from pathlib import Path

import pytest

import harness
from harness.data.post import Keyphrase
from tests.support.files import WORDS, jsonl, read_jsonl, write
from tests.support.server import Answer

DRUGS, PLACES = WORDS[:6], WORDS[6:12]
THEME_OF = dict.fromkeys(DRUGS, "drug") | dict.fromkeys(PLACES, "place")


def marked_posts(count=60, name="posts.jsonl"):
    """Each post names a drug twice and a place once. A third of the posts are for testing."""
    records = []
    for n in range(count):
        drug, place = DRUGS[n % 6], PLACES[n // 6 % 6]
        text = f"{WORDS[20 + n]} took {drug} near {place} and {WORDS[150 + n]} hid {drug}"
        spans = [
            {"text": word[0], "theme": THEME_OF[word[0]], "start": word.start(), "end": word.end()}
            for word in re.finditer(r"\w+", text)
            if word[0] in THEME_OF
        ]
        split = "test" if n % 3 == n // 6 % 3 else "train"
        records.append({"id": f"p{n}", "text": text, "split": split, "keyphrases": spans})
    return jsonl(name, records)


def drugs_only(seen):
    """Finds both phrases, and calls both a drug: half of its answer is right."""
    if "instructions" in json.dumps(seen.body.get("response_format", {})):
        return Answer('{"instructions": "Mind the themes."}')
    words = dict.fromkeys(word for word in seen.last.split("\n")[0].split() if word in THEME_OF)
    return Answer(json.dumps({"keyphrases": [{"text": w, "theme": "Drug"} for w in words]}))


@pytest.fixture
def model(servers):
    server = servers(drugs_only)
    server.settings = {"models": "direct/toy", "api_base": server.url}
    return server


def run(**settings):
    usual = {"typed": True, "match": "exact", "out": "run", "overwrite": True, "workers": 1}
    return harness.run(**{"data": marked_posts(), "resamples": 100} | usual | settings)


def f1s(results):
    return [pytest.approx(score.f1) for score in results.summary.scores]


def first_answer(results):
    return next(iter(results.predictions.values()))[0][0]


def test_a_prompt_asks_for_themes_and_the_run_folder_keeps_them(model):
    results = run(prompts="few-shot", **model.settings)
    assert f1s(results) == f1s(harness.load_run("run")) == [0.5]
    assert read_jsonl("run/predictions.jsonl")[0]["keyphrases"] == [
        {"text": DRUGS[0], "theme": "drug"},
        {"text": PLACES[0], "theme": "drug"},
    ]
    body = model.seen[0].body
    phrase = body["response_format"]["json_schema"]["schema"]["properties"]["keyphrases"]["items"]
    assert phrase["properties"]["theme"]["enum"] == ["drug", "place"]
    assert phrase["required"] == ["text", "theme"]
    shown = json.loads(body["messages"][2]["content"])["keyphrases"]
    assert [phrase["theme"] for phrase in shown] == ["drug", "place"]


@pytest.mark.parametrize("output", ["json", "text"])
@pytest.mark.parametrize("prompt", [name for name in harness.prompts() if "verify" not in name])
def test_every_built_in_prompt_names_the_themes_and_shows_them(cli, prompt, output):
    options = ["--data", marked_posts(), "--output", output, "--json"]
    system, *others = cli("prompts", prompt, "--typed", *options).json["messages"]
    assert "one of these themes: drug; place." in system["content"]
    for example in others[1::2]:
        assert re.search(r'\(place\)$|"theme": "place"}]}$', example["content"])
    assert "theme" not in cli("prompts", prompt, *options).stdout


def test_a_users_template_shows_themes_through_answer(cli):
    template = (
        "{{ answer(examples[0].keyphrases | reverse | list) }} {{ examples[0].keyphrases[0].theme }}"
        '\n{{ answer([{"text": "tea", "theme": "drug"}]) }}\n{{ post }}'
    )
    options = ["--data", marked_posts(), "--typed", "--output", "text", "--json"]
    [message] = cli("prompts", write("mine.jinja", template), *options).json["messages"]
    expected = r"Keyphrases: \w+ \(place\); \w+ \(drug\) drug\nKeyphrases: tea \(drug\)\n"
    assert re.match(expected, message["content"])


@pytest.mark.parametrize(
    ("gold", "schema", "message"),
    [
        (["tea"], "", "needs themes to choose from"),
        (["tea", {"text": "rum", "theme": "drug"}], "", "'tea' in post 'a' has none"),
        (
            [{"text": "tea", "theme": "drink"}],
            "themes: {drug: x}",
            "'drink', which the schema lacks",
        ),
    ],
)
def test_gold_without_themes_is_refused_before_any_call(model, gold, schema, message):
    data = jsonl("few.jsonl", [{"id": "a", "text": "tea and rum", "keyphrases": gold}])
    with pytest.raises(harness.InputError, match=message):
        run(data=data, schema=write("schema.yaml", schema) if schema else None, **model.settings)
    assert not model.seen


def test_gold_gets_its_themes_from_the_schema_and_from_other_posts():
    data = jsonl(
        "few.jsonl",
        [
            {
                "id": "a",
                "split": "train",
                "text": "Oslo",
                "keyphrases": [{"text": "Oslo", "theme": "PLACE"}],
            },
            {"id": "b", "split": "test", "text": "tea in oslo", "keyphrases": ["tea", "oslo"]},
        ],
    )
    answer = [{"text": "tea", "theme": "drug"}, {"text": "oslo", "theme": "Place"}]
    file = jsonl("theirs.jsonl", [{"id": "b", "keyphrases": answer}])
    schema = write("schema.yaml", "themes: {drug: [tea], place: A town.}")
    assert f1s(run(data=data, schema=schema, predictions=file)) == [1]


def test_labels_have_no_themes(cli):
    data = jsonl("few.jsonl", [{"id": n, "text": "tea", "kind": "ab"[n % 2]} for n in range(4)])
    arguments = ["--data", data, "--label", "kind", "--baseline", "linear", "--typed"]
    assert "labels have none" in cli("run", *arguments, status=2).output


def test_composed_systems_carry_themes(model):
    systems = [
        "dictionary",
        {"vote": ["basic", "dictionary", "dictionary"]},
        {"vote": ["basic", "dictionary"]},
        {"vote": ["dictionary", "basic"], "share": "fit"},
        {"steps": ["dictionary", "choose"]},
        {"steps": ["dictionary", "expand"], "candidates": 2},
        {"prompt": "basic", "refine": "fit"},
        {"prompt": "basic", "samples": 2},
        {"label": "sure", "cascade": ["dictionary", "basic"], "threshold": 0},
        {"label": "unsure", "cascade": ["dictionary", "basic"], "threshold": 1},
    ]
    results = run(systems=systems, **model.settings)
    # Rules keep the drug alone, whose theme is right.
    assert f1s(results) == [1, 1, 0.5, 1, 0.5, 0.5, 2 / 3, 0.5, 1, 0.5]
    curve = [row for row in harness.load_run("run").rows("deferral") if row["system"] == "unsure"]
    assert (curve[0]["f1"], curve[-1]["f1"]) == (1, 0.5)
    assert not any(info.themes_from for info in results.manifest.systems.values())


def test_retrieved_labels_have_themes_but_no_offsets(model):
    answer = first_answer(run(systems=[{"steps": ["basic", "retrieve"]}], **model.settings))
    assert answer.themes == ("drug", "drug", *map(THEME_OF.get, answer.keyphrases[2:]))
    assert len(answer.keyphrases) > 2 and not answer.spans


def test_a_race_and_a_dry_run(model):
    assert f1s(run(prompts="basic", baselines="dictionary", race=True, **model.settings))[-1] == 1
    steps = [{"steps": ["few-shot", "rank"]}]
    [estimate] = harness.dry_run(data="posts.jsonl", typed=True, systems=steps, **model.settings)
    assert estimate.calls == 40


def test_a_search_is_typed_and_so_is_its_test(model):
    posts = read_jsonl(marked_posts())
    posts[0]["keyphrases"].append({"text": "took", "theme": "verb"})  # only a test post has it
    search = harness.optimize(
        data=jsonl("posts.jsonl", posts),
        typed=True,
        out="search",
        calls=400,
        workers=1,
        **model.settings,
    )
    scores = {trial.name: trial.score for trial in search.trials}
    assert (scores["dictionary"], scores["start"]) == (1, 0.5)
    assert harness.load_run("search").scoring.typed
    question = next(seen.last for seen in model.seen if "Right answer" in seen.last)
    assert re.search(r"Wrongly listed: \w+ \(drug\)\nMissed: \w+ \(place\)", question)


def test_a_ranker_gets_themes_from_the_schemas_terms():
    class Words(harness.System):
        name = "words"

        def predict(self, posts):
            return [[word for word in post.text.split() if word in THEME_OF] for post in posts]

    schema = write("schema.yaml", json.dumps({"themes": {"drug": DRUGS, "place": PLACES}}))
    assert f1s(run(systems=[Words()], schema=schema)) == [1]
    assert harness.load_run("run").manifest.systems["words"].themes_from == "the schema's terms"


def test_a_ranker_gets_the_nearest_theme_by_embedding():
    gold = [{"text": "headache", "theme": "symptom"}, {"text": "Paris", "theme": "city"}]
    data = jsonl("few.jsonl", [{"id": "a", "text": "A headache in Paris.", "keyphrases": gold}])
    results = run(data=data, baselines="tfidf")
    assert f1s(results) == [1]
    assert results.manifest.systems["tfidf"].themes_from == "the nearest theme by embedding"
    harness.extract(data, "out.jsonl", run="run")
    phrases = read_jsonl("out.jsonl")[0]["keyphrases"]
    assert {p["text"]: p["theme"] for p in phrases} == {"headache": "symptom", "paris": "city"}


def test_a_prompt_that_is_asked_for_themes_and_gives_none_gets_no_help(cli, servers):
    server = servers(lambda seen: Answer(json.dumps({"keyphrases": DRUGS})))
    assert f1s(run(models="direct/toy", api_base=server.url)) == [0]
    cli("report", "run", "--no-text", "--out", "public")
    assert f1s(harness.run("public/experiment.yaml", out="again")) == [0]


def imported(rows, **settings):
    text = "rum in Oslo, more rum"
    gold = [[0, 3, "drug"], [7, 11, "place"], [18, 21, "drug"]]
    data = jsonl("one.jsonl", [{"id": "a", "text": text, "keyphrases": gold}])
    file = jsonl("theirs.jsonl", [{"id": "a", "system": str(n)} | r for n, r in enumerate(rows)])
    return run(data=data, predictions=file, **settings)


IMPORTS = [
    {"keyphrases": [{"start": 18, "end": 21, "label": "DRUG"}]},
    {"keyphrases": [{"text": "rum", "theme": "drug", "start": -1, "end": -1}, "Oslo"]},
    {"reply": "Place: Oslo\nDrug: more rum"},
    {"keyphrases": [{"text": "Oslo", "theme": "a secret town"}, {"text": "in", "theme": "drug"}]},
]


def test_imported_phrases_offsets_and_replies():
    results = imported(IMPORTS, match="span")
    assert f1s(results) == f1s(harness.load_run("run")) == [2 / 4, 4 / 6, 2 / 5, 0]
    assert first_answer(results).phrases == [Keyphrase("rum", "drug", 18, 21)]


@pytest.mark.parametrize("typed", [True, False])
def test_a_publication_scores_the_same_and_withholds_unknown_themes(cli, typed):
    results = imported(IMPORTS, match=["span", "exact", "fuzzy"], k=["M", 1], typed=typed)
    cli("report", "run", "--no-text", "--out", "public")
    assert f1s(harness.run("public/experiment.yaml", out="again")) == f1s(results)
    published = "".join(path.read_text() for path in Path("public").iterdir() if path.is_file())
    assert "secret town" not in published and "more rum" not in published


@pytest.mark.parametrize(
    ("phrase", "message"),
    [
        ({"text": "rum", "start": 30, "end": 33}, "runs from 30 to 33, but its text has 21"),
        ({"text": "rum", "start": "x", "end": 3}, "line 1: the offset 'x' is not a count"),
        ({"theme": "drug"}, "needs a `text`, or a `start` and an `end`"),
    ],
)
def test_bad_offsets_are_explained(phrase, message):
    with pytest.raises(harness.InputError, match=message):
        imported([{"keyphrases": [phrase]}], match="span")


def test_an_extraction_has_the_systems_themes_and_is_not_resumed_without_them(cli, model):
    run(prompts="few-shot", **model.settings)
    cli("extract", "posts.jsonl", "--run", "run", "--out", "out.jsonl", "--api-base", model.url)
    lines = read_jsonl("out.jsonl")
    assert lines[0]["keyphrases"] == [{"text": w, "theme": "drug"} for w in (DRUGS[0], PLACES[0])]
    assert sum("shown_as_example" in line for line in lines) == 3
    assert f1s(run(predictions="out.jsonl", out="again")) == [0.5]
    schema = write("schema.yaml", "themes: {drug: x, place: y}")
    arguments = ["extract", "posts.jsonl", "--out", "plain.jsonl", "--schema", schema]
    arguments += ["--model", "direct/toy", "--api-base", model.url]
    cli(*arguments, "--typed")
    assert "different choice of --typed" in cli(*arguments, status=2).output


def test_a_tagger_learns_themes_and_gives_spans():
    pytest.importorskip("torch")
    words = [*THEME_OF, "took", "near", "hid", "and"]
    rows = (" ".join([w, *(str(int(w == other)) for other in words)]) for w in words)
    tagger = f"bilstm:vectors={write('vectors.txt', chr(10).join(rows))},epochs=25"
    results = run(baselines=tagger, match=["span", "exact"])
    assert f1s(results) == [1, 1]
    assert set(first_answer(results).phrases) == set(results.posts[0].keyphrases)
    post = {"id": "n", "title": "took", "text": f"took {DRUGS[1].upper()} near {PLACES[2]}"}
    harness.extract(jsonl("new.jsonl", [post]), "out.jsonl", run="run")
    assert sorted(read_jsonl("out.jsonl")[0]["keyphrases"], key=lambda p: p["start"]) == [
        {"text": DRUGS[1].upper(), "theme": "drug", "start": 5, "end": 9},
        {"text": PLACES[2], "theme": "place", "start": 15, "end": 19},
    ]
