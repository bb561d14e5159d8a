"""No system sees a copy of the gold in the metadata, and no system's output passes for gold."""

import json

import pytest

import harness
from tests.support.files import WORDS, jsonl, read_jsonl, shouting_posts, write
from tests.support.server import Answer


class Witness(harness.System):
    """Answers with the names of the metadata columns that it can see."""

    name = "witness"

    def predict(self, posts):
        return [list(post.metadata) for post in posts]


def visible(extra, size=40, **settings):
    records = []
    for n in range(size):
        gold = [f"{WORDS[n]} {WORDS[n + 50]}", "heroin" if n % 4 else WORDS[n + 100]]
        text = f"Today {gold[0]} came with {gold[1]} again"
        records.append({"id": n, "text": text, "keyphrases": gold} | extra(n, text, gold))
    run = harness.run(data=jsonl("posts.jsonl", records), systems=[Witness()], **settings)
    return {name for answer in run.predictions["witness"][0] for name in answer.keyphrases}


COPIES = {
    "a list under meta": lambda n, text, gold: {"meta": {"topics": gold}},
    "a repeated header": lambda n, text, gold: {"keyphrases.1": "; ".join(gold)},
    "one of the phrases": lambda n, text, gold: {"first": gold[0].upper()},
    "slugs": lambda n, text, gold: {"notes": " ".join(p.replace(" ", "-") for p in gold)},
    "JSON in a cell": lambda n, text, gold: {"raw": json.dumps([{"text": p, "type": "X", "by": "someone else"} for p in gold])},
    "weights": lambda n, text, gold: {"weights": dict.fromkeys(gold, 0.5)},
    "BIO tags": lambda n, text, gold: {"ner_tags": ["O", "B-X", "I-X", "O", "O", "B-Y", "O"]},
    "numbered tags": lambda n, text, gold: {"ner_tags": [0, 1, 2, 0, 0, 3, 0]},
    "offsets": lambda n, text, gold: {"marks": [{"a": 6, "b": 6 + len(gold[0])}]},
    "offsets in a string": lambda n, text, gold: {"marks": f"6-{6 + len(gold[0])}"},
    "a chat log": lambda n, text, gold: {"messages": [{"content": text}, {"content": ", ".join(gold)}]},
    "after the post": lambda n, text, gold: {"prompt": f"{text} Keyphrases: {', '.join(gold)}"},
    "in a sentence": lambda n, text, gold: {"why": f"We thought that the best were {' and '.join(gold)}"},
    "marked-up text": lambda n, text, gold: {"shown": text.replace(gold[0], f"<kp>{gold[0]}</kp>")},
}  # fmt: skip


@pytest.mark.parametrize("kind", COPIES)
@pytest.mark.parametrize("size", [2, 40])
def test_a_copy_is_hidden_whatever_its_name(kind, size):
    assert visible(lambda *post: COPIES[kind](*post) | {"forum": "a"}, size) == {"forum"}


def test_ordinary_columns_stay():
    def extra(n, text, gold):
        return {"subreddit": "heroin", "gold_awards": n % 3, "html": f"<p>{text}</p>", "day": n}

    assert visible(extra) == {"subreddit", "gold_awards", "html", "day"}


def test_a_forum_that_names_one_of_the_phrases_stays():
    records = [
        {"text": f"post {n}", "keyphrases": [WORDS[n % 3], WORDS[n + 5], WORDS[n + 50]], "forum": WORDS[n % 3]}
        for n in range(40)
    ]  # fmt: skip
    run = harness.run(data=jsonl("posts.jsonl", records), systems=[Witness()])
    assert run.predictions["witness"][0][0].keyphrases == ("forum",)


def test_a_column_can_be_declared_an_input():
    assert visible(COPIES["one of the phrases"], show_columns="First") == {"first"}


def test_a_class_label_under_another_spelling_is_hidden():
    def extra(n, text, gold):
        return {"mood": ["calm", "low", "high"][n % 3], "code": n % 3, "forum": n % 4} | {
            "file": f"{'xyz'[n % 3]}/{n}.txt",
            "rating": n % 3 + n / 100,
        }

    assert visible(extra, label="mood") == {"forum"}


