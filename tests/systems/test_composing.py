"""Similar examples, votes, steps and rules, in Python and in an experiment file."""

import json

import pytest

import harness
from harness import Chunked, Dataset, Post, Prediction, Prompted, Refined, Vote
from tests.support.files import WORDS, Fixed, jsonl, shouting_posts, write
from tests.support.server import Answer, capitals, error


def says(*phrases):
    return Answer(json.dumps({"keyphrases": phrases}))


def answers(run):
    return [list(prediction.answer) for prediction in next(iter(run.predictions.values()))[0]]


@pytest.mark.parametrize(
    ("similarity", "asked"), [("lexical", "a stale loaf"), ("embedding", "bakery")]
)
def test_similar_examples_are_the_nearest_and_the_nearest_comes_last(similarity, asked):
    texts = ["tax return forms", "my loaf of bread went stale and hard", "engine oil leak"]
    posts = [{"text": text, "keyphrases": ["x"], "split": "train"} for text in texts]
    data = jsonl("posts.jsonl", [*posts, {"text": asked, "keyphrases": []}])
    sent = harness.messages(
        "few-shot-similar", data=data, examples=2, similarity=similarity, example_words=4
    )
    assert [message.content for message in sent[-3::2]] == ["my loaf of bread ...", asked]
    assert len(sent) == 6


def test_a_vote_keeps_what_enough_members_give_and_ranks_by_votes():
    members = [["tea", "tapers", "dog"], ["Taper", "tea"], ["taper", "cat"]]
    posts = Dataset([Post(id="0", text="x", keyphrases=["taper"])])
    vote = Vote([Fixed(str(n), [answer]) for n, answer in enumerate(members)])
    [[prediction]] = harness.run(data=posts, systems=vote).predictions["vote(0, 1, 2)"]
    assert (prediction.keyphrases, prediction.cut) == (("tapers", "tea", "cat", "dog"), 2)


def test_a_member_with_no_reply_fails_the_vote():
    posts = Dataset([Post(id="0", text="x", keyphrases=["a"])])
    vote = Vote([Fixed("a", [["a"]]), Fixed("b", [Prediction(status="failed")])])
    assert not harness.run(data=posts, systems=vote).complete


class Reading(harness.System):
    """Answers with the words at given places in the post."""

    def __init__(self, name, *places, extra=()):
        self.name, self.places, self.extra = name, places, extra

    def predict(self, posts):
        return [[*self.extra, *(post.text.split()[n] for n in self.places)] for post in posts]


def three_word_posts(gold=lambda n: [WORDS[n]]):
    return Dataset(
        Post(
            id=str(n),
            text=f"{WORDS[n]} {WORDS[n + 100]} {WORDS[n + 200]}",
            keyphrases=gold(n),
            split="train" if n < 80 else "test",
        )
        for n in range(100)
    )


def test_a_fitted_vote_learns_whom_to_trust():
    members = [Reading("right", 0), Reading("wrong", 1), Reading("also wrong", 1, 2)]
    systems = [Vote(members, name="plain"), Vote(members, "fit", name="fitted")]
    assert [
        s.f1 for s in harness.run(data=three_word_posts(), systems=systems).summary.scores[:2]
    ] == [0, 1]


def test_rules_are_fitted_on_training_posts():
    system = Refined(Reading("wordy", 0, 1, 2, extra=["invented"]))
    run = harness.run(data=three_word_posts(), systems=system)
    assert run.summary.scores[0].f1 == 1
    assert (
        run.manifest.systems["refined wordy"].settings().items()
        >= {"cap": 1, "grounded": 0.5}.items()
    )


def test_snapping_to_the_known_labels():
    off = {"cap": None, "grounded": None}
    inner = Reading("loose", extra=["Eggs", "bakking", "volcano"])
    data = three_word_posts(lambda n: ["egg", "baking"])
    for known_only, expected in ((None, ["egg", "baking", "volcano"]), (True, ["egg", "baking"])):
        run = harness.run(data=data, systems=Refined(inner, snap=0.8, known_only=known_only, **off))
        assert answers(run)[0] == expected


