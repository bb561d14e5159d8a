"""`extract --batch`, through LiteLLM against a loopback server with OpenAI's files and batches."""

from pathlib import Path

import pytest

import harness
from harness.extraction import extractor
from harness.llm.batch import model_batches, submitter
from tests.support.files import WORDS, read_jsonl, shouting_posts, until
from tests.support.server import DROP, Raw, capitals, error

pytestmark = pytest.mark.xdist_group("litellm")

MODEL = "openai/gpt-4o-mini"
ANSWERS = [[word] for word in WORDS[:12]]


@pytest.fixture
def extract(server):
    def run(out="out.jsonl", **settings):
        usual = {"models": MODEL, "api_base": f"{server.url}/v1", "batch": True}
        return harness.extract(shouting_posts(12), out, **usual | settings)

    return run


def phrases():
    return [line["keyphrases"] for line in read_jsonl("out.jsonl")]


def once(action, trouble):
    left = [trouble]
    return lambda name: left.pop() if name == action and left else None


def test_batches_cost_half_and_fill_the_cache_that_single_calls_use(extract, server, monkeypatch):
    monkeypatch.setattr(model_batches, "MOST_REQUESTS", 5)
    actions = []
    server.batches.trouble = actions.append
    result = extract()
    assert phrases() == ANSWERS
    assert actions.count("content") == 3
    assert (len(server.batches.made), result.calls, server.seen) == (3, 12, [])
    assert result.spent_usd == pytest.approx(12 * (100 * 0.075 + 10 * 0.3) / 1e6)
    assert server.batches.deleted == [each["input_file_id"] for each in server.batches.made]
    run = harness.run(data="posts.jsonl", models=MODEL, api_base=f"{server.url}/v1")
    assert (run.summary.systems[0].cached, server.seen) == (12, [])
    assert run.summary.systems[0].cost_per_1000_posts == pytest.approx(
        (100 * 0.15 + 10 * 0.6) / 1e3
    )


def test_a_batch_holds_what_a_single_call_would_send(extract, server):
    model = {"model": MODEL, "params": {"seed": 3, "extra_body": {"top_k": 1}}}
    extract(models=[model])
    extract("single.jsonl", models=[model], batch=False, cache="other")
    by_post = {seen.last: seen.body for seen in server.seen}
    assert {seen.last: seen.body for seen in server.batches.seen} == by_post


def test_a_restart_takes_up_the_open_batch(extract, server, process):
    server.batches.held = True
    options = ["--model", MODEL, "--api-base", f"{server.url}/v1", "--batch", "--out", "out.jsonl"]
    running = process("extract", shouting_posts(12), *options)
    until(lambda: server.batches.made)
    with pytest.raises(harness.HarnessError, match="Another process"):
        extract("second.jsonl")
    running.kill()
    running.communicate()
    with pytest.raises(harness.HarnessError, match="paid for twice"):
        harness.run(data="posts.jsonl", models=MODEL, api_base=f"{server.url}/v1")
    server.batches.held = False
    assert extract().calls == 12
    assert (phrases(), len(server.batches.made)) == (ANSWERS, 1)
    assert not list(Path("home/cache/batches").iterdir())


@pytest.mark.parametrize("action", ["upload", "create", "retrieve", "content"])
@pytest.mark.parametrize("trouble", [DROP, error(503, "busy")], ids=["lost", "refused"])
def test_a_response_that_goes_missing_submits_nothing_twice(
    extract, server, action, trouble, monkeypatch
):
    monkeypatch.setattr(model_batches, "MOST_REQUESTS", 4)
    monkeypatch.setattr(submitter, "GRACE_SECONDS", 0.3)
    server.batches.trouble = once(action, trouble)
    assert extract().complete
    assert (phrases(), len(server.batches.made)) == (ANSWERS, 3)


def test_only_what_failed_is_submitted_again(extract, server):
    def script(seen):
        first = seen.number < 9
        if "post 1 " in seen.last:
            return error(400, "This post is malformed.")
        if "post 2 " in seen.last:
            return error(400, "Over the maximum context length.")
        return error(500, "Oops.") if first and "post 3 " in seen.last else capitals(seen)

    server.script = script
    server.batches.ending = lambda lines: ("expired", lines[:9], None)
    result = extract()
    assert result.statuses == {"ok": 10, "failed": 1, "too_long": 1}
    assert "malformed" in next(iter(result.errors))
    assert sorted(int(seen.last.split()[1]) for seen in server.batches.seen[9:]) == [3, 9, 10, 11]
    server.script = capitals
    assert (extract().calls, len(server.batches.seen)) == (1, 14)


def test_a_request_that_always_fails_is_given_up(extract, server):
    server.script = lambda seen: error(500, "Oops.") if "post 3 " in seen.last else capitals(seen)
    assert extract().statuses == {"ok": 11, "failed": 1}
    assert len(server.batches.made) == model_batches.SUBMISSIONS


