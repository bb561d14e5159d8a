"""Each provider's batch API, over HTTP against a loopback server."""

import json
import socket
import time
from dataclasses import dataclass
from hashlib import sha256

import pytest

from harness.llm.batch.backends.base import open_backend
from harness.llm.batch.jobs import BatchJob
from harness.llm.failures import Failure, Kind
from harness.llm.live.completer import open_transport
from harness.llm.model import Model
from harness.runtime import event_loop
from harness.runtime.errors import InputError
from tests.support.batch_servers import AnthropicBatches, AzureBatches, once
from tests.support.server import DROP, Answer, Batches, Raw, Server, capitals, error

pytestmark = pytest.mark.xdist_group("litellm")

KEY = "sk-0123456789abcdef"
APIS = {
    "openai": ("openai/gpt-4o-mini", "/v1", Batches),
    "azure": ("azure/gpt-4o-mini", "", AzureBatches),
    "anthropic": ("anthropic/claude-haiku-4-5", "", AnthropicBatches),
}
SCHEMA = {
    "type": "object",
    "properties": {"keyphrases": {"type": "array", "items": {"type": "string"}}},
    "required": ["keyphrases"],
    "additionalProperties": False,
}
FORMAT = {
    "type": "json_schema",
    "json_schema": {"name": "answer", "strict": True, "schema": SCHEMA},
}
POSTS = ["just a COUGH", 'a "RASH" or FEVER \u2028 é 🤒', "no SLEEP\nagain"]


def only(*names):
    return pytest.mark.parametrize("provider", names, indirect=True)


def key_of(post):
    return sha256(post.encode()).hexdigest()


def asking(post, **settings):
    messages = [{"role": "system", "content": "List them."}, {"role": "user", "content": post}]
    return {"messages": messages, "max_tokens": 50, "response_format": FORMAT, **settings}


def batch_job(file, keys, batch=None):
    fields = {"name": "job", "owner": "out.jsonl", "created": time.time(), "most_usd": 0}
    return BatchJob(file=file, batch=batch, requests={key: {} for key in keys}, **fields)


def with_id(job, batch):
    return job.model_copy(update={"batch": batch})


@dataclass
class Provider:
    name: str
    server: Server
    settings: dict

    @property
    def api(self):
        return self.server.batches

    def backend(self, **settings):
        return open_backend(Model(**self.settings | settings), timeout=60)

    def submit(self, bodies=None, **settings):
        """The submission has no id if the answer that held it was lost."""
        backend = self.backend(**settings)
        bodies = bodies or map(asking, POSTS)
        requests = {
            key_of(body["messages"][-1]["content"]): backend.encode(body) for body in bodies
        }
        submission = batch_job(backend.prepare(requests), requests)
        try:
            return with_id(submission, backend.submit(submission.file, requests).batch)
        except Failure:
            return submission

    def collect(self, submission, **settings):
        """With a new backend, as after a restart."""
        backend = self.backend(**settings)
        status = backend.poll(submission)
        return status, {outcome.key: outcome for outcome in backend.outcomes(submission, status)}


@pytest.fixture(params=APIS)
def provider(request, server, monkeypatch):
    model, path, api = APIS[request.param]
    server.batches = api(server)
    monkeypatch.setenv(f"{request.param.upper()}_API_KEY", KEY)
    monkeypatch.delenv("AZURE_API_VERSION", raising=False)
    return Provider(request.param, server, {"model": model, "api_base": server.url + path})


def test_each_reply_comes_back_under_its_own_key(provider):
    submission = provider.submit()
    status, outcomes = provider.collect(submission)
    assert (status.state, status.expected) == ("completed", 3)
    for post, phrase in zip(POSTS, ["cough", "fever", "sleep"], strict=True):
        _, http_status, body = outcomes[key_of(post)]
        [choice] = body["choices"]
        assert (http_status, choice["finish_reason"]) == (200, "stop")
        assert json.loads(choice["message"]["content"]) == {"keyphrases": [phrase]}
        assert (body["usage"]["prompt_tokens"], body["usage"]["completion_tokens"]) == (100, 10)
    assert provider.api.deleted == []
    provider.backend().clean_up(submission)
    assert len(provider.api.deleted) == 1


