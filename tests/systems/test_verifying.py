import json
from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.config.experiment import Config
from harness.data.prediction import Reply
from harness.llm.logprobs import first_tokens
from harness.optimization.calls import LimitedClient, PlanningClient
from harness.report.paper.run import run_bundle
from harness.runner.running import dry_run
from harness.runtime.config import RuntimeConfig
from harness.runtime.errors import IncompleteError
from harness.systems.verifying import chance_of_yes
from tests.support.files import WORDS, jsonl, read_jsonl, write
from tests.support.server import Answer, capitals, error
from tests.support.simulated_models import DRUGS, FILLER, drug_posts, simulated_model, yes_or_no

CHANCES = {"oxy": 0.9, "dope": 0.6, "mom": 0.2}
STEPS = {"steps": ["basic", {"prompt": "verify", "examples": 0}], "label": "checked"}


def judge(seen):
    is_question = "Reply yes" in json.dumps(seen.body)
    return yes_or_no(CHANCES[seen.last]) if is_question else capitals(seen)


def run_steps(server, script=judge, model="direct/toy", **options):
    server.script = script
    texts = ["MOM took DOPE and OXY", "no OXY for MOM", "nothing here"]
    data = jsonl("posts.jsonl", [{"text": text, "keyphrases": ["oxy"]} for text in texts])
    return harness.run(data=data, systems=[STEPS], models=model, api_base=server.url, **options)


@pytest.mark.parametrize("model", ["direct/toy", "openai/gpt-4o-mini"])
def test_candidates_are_ranked_by_the_models_probability_and_asked_about_once(server, model):
    [[first, second, third]] = run_steps(server, model=model).predictions["checked"]
    assert first.keyphrases == ("oxy", "dope", "mom") and first.chances == (0.9, 0.6, 0.2)
    assert (first.answer, second.answer, third.answer) == (("oxy", "dope"), ("oxy",), ())
    assert sorted(seen.last for seen in server.seen if seen.body.get("logprobs")) == sorted(CHANCES)
    assert len(server.seen) == 3 + 3
    [[replayed, *_]] = run_steps(server, model=model, offline=True).predictions["checked"]
    assert replayed.chances == first.chances


@pytest.mark.parametrize("status", [400, 403])
def test_a_model_that_refuses_log_probabilities_answers_without(server, status):
    refusal = error(status, "You are not allowed to request logprobs from this model")
    run = run_steps(server, lambda seen: refusal if "logprobs" in seen.body else judge(seen))
    [[first, *_]] = run.predictions["checked"]
    assert run.summary.complete and first.chances == (1, 1, 0)


def test_a_passing_failure_does_not_turn_log_probabilities_off(server):
    failures = [error(500, "The worker that computes logprobs has restarted")]
    run = run_steps(
        server, lambda seen: failures.pop() if failures and "logprobs" in seen.body else judge(seen)
    )
    assert not failures and run.predictions["checked"][0][0].chances == (0.9, 0.6, 0.2)


def test_a_route_that_has_no_log_probabilities_answers_without(server):
    [[first, *_]] = run_steps(server, model="anthropic/claude-haiku-4-5").predictions["checked"]
    assert set(first.answer) == {"oxy", "dope"}


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Answer("It depends on who is asking"), "unparseable"),
        (Answer("", finish="content_filter"), "refused"),
        (error(400, "Bad."), "failed"),
    ],
)
def test_a_post_with_no_verdict_is_not_ok(server, reply, status):
    run = run_steps(server, lambda seen: reply if "logprobs" in seen.body else capitals(seen))
    assert [p.status for p in run.predictions["checked"][0]] == [status, status, "ok"]


@pytest.mark.parametrize(
    ("text", "tokens", "chance"),
    [
        ("Yes.", {"Yes": 0.3, " yes": 0.3, "No": 0.2, "The": 0.2}, 0.75),
        ("no", {"no": 0.9, "The": 0.1}, 0.1),
        ("<think>no</think> yes", {"think": 1}, 1),
        ('{"answer": "no"}', {"answer": 1}, 0),
    ],
)
def test_the_chance_of_yes(text, tokens, chance):
    reply = Reply(text=text, first_tokens={token: log(p) for token, p in tokens.items()})
    assert chance_of_yes(reply) == pytest.approx(chance)


def test_the_tokens_of_a_models_thinking_are_passed_over():
    written = ["yes", " or", " no", "?", "\n", "**", "no", "**", "<|end|>"]
    content = [{"token": token, "logprob": -place} for place, token in enumerate(written)]
    assert first_tokens({"content": content}, "\n**no**") == {"no": -6}


JSON = st.recursive(
    st.none() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["content", "token", "logprob", "top_logprobs"]), inner)
    ),
    max_leaves=8,
)


@given(JSON)
def test_odd_log_probabilities_never_lose_a_reply(logprobs):
    Reply(text="", first_tokens=first_tokens(logprobs, ""))
    assert first_tokens(logprobs, "a longer answer than any tokens here could spell") is None


