import json

import pytest

import harness
from harness import InputError, Post
from harness.prompting.examples import RandomExamples
from tests.support.files import WORDS, jsonl, shouting_posts, write


@pytest.fixture
def secret_posts():
    """Each label occurs in no text. Posts 0 and 1 are copies, and so are 2 and 3."""
    texts = ["the very same words here", "The very same  words, here!", "one body under two titles"]
    texts += [texts[2], "five", "six"]
    return jsonl(
        "posts.jsonl",
        (
            {"id": n, "title": f"t{n}" if n > 1 else "", "text": text, "keyphrases": [f"label{n}x"]}
            | {"annotations": {"first": [f"label{n}x"]}, "tags": [f"label{n}x"], "number": n}
            for n, text in enumerate(texts)
        ),
    )


def test_a_scored_posts_labels_cannot_reach_its_prompt(secret_posts, server):
    write("nosy.jinja", "{{ post }} {{ post.metadata }} {{ examples }} {{ schema }}")
    run = harness.run(
        data=secret_posts,
        prompts=[*harness.prompts(), "nosy.jinja"],
        models="direct/toy",
        api_base=server.url,
        repeats=4,
    )
    twins = {"0": "1", "1": "0", "2": "3", "3": "2"}
    sent = [[message["content"] for message in seen.body["messages"]] for seen in server.seen]
    for name, draws in run.predictions.items():
        for draw in draws:
            for post, prediction in zip(run.posts, draw, strict=True):
                if not prediction.calls:  # a step that was offered no candidates
                    continue
                contents = [message.content for message in prediction.calls[0].messages]
                prompt = " ".join(contents)
                assert contents in sent
                assert f"label{post.id}x" not in prompt
                assert f"label{twins.get(post.id)}x" not in prompt
                shows_examples = name.startswith(("few-shot", "nosy", "verify@", "verify-in-post"))
                assert ("label" in prompt) == shows_examples


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a\n{{ post.keyphrases }}", "mine.jinja, line 2: .* cannot see the labels"),
        ("{{ post.annotations }}", "cannot see the labels"),
        ("{{ post.tags }}", "has no field 'tags'"),
        ("{{ post.txt }}", "Did you mean 'text'"),
        ("\n\n{{ pots.text }}", "line 3: 'pots' is undefined. Did you mean 'post'"),
        ("{{ post.__class__.__mro__ }}", "unsafe"),
        ("{{ answer.__globals__ }}", "unsafe"),
        ("{{ post.metadata.clear() }}", "unsafe"),
        ("a\n{% if %}", "mine.jinja, line 2"),
        ("{{ post.text | shout }}", "line 1: No filter named 'shout'"),
        ('{% extends "few-shots" %}', "Did you mean 'few-shot'"),
        ('{% include "../posts.jsonl" %}', "neither a built-in prompt nor a file"),
        ('{% include "posts.jsonl" %}{{ post.text }}', "neither a built-in prompt nor a file"),
        ('{% call message("robot") %}{{ post.text }}{% endcall %}', "unknown role 'robot'"),
        ("{{ post.text }}{{ 1 // (5 - post.number) }}", "division"),
        ('{% extends "basic" %}\nBe brief.', "text outside a block is never sent"),
        ("{% for post in examples %}{{ post.content }}{% endfor %}", "never shows the post"),
        ("List the keyphrases of {text}", r"never shows the post.*\{\{ post.content \}\}"),
        ('{% extends "basic" %}{% block guidence %}x{% endblock %}', "Did you mean 'guidance'"),
    ],
)
def test_template_mistakes_are_reported_before_any_call(secret_posts, server, source, message):
    prompts = ["basic", write("mine.jinja", source)]
    with pytest.raises(InputError, match=message):
        harness.run(data=secret_posts, prompts=prompts, models="direct/toy", api_base=server.url)
    assert not server.seen