def test_a_rejected_setting_is_left_out_and_recorded(extract, server):
    server.script = lambda seen: (
        error(400, "Unsupported value: 'temperature'")
        if "temperature" in seen.body
        else capitals(seen)
    )
    assert extract().complete
    with harness.Cache() as cache:
        assert [reply.changed for _, reply in cache.replies()] == [{"temperature": None}] * 12


def test_batches_shrink_to_fit_the_providers_queue(extract, server):
    server.batches.ending = lambda lines: (
        ("failed", [], "token_limit_exceeded") if len(lines) > 4 else ("completed", lines, None)
    )
    assert extract().complete
    assert (phrases(), len(server.batches.seen)) == (ANSWERS, 12)


@pytest.mark.parametrize(
    ("status", "code", "kept"),
    [("failed", "model_not_found", 0), ("failed", "server_error", 8), ("cancelled", None, 5)],
)
def test_a_batch_that_is_turned_down_or_cancelled_is_not_sent_again(
    extract, server, status, code, kept
):
    server.batches.ending = lambda lines: (status, lines[:kept], code)
    result = extract()
    assert (result.complete, result.calls, len(server.batches.made)) == (False, kept, 1)


@pytest.mark.parametrize("action", ["upload", "create"])
def test_a_refused_key_stops_at_once_and_is_not_shown(extract, server, monkeypatch, action):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-0123456789abcdef")
    server.batches.trouble = lambda name: error(401, f"Bad key {key}") if name == action else None
    [reason] = extract().errors
    assert "Bad key [redacted]" in reason
    assert not list(Path("home/cache").glob("batches/*"))


def test_posts_do_not_follow_a_redirect(extract, server, servers):
    other = servers()
    server.batches.trouble = lambda name: Raw(307, {}, {"Location": f"{other.url}/v1/files"})
    assert not extract().complete
    assert not other.batches.files


def test_the_budget_holds_while_batches_are_open(extract, server):
    model = {"model": MODEL, "price": {"input": 0, "output": 1000}, "params": {"max_tokens": 20}}
    result = extract(models=[model], budget=0.075)  # each could cost 0.02, and does cost 0.01
    assert (result.calls, result.spent_usd) == (6, pytest.approx(0.06))
    assert "budget" in next(iter(result.errors))


def test_each_step_of_a_system_gets_its_own_round(extract, server):
    assert extract(systems=[{"steps": ["basic", "expand"]}]).calls == 24
    assert (len(server.batches.made), server.seen) == (2, [])


def test_a_dry_run_uses_batch_prices():
    single, batch = (
        harness.dry_extract(shouting_posts(3), models=MODEL, batch=b) for b in (False, True)
    )
    assert batch.cost_usd == pytest.approx(single.cost_usd / 2)


def test_a_batch_that_is_listed_late_is_not_made_again(extract, server):
    lost, unlisted = once("create", DROP), once("list", Raw(200, {"data": [], "has_more": False}))
    server.batches.trouble = lambda action: lost(action) or unlisted(action)
    assert (extract().complete, len(server.batches.made)) == (True, 1)


@pytest.mark.parametrize("body", [{}, {"custom_id": 1, "response": 2}])
def test_replies_that_are_missing_from_their_file_are_waited_for(extract, server, body):
    server.batches.trouble = once("content", Raw(200, body))
    assert (extract().calls, len(server.batches.seen)) == (12, 12)


def test_two_models_share_a_budget_and_every_step_sends_the_users_headers(extract, server):
    shared = {
        "price": {"input": 0, "output": 1000},
        "params": {"max_tokens": 50, "extra_headers": {"X-Team": "a"}},
    }
    models = [shared | {"model": f"openai/{name}"} for name in "ab"]
    vote = {"vote": [{"prompt": "basic", "model": each["model"]} for each in models]}
    server.batches.trouble = once("create", DROP)
    assert extract(models=models, systems=[vote], budget=0.61).complete
    assert {headers.get("X-Team") for headers in server.batches.headers} == {"a"}


def test_replies_that_cannot_be_read_count_against_the_budget(extract, server):
    server.script = lambda seen: Raw(200, {"choices": []})
    model = {"model": MODEL, "price": {"input": 0, "output": 1000}, "params": {"max_tokens": 10}}
    assert not extract(models=[model], budget=0.125).complete
    assert len(server.batches.seen) == 12


def test_a_model_that_answers_nothing_is_sent_no_further_posts(extract, server, monkeypatch):
    monkeypatch.setattr(extractor, "POSTS_IN_BATCHES", 4)
    server.script = lambda seen: error(400, "Unknown parameter.")
    assert not extract().complete
    assert len(server.batches.seen) == 4