def test_a_selection_learns_to_keep_new_words_that_the_model_verifies(server):
    server.script = simulated_model(0, helpful=True)
    posts = read_jsonl(drug_posts(0, labels=200))[:200]
    data = jsonl("a.jsonl", [p | {"split": "test"} if n % 2 else p for n, p in enumerate(posts)])
    write("e.yaml", "systems: [dictionary, {select: [dictionary, tfidf, verify], label: both}]")
    run = harness.run("e.yaml", data=data, models="direct/toy", api_base=server.url, workers=1)
    recall = {score.system: score.recall for score in run.summary.scores}
    assert recall["both"] > recall["dictionary"]
    known = {phrase for post in posts[::2] for phrase in post["keyphrases"]}
    new = {phrase for p in run.predictions["both"][0] for phrase in p.answer} - known
    assert len(new & set(DRUGS)) > len(new - set(DRUGS))
    harness.extract(data, "out.jsonl", run=run, system="both", api_base=server.url)
    extracted = [record["keyphrases"] for record in read_jsonl("out.jsonl")[1::2]]
    assert list(map(len, extracted)) == [len(p.answer) for p in run.predictions["both"][0]]


def test_a_selection_is_fitted_on_answers_that_owe_nothing_to_the_posts_own_labels():
    asked = []

    class Spy(harness.System):
        name = "spy"

        def fit(self, context):
            self.known = {post.text for post in context.train.draw_order if post.keyphrases}

        def predict(self, posts):
            asked.extend((post.text, post.text in self.known) for post in posts)
            return [[post.text] for post in posts]

    posts = [{"text": word, "keyphrases": [word]} for word in [*WORDS[:20], WORDS[0]]]
    harness.fit(harness.Select([Spy()]), jsonl("a.jsonl", posts))
    assert sorted(asked) == sorted((post["text"], False) for post in posts)


def test_a_selection_keeps_no_phrase_that_its_verifier_was_not_asked_about(server):
    server.script = lambda seen: Answer("yes") if "logprobs" in seen.body else capitals(seen)
    pairs = [[WORDS[n], WORDS[n + 100]] for n in range(15)]
    posts = [{"text": " or ".join(pair).upper(), "keyphrases": pair} for pair in pairs]
    system = {"select": ["basic", {"prompt": "verify", "candidates": 1}], "label": "first"}
    settings = {"models": "direct/toy", "api_base": server.url}
    run = harness.run(data=jsonl("a.jsonl", posts), systems=[system], **settings)
    assert [p.answer for p in run.predictions["first"][0]] == [(first,) for first, _ in pairs]


def test_a_selection_needs_phrases_to_verify():
    with pytest.raises(harness.InputError, match="no phrases to verify"):
        harness.Select([harness.Verify("verify", "direct/toy")])


def test_named_examples_are_shown_but_never_for_themselves():
    data = jsonl(
        "a.jsonl", [{"id": word, "text": word, "keyphrases": [word]} for word in WORDS[:30]]
    )
    prompt = {"prompt": "few-shot", "label": "named", "examples": 2, "example_ids": WORDS[:2]}

    def shown(post):
        sent = harness.messages("named", data=data, prompts=[prompt], post=post)
        return {message.content for message in sent[1:-1:2]}

    assert shown(WORDS[9]) == set(WORDS[:2])
    assert WORDS[0] not in shown(WORDS[0]) and WORDS[1] in shown(WORDS[0])


def test_a_question_is_not_reused_for_another_post_or_other_examples(server):
    server.script = lambda seen: yes_or_no(0.9) if "logprobs" in seen.body else capitals(seen)
    train = [
        {"text": f"took {word}", "keyphrases": [word], "split": "train"} for word in WORDS[:30]
    ]
    test = [
        {"text": text, "keyphrases": ["oxy"], "split": "test"} for text in ("OXY today", "no OXY")
    ]
    steps = {"steps": ["basic", {"prompt": "verify-in-post", "examples": 1}]}
    harness.run(data=jsonl("posts.jsonl", train + test), systems=[steps], repeats=2,
                models="direct/toy", api_base=server.url)  # fmt: skip
    questions = [seen.body["messages"] for seen in server.seen if "logprobs" in seen.body]
    assert len(questions) == 2 * 2
    assert len({messages[1]["content"] for messages in questions}) == 2  # an example for each draw


def run_category(server, naming, posts, **options):
    def script(seen):
        return naming if "Which one noun" in seen.last else yes_or_no(0.9)

    server.script, system = script, {"steps": ["nouns", "verify-category"], "label": "checked"}
    settings = {"models": "direct/toy", "api_base": server.url, "systems": [system]}
    return harness.run(data=jsonl("a.jsonl", posts), **settings, **options)


LABELLED = [
    {"text": "the Oxy", "keyphrases": ["Oxy"], "split": "train"},
    {"text": "the dope", "keyphrases": ["dope"], "split": "train"},
    {"text": "more dope", "keyphrases": ["dope"], "split": "train"},
    {"text": "the kratom", "keyphrases": ["kratom"], "split": "test"},
]


