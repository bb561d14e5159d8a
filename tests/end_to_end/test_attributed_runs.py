"""Attributes and wordings, from the prompt to the run, the extraction and its insights."""

import json

import pytest

import harness
from harness.data.prediction import Prediction
from harness.systems.phrase_details import with_details
from tests.support.files import jsonl, read_jsonl, write
from tests.support.server import Answer

ALIASES = "aliases:\n  heroin: [dope, h]\n  suboxone: [sub]\nexceptions: [this sub]\n"
SCHEMA = ALIASES + "attributes:\n  negated: The author denies it.\n"
THEMES = "themes:\n  drug: [heroin, suboxone]\n"


def phrase(text, negated=None):
    return {"text": text} | ({} if negated is None else {"negated": negated})


def replying(server, *phrases):
    server.script = lambda seen: Answer(json.dumps({"keyphrases": phrases}))
    return ["--model", "direct/toy", "--api-base", server.url]


def scored(gold, predicted, schema=SCHEMA, text="dope and heroin", **settings):
    posts = [{"id": n, "text": f"{text} {n}", "keyphrases": p} for n, p in enumerate(gold)]
    answers = [{"id": n, "keyphrases": p} for n, p in enumerate(predicted)]
    return harness.run(
        data=jsonl("gold.jsonl", posts),
        predictions=[jsonl("theirs.jsonl", answers)],
        schema=write("schema.yaml", schema),
        out="run",
        **settings,
    )


@pytest.mark.parametrize("typed", [[], ["--typed"]])
def test_an_extraction_keeps_attributes_and_insights_leave_them_out(cli, server, typed):
    items = [phrase("dope", True), phrase("heroin", False), phrase("sub", True)]
    model = replying(server, *(item | {"theme": "drug"} for item in items))
    jsonl("posts.jsonl", [{"text": "No dope and no sub now. Heroin was my drug."}])
    schema = write("schema.yaml", SCHEMA + THEMES)
    cli("extract", "posts.jsonl", *model, *typed, "--schema", schema, "--out", "out.jsonl")
    body = server.seen[0].body
    assert "- negated: The author denies it." in body["messages"][0]["content"]
    asked = body["response_format"]["json_schema"]["schema"]["properties"]["keyphrases"]["items"]
    assert asked["required"] == ["text", *["theme"] * len(typed), "negated"]
    [line] = read_jsonl("out.jsonl")
    assert line["keyphrases"] == [
        {"text": text, "theme": "drug", "negated": negated}
        for text, negated in (("heroin", True), ("heroin", False), ("suboxone", True))
    ]
    result = cli("insights", "out.jsonl", "--without", "negated", "--table", "variants", "--json")
    assert result.json["rows"] == [
        {"phrase": "heroin", "theme": "drug", "wording": "Heroin", "posts": 1}
    ]
    assert "Left out as 'negated': 2 of 3 mentions." in result.stderr


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ("json", '{"keyphrases": [{"text": "heroin", "negated": true}, {"text": "pain"}]}'),
        ("text", "Keyphrases: heroin [negated: yes]; pain"),
    ],
)
def test_examples_show_the_attributes_that_the_gold_has(cli, server, output, shown):
    gold = [phrase("heroin", True) | {"checked": True}, "pain"]
    train = jsonl("train.jsonl", [{"text": "no heroin for the pain", "keyphrases": gold}])
    options = ["--prompt", "few-shot", "--train", train, "--output", output, "--out", "out.jsonl"]
    posts, schema = jsonl("posts.jsonl", [{"text": "hello"}]), write("schema.yaml", SCHEMA)
    cli("extract", posts, *replying(server), *options, "--schema", schema)
    assert server.seen[0].body["messages"][2]["content"] == shown


@pytest.mark.parametrize("command", [["extract", "--out", "out.jsonl"], ["run", "--data"]])
def test_an_attribute_that_the_schema_lacks_is_not_dropped_in_silence(cli, server, command):
    posts = jsonl("posts.jsonl", [{"text": "never used heroin", "keyphrases": ["heroin"]}])
    result = cli(*command, posts, *replying(server, phrase("heroin", True)))
    assert "marks some phrases as 'negated', which the schema does not define" in result.stderr


