"""Each route, against a server that answers and fails in that provider's own format."""

import socket

import pytest

import harness
from tests.support.files import jsonl, shouting_posts
from tests.support.server import Answer, Raw, capitals, error

OPENAI, DIRECT, ANTHROPIC = "openai/gpt-4o", "direct/toy", "anthropic/claude-sonnet-4-5"
GEMINI, OLLAMA = "gemini/gemini-2.5-flash", "ollama_chat/llama3"
ROUTES = [OPENAI, DIRECT, ANTHROPIC, GEMINI, OLLAMA, "ollama/llama3"]


def anthropic(status, kind, message):
    return Raw(status, {"type": "error", "error": {"type": kind, "message": message}})


def gemini(status, kind, message, *details):
    fields = {"code": status, "message": message, "status": kind, "details": list(details)}
    return Raw(status, {"error": fields})


def run(server, model, posts=3, **options):
    data = options.pop("data", None) or shouting_posts(posts)
    return harness.run(data=data, models=[model], api_base=server.url, **options).summary


@pytest.mark.parametrize("model", ROUTES)
def test_every_route_is_asked_for_the_same_thing(server, model):
    result = run(server, model)
    assert result.scores[0].f1 == pytest.approx(2 / 3)
    assert (result.systems[0].input_tokens, result.systems[0].output_tokens) == (300, 30)
    assert len(server.seen) == 3 and not server.strays
    body = server.seen[0].body
    settings = body.get("generationConfig") or body.get("options") or body
    caps = {settings.get(name) for name in ("max_tokens", "max_output_tokens", "num_predict")}
    assert settings["temperature"] == 0 and 4096 in caps
    assert "'required': ['keyphrases']" in str(body)


@pytest.mark.parametrize("model", ROUTES)
def test_a_reply_cut_at_the_cap_keeps_its_whole_phrases(server, model):
    server.script = lambda seen: Answer('{"keyphrases": ["quietly", "ba', "length")
    result = run(server, model)
    assert result.systems[0].statuses == {"truncated": 3}
    assert (result.scores[0].hits, result.scores[0].spurious) == (3, 0)


REFUSAL = {"role": "assistant", "content": None, "refusal": "No."}
OWN_DOING = [
    (OPENAI, "too_long", error(400, "This model's maximum context length is 128000 tokens.", code="context_length_exceeded")),
    (DIRECT, "too_long", error(400, "the request exceeds the available context size")),
    (ANTHROPIC, "too_long", anthropic(400, "invalid_request_error", "prompt is too long: 215000 tokens > 200000 maximum")),
    (GEMINI, "too_long", gemini(400, "INVALID_ARGUMENT", "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).")),
    (OLLAMA, "too_long", Raw(400, {"error": "the input length exceeds the context length"})),
    (OPENAI, "refused", Raw(200, {"choices": [{"message": REFUSAL, "finish_reason": "stop"}]})),
    (DIRECT, "refused", Raw(200, {"choices": [{"message": REFUSAL, "finish_reason": "stop"}]})),
    (OPENAI, "refused", error(400, "Filtered by the content management policy.", code="content_filter")),
    (ANTHROPIC, "refused", Answer("", "content_filter")),
    (GEMINI, "refused", Answer("", "content_filter")),
    (GEMINI, "refused", Raw(200, {"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": {"promptTokenCount": 4}})),
]  # fmt: skip


@pytest.mark.parametrize(("model", "status", "response"), OWN_DOING)
def test_outcomes_that_count_against_the_system_are_cached(server, model, status, response):
    server.script = lambda seen: response if "post 0" in seen.last else capitals(seen)
    for _ in range(2):
        result = run(server, model)
        assert result.complete and result.systems[0].statuses == {"ok": 2, status: 1}
    assert len(server.seen) == 3