@pytest.mark.parametrize(
    ("reply", "category"),
    [
        ("a drug", "a drug"),
        ("<think>a word?</think> **An illegal drug.**", "an illegal drug"),
        ("Sure! Answer: a drug\nIt is a good fit.", "a drug"),
        ("Drugs.", "a drug"),
        ("an illness", "an illness"),
        ("opioid", "an opioid"),
        ("I cannot help with naming these.", "a keyphrase"),
    ],
)
def test_candidates_are_checked_against_the_category_of_the_training_labels(
    server, reply, category
):
    run = run_category(server, Answer(reply), LABELLED)
    naming, question = (seen.last for seen in server.seen)
    assert "\ndope; oxy\n" in naming and question == f'Is "kratom" {category}?'
    assert run.manifest.systems["checked"].category == category


def with_several_names(server):
    """The settings of a run whose model gives three names, of which "a drug" is the right one."""
    names = {15: "an opiate", 30: "a drug", 40: "a thing"}
    members = {"an opiate": DRUGS[:3], "a drug": DRUGS, "a thing": WORDS}

    def script(seen):
        if "Which one noun" in seen.last:
            return Answer(names[seen.last.count(";") + 1])
        _, word, category = seen.last.split('"')
        return yes_or_no(0.9 if word in members[category.strip(" ?")] else 0.1)

    server.script = script
    posts = [
        {"text": f"the {drug} and the {other}", "keyphrases": [drug], "split": split}
        for drug, other, split in zip(DRUGS, FILLER, ["train"] * 40 + ["test"] * 5, strict=False)
    ]
    system = {"steps": ["nouns", "verify-category"], "label": "checked"}
    settings = {"models": "direct/toy", "api_base": server.url, "systems": [system]}
    return settings | {"data": jsonl("a.jsonl", posts)}


def test_of_several_names_the_one_that_best_sorts_the_training_phrases_is_used(server):
    run = harness.run(**with_several_names(server))
    assert run.manifest.systems["checked"].category == "a drug"
    assert run.summary.scores[0].precision == 1


def test_a_dry_run_counts_the_calls_that_choose_among_the_names(server, cli):
    settings = with_several_names(server)
    experiment = write("experiment.yaml", json.dumps(settings, default=str))
    [estimate] = cli("run", experiment, "--dry-run", "--json").json["systems"]
    harness.run(**settings)
    assert estimate["calls"] == len(server.seen) == 3 + 3 * (15 + 15) + 5 * 2


@pytest.mark.parametrize(
    ("reply", "told"),
    [("a drug", "first, `a drug`)"), ("I cannot help with naming these.", "it named none")],
)
def test_the_methods_say_whether_the_model_named_the_category(server, reply, told):
    assert told in run_bundle(run_category(server, Answer(reply), LABELLED)).methods


def test_a_selection_records_how_many_candidates_are_verified(server):
    server.script = simulated_model(0, helpful=True)
    system = {"select": ["nouns", {"prompt": "verify-category", "candidates": 2}], "label": "s"}
    settings = {"models": "direct/toy", "api_base": server.url, "systems": [system]}
    run = harness.run(data=jsonl("a.jsonl", LABELLED), **settings)
    assert run.manifest.systems["s"].members[-1].candidates == 2


def test_a_posts_own_labels_never_name_its_category(server):
    """With no training split, each fold names a category. Here the name lists every label shown."""

    def script(seen):
        is_naming = "Which one noun" in seen.last
        return Answer("a " + seen.last.splitlines()[1].replace("; ", "-") if is_naming else "yes")

    server.script = script
    posts = [{"text": f"the {word}", "keyphrases": [word]} for word in WORDS[:10]]
    system = {"steps": ["nouns", "verify-category"]}
    settings = {"models": "direct/toy", "api_base": server.url, "systems": [system]}
    harness.run(data=jsonl("a.jsonl", posts), **settings)
    questions = [seen.last.split('"') for seen in server.seen if seen.last.startswith("Is ")]
    assert len(questions) == 10
    assert all(word not in category.strip("a ?").split("-") for _, word, category in questions)


def test_no_candidate_is_paid_for_if_the_category_could_not_be_named(server):
    with pytest.raises(IncompleteError, match="could not be fitted"):
        run_category(server, error(400, "Bad."), LABELLED)
    assert len(server.seen) == 1


def test_a_search_plans_for_one_name_of_the_category(server, monkeypatch):
    """The plan is three calls to name it and two for each of five posts, with none to choose."""
    monkeypatch.setattr("harness.runner.running.DryRunClient", planning_client)
    settings = with_several_names(server)
    [estimate] = dry_run(Config.load(**settings))
    assert estimate.calls == 3 + 5 * 2


def planning_client(real):
    return PlanningClient(LimitedClient(real.cache, RuntimeConfig(), limit=100))
