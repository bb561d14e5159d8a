"""The `direct/` and `openai/` routes against a real llama-server, with SmolLM2-135M."""

import json
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.request import urlopen

import pytest

import harness
from harness.llm.transports import weights
from tests.conftest import ROOT
from tests.support.files import jsonl, until, write

PROGRAM = shutil.which("llama-server", path=ROOT / ".venv-llama/bin") or shutil.which(
    "llama-server"
)
PATIENCE = 300  # seconds, for a busy machine
POST = "Day three without methadone and the insomnia is awful."

pytestmark = [
    pytest.mark.skipif(not PROGRAM, reason="llama-server is not installed: run `make llama`"),
    pytest.mark.xdist_group("llama-server"),
]


class LlamaServer:
    """It has one slot and one thread, and starts again at the same address."""

    def __init__(self, gguf):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self._log = gguf.with_suffix(".log")
        options = f"--host 127.0.0.1 --port {port} --ctx-size 1024 --parallel 1 --threads 1"
        self._command = [PROGRAM, "--model", gguf, *options.split()]

    def start(self):
        with self._log.open("w") as log:
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log)
        until(self._ready, PATIENCE)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def _ready(self):
        assert self._process.poll() is None, self._log.read_text()
        with suppress(OSError), urlopen(f"{self.url}/health", timeout=PATIENCE):
            return True
        time.sleep(0.05)
        return False


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_HOME", str(tmp_path_factory.mktemp("models")))
        server = LlamaServer(weights.find("local/HuggingFaceTB/SmolLM2-135M-Instruct").path)
    try:
        server.start()
        yield server
    finally:
        server.kill()


@pytest.fixture(params=["direct/smol", "openai/smol"])
def run(request, llama):
    """Gives each post's prediction. The prompt mentions neither JSON nor the labels.

    It asks for a label, because so small a model may go on listing phrases for ever.
    """
    prompt = write("plain.jinja", "What is this post about? {{ post.text }}")
    schema = write("schema.yaml", "labels: {sleep: Sleep, cost: Money}")

    def predictions(texts, **params):
        data = jsonl("posts.jsonl", ({"text": text, "topic": "sleep"} for text in texts))
        model = {"model": request.param, "api_base": f"{llama.url}/v1", "params": params}
        task = {"data": data, "label": "topic", "schema": schema, "prompts": prompt}
        finished = harness.run(**task, models=[model], timeout=PATIENCE)
        [[draw]] = finished.predictions.values()
        return draw

    return predictions


def cached_replies():
    with harness.Cache() as cache:
        return sum(1 for _ in cache.replies())


def test_the_schema_alone_makes_the_reply_json(run):
    [prediction] = run([POST])
    [call] = prediction.calls
    assert [message.content for message in call.messages] == [f"What is this post about? {POST}"]
    assert (prediction.status, call.reply.changed) == ("ok", {})
    # The server's grammar allows a code fence around the object.
    answer = json.loads(call.reply.text.strip("`\n ").removeprefix("json"))
    assert answer in ({"answer": "sleep"}, {"answer": "cost"})
    assert call.reply.input_tokens > len(POST.split())


def test_a_prompt_that_is_too_long_leaves_the_other_posts_as_they_were(run):
    too_long, fitting = run([POST * 200, POST])
    assert (too_long.status, fitting.status) == ("too_long", "ok")
    assert fitting.calls[0].reply.changed == {}


def test_a_reply_that_the_users_cap_cuts_is_truncated_and_kept(run):
    [prediction] = run([POST], max_tokens=3)
    reply = prediction.calls[0].reply
    assert (prediction.status, reply.output_tokens) == ("truncated", 3)
    assert cached_replies() == 1


def test_a_restart_in_mid_run_fails_no_post(run, llama):
    texts = [f"Night {number}: {POST}" for number in range(8)]
    assert cached_replies() == 0
    with ThreadPoolExecutor(1) as background:
        running = background.submit(run, texts)
        until(lambda: running.done() or cached_replies(), PATIENCE)
        llama.kill()
        time.sleep(1)  # so that calls meet a closed port, and then a server that is loading
        answered_before = cached_replies()
        llama.start()
        predictions = running.result()
    assert 0 < answered_before < len(texts) == cached_replies()
    assert {prediction.status for prediction in predictions} == {"ok"}