@pytest.mark.parametrize(
    ("provider", "model", "settings"),
    [
        ("openai", "openai/gpt-4o-mini", {"seed": 3, "extra_body": {"top_k": 1}}),
        ("openai", "openai/o4-mini", {"reasoning_effort": "low"}),
        ("azure", "azure/our-batch", {"temperature": 0, "api_version": "2024-10-21"}),
        ("azure", "azure/o_series/our-batch", {}),
        ("azure", "azure/gpt5_series/our-batch", {}),
        ("azure", "azure/o4-mini", {"reasoning_effort": "low"}),
        ("azure", "azure/our-batch", {"azure_ad_token": "a-secret-token", "tenant_id": "ours"}),
        ("anthropic", "anthropic/claude-haiku-4-5", {"temperature": 0, "top_k": 4, "stop": ["END"]}),
        ("anthropic", "claude-haiku-4-5", {"thinking": {"type": "enabled", "budget_tokens": 1024}, "max_tokens": 2000}),
        ("anthropic", "anthropic/claude-of-our-own", {"extra_body": {"service_tier": "auto"}}),
    ],
    indirect=["provider"],
)  # fmt: skip
def test_a_batch_holds_what_a_single_call_would_send(provider, model, settings):
    provider.settings["model"] = model
    provider.collect(provider.submit([asking(POSTS[1], **settings)]))
    transport = open_transport(Model(**provider.settings), 60)
    event_loop.wait(transport.send(asking(POSTS[1], **settings)))
    [single], [batched] = provider.server.seen, provider.api.seen
    assert batched.body == single.body
    assert provider.api.headers[0].get("anthropic-beta") == single.headers.get("anthropic-beta")


def test_every_step_sends_the_key_and_the_users_headers(provider):
    provider.settings["params"] = {"extra_headers": {"X-Team": "a"}}
    provider.api.trouble = once("create", DROP)
    submission = provider.submit([asking("a COUGH", **provider.settings["params"])])
    submission = with_id(submission, provider.backend().poll(submission).batch)
    provider.collect(submission)
    provider.backend().clean_up(submission)
    header, value = {
        "openai": ("Authorization", f"Bearer {KEY}"),
        "azure": ("api-key", KEY),
        "anthropic": ("x-api-key", KEY),
    }[provider.name]
    assert {(sent["X-Team"], sent[header]) for sent in provider.api.headers} == {("a", value)}
    assert "extra_headers" not in provider.api.seen[0].body


def test_a_batch_whose_id_was_lost_is_told_from_others_with_the_same_requests(provider):
    provider.submit()
    provider.api.trouble = once("create", DROP)
    lost = provider.submit()
    provider.submit()
    assert lost.batch is None
    assert provider.backend().poll(lost).batch == provider.api.made[1]["id"]


def test_a_batch_that_was_never_made_is_unlisted(provider):
    provider.submit()
    provider.api.trouble = once("create", error(503, "Busy."))
    status = provider.backend().poll(provider.submit())
    assert (status.state, status.batch, status.ended) == ("unlisted", None, False)


def test_a_batch_whose_id_was_lost_is_never_unlisted_while_it_runs(provider):
    provider.api.held = True
    provider.api.trouble = once("create", DROP)
    assert provider.backend().poll(provider.submit()).state == "running"


@only("anthropic")
def test_a_running_batch_of_another_size_or_day_is_not_waited_for(provider):
    provider.api.held = True
    provider.submit()
    provider.api.made[0]["created_at"] = "2024-01-01T00:00:00Z"
    provider.submit([asking("just ONE")])
    provider.api.trouble = once("create", error(503, "Busy."))
    assert provider.backend().poll(provider.submit()).state == "unlisted"


@pytest.mark.parametrize("state", ["expired", "cancelled"])
def test_a_batch_that_ends_early_gives_the_replies_that_it_has(provider, state):
    spelt = "canceled" if (provider.name, state) == ("anthropic", "cancelled") else state
    provider.api.ending = lambda requests: (spelt, requests[:1], None)
    status, outcomes = provider.collect(provider.submit())
    assert (status.state, status.expected) == (state, len(outcomes))
    assert outcomes.pop(key_of(POSTS[0])).status == 200
    assert {outcome.status for outcome in outcomes.values()} <= {503}