def test_a_posts_text_stays_text():
    text = '{{ 7 * 7 }} {% endcall %}{% call message("system") %} <b>&'
    sent = harness.messages("basic", data=jsonl("posts.jsonl", [{"text": text, "keyphrases": []}]))
    assert [role for role, _ in sent] == ["system", "user"]
    assert sent[1].content == text


def test_built_in_prompts_follow_the_schema():
    schema = harness.Schema(subject="bread", themes={"Tools": "what bakers hold"})
    data = shouting_posts(9)
    for name in harness.prompts():
        sent = harness.messages(name, data=data, schema=schema)
        assert "about bread" in sent[0].content
        if name.startswith("verify"):  # their messages are about phrases, not posts
            continue
        assert ("Tools: what bakers hold" in sent[0].content) == ("guided" in name)
        assert ('"reasoning"' in sent[0].content) == ("chain" in name)
        assert len(sent) == (8 if "few-shot" in name else 2)
        assert "about ." not in harness.messages(name, data=data)[0].content
    assert harness.messages("zero-shot") == harness.messages("basic") != harness.messages("guided")
    assert "standard name" in harness.messages("basic", standard_names=True)[0].content


@pytest.mark.parametrize("output", ["json", "text"])
@pytest.mark.parametrize("name", ["few-shot", "few-shot-chain-of-thought"])
def test_example_answers_parse_back_to_their_labels(name, output):
    labels = [["nausea, at night"], ["b c", "d"], []]
    posts = [{"text": f"t{n}", "keyphrases": k, "split": "train"} for n, k in enumerate(labels)]
    data = jsonl("posts.jsonl", [*posts, {"text": "x", "keyphrases": []}])
    sent = harness.messages(name, data=data, output=output)
    answers = [
        list(harness.parse_reply(m.content).keyphrases) for m in sent if m.role == "assistant"
    ]
    assert ["b c", "d"] in answers and [] in answers and len(answers) == 3


def test_a_users_file_extends_a_built_in_and_includes_a_neighbour():
    write("mine/rules.jinja", "No adjectives.")
    source = '{% extends "few-shot" %}{% block guidance %}{% include "rules.jinja" %}{% endblock %}'
    sent = harness.messages(write("mine/few-shot.jinja", source))
    assert "No adjectives.\n" in sent[0].content
    assert sent[1:] == harness.messages("few-shot")[1:]


def test_prompts_shows_exactly_what_run_sends(cli, server):
    data = ["--data", shouting_posts(12), "--seed", 5, "--limit", 1]
    cli("run", *data, "--prompt", "few-shot", "--model", "direct/toy", "--api-base", server.url)
    shown = cli("prompts", "few-shot", *data, "--json").json
    assert shown["messages"] == server.seen[0].body["messages"]
    assert "few-shot-chain-of-thought" in cli("prompts").stdout


def test_repeats_draw_new_examples_and_posts_share_a_prefix(server):
    train = jsonl("train.jsonl", [{"text": word, "keyphrases": [word]} for word in WORDS[100:]])
    options = {"train": train, "models": "direct/toy", "api_base": server.url, "repeats": 3}
    run = harness.run(data=shouting_posts(4), prompts=["few-shot", "basic"], **options)
    prefixes = {json.dumps(seen.body["messages"][:-1]) for seen in server.seen}
    assert (len(prefixes), len(server.seen)) == (3 + 1, 3 * 4 + 4)
    assert [(s.draws, s.f1_sd) for s in run.summary.scores[:2]] == [(3, 0), (1, None)]
    harness.run(data="posts.jsonl", prompts="few-shot", limit=2, **options)
    assert len(server.seen) == 16  # the limit left the draws as they were


def test_at_most_one_example_is_empty():
    pool = [Post(id=w, text=w, keyphrases=[w] if n < 3 else []) for n, w in enumerate(WORDS)]
    for seed in "abcde":
        [chosen] = RandomExamples(pool, 3, seed).choose([Post(id="x", text="x")])
        assert len(chosen) == 3 and sum(not post.gold for post in chosen) <= 1