def test_attributes_are_scored_on_the_hits_whose_gold_has_them(cli):
    pairs = [
        ([phrase("heroin", True)], [phrase("dope", True)]),  # a right yes
        ([phrase("heroin", True)], [phrase("heroin", False)]),  # a missed yes
        ([phrase("heroin", True)], ["heroin"]),  # unknown
        ([phrase("heroin", False)], ["heroin"]),  # unknown, which is not a right no
        ([phrase("heroin", False)], [phrase("heroin", True)]),  # a false alarm
        ([phrase("heroin", True), phrase("dope", False)], [phrase("heroin", False)]),  # a right no
        (["heroin"], [phrase("heroin", True)]),  # the gold does not say
        ([phrase("heroin", True)], [phrase("pain", True)]),  # not a hit
    ]
    run = scored(*zip(*pairs, strict=True))
    expected = {"system": "theirs", "attribute": "negated", "matched": 6, "gold": 3, "unknown": 2}
    expected |= {"accuracy": 2 / 6, "precision": 1 / 2, "recall": 1 / 3, "f1": 2 / 5}
    assert run.summary.attributes == [expected]
    assert run.summary.scores[0].hits == 7
    assert cli("audit", "run", "--table", "attributes", "--json").json["rows"] == [expected]
    cli("report", "run", "--no-text", "--out", "public")
    again = cli("run", "public/experiment.yaml", "--out", "again")
    assert "Attributes of the matched phrases" in again.stdout
    assert cli("audit", "again", "--table", "attributes", "--json").json["rows"] == [expected]


def test_each_span_has_its_own_attributes():
    def spans(*values):
        places = zip((0, 9), values, strict=True)
        return [phrase("dope", value) | {"start": n, "end": n + 4} for n, value in places]

    run = scored([spans(True, False)], [spans(True, True)], text="dope and dope", match="span")
    [row] = run.rows("attributes")
    assert (row["matched"], row["precision"], row["recall"]) == (2, 0.5, 1)


def test_a_system_that_gives_no_attributes_has_no_scores_for_them():
    [row] = scored([[phrase("heroin", False)]], [["heroin"]]).rows("attributes")
    assert (row["unknown"], row["accuracy"], row["f1"]) == (1, None, None)


def test_a_run_lists_the_hits_that_depend_on_an_alias(cli):
    scored([["heroin"], ["Heroin"], ["dope"], ["heroin"]], [["dope"], ["Dope"], ["Dope"], ["pain"]])
    assert cli("audit", "run", "--table", "alias-hits", "--json").json["rows"] == [
        {"predicted": "dope", "gold": "heroin", "phrase": "heroin", "posts": 2, "ids": ["0", "1"]}
    ]
    arguments = ["--data", "gold.jsonl", "--predictions", "theirs.jsonl", "--schema", "schema.yaml"]
    assert "Hits that depend on an alias" in cli("run", *arguments).stdout


@pytest.mark.parametrize("match", ["exact", "span"])
def test_an_alias_earns_no_hit_where_it_does_not_apply(cli, match):
    gold, predicted = [["suboxone", "heroin"], ["sub", "h"]], [["sub", "h"]] * 2
    run = scored(gold, predicted, text="this sub said 20mcg/h", match=match)
    assert run.primary.counts.hits.tolist() == [[0, 2]]
    cli("report", "run", "--no-text", "--out", "public")
    assert cli("run", "public/experiment.yaml", "--json").json["scores"][0]["hits"] == 2