@pytest.mark.parametrize(
    ("status", "kind"),
    [(400, "invalid_request_error"), (404, "not_found_error"), (500, "api_error"), (529, "overloaded_error")],
)  # fmt: skip
def test_a_requests_error_comes_with_its_status_and_words(provider, status, kind):
    provider.server.script = lambda seen: (
        error(status, "No.", type=kind) if "COUGH" in seen.last else capitals(seen)
    )
    _, outcomes = provider.collect(provider.submit())
    assert outcomes[key_of(POSTS[0])][1:] == (status, {"error": {"message": "No.", "type": kind}})
    assert outcomes[key_of(POSTS[1])].status == 200


@only("openai", "azure")
@pytest.mark.parametrize(
    ("code", "state"), [("token_limit_exceeded", "queue_full"), ("invalid_url", "failed")]
)
def test_a_batch_that_is_turned_down_says_why(provider, code, state):
    provider.api.ending = lambda requests: ("failed", [], code)
    status, outcomes = provider.collect(provider.submit())
    assert (status.state, status.error, outcomes) == (state, f"{code}: No.", {})


@only("azure")
def test_azure_may_say_at_once_that_its_queue_is_full(provider):
    provider.api.trouble = once("create", error(400, "Too many.", code="token_limit_exceeded"))
    status = provider.backend().submit("file-0", {})
    assert (status.state, status.batch, status.ended) == ("queue_full", None, True)


@only("azure")
def test_azure_is_given_time_to_import_the_file(provider):
    provider.api.import_polls = 2
    assert provider.submit().batch == "batch_0"


@only("azure")
@pytest.mark.parametrize(
    ("path", "params", "sent", "deployment"),
    [
        ("/", {"api_version": "2024-10-21"}, "/openai/files?api-version=2024-10-21", "gpt-4o-mini"),
        ("/openai/v1/", {}, "/openai/v1/files", "gpt-4o-mini"),
        ("", {"api_version": "v1"}, "/openai/v1/files", "gpt-4o-mini"),
        ("/openai/deployments/ours/chat/completions?api-version=2025-04-01-preview", {}, "/openai/files?api-version=2025-04-01-preview", "ours"),
    ],
)  # fmt: skip
def test_azure_takes_each_form_of_its_address(provider, path, params, sent, deployment):
    provider.settings |= {"api_base": provider.server.url + path, "params": params}
    provider.collect(provider.submit())
    assert (str(provider.api.urls[0]), provider.api.seen[0].body["model"]) == (sent, deployment)


@only("azure", "anthropic")
def test_a_token_serves_in_place_of_a_key(provider, monkeypatch):
    monkeypatch.delenv(f"{provider.name.upper()}_API_KEY")
    monkeypatch.setenv(
        "AZURE_AD_TOKEN" if provider.name == "azure" else "ANTHROPIC_AUTH_TOKEN", KEY
    )
    provider.submit()
    assert {sent["Authorization"] for sent in provider.api.headers} == {f"Bearer {KEY}"}


@only("anthropic")
def test_prompt_cache_marks_and_counts_survive(provider):
    bodies = list(map(asking, POSTS))
    marked = [{"type": "text", "text": "List them. " * 500, "cache_control": {"type": "ephemeral"}}]
    for body in bodies:
        body["messages"][0]["content"] = marked
    _, outcomes = provider.collect(provider.submit(bodies))
    assert [seen.body["system"] for seen in provider.api.seen] == [marked] * 3
    usages = [outcomes[key_of(post)].body["usage"] for post in POSTS]
    assert [usage["prompt_tokens"] for usage in usages] == [100, 100, 100]
    assert [usage["cache_creation_input_tokens"] for usage in usages] == [90, 0, 0]
    assert [usage["prompt_tokens_details"]["cached_tokens"] for usage in usages] == [0, 90, 90]


@only("anthropic")
def test_a_schema_that_went_as_a_tool_is_answered_as_text(provider):
    _, outcomes = provider.collect(provider.submit(model="anthropic/claude-of-our-own"))
    assert provider.api.seen[0].body["tools"]
    [choice] = outcomes[key_of(POSTS[0])].body["choices"]
    assert (choice["message"]["content"], choice["finish_reason"]) == (
        '{"keyphrases": ["cough"]}',
        "stop",
    )


