"""`extract --batch` from end to end, with Azure OpenAI and Anthropic."""

from pathlib import Path

import pytest

import harness
from tests.support.batch_servers import AnthropicBatches, AzureBatches, once
from tests.support.files import WORDS, jsonl, read_jsonl, shouting_posts, until
from tests.support.server import DROP, capitals, error

pytestmark = pytest.mark.xdist_group("litellm")

KEY = "sk-0123456789abcdef"
AZURE, CLAUDE = "azure/gpt-4.1-mini", "anthropic/claude-haiku-4-5"
LIST_PRICES = {AZURE: (0.4, 1.6), CLAUDE: (1, 5)}  # US dollars per million tokens, in and out
ANSWERS = [[word] for word in WORDS[:12]]


@pytest.fixture(params=[AZURE, CLAUDE])
def model(request, server, monkeypatch):
    server.batches = (AzureBatches if request.param == AZURE else AnthropicBatches)(server)
    monkeypatch.setenv("AZURE_API_KEY" if request.param == AZURE else "ANTHROPIC_API_KEY", KEY)
    return request.param


@pytest.fixture
def extract(server, model):
    def run(out="out.jsonl", **settings):
        usual = {"models": model, "api_base": server.url, "batch": True}
        return harness.extract(shouting_posts(12), out, **usual | settings)

    return run


def phrases():
    return [line["keyphrases"] for line in read_jsonl("out.jsonl")]


def test_batches_cost_half_and_fill_the_cache_that_single_calls_use(cli, server, model):
    options = ["--model", model, "--api-base", server.url, "--json"]
    summary = cli("extract", shouting_posts(12), *options, "--batch", "--out", "out.jsonl").json
    input_price, output_price = LIST_PRICES[model]
    assert summary["spent_usd"] == pytest.approx(12 * (100 * input_price + 10 * output_price) / 2e6)
    assert (phrases(), len(server.batches.made), len(server.batches.deleted)) == (ANSWERS, 1, 1)
    cli("run", "--data", "posts.jsonl", *options)
    assert server.seen == []


def test_a_dry_run_uses_batch_prices(model, server):
    single, batch = (
        harness.dry_extract(shouting_posts(3), models=model, api_base=server.url, batch=batch)
        for batch in (False, True)
    )
    assert batch.cost_usd == pytest.approx(single.cost_usd / 2)


def test_a_kill_after_a_lost_answer_submits_nothing_twice(extract, server, model, process):
    server.batches.held = True
    server.batches.trouble = once("create", DROP)
    options = ["--model", model, "--api-base", server.url, "--batch", "--out", "out.jsonl"]
    running = process("extract", shouting_posts(12), *options)
    until(lambda: server.batches.made, 300)
    running.kill()
    running.communicate()
    server.batches.held = False
    assert extract().complete
    assert (phrases(), len(server.batches.made), len(server.batches.deleted)) == (ANSWERS, 1, 1)
    assert not list(Path("home/cache/batches").glob("*.json"))


def test_only_what_failed_or_expired_is_submitted_again(extract, server):
    def script(seen):
        if "post 2 " in seen.last:
            return error(400, "prompt is too long", type="invalid_request_error")
        if "post 3 " in seen.last and seen.number < 9:
            return error(500, "Oops.", type="api_error")
        return capitals(seen)

    server.script = script
    server.batches.ending = lambda requests: ("expired", requests[:9], None)
    assert extract().statuses == {"ok": 11, "too_long": 1}
    assert sorted(int(seen.last.split()[1]) for seen in server.batches.seen[9:]) == [3, 9, 10, 11]


@pytest.mark.parametrize("place", ["submission", "request"])
def test_a_key_that_the_provider_echoes_is_not_shown_or_stored(cli, server, model, place):
    refusal = error(401, f"Bad key {KEY}", type="authentication_error")
    server.script = lambda seen: refusal
    server.batches.trouble = once("create", refusal if place == "submission" else None)
    options = ["--model", model, "--api-base", server.url, "--batch", "--out", "out.jsonl"]
    said = cli("extract", shouting_posts(12), *options, status=3).output
    assert "[redacted]" in said
    assert KEY not in said
    assert not any(
        KEY.encode() in path.read_bytes() for path in Path().rglob("*") if path.is_file()
    )


@pytest.mark.parametrize("model", [AZURE], indirect=True)
def test_a_queue_that_azure_finds_full_at_once_halves_the_batch(extract, server):
    server.batches.trouble = once("create", error(400, "Too many.", code="token_limit_exceeded"))
    assert extract().complete
    assert [batch["request_counts"]["total"] for batch in server.batches.made] == [6, 6]


@pytest.mark.parametrize("model", [CLAUDE], indirect=True)
def test_examples_are_marked_for_claudes_prompt_cache_and_priced_as_cached(extract):
    examples = (
        {"text": f"{word} hurts a lot. " * 400, "keyphrases": [word]} for word in WORDS[20:28]
    )
    summary = extract(prompts="few-shot", train=jsonl("train.jsonl", examples))
    # Of each request's 100 input tokens, 90 are written once at $1.25, and then read at $0.10.
    list_cost = 12 * (10 * 1 + 10 * 5) + 90 * 1.25 + 11 * 90 * 0.1
    assert (phrases(), summary.spent_usd) == (ANSWERS, pytest.approx(list_cost / 2e6))