def test_a_template_that_asks_for_a_copy_is_told_why(cli):
    records = [{"text": f"about {w}", "keyphrases": [w], "gold_keyphrases": [w]} for w in WORDS[:5]]
    template = write("peek.jinja", "{{ post.content }} {{ post.gold_keyphrases }}")
    result = cli("prompts", template, "--data", jsonl("posts.jsonl", records), status=2)
    assert "copy of the labels" in result.stderr


def test_an_extraction_is_not_gold(cli):
    cli("extract", shouting_posts(12), "--baseline", "tfidf", "--out", "out.jsonl")
    cli("data", "curate", "out.jsonl", "--out", "curated.jsonl")
    for name in ("out.jsonl", "curated.jsonl"):
        assert "--silver" in cli("run", "--data", name, "--baseline", "rake", status=2).stderr
    assert "not gold" in cli("optimize", "--data", "out.jsonl", status=2).stderr
    silver = ("run", "--data", "out.jsonl", "--silver", "--json")
    assert "own answers" in cli(*silver, "--baseline", "tfidf", status=2).stderr

    renamed = write("renamed.yaml", "systems: [{label: mine, baseline: tfidf}]")
    assert "own answers" in cli(*silver, renamed, status=2).stderr

    result = cli(*silver, "--baseline", "rake", "--out", "run").json
    assert "gold:silver" in result["signature"]
    cli("report", "run", "--no-text")
    assert cli("run", "run/public", "--json").json["signature"] == result["signature"]

    assert read_jsonl("out.jsonl")[0]["gold"] == [WORDS[0], "quietly"]
    people = cli("run", "--data", "out.jsonl", "--keyphrases-column", "gold", "--baseline", "tfidf", "--json")  # fmt: skip
    assert "silver" not in people.json["signature"]


def test_a_whole_post_in_a_template_is_its_text_alone():
    data = jsonl("posts.jsonl", [{"text": "Dry throat", "author": "jo", "keyphrases": []}])
    [message] = harness.messages(write("whole.jinja", "Index: {{ post }}"), data=data)
    assert message.content == "Index: Dry throat"


def test_columns_named_system_and_status_alone_are_no_extraction():
    records = [{"text": s, "keyphrases": [s], "system": "Android", "status": s} for s in ("ok", "failed")]  # fmt: skip
    assert harness.run(data=jsonl("posts.jsonl", records), baselines="rake").complete


def test_an_extraction_shows_the_columns_that_its_run_showed(server):
    server.script = lambda seen: Answer('["a"]')
    records = [
        {"text": f"post {n}", "keyphrases": [WORDS[n]], "first": WORDS[n]} for n in range(40)
    ]
    run = harness.run(
        data=jsonl("posts.jsonl", records),
        prompts=write("mine.jinja", "{{ post.content }} on {{ post.first }}"),
        models="direct/m",
        api_base=server.url,
        show_columns="first",
        out="run",
    )
    extraction = harness.extract("posts.jsonl", "out.jsonl", run=run)
    assert (extraction.calls, extraction.cached) == (0, 40)


def test_an_extraction_hides_the_column_of_labels_as_its_run_did(server):
    server.script = lambda seen: Answer('{"answer": "yes"}')
    records = [{"text": f"post {n}", "Relevant": n % 2, "forum": "a"} for n in range(6)]
    run = harness.run(
        data=jsonl("posts.jsonl", records),
        label="relevant",
        prompts=write("mine.jinja", "{{ post.content }} {{ post.metadata }}"),
        models="direct/m",
        api_base=server.url,
        out="run",
    )
    extraction = harness.extract("posts.jsonl", "out.jsonl", run=run)
    assert not any("Relevant" in seen.last for seen in server.seen)
    assert (extraction.calls, extraction.cached) == (0, 6)
    assert [line["Relevant"] for line in read_jsonl("out.jsonl")] == [0, 1] * 3