@only("anthropic")
def test_a_reply_that_is_cut_while_thinking_says_so(provider):
    usage = {
        "input_tokens": 9,
        "output_tokens": 50,
        "output_tokens_details": {"thinking_tokens": 50},
    }
    message = {
        "content": [{"type": "thinking", "thinking": "Hm"}],
        "stop_reason": "max_tokens",
        "usage": usage,
    }
    provider.server.script = lambda seen: Raw(200, message)
    completion = provider.collect(provider.submit())[1][key_of(POSTS[0])].body
    [choice] = completion["choices"]
    assert choice == {
        "message": {"content": "", "reasoning_content": "Hm"},
        "finish_reason": "length",
    }
    assert completion["usage"]["completion_tokens_details"] == {"reasoning_tokens": 50}


def test_a_reply_that_is_cut_inside_an_emoji_still_arrives(provider):
    provider.server.script = lambda seen: Answer("half \ud83e", finish="length")
    _, outcomes = provider.collect(provider.submit())
    [choice] = outcomes[key_of(POSTS[0])].body["choices"]
    assert (choice["message"]["content"], choice["finish_reason"]) == ("half \ud83e", "length")


def test_a_damaged_line_loses_only_its_own_outcome(provider):
    submission = provider.submit()
    provider.backend().poll(submission)
    files = provider.api.results if provider.name == "anthropic" else provider.api.files
    name = list(files)[-1]
    files[name] = b'[]\n\xff\n{"custom_id": "another"}\n' + files[name][:-20]
    status, outcomes = provider.collect(submission)
    assert (status.expected, outcomes.keys()) == (3, set(map(key_of, POSTS[1:])))


@pytest.mark.parametrize("body", [{}, [], "<html>", {"id": "b"}])
def test_an_answer_of_the_wrong_shape_is_a_failure_that_may_pass(provider, body):
    submission = provider.submit()
    provider.api.trouble = lambda action: Raw(200, body)
    for unsure in (submission, with_id(submission, None)):
        with pytest.raises(Failure) as raised:
            provider.backend().poll(unsure)
        assert raised.value.kind is Kind.TRANSIENT


@pytest.mark.parametrize("action", ["upload", "create", "retrieve", "content"])
def test_no_step_follows_a_redirect(provider, servers, action):
    other = servers()
    redirect = Raw(307, {}, {"Location": f"{other.url}/elsewhere"})
    step = "create" if (provider.name, action) == ("anthropic", "upload") else action
    provider.api.trouble = lambda name: redirect if name in (step, "list") else None
    with pytest.raises(Failure, match="307"):
        provider.collect(provider.submit())
    assert other.strays == []


@only("anthropic")
def test_results_are_not_fetched_from_another_host(provider, servers):
    other = servers()
    other.batches = AnthropicBatches(other)
    provider.api.results_host = other.url
    _, outcomes = provider.collect(provider.submit())
    assert (len(outcomes), other.batches.headers) == (3, [])


@pytest.mark.parametrize("key", [f"{KEY}\nmore", f"{KEY}é"])
def test_a_key_that_cannot_be_sent_is_not_quoted(provider, monkeypatch, key):
    monkeypatch.setenv("OUR_KEY", key)
    with pytest.raises(Failure) as raised:
        provider.backend(api_key_env="OUR_KEY").poll(batch_job("file-0", [], "batch_0"))
    assert raised.value.kind is Kind.KEY
    assert KEY not in str(raised.value)


def test_an_address_that_does_not_answer_is_named_without_its_secrets(provider):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{silent.getsockname()[1]}"
        backend = provider.backend(api_base=f"http://me:{KEY}@{place}/?code={KEY}")
        with pytest.raises(Failure) as raised:
            backend.poll(batch_job("file-0", [], "batch_0"))
    assert (raised.value.kind, str(raised.value)) == (Kind.UNREACHABLE, f"no connection to {place}")


@only("anthropic")
def test_a_setting_that_the_provider_lacks_is_rejected_before_any_call(provider):
    with pytest.raises(Failure, match="seed") as raised:
        provider.backend().encode(asking("a post", seed=1))
    assert raised.value.kind is Kind.REJECTED


@pytest.mark.parametrize(
    ("model", "remedy"),
    [
        ("gemini/gemini-2.5-flash", "Drop --batch"),
        ("openai/gpt-4o-mini", "set OPENAI_API_KEY"),
        ("claude-haiku-4-5", "set ANTHROPIC_API_KEY"),
        ("azure/ours", "pass --api-base"),
    ],
)
def test_what_is_missing_is_named_before_any_call(model, remedy):
    with pytest.raises(InputError, match=remedy):
        open_backend(Model(model=model), timeout=60)
