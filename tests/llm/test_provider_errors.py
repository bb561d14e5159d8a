"""What becomes of a post, and of the other posts, when a provider sends each kind of error."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

import harness
from tests.support.files import read_jsonl, shouting_posts
from tests.support.server import Answer, Raw, capitals, error, for_post

pytestmark = [pytest.mark.xdist_group("litellm"), pytest.mark.filterwarnings("error:Pydantic")]

POSTS = 8


def run(server, model, fields=None, **options):
    options.setdefault("data", shouting_posts(POSTS))
    models = [{"model": model, "api_base": server.url, **(fields or {})}]
    return harness.run(models=models, **options).summary


def has_schema(seen):
    return "'required': ['keyphrases']" in str(seen.body)


def cap(seen):
    return seen.body.get("max_tokens") or seen.body["max_completion_tokens"]


def others(server, post):
    return [seen for seen in server.seen if f"post {post} " not in seen.last]


def after_three(response):
    return lambda seen: response if seen.number >= 3 else capitals(seen)


# Each check below takes a model and a response, and says what the right outcome is.


def is_failed_and_not_cached(server, model, response):
    server.script = after_three(response)
    assert run(server, model).systems[0].statuses == {"ok": 3, "failed": POSTS - 3}
    server.script = capitals
    assert run(server, model).systems[0].statuses == {"ok": POSTS}


def is_waited_out(server, model, response):
    server.script = lambda seen: response if seen.number in (0, 4) else capitals(seen)
    assert run(server, model).systems[0].statuses == {"ok": POSTS}
    assert all(map(has_schema, server.seen))


def is_never_provoked_by_a_quote(server, model, response):
    def script(seen):
        schema = seen.body["response_format"]["json_schema"]["schema"]
        choices = schema["properties"]["keyphrases"]["items"].get("enum", [])
        return response if '"' in "".join(choices) else Answer(json.dumps(phrases(seen)))

    def phrases(seen):
        return ['a 6" needle'] if "post 0 " in seen.last else ["quietly"]

    server.script = script
    [usage] = run(server, model, systems=[{"steps": ["basic", "choose"]}]).systems
    assert (usage.statuses, usage.changed, len(server.seen)) == ({"ok": POSTS}, {}, 2 * POSTS)
    assert sum("'enum'" in str(seen.body) for seen in server.seen) == POSTS - 1


def gives_one_post(status):
    def check(server, model, response):
        for post in (0, 5):  # the first post goes alone, and so is the likeliest to mislead
            server.seen.clear()
            server.script = for_post(post, response)
            [usage] = run(server, model, cache=f"cache-{post}").systems
            assert usage.statuses == {"ok": POSTS - 1, status: 1}
            assert [cap(seen) for seen in others(server, post)] == [4096] * (POSTS - 1)
            assert len({str(seen.body | {"messages": 0}) for seen in others(server, post)}) == 1
            assert all(map(has_schema, others(server, post)))
            if status == "truncated":
                assert min(map(cap, server.seen)) == 4096
            elif status != "too_long":
                assert len(server.seen) == POSTS

    return check


def runs_without_the_schema(server, model, response):
    server.script = lambda seen: response if has_schema(seen) else capitals(seen)
    summary = run(server, model)
    assert summary.complete and "no JSON schema" in summary.notes[0]
    assert len(server.seen) == POSTS + 1


def stops_naming(variable):
    def check(server, model, response):
        server.script = after_three(response)
        summary = run(server, model, concurrency=1)
        assert variable in summary.notes[0] and len(server.seen) == 4

    return check


def leaves_room_for_the_thinking_budget(server, model, response):
    def script(seen):
        fits = cap(seen) > seen.body["thinking"]["budget_tokens"]
        return capitals(seen) if fits else response

    server.script = script
    for params in ({}, {"max_tokens": 4096}, {"max_tokens": 1500}):
        summary = run(server, model, {"params": {"reasoning_effort": "high"} | params})
        assert summary.systems[0].statuses == {"ok": POSTS}
    assert len(server.seen) == (POSTS + 1) + (POSTS + 2)


def is_read_at_once(server, model, response):
    server.script = lambda seen: response
    summary = run(server, model)
    assert summary.systems[0].statuses == {"ok": POSTS} and len(server.seen) == POSTS
    assert summary.scores[0].predicted_per_post == 1


def bills_for_output(tokens):
    def check(server, model, response):
        server.script = lambda seen: response
        fields = {"price": {"input": 0, "output": 1}, "params": {"max_tokens": 100}}
        budget = 5.5 * tokens / 1e6
        for _ in range(2):
            [usage] = run(server, model, fields, budget=budget).systems
            assert usage.output_tokens == tokens * len(server.seen)
            assert 3 <= len(server.seen) <= 5

    return check


def costs(dollars):
    def check(server, model, response):
        server.script = lambda seen: response
        assert run(server, model).spent_usd == pytest.approx(POSTS * dollars)
        priced = run(server, model, {"price": {"input": 99, "output": 99}})
        assert priced.systems[0].cost_usd == pytest.approx(POSTS * dollars)

    return check


def is_given_room_to_think(server, model, response):
    def script(seen):
        thinks_long = int(seen.last.split()[1]) % 2
        return response if thinks_long and cap(seen) < 8000 else capitals(seen)

    server.script = script
    summary = run(server, model)
    assert summary.systems[0].statuses == {"ok": POSTS} and "still thinking" in str(summary.notes)
    assert summary.systems[0].calls == len(server.seen) == POSTS * 1.5
    options = {"models": model, "api_base": server.url}
    assert harness.extract("posts.jsonl", "out.jsonl", **options).calls == 0
    assert all(line["keyphrases"] for line in read_jsonl("out.jsonl"))


SHARED_CHECKS = [
    is_failed_and_not_cached,
    is_waited_out,
    is_never_provoked_by_a_quote,
    gives_one_post("too_long"),
    gives_one_post("truncated"),
    gives_one_post("failed"),
    gives_one_post("refused"),
    gives_one_post("refused"),
    gives_one_post("refused"),
    runs_without_the_schema,
    stops_naming("OPENROUTER_API_KEY"),
    stops_naming("AWS_SESSION_TOKEN"),
    leaves_room_for_the_thinking_budget,
    is_read_at_once,
    bills_for_output(1520),
    costs(9e-05),
    is_given_room_to_think,
]


@pytest.fixture(autouse=True)
def aws_credentials(monkeypatch):
    """With these set, the AWS library looks nowhere else for credentials."""
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "invented-for-this-test")
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.mark.parametrize("line", range(len(SHARED_CHECKS)))
def test_the_reference_cases(shared, server, line):
    case = SimpleNamespace(**read_jsonl(shared / "cases/provider-errors.jsonl")[line])
    SHARED_CHECKS[line](server, case.model, Raw(case.status, case.body))


def completion(message, finish="stop", **usage):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    tokens = {"prompt_tokens": 50, "completion_tokens": 5} | usage
    return Raw(200, {"id": "1", "created": 1, "model": "m", "choices": [choice], "usage": tokens})


def routed(status, message, **fields):
    """An error as OpenRouter passes it on."""
    raw = json.dumps({"error": {"message": message, **fields}})
    return error(status, "Provider returned error", code=status, metadata={"raw": raw})


EMPTY = {"content": "[]"}
PARTS = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": '["cough"]'}]
CLAUDE, ROUTER = "anthropic/claude-haiku-4-5", "openrouter/some/model"
OUR_CASES = [
    (is_failed_and_not_cached, "openai/m", Raw(403, "<p>Denied by our content policy</p>")),
    (is_failed_and_not_cached, "direct/m", Raw(400, "<p>Over the context length of this filter</p>")),
    (is_failed_and_not_cached, "direct/m", Raw(400, "Stopped by the web content filter")),
    (is_failed_and_not_cached, "direct/m", Raw(413, "<h1>Request Entity Too Large</h1>")),
    (is_failed_and_not_cached, "direct/m", Raw(451, "Unavailable here")),
    (is_failed_and_not_cached, "direct/m", error(403, "The firewall's content filter said no.")),
    (is_failed_and_not_cached, "direct/m", Raw(422, {"detail": [{"input": "my context window"}]})),
    (is_waited_out, CLAUDE, error(400, "Schema grammar rate limit reached; wait a minute.")),
    (is_waited_out, "direct/m", Raw(200, "<p>Sign in to pass the content filter</p>")),
    (is_waited_out, "direct/m", error(200, "Slow down.", code=429)),
    (is_waited_out, ROUTER, routed(429, "Busy upstream.")),
    (is_never_provoked_by_a_quote, "direct/m", error(400, "Invalid schema: a quote in a literal.")),
    (gives_one_post("too_long"), "direct/m", error(422, "`inputs` tokens + `max_new_tokens` must be <= 4097.")),
    (gives_one_post("too_long"), "openai/m", error(400, "Too much: lower max_tokens.", code="context_length_exceeded")),
    (gives_one_post("too_long"), ROUTER, routed(400, "No.", code="context_length_exceeded")),
    (gives_one_post("truncated"), "openai/m", error(400, "Stopped, as max_tokens or model output limit was reached.")),
    (gives_one_post("truncated"), "groq/m", error(400, "Bad JSON.", code="json_validate_failed", failed_generation="max completion tokens reached early")),
    (gives_one_post("failed"), "openai/m", error(429, "Request too large for m: reduce the input or output tokens.")),
    (gives_one_post("failed"), "groq/m", error(413, "Over your tokens a minute.", code="rate_limit_exceeded")),
    (gives_one_post("refused"), "direct/m", error(400, "Not suitable.", code="data_inspection_failed")),
    (gives_one_post("refused"), ROUTER, error(403, "m requires moderation. Your input was flagged.", code=403)),
    (gives_one_post("refused"), "groq/m", error(400, "No tool was called.", code="tool_use_failed", failed_generation="I cannot assist with this.")),
    (runs_without_the_schema, ROUTER, routed(400, "response_format is not available here.")),
    (stops_naming("OPENROUTER_API_KEY"), ROUTER, error(403, "This key has hit its monthly limit.")),
    (stops_naming("AWS_SESSION_TOKEN"), "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0", Raw(403, {"message": "Your security token is invalid."})),
    (leaves_room_for_the_thinking_budget, CLAUDE, error(400, "Raise max_tokens above thinking.budget_tokens.")),
    (is_read_at_once, "openai/m", completion({"content": PARTS})),
    (is_read_at_once, "hosted_vllm/m", completion({"content": PARTS})),
    (bills_for_output(905), "openai/m", completion(EMPTY, total_tokens=955)),
    (bills_for_output(705), "direct/m", completion(EMPTY, completion_tokens_details={"reasoning_tokens": 700})),
    (costs(0.002), ROUTER, completion(EMPTY, cost=0.002)),
    (costs(0.021), "direct/m", completion(EMPTY, cost=0.001, is_byok=True, cost_details={"upstream_inference_cost": 0.02})),
    (is_given_room_to_think, "direct/m", completion({"content": "<think>First, the post"}, "length")),
    (is_given_room_to_think, "direct/m", completion({"content": None, "reasoning_content": "First"}, "length")),
    (is_given_room_to_think, "openai/m", completion({"content": '{"keyph'}, "length", completion_tokens=4096, completion_tokens_details={"reasoning_tokens": 4090})),
]  # fmt: skip


@pytest.mark.parametrize(("check", "model", "response"), OUR_CASES)
def test_errors_of_the_same_kinds(server, check, model, response):
    check(server, model, response)


@pytest.mark.parametrize("post", [0, 5])
@pytest.mark.parametrize(
    "message",
    [
        "Invalid schema for response_format: this enum is not supported.",
        "The grammar could not be applied to this input.",
        "Cannot process the text 'my temperature is 39'.",
        "The prompt and max_tokens together are too many.",
    ],
)
def test_a_repair_for_one_post_changes_no_other(server, post, message):
    def script(seen):
        first = sum(other.last == seen.last for other in server.seen) == 1
        return error(400, message) if first and f"post {post} " in seen.last else capitals(seen)

    server.script = script
    assert run(server, "direct/m").complete
    assert {(cap(s), has_schema(s), s.body["temperature"]) for s in others(server, post)} == {
        (4096, True, 0)
    }


def test_a_setting_that_the_model_has_accepted_is_not_dropped_for_other_posts(server):
    rejection = error(400, "response_format is not supported.")
    server.script = lambda s: rejection if "post 2 " in s.last and has_schema(s) else capitals(s)
    assert run(server, "direct/m", concurrency=1).complete
    assert all(map(has_schema, others(server, 2)))


def test_a_model_that_never_stops_thinking_is_asked_twice_and_a_users_cap_is_kept(server):
    server.script = lambda seen: Answer("", "length")
    for _ in range(2):
        assert run(server, "direct/m").systems[0].statuses == {"truncated": POSTS}
    assert sorted(map(cap, server.seen)) == [4096] * POSTS + [32_000] * POSTS
    run(server, "direct/m", {"params": {"max_tokens": 900}})
    assert len(server.seen) == 3 * POSTS


def test_ample_room_shrinks_to_what_the_model_allows(server):
    def script(seen):
        if cap(seen) > 16_384:
            return error(400, "max_tokens is too large: at most 16384 completion tokens.")
        return capitals(seen) if cap(seen) > 4096 else Answer("", "length")

    server.script = script
    [usage] = run(server, "direct/m").systems
    assert (usage.statuses, usage.changed) == ({"ok": POSTS}, {"max_tokens": 16_000})


@pytest.mark.parametrize("model", ["direct/m", "openai/gpt-5-mini"])
def test_a_model_that_rejects_temperature_0_is_drawn_from_in_each_repeat(server, model):
    def script(seen):
        if "temperature" in seen.body:
            return error(400, "Only the default temperature is supported.")
        return Answer(json.dumps(["quietly" if seen.number % 3 else "loudly"]))

    server.script = script
    options = {"data": shouting_posts(2, "two.jsonl"), "repeats": 4}
    [usage] = run(server, model, **options).systems
    assert (usage.draws, usage.calls, usage.cached) == (4, 8, 0)
    options["repeats"] = 5
    [estimate] = harness.dry_run(models=model, api_base=server.url, **options)
    [usage] = run(server, model, **options).systems
    assert (usage.draws, usage.calls, estimate.calls) == (5, 2, 2)


def test_a_model_at_temperature_0_is_drawn_from_once(server):
    assert run(server, "direct/m", repeats=4).systems[0].draws == 1


def test_a_gateways_block_is_not_the_models_refusal_whatever_its_code(server):
    blocked = error(403, "Blocked by policy.", code="content_filter")
    is_failed_and_not_cached(server, "direct/m", blocked)


def test_a_schema_that_is_rejected_for_the_first_post_is_kept_for_the_others(server):
    server.script = for_post(0, error(422, "response_format is not supported for this input"))
    run(server, "direct/m")
    assert all(map(has_schema, others(server, 0)))


def test_a_key_that_is_echoed_as_the_finish_reason_is_not_saved(server, monkeypatch):
    monkeypatch.setenv("DIRECT_API_KEY", key := "sk-0123456789abcdef")
    server.script = lambda seen: Answer("[]", finish=key)
    run(server, "direct/m")
    assert not any(key.encode() in path.read_bytes() for path in Path().rglob("*.*"))