def test_self_consistency_samples_are_separate_calls(server):
    server.script = lambda seen: says("steady", f"whim{seen.number}")
    model = harness.Model(model="direct/toy", api_base=server.url)
    for _ in range(2):
        run = harness.run(
            data=shouting_posts(2), systems=harness.self_consistent(Prompted("basic", model), 3)
        )
    assert answers(run) == [["steady"]] * 2
    assert [seen.body["temperature"] for seen in server.seen] == [0.7] * 6


@pytest.fixture
def experiment(server):
    def written(systems):
        train = jsonl("train.jsonl", [{"text": "post says", "keyphrases": ["retrieved"]}])
        head = f"data: {shouting_posts(2)}\ntrain: {train}\nmodels: [direct/toy]\napi_base: {server.url}\n"
        return write("experiment.yaml", f"{head}systems:\n{systems}")

    return written


def test_generate_expand_retrieve_rank(server, experiment):
    def model(seen):
        instructions = seen.body["messages"][0]["content"]
        if "further keyphrases" in instructions:
            return says("expanded")
        if "in order of" in instructions:
            return says("never offered", *seen.last.split("Candidates: ")[1].split("; ")[::-1])
        return capitals(seen)

    server.script = model
    path = experiment("  - {label: four steps, steps: [basic, expand, retrieve, rank]}")
    assert harness.dry_run(path)[0].calls == 6 and not server.seen
    run = harness.run(path)
    assert answers(run)[0] == ["retrieved", "expanded", "baka"]
    assert [(usage.system, usage.calls) for usage in run.summary.systems] == [("four steps", 6)]


def test_the_model_chooses_among_a_baselines_candidates(server, experiment):
    server.script = lambda seen: says("Baka", "invented")
    run = harness.run(experiment("  - steps: [firstphrases, choose]"))
    schema = server.seen[0].body["response_format"]["json_schema"]["schema"]
    assert "baka" in schema["properties"]["keyphrases"]["items"]["enum"]
    assert answers(run) == [["baka"], []]


def test_a_failed_step_fails_the_post_and_calls_no_further(server, experiment):
    server.script = lambda seen: error(400, "No.") if "post 1" in seen.last else capitals(seen)
    run = harness.run(experiment("  - steps: [basic, rank]"))
    assert run.summary.systems[0].statuses == {"ok": 1, "failed": 1}
    assert not any("post 1" in seen.last and "Candidates" in seen.last for seen in server.seen)


def test_long_posts_are_split_at_sentences_and_never_shown_their_own_labels(server):
    text = "ONE two three. " * 10 + "LAST words here."
    posts = [
        {"text": text, "keyphrases": ["secret"]},
        *({"text": w, "keyphrases": [w]} for w in WORDS[:9]),
    ]
    system = Chunked(
        Prompted("few-shot-similar", harness.Model(model="direct/toy", api_base=server.url)), 20
    )
    run = harness.run(data=jsonl("posts.jsonl", posts), systems=system)
    pieces = [seen for seen in server.seen if "three" in seen.last]
    assert [len(seen.last.split()) for seen in pieces] == [18, 15]
    assert answers(run)[0] == ["one", "last"] and not any("secret" in str(s.body) for s in pieces)


@pytest.mark.parametrize(
    ("systems", "message"),
    [
        ("  - {prompt: basic, baseline: tfidf}", "line 6: `systems`: a system has exactly one of"),
        ("  - {vote: [tfidf, basik]}", "Did you mean 'basic'"),
        ("  - {steps: [basic, tfidf]}", "Each step after the first"),
        ("  - {steps: [tfidf, basic]}", "never shows `candidates`"),
        ("  - {prompt: basic, refine: {cpa: 3}}", "Did you mean 'cap'"),
    ],
)
def test_recipe_mistakes(cli, server, experiment, systems, message):
    assert message in cli("run", experiment(systems), status=2).stderr and not server.seen
