"""The generator, on tiny models with random weights that are trained in a second or two."""

import json
import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import InputError, Post
from harness.systems.generator.system import Generator
from tests.support.files import jsonl, read_jsonl, write

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TOPICS = {"bread": "baking", "knife": "equipment"}
PLACES = ["car", "box", "bag", "garden", "house", "shop", "room", "boat", "van", "hall"]
VOCABULARY = ["<pad>", "</s>", "<unk>", "<s>", ";", "a", "the", "in", "my", "is", "."]
VOCABULARY += [*TOPICS, *TOPICS.values(), *PLACES]


def save_checkpoint(folder, model, template):
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    ids = {word: number for number, word in enumerate(VOCABULARY)}
    tokenizer = Tokenizer(models.WordLevel(ids, unk_token="<unk>"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    special = [(token, ids[token]) for token in ("<s>", "</s>")]
    tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=special)
    names = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "bos_token": "<s>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names).save_pretrained(
        folder
    )
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    torch.manual_seed(0)
    sizes = {"d_model": 64, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(vocab_size=len(VOCABULARY), decoder_start_token_id=0, **sizes)
    model = transformers.T5ForConditionalGeneration(config)
    return save_checkpoint(tmp_path_factory.mktemp("t5"), model, "$A </s>")


def new_bart():
    """As in a real BART, the end token starts the output, and the settings are a summariser's."""
    torch.manual_seed(0)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    config = transformers.BartConfig(
        **{f"{part}_{k}": size for part in ("encoder", "decoder") for k, size in sizes.items()},
        pad_token_id=0,
        eos_token_id=1,
        bos_token_id=3,
        decoder_start_token_id=1,
        vocab_size=len(VOCABULARY),
        d_model=32,
        init_std=0.2,
    )
    model = transformers.BartForConditionalGeneration(config)
    model.generation_config.update(forced_bos_token_id=3, min_length=30, num_beams=4)
    return model


def rows(places=PLACES[:8], **fields):
    """Each post's keyphrases are a word that it has, and a topic that it lacks."""
    return [
        {"id": f"{thing}-{place}", "text": f"The {thing} is in my {place}."}
        | {"keyphrases": [thing, topic]}
        | fields
        for (thing, topic), place in product(TOPICS.items(), places)
    ]


def study():
    return jsonl("posts.jsonl", rows(split="train") + rows(PLACES[8:], split="test"))


def spec(checkpoint, options, epochs=60):
    return f"generator:checkpoint={checkpoint},epochs={epochs},rate=0.02,beams=3,{options}"


def run(baseline, data=None, **settings):
    return harness.run(data=data or study(), baselines=baseline, resamples=100, **settings)


def answers(results):
    [[predictions]] = results.predictions.values()
    return [sorted(prediction.answer) for prediction in predictions]


EXPECTED = [["baking", "bread"]] * 2 + [["equipment", "knife"]] * 2


@pytest.fixture
def learnt(monkeypatch):
    """The examples of each training, which is skipped, as is the writing."""
    trainings = []

    def train(self, context, seed):
        trainings.append({post.text: post.gold for post in (*context.train, *context.dev)})
        return {}

    monkeypatch.setattr(Generator, "train", train)
    monkeypatch.setattr(Generator, "_write", lambda _, texts: [([], [])] * len(texts))
    return trainings


def test_it_learns_absent_phrases_from_gold_and_is_trained_once(t5, cli, monkeypatch):
    baseline = spec(t5, "labels=gold")
    assert answers(run(baseline, out="first")) == EXPECTED
    monkeypatch.setattr(Generator, "train", lambda *_: pytest.fail("It was trained again."))
    new = jsonl("new.jsonl", [{"text": "The knife is in my bag ."}, {"text": "😀"}])
    cli("extract", new, "--run", "first", "--out", "phrases.jsonl")
    extracted = [sorted(line["keyphrases"]) for line in read_jsonl("phrases.jsonl")]
    assert extracted == [["equipment", "knife"], []]

    assert answers(run(baseline.replace("beams=3", "beams=0"))) == EXPECTED
    monkeypatch.setattr(Generator, "_write", lambda *_: pytest.fail("The answers were not kept."))
    write("experiment.yaml", json.dumps({"data": "posts.jsonl", "systems": [baseline]}))
    assert answers(harness.run("experiment.yaml", resamples=100)) == EXPECTED


def test_it_learns_from_a_language_model_s_extraction(t5, cli, server):
    """The test server's model answers with a post's words in capitals, which here may be none."""
    texts = [f"The {thing} is in my {place}." for thing in ("BREAD", "knife") for place in PLACES]
    unlabelled = jsonl("unlabelled.jsonl", ({"text": text} for text in texts))
    model = ["--model", "direct/teacher", "--api-base", server.url]
    cli("extract", unlabelled, *model, "--out", "llm.jsonl")
    new = jsonl(
        "new.jsonl", [{"text": "The bread is in a van."}, {"text": "The knife is in a van."}]
    )
    cli("extract", new, "--baseline", spec(t5, "labels=llm.jsonl", 20), "--out", "phrases.jsonl")
    assert [line["keyphrases"] for line in read_jsonl("phrases.jsonl")] == [["bread"], []]


def test_keybart_is_a_checkpoint_that_is_used_as_it_is(monkeypatch):
    keybart = harness.baseline("keybart")
    assert (keybart.checkpoint, keybart.labels) == ("bloomberg/KeyBART", "none")
    model = new_bart()
    save_checkpoint("random", model, "<s> $A </s>")
    assert answers(run(spec("random", "labels=gold"))) == EXPECTED

    with np.load(next(Path("home").rglob("*.npz"))) as saved:
        model.load_state_dict({name: torch.tensor(saved[name]) for name in saved}, strict=False)
    save_checkpoint("trained", model, "<s> $A </s>")
    monkeypatch.setattr(Generator, "train", lambda *_: pytest.fail("It was trained."))
    assert answers(run("keybart:checkpoint=trained,beams=2")) == EXPECTED


def test_a_model_that_writes_no_list_has_not_answered():
    model = new_bart()
    model.final_logits_bias[0, VOCABULARY.index("the")] = 100
    save_checkpoint("rambler", model, "<s> $A </s>")
    system = harness.fit("keybart:checkpoint=rambler,beams=0", study())
    predictions = system.predict([Post(id="1", text="The bread."), Post(id="2")])
    assert [prediction.status for prediction in predictions] == ["truncated", "ok"]


def test_the_seed_alone_decides_the_model_and_no_post_changes_another_s_answer(t5):
    def fitted(cache, seed):
        return harness.fit(spec(t5, "labels=bank", 3), study(), cache=cache, seed=seed)

    def weights(cache):
        with np.load(next(Path(cache, "models").iterdir())) as saved:
            return np.concatenate([saved[name].ravel() for name in saved])

    together, alone, _ = fitted("a", 0), fitted("b", 0), fitted("c", 1)
    assert np.array_equal(weights("a"), weights("b"))
    assert not np.array_equal(weights("a"), weights("c"))
    posts = [Post(id=str(n), text="The bread is in my car. " * n) for n in (1, 25, 2)]
    predictions = together.predict(posts)
    assert any(prediction.keyphrases for prediction in predictions)
    alone = pickle.loads(pickle.dumps(alone))
    assert predictions == [alone.predict([post])[0] for post in posts]


def test_a_long_post_is_read_in_windows(t5):
    system = harness.fit(spec(t5, "labels=gold,window=16"), study())
    text = "The bread is in my car. " * 2 + "The knife is in my box. " * 2
    [prediction] = system.predict([Post(id="1", text=text)])
    assert sorted(prediction.answer) == ["baking", "bread", "equipment", "knife"]

    post = Post(id="1", text=text, keyphrases=["Bread", "knife", "baking"])
    [(window, phrases)] = system._examples(system._network, [post])
    assert (len(window), phrases) == (15, ["bread", "baking"])


def test_a_list_cannot_loop_and_loses_a_half_written_phrase(t5):
    from harness.systems.generator.network import Network

    def ids(text):
        return list(map(VOCABULARY.index, text.split()))

    network = Network(str(t5), 16)
    assert network._phrases(ids("bread ; ; bread knife </s> <pad>")) == ["bread", "bread knife"]
    assert network._phrases(ids("bread ; bread")) == ["bread"]
    written = [
        "</s> <s> car ; box ; car ;",
        "<pad> car ; box ; car box ;",
        "<pad> car ; car ; a a a",
    ]
    scores = torch.zeros(3, len(VOCABULARY))
    scores = network._without_loops(torch.tensor(list(map(ids, written))), scores)
    assert scores.isinf().nonzero().tolist() == [[0, *ids("car")]]


def test_gold_is_cross_fitted_without_a_training_split(t5, learnt):
    run(spec(t5, "labels=gold"), jsonl("posts.jsonl", rows(PLACES)))
    assert len(learnt) == 5
    assert all(sum(row["text"] not in fold for fold in learnt) == 1 for row in rows(PLACES))


def test_pseudo_labels_do_not_depend_on_anyone_s_labels(t5, learnt):
    baseline = spec(t5, "labels=retrieval")
    results = run(baseline, jsonl("posts.jsonl", rows()))
    run(baseline, jsonl("posts.jsonl", rows(keyphrases=["other"])))
    [examples] = learnt
    assert not {"baking", "equipment"} & {phrase for gold in examples.values() for phrase in gold}
    assert results.manifest.systems[baseline].settings()["held_out_texts"] == 16


def test_an_extraction_uses_the_model_that_its_run_scored(t5, learnt):
    results = run(spec(t5, "labels=bank"))
    harness.extract(jsonl("new.jsonl", [{"text": "The soup."}]), "phrases.jsonl", run=results)
    assert len(learnt) == 1


def test_a_file_s_answers_for_scored_posts_their_copies_and_test_posts_are_not_learnt(t5, learnt):
    dev, test = rows(["van"], split="dev"), rows(["hall"], split="test")
    repost = {"id": "repost", "text": "[x-post] the bread is in my van!", "keyphrases": ["baking"]}
    unanswered = [
        {"id": "failed", "text": "The soup.", "keyphrases": None, "status": "failed"},
        {"id": "cut", "text": "The cake.", "keyphrases": ["ca"], "status": "truncated"},
    ]
    lines = [*rows(["car"]), *dev, *test, repost, *unanswered]
    jsonl("llm.jsonl", ({"system": "llm", "status": "ok"} | line for line in lines))
    run(spec(t5, "labels=llm.jsonl"), jsonl("posts.jsonl", dev + test), limit=1)
    assert learnt == [{row["text"]: row["keyphrases"] for row in rows(["car"])}]


@pytest.mark.parametrize("mark", ["trained_on", "shown_as_example"])
def test_a_teacher_that_saw_a_scored_post_s_labels_is_refused(mark, t5, learnt):
    jsonl("llm.jsonl", rows(**{mark: True}))
    run(spec(t5, "labels=llm.jsonl"))
    jsonl("llm.jsonl", rows(PLACES, **{mark: True}))
    with pytest.raises(InputError, match="had seen the labels"):
        run(spec(t5, "labels=llm.jsonl"))


def test_a_teacher_is_refused_even_if_it_extracted_none_of_the_posts_that_it_learnt_from(
    t5, learnt
):
    corpus = jsonl("corpus.jsonl", rows(["car"]))
    for name, places in [("apart", ["box"]), ("scored", PLACES)]:
        train = jsonl(f"{name}-train.jsonl", rows(places))
        harness.extract(corpus, f"{name}.jsonl", baselines="dictionary", train=train)
    run(spec(t5, "labels=apart.jsonl"))
    with pytest.raises(InputError, match="had seen the labels"):
        run(spec(t5, "labels=scored.jsonl"))


def test_predictions_are_joined_to_posts_by_id(t5, learnt):
    lines = [
        {"id": "bread-car", "system": "b", "keyphrases": ["toast", "further"], "cut": 1},
        {"id": "knife-car", "system": "b", "reply": '{"keyphrases": ["blade"]}'},
        {"id": "knife-box", "system": "b", "keyphrases": None, "status": "failed"},
        {"id": "knife-van", "system": "b", "keyphrases": ["scored"]},
        {"id": "bread-car", "system": "a", "keyphrases": ["other"]},
    ]
    jsonl("predictions.jsonl", lines)
    run(spec(t5, "labels=predictions.jsonl,teacher=b"))
    assert learnt == [{"The bread is in my car.": ["toast"], "The knife is in my car.": ["blade"]}]
    with pytest.raises(InputError, match=r"`teacher`.*: b, a"):
        run(spec(t5, "labels=predictions.jsonl"))
    same_id = jsonl("train.jsonl", [{"id": "knife-van", "text": "A soup.", "keyphrases": []}])
    with pytest.raises(InputError, match="2 posts have that id"):
        run(spec(t5, "labels=predictions.jsonl,teacher=b"), train=same_id)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("labels=title", "neither a source of labels nor a file.*titles"),
        ("labels=", "neither a source of labels nor a file"),
        ("labels=gold,corpus=posts.jsonl", "needs labels=retrieval or labels=bank"),
        ("teacher=llm", "add labels=FILE"),
        ("corpus=missing.jsonl", "missing.jsonl does not exist"),
        ("posts=1", "option posts"),
        ("labels=scored.jsonl", "neither scored nor in a test split"),
        ("labels=russian.jsonl", "cannot write many of the characters"),
    ],
)
def test_mistakes_are_explained(options, message, t5):
    jsonl("scored.jsonl", rows(PLACES[8:]))
    jsonl("russian.jsonl", rows(keyphrases=["хлеб"]))
    with pytest.raises(InputError, match=message):
        run(spec(t5, options))


def test_its_phrases_are_given_themes_and_located_in_each_repeat(t5):
    posts = rows(split="train") + rows(PLACES[8:], split="test")
    for post in posts:
        thing, topic = post["keyphrases"]
        post["keyphrases"] = [{"text": thing, "theme": topic, "start": 4, "end": 9}]
    settings = {"typed": True, "match": "span", "repeats": 2}
    results = run(spec(t5, "labels=gold"), jsonl("posts.jsonl", posts), **settings)
    assert results.summary.scores[0].f1 == 1
    assert len(list(Path("home").rglob("*.npz"))) == 2


def test_it_refuses_to_classify(t5):
    posts = jsonl("posts.jsonl", ({"text": place, "TP": n % 2} for n, place in enumerate(PLACES)))
    with pytest.raises(InputError, match="predicts phrases"):
        run(spec(t5, "labels=bank"), posts, label="TP")


def test_the_methods_section_cites_the_source_of_labels(t5, learnt, cli):
    run(spec(t5, "labels=bank"), out="run")
    cli("report", "run", "--paper", "paper")
    methods = Path("paper/methods.md").read_text()
    assert "Unsupervised deep keyphrase generation" in methods
    assert str(t5.parent) not in methods