def test_the_dictionary_keeps_the_authors_words_and_respects_exceptions():
    texts = [f"{drug} took day {n}" for n in range(8) for drug in ("heroin", "suboxone")]
    train = [{"text": text, "keyphrases": text.split()[:1]} for text in texts]
    posts = [{"text": "My Dope"}, {"text": "this sub says 20mcg/h"}, {"title": "sub?", "text": ""}]
    harness.extract(
        jsonl("posts.jsonl", posts),
        "out.jsonl",
        baselines=["dictionary"],
        train=jsonl("train.jsonl", train),
        schema=write("schema.yaml", ALIASES),
    )
    assert [(line["keyphrases"], line["wordings"]) for line in read_jsonl("out.jsonl")] == [
        (["heroin"], [{"text": "Dope", "start": 3, "end": 7}]),
        ([], []),
        (["suboxone"], [{"text": "sub", "title_start": 0, "title_end": 3}]),
    ]


YES, NO = (("negated", True),), (("negated", False),)


@pytest.mark.parametrize(
    ("sources", "share", "kept"),
    [
        ([[YES], [NO], [NO]], 0.5, [NO]),
        ([[()], [()], [YES]], 0.5, [YES]),
        ([[YES], [NO]], 0.5, [YES]),
        ([[YES, NO], [YES]], 0.5, [YES, NO]),
        ([[YES], [YES], [NO]], 0, [YES, NO]),
    ],
)
def test_votes_decide_attributes_and_pieces_of_a_post_keep_them_all(sources, share, kept):
    answers = [Prediction(("a",) * len(values), attributes=tuple(values)) for values in sources]
    assert list(with_details(Prediction(("a",)), answers, str, share).attributes) == kept


@pytest.mark.parametrize(
    "system",
    [
        {"prompt": "basic", "samples": 3},
        {"prompt": "basic", "chunk_words": 20},
        {"prompt": "basic", "refine": {"cap": 1, "grounded": 1, "snap": 1, "known_only": False}},
        {"steps": ["basic", "rank"]},
    ],
)
def test_composed_systems_keep_both_readings_of_a_phrase(cli, server, system):
    replying(server, phrase("heroin", True), phrase("heroin", False))
    posts = jsonl("posts.jsonl", [{"text": "No heroin, some heroin. " * 8}])
    experiment = {"schema": str(write("schema.yaml", SCHEMA)), "systems": [system]}
    experiment |= {"models": [{"model": "direct/toy", "api_base": server.url}]}
    write("experiment.yaml", json.dumps(experiment | {"prompts": []}))
    cli("extract", posts, "--experiment", "experiment.yaml", "--out", "out.jsonl")
    assert read_jsonl("out.jsonl")[0]["keyphrases"] == [phrase("heroin", v) for v in (True, False)]


def test_retrieved_labels_bring_no_attributes_from_their_own_posts(cli):
    gold = [phrase("relapse", True)]
    train = jsonl("train.jsonl", [{"text": "heroin but no relapse", "keyphrases": gold}])
    experiment = {"train": str(train), "systems": [{"steps": [{"baseline": "tfidf"}, "retrieve"]}]}
    write("experiment.yaml", json.dumps(experiment))
    posts = jsonl("posts.jsonl", [{"text": "heroin"}])
    cli("extract", posts, "--experiment", "experiment.yaml", "--out", "out.jsonl")
    assert read_jsonl("out.jsonl")[0]["keyphrases"] == ["heroin", "relapse"]


def test_the_terminal_shows_the_attributes_of_the_ten_best_systems(cli):
    gold = [phrase(f"word{n}", True) for n in range(12)]
    jsonl("gold.jsonl", [{"id": 1, "text": "a post", "keyphrases": gold}])
    answers = [{"system": f"finds-{n:02}", "id": 1, "keyphrases": gold[:n]} for n in range(1, 13)]
    jsonl("theirs.jsonl", answers)
    result = cli("run", "--data", "gold.jsonl", "--predictions", "theirs.jsonl", "--out", "run")
    table = result.stdout.partition("Attributes of the matched")[2].partition("\n\n")[0]
    assert [n for n in range(1, 13) if f"finds-{n:02}" in table] == list(range(3, 13))
    assert len(harness.load_run("run").summary.attributes) == 12