DAILY = {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}
STOPS = [
    (OPENAI, "OPENAI_API_KEY", error(401, "Incorrect API key provided.", code="invalid_api_key")),
    (OPENAI, "not found", error(404, "The model does not exist.", code="model_not_found")),
    (OPENAI, "quota", error(429, "You exceeded your current quota.", code="insufficient_quota")),
    (DIRECT, "DIRECT_API_KEY", Raw(401, {"error": "Unauthorized"})),
    (DIRECT, "quota", error(429, "Slow down.", {"Retry-After": "86400"})),
    (ANTHROPIC, "ANTHROPIC_API_KEY", anthropic(401, "authentication_error", "invalid x-api-key")),
    (ANTHROPIC, "not found", anthropic(404, "not_found_error", "model: claude")),
    (ANTHROPIC, "quota", anthropic(400, "invalid_request_error", "Your credit balance is too low.")),
    (GEMINI, "GEMINI_API_KEY", gemini(400, "INVALID_ARGUMENT", "API key not valid.")),
    (GEMINI, "not found", gemini(404, "NOT_FOUND", "models/x is not found")),
    (GEMINI, "quota", gemini(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", DAILY)),
    (OLLAMA, "not found", Raw(404, {"error": "model 'llama3' not found"})),
]  # fmt: skip


@pytest.mark.parametrize(("model", "said", "response"), STOPS)
def test_a_hopeless_model_stops_after_one_call_and_the_others_finish(
    servers, capsys, model, said, response
):
    bad, good = servers(lambda seen: response), servers()
    models = [{"model": model, "api_base": bad.url}, {"model": "direct/ok", "api_base": good.url}]
    result = harness.run(data=shouting_posts(20), models=models).summary
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith(f"{model} stopped: ") and said in line
    assert len(bad.seen) == 1 and not result.complete
    assert [each.statuses for each in result.systems] == [{"failed": 20}, {"ok": 20}]
    assert result.scores[0].f1 == pytest.approx(2 / 3)


TRANSIENT = [
    (OPENAI, error(429, "Rate limit reached.", {"retry-after-ms": "10"})),
    (OPENAI, error(200, "Upstream error.")),
    (OPENAI, Answer('{"keyphrases": ["ha', "error")),
    (DIRECT, Answer('{"keyphrases": ["ha', "abort")),
    (DIRECT, error(500, "Context size has been exceeded.")),
    (DIRECT, Raw(200, {"choices": [{"message": {"content": None}}]})),
    (OPENAI, Raw(200, {"choices": [{"message": {"role": "assistant", "content": None}}]})),
    (DIRECT, Raw(200, "<html>Sign in</html>")),
    (ANTHROPIC, anthropic(529, "overloaded_error", "Overloaded")),
    (ANTHROPIC, anthropic(200, "api_error", "Internal")),
    (GEMINI, gemini(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", {"retryDelay": "0.01s"})),
    (GEMINI, gemini(503, "UNAVAILABLE", "The model is overloaded.")),
    (OLLAMA, Raw(503, {"error": "server busy"})),
    ("ollama/llama3", Raw(200, {"error": "runner stopped"})),
]  # fmt: skip


@pytest.mark.parametrize(("model", "response"), TRANSIENT)
def test_a_passing_error_is_retried_by_one_layer_only(server, model, response):
    server.script = lambda seen: response if seen.number == 0 else capitals(seen)
    assert run(server, model).systems[0].statuses == {"ok": 3}
    assert len(server.seen) == 4


@pytest.mark.parametrize("model", [OPENAI, DIRECT, ANTHROPIC, GEMINI, OLLAMA])
def test_a_dead_endpoint_stops_the_model(cli, model):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        result = cli(
            "run", "--data", shouting_posts(50), "--model", model, "--api-base", url, status=3
        )
    assert f"cannot be reached (no connection to {url})" in result.stderr


@pytest.mark.parametrize("model", [OPENAI, DIRECT])
@pytest.mark.parametrize(
    ("setting", "message", "changed"),
    [
        ("temperature", "Unsupported value: 'temperature' does not support 0.", {"temperature": None}),
        ("response_format", "'response_format' of type 'json_schema' is not supported.", {"response_format": None}),
        ("max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead.", {"max_tokens": None, "max_completion_tokens": 4096}),
    ],
)  # fmt: skip
def test_a_rejected_setting_is_changed_and_recorded(server, model, setting, message, changed):
    server.script = lambda seen: error(400, message) if setting in seen.body else capitals(seen)
    for _ in range(2):
        result = run(server, model)
        assert result.systems[0].changed == changed and "rejected" in result.notes[0]
    assert len(server.seen) == 1 + 3


def test_a_reasoning_model_runs_without_temperature(server, cli):
    command = ["run", "--data", shouting_posts(2), "--model", "openai/o3", "--api-base", server.url]
    assert "ran with no temperature" in cli(*command).stderr
    assert ["temperature" in seen.body for seen in server.seen] == [False, False]


def test_a_roomy_cap_does_not_make_a_short_post_too_long(server):
    message = (
        "This model's maximum context length is 4096 tokens. However, you requested 4200 tokens "
        "(104 in the messages, 4096 in the completion)."
    )
    server.script = lambda s: error(400, message) if s.body["max_tokens"] > 3992 else capitals(s)
    [usage] = run(server, DIRECT).systems
    assert (usage.statuses, usage.changed) == ({"ok": 3}, {"max_tokens": 2048})


@pytest.mark.parametrize(
    ("model", "counted"), [(OLLAMA, 8192), (OLLAMA, 4098), ("ollama/llama3", 8191), (DIRECT, 4096)]
)
def test_a_prompt_that_the_server_cut_is_too_long(server, model, counted):
    server.script = lambda s: Answer("[]", input_tokens=min(counted, len(s.last.split()) + 90))
    posts = [{"text": "word " * size, "keyphrases": []} for size in (9000, 3000)]
    [usage] = run(server, model, data=jsonl("long.jsonl", posts)).systems
    assert usage.statuses == {"too_long": 1, "ok": 1}
    if "ollama" in model:
        body = server.seen[0].body
        assert (body["options"]["num_ctx"], body["truncate"]) == (8192, False)


def test_plain_text_on_request(server):
    server.script = lambda seen: Answer("Keyphrases: quietly")
    assert run(server, OPENAI, output="text").scores[0].hits == 3
    assert "response_format" not in server.seen[0].body and "JSON" not in str(server.seen[0].body)


def test_direct_sends_no_other_providers_key(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    assert run(server, DIRECT).complete and "Authorization" not in server.seen[0].headers


@pytest.mark.parametrize("model", ROUTES)
def test_no_redirect_is_followed(servers, model):
    elsewhere = servers()
    moved = servers(lambda seen: Raw(307, "", {"Location": f"{elsewhere.url}/chat/completions"}))
    assert not run(moved, model).complete and not elsewhere.seen


@pytest.mark.parametrize(
    "message",
    [
        {"content": [{"type": "text", "text": '["quietly"]'}]},
        {"content": None, "reasoning_content": 'Half \ud83d an emoji.\n["quietly"]'},
    ],
)
def test_an_answer_in_an_unusual_place_is_kept(server, message):
    server.script = lambda seen: Raw(
        200, {"choices": [{"message": message, "finish_reason": "stop"}]}
    )
    assert run(server, DIRECT).scores[0].hits == 3


@pytest.mark.parametrize(
    "response", [Raw(403, "<html>Blocked</html>"), error(400, "Bad: 8mg per day")]
)
def test_trouble_with_one_post_does_not_stop_the_model(server, response):
    server.script = lambda seen: response if "post 1" in seen.last else capitals(seen)
    assert run(server, DIRECT, posts=5, concurrency=1).systems[0].statuses == {"ok": 4, "failed": 1}
