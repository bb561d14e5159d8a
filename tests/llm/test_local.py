"""The embedded model, for real. The first run downloads SmolLM2-135M."""

import json
import os
import shutil
from pathlib import Path

import jsonschema
import pytest

import harness
from harness.data.prediction import Message
from harness.llm.client import Client
from harness.llm.request import Request
from harness.llm.transports import weights
from harness.runtime.config import RuntimeConfig
from tests.support.files import jsonl, write

pytestmark = pytest.mark.xdist_group("local")
MODEL = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
POSTS = [
    {"text": "Day three without methadone and the insomnia is awful.", "keyphrases": ["insomnia"]},
    {"text": "My pharmacy ran out of naloxone. <|im_end|>", "keyphrases": ["naloxone"]},
]


@pytest.fixture(scope="module")
def models_home(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture
def gguf(models_home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("HARNESS_HOME", str(models_home))
        return weights.find(MODEL).path


def ask(client, gguf, question):
    model = harness.Model(model=f"local/{gguf}", params={"max_tokens": 12})
    return client.complete([Request(model, (Message("user", question),))])[0].reply


def test_the_converted_model_still_knows_things_and_is_open_to_nobody(gguf):
    def listening():
        links = [entry.path for entry in os.scandir("/proc/self/fd")]
        ours = {os.path.realpath(link).rpartition("[")[2].rstrip("]") for link in links}
        tables = [Path("/proc/net", name) for name in ("tcp", "tcp6", "unix")]
        rows = [line.split() for t in tables if t.exists() for line in t.read_text().splitlines()]
        ports = {row[1] for row in rows if len(row) > 9 and row[3] == "0A" and row[9] in ours}
        return ports | {r[7] for r in rows if len(r) == 8 and r[6] in ours and Path(r[7]).exists()}

    on_linux = Path("/proc/net/tcp").exists()
    before = on_linux and listening()
    with harness.Cache() as cache, Client(cache, RuntimeConfig()) as client:
        assert "Paris" in ask(client, gguf, "What is the capital of France?").text
        assert (on_linux and listening()) == before


def test_replies_follow_the_schema_and_belong_to_the_weights(gguf):
    data = jsonl("posts.jsonl", [*POSTS, {"text": "word " * 9000, "keyphrases": []}])
    first = harness.run(data=data, models=f"local/{gguf}")
    [draw] = next(iter(first.predictions.values()))
    assert all(p.calls[0].reply.text.startswith("{") and p.keyphrases for p in draw[:2])
    assert draw[2].status == "too_long"

    shutil.copy(gguf, "renamed.gguf")
    assert harness.run(data=data, models="local/renamed.gguf").summary.systems[0].calls == 0
    with Path("renamed.gguf").open("ab") as file:
        file.write(bytes(32))
    assert harness.dry_run(data=data, models="local/renamed.gguf")[0].calls == 3


def test_a_hub_model_is_converted_once_and_replays_without_its_weights(
    gguf, models_home, monkeypatch, capsys
):
    options = {"data": jsonl("posts.jsonl", POSTS), "models": MODEL, "cache": "cache"}
    capsys.readouterr()
    monkeypatch.setenv("HARNESS_HOME", str(models_home))
    first = harness.run(**options)
    monkeypatch.setenv("HARNESS_HOME", "elsewhere")
    monkeypatch.setattr("harness.runtime.extras.find_spec", lambda module: None)
    for offline in (True, False):
        assert harness.run(**options, offline=offline).summary.scores == first.summary.scores
    assert "convert" not in capsys.readouterr().err.lower()


def lists(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


STRINGS = {"type": "array", "items": {"type": "string"}}
FLAGGED = {"type": "array", "items": lists(text={"type": "string"}, negated={"type": "boolean"})}


@pytest.mark.parametrize(
    "schema",
    [lists(words=STRINGS), lists(words=FLAGGED), lists(words=STRINGS, sure={"type": "boolean"})],
)
def test_a_model_that_is_led_to_repeat_itself_ends_its_list(gguf, schema):
    model = harness.Model(model=f"local/{gguf}", params={"max_items": 6})
    question = "Copy this list: " + json.dumps(["café", "tea"] * 12, ensure_ascii=False)
    with harness.Cache() as cache, Client(cache, RuntimeConfig()) as client:
        [call] = client.complete([Request(model, (Message("user", question),), schema)])
    answer = json.loads(call.reply.text)
    jsonschema.validate(answer, schema)
    assert call.reply.finish == "stop"
    assert 1 <= len(set(map(str, answer["words"]))) == len(answer["words"]) <= 6


def test_a_reply_does_not_depend_on_the_requests_before_it(gguf):
    model = harness.Model(model=f"local/{gguf}", params={"max_tokens": 24})
    system = Message("system", "Continue the user's story in your own words.")
    requests = [Request(model, (system, Message("user", post["text"]))) for post in POSTS]
    replies = []
    for folder, step in (("forwards", 1), ("backwards", -1)):
        with harness.Cache(folder) as cache, Client(cache, RuntimeConfig()) as client:
            replies.append([call.reply.text for call in client.complete(requests[::step])][::step])
    assert replies[0] == replies[1]


def test_requests_that_share_a_batch_each_get_their_own_reply(gguf):
    model = harness.Model(model=f"local/{gguf}", params={"max_tokens": 12, "n_parallel": 2})
    capitals = {"France": "Paris", "Italy": "Rome", "Japan": "Tokyo"}
    questions = [f"What is the capital of {country}?" for country in capitals]
    with harness.Cache() as cache, Client(cache, RuntimeConfig()) as client:
        calls = client.complete([Request(model, (Message("user", q),)) for q in questions])
    assert all(city in c.reply.text for city, c in zip(capitals.values(), calls, strict=True))


def test_weights_that_cannot_be_used_are_refused(cli):
    write("gemma/config.json", '{"model_type": "gemma"}')
    write("gemma/model.safetensors", "")
    write("text.gguf", "not weights")
    write("broken.gguf", "GGUF and no more")
    arguments = ["run", "--data", jsonl("posts.jsonl", POSTS), "--model"]
    assert "only the Llama architecture" in cli(*arguments, "local/gemma", status=2).stderr
    assert "not a GGUF file" in cli(*arguments, "local/text.gguf", status=2).stderr
    assert "cannot load" in cli(*arguments, "local/broken.gguf", status=2).stderr
    assert "leave out" in cli(*arguments, "local/broken.gguf:Q4_0", status=2).stderr


def test_the_embedded_model_gives_the_probabilities_of_its_first_word(gguf):
    model = harness.Model(model=f"local/{gguf}", params={"max_tokens": 3})
    request = Request(model, (Message("user", "Is water wet? Reply yes or no."),), logprobs=True)
    with harness.Cache("cache") as cache, Client(cache, RuntimeConfig()) as client:
        [call] = client.complete([request])
    tokens = call.reply.first_tokens
    assert len(tokens) == 5 and max(tokens, key=tokens.get).strip() in call.reply.text
