"""The ledger equals the bill, the budget caps it, and a dry run foresees it."""

import json
from pathlib import Path

import pytest

import harness
from tests.support.files import WORDS, jsonl, shouting_posts, until, write
from tests.support.server import DROP, Answer, Raw, capitals, error, slowly

pytestmark = pytest.mark.xdist_group("litellm")

# The test server's replies have 10 tokens, so each call costs a cent and can cost no more.
CENT = {"model": "direct/m", "price": {"input": 0, "output": 1000}, "params": {"max_tokens": 10}}
CLAUDE = "anthropic/claude-sonnet-4-5"


def settings(server, posts=40, **options):
    return {"data": shouting_posts(posts), "models": [CENT], "api_base": server.url} | options


def cents(server):
    return pytest.approx(len(server.seen) / 100)


@pytest.mark.parametrize("lost", [DROP, Raw(200, "{"), Raw(504, "Timed out"), Answer("", delay=9)])
@pytest.mark.parametrize("model", ["direct/m", "openai/m"])
def test_answers_that_are_made_and_then_lost_count_against_the_budget(server, model, lost):
    server.script = lambda seen: lost if seen.number % 2 else capitals(seen)
    options = settings(server, models=[CENT | {"model": model}], budget=0.205, timeout=0.5)
    for _ in range(2):
        assert not harness.run(**options).complete
        assert len(server.seen) == 20


def test_errors_that_are_never_billed_do_not_count(server):
    server.script = lambda seen: error(500, "Oops.") if seen.number % 4 == 1 else capitals(seen)
    assert harness.run(**settings(server, budget=0.405)).complete


@pytest.mark.parametrize("out", [{"out": "run"}, {}])
def test_a_budget_holds_across_resumes_of_a_run_until_it_is_raised(server, out):
    for concurrency in (1, 2, 3):
        summary = harness.run(
            **settings(server, budget=0.105, concurrency=concurrency, **out)
        ).summary
        assert len(server.seen) == 10
    assert "$0.1000 went on earlier attempts" in summary.notes[0]
    harness.run(**settings(server, budget=0.255, **out))
    assert len(server.seen) == 25
    assert harness.run(**settings(server, budget=0.405, **out)).complete
    assert not list(Path("home/cache/budgets").iterdir())


def test_other_work_has_a_budget_of_its_own(server):
    prompt = write("mine.jinja", "List: {{ post.content }}")
    harness.run(**settings(server, budget=0.105, prompts=prompt))
    write("mine.jinja", "Name: {{ post.content }}")
    harness.run(**settings(server, budget=0.105, prompts=prompt))
    assert len(server.seen) == 20


def test_a_budget_holds_across_resumes_of_an_extraction(server, capsys):
    options = {"models": [CENT], "api_base": server.url, "budget": 0.105}
    for _ in range(3):
        harness.extract(shouting_posts(40), "out.jsonl", **options)
    assert len(server.seen) == 10
    harness.dry_extract("posts.jsonl", "out.jsonl", **options | {"budget": 0.35})
    assert "will not finish this job: $0.2500 of it is left" in capsys.readouterr().err
    harness.extract("posts.jsonl", "out.jsonl", overwrite=True, **options)
    assert len(server.seen) == 20


def test_a_budget_holds_across_resumes_of_batches(server):
    options = {"models": [CENT | {"model": "openai/m"}], "api_base": f"{server.url}/v1"}
    for _ in range(2):
        harness.extract(shouting_posts(40), "out.jsonl", batch=True, budget=0.105, **options)
    assert len(server.batches.seen) == 10


def test_a_budget_holds_across_resumes_of_a_search(server):
    for _ in range(3):
        search = harness.optimize(**settings(server, 100, budget=0.305, out="search"))
    assert len(server.seen) == 30 and not search.test.complete


def test_a_budget_holds_through_a_kill(server, process, cli):
    server.script = slowly(0.1)
    experiment = write("experiment.yaml", json.dumps(settings(server, budget=0.305), default=str))
    running = process("run", experiment, "--out", "run", "--concurrency", 4)
    until(lambda: len(server.seen) > 10)
    running.kill()
    running.communicate()
    cli("run", experiment, "--out", "run", status=3)
    assert 28 <= len(server.seen) <= 30


@pytest.mark.parametrize("plain_replies", [0, 3, 30])
def test_a_budget_holds_when_thinking_is_billed_beyond_the_cap(server, plain_replies):
    def script(seen):
        thinking = 3000 * (seen.number >= plain_replies)
        usage = {"completion_tokens_details": {"reasoning_tokens": thinking}}
        return Answer("[]", usage=usage, delay=0.03)

    server.script = script
    model = CENT | {"price": {"input": 0, "output": 10}}
    summary = harness.run(**settings(server, 100, models=[model], budget=0.3)).summary
    billed = (10 * len(server.seen) + 3000 * (len(server.seen) - plain_replies)) / 1e5
    assert summary.spent_usd == pytest.approx(billed) and 0.2 < billed <= 0.3


def test_the_stated_bill_of_a_reply_that_broke_off_is_in_what_was_spent(server):
    server.script = lambda seen: Answer("", "error") if seen.number % 5 == 1 else capitals(seen)
    summary = harness.run(**settings(server, 12)).summary
    assert len(server.seen) > 12 and summary.spent_usd == cents(server)


def test_a_call_that_a_votes_members_share_is_counted_once(server):
    vote = {
        "vote": [
            "basic",
            {
                "prompt": "basic",
                "refine": {"cap": 1, "grounded": None, "snap": None, "known_only": None},
            },
        ]
    }
    [usage] = harness.run(**settings(server, systems=[vote])).summary.systems
    assert (usage.calls, usage.cached, usage.output_tokens) == (40, 0, 400)
    assert (usage.cost_usd, usage.spent_usd) == (cents(server), cents(server))


def test_the_calls_that_fit_a_system_are_in_what_it_spent(server):
    options = settings(server, 60, limit=5, systems=[{"prompt": "basic", "refine": "fit"}])
    run = harness.run(**options)
    for summary in (run.summary, harness.load_run(run.folder).summary):
        assert (summary.spent_usd, summary.systems[0].spent_usd) == (cents(server), cents(server))
        assert summary.systems[0].cost_per_1000_posts == pytest.approx(10)
    assert len(server.seen) > 30 and harness.run(**options).summary.spent_usd == 0


def varied(seen):
    """Each prompt gives each post a phrase of its own, so votes are unsure and steps differ."""
    return Answer(json.dumps([WORDS[seen.number]]))


@pytest.mark.parametrize(
    "systems",
    [
        [{"cascade": [{"vote": ["basic", "guided"]}, "chain-of-thought"]}],
        [{"steps": [first, "expand"], "label": first} for first in ("basic", "guided")],
        [{"steps": ["basic", "expand", "choose"]}, "basic"],
    ],
)
def test_a_dry_run_counts_the_calls_that_depend_on_replies(server, systems):
    server.script = varied
    options = settings(server, 20, systems=systems)
    estimates = harness.dry_run(**options)
    harness.run(**options)
    assert sum(estimate.calls for estimate in estimates) == len(server.seen)
    assert sum(estimate.max_cost_usd for estimate in estimates) == cents(server)
    assert not any(estimate.cached for estimate in estimates)
    assert not any(estimate.calls for estimate in harness.dry_run(**options))


def test_a_dry_run_tells_shared_calls_from_cached_ones(server, cli):
    harness.run(**settings(server, 2))
    first, second = harness.dry_run(**settings(server, 5, prompts=["basic", "zero-shot"]))
    assert (first.calls, first.cached, first.shared) == (3, 2, 0)
    assert (second.calls, second.cached, second.shared) == (0, 2, 3)


def test_the_ceiling_covers_a_model_that_thinks_up_to_every_cap(server):
    def script(seen):
        if "temperature" in seen.body:
            return error(400, "temperature is not supported.")
        return Answer("", "length", output_tokens=seen.body["max_tokens"])

    server.script = script
    model = {"model": "direct/m", "price": {"input": 1, "output": 4}}
    options = settings(server, 3, models=[model], repeats=2)
    [estimate] = harness.dry_run(**options)
    summary = harness.run(**options).summary
    assert estimate.max_calls == summary.systems[0].calls == 12
    assert estimate.cost_usd < summary.spent_usd <= estimate.max_cost_usd < 1.02 * summary.spent_usd


@pytest.mark.parametrize(("budget", "warned"), [(0.3, True), (0.5, False)])
def test_a_dry_run_says_when_the_files_budget_will_not_finish_the_job(server, cli, budget, warned):
    write("experiment.yaml", json.dumps(settings(server, budget=budget), default=str))
    result = cli("run", "--dry-run")
    assert ("will not finish" in result.stderr) == warned and "at most" in result.stdout


class CachingClaude:
    """Bills by the word, as Anthropic bills by the token: $3 a million, less for a marked prefix."""

    def __init__(self):
        self.prefixes, self.bill = set(), 0

    def __call__(self, seen):
        blocks = [
            *seen.body.get("system", []),
            *(b for m in seen.body["messages"] for b in m["content"]),
        ]
        end = max((n + 1 for n, block in enumerate(blocks) if "cache_control" in block), default=0)
        prefix, rest = (
            " ".join(block["text"] for block in part) for part in (blocks[:end], blocks[end:])
        )
        size, fresh = len(prefix.split()), len(rest.split())
        read, written = (size, 0) if prefix in self.prefixes else (0, size)
        self.prefixes.add(prefix)
        self.bill += (3 * fresh + 0.3 * read + 3.75 * written + 15 * 10) / 1e6
        usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        return Answer(capitals(seen).text, input_tokens=fresh, usage=usage)


def few_shot(server, model):
    examples = ({"text": f"{word} " * 700, "keyphrases": [word]} for word in WORDS[100:103])
    train = jsonl("train.jsonl", examples)
    return {"train": train, "prompts": "few-shot", "models": [model], "api_base": server.url}


@pytest.mark.parametrize(
    "model",
    [
        {"model": CLAUDE},
        {"model": CLAUDE, "price": {"input": 3, "output": 15}},
        {"model": "anthropic/unlisted", "price": {"input": 3, "output": 15}},
    ],
)
def test_claude_is_asked_to_cache_the_examples_and_cached_tokens_are_priced(server, model):
    server.script = claude = CachingClaude()
    options = few_shot(server, model) | {"data": shouting_posts(30)}
    [estimate] = harness.dry_run(**options)
    [usage] = harness.run(**options).summary.systems
    assert usage.spent_usd == pytest.approx(claude.bill)
    assert claude.bill < usage.input_tokens * 3e-6 / 4
    assert claude.bill / 2 < estimate.cost_usd < 3 * claude.bill < estimate.max_cost_usd


def test_a_prefix_that_no_other_request_shares_is_not_marked(server):
    server.script = CachingClaude()
    prompt = write(
        "mine.jinja", '{% call message("system") %}On {{ post.id }}{% endcall %}{{ post.content }}'
    )
    harness.run(**settings(server, 3, models=CLAUDE, prompts=prompt))
    assert not any("cache_control" in str(seen.body) for seen in server.seen)


@pytest.mark.parametrize(
    ("model", "cached_rate"),
    [
        ({"model": "openai/gpt-4o"}, 1.25),
        ({"model": "openai/gpt-4o", "price": {"input": 2.5, "output": 10}}, 1.25),
        ({"model": "direct/m", "price": {"input": 2.5, "output": 10, "cached_input": 0.5}}, 0.5),
        ({"model": "direct/m", "price": {"input": 2.5, "output": 10}}, 2.5),
    ],
)
def test_tokens_that_a_provider_cached_unasked_are_priced(server, model, cached_rate):
    server.script = lambda seen: Answer(
        "[]", usage={"prompt_tokens_details": {"cached_tokens": 80}}
    )
    summary = harness.run(**settings(server, 1, models=[model])).summary
    assert summary.spent_usd == pytest.approx((20 * 2.5 + 80 * cached_rate + 10 * 10) / 1e6)
    assert "cache_control" not in str(server.seen[0].body)


def test_a_batch_gives_a_model_that_was_cut_while_thinking_a_second_round(server):
    server.script = lambda s: capitals(s) if s.body["max_tokens"] > 4096 else Answer("", "length")
    options = {"models": "openai/gpt-4o-mini", "api_base": f"{server.url}/v1", "batch": True}
    extraction = harness.extract(shouting_posts(4), "out.jsonl", **options)
    assert (extraction.statuses, extraction.calls, len(server.batches.made)) == ({"ok": 4}, 8, 2)


@pytest.mark.parametrize(
    ("prompt", "typed", "tokens"),
    [
        ("basic", False, 60),
        ("chain-of-thought", False, 200),
        ("basic", True, 120),
        ("verify", False, 5),
    ],
)
def test_the_output_that_a_dry_run_expects_follows_the_form_of_the_reply(prompt, typed, tokens):
    posts = [harness.Post(id="1", text="tea", keyphrases=[{"text": "tea", "theme": "drink"}])]
    system = {"prompt": prompt, "examples": 0}
    [estimate] = harness.dry_run(data=posts, prompts=[system], models="openai/gpt-4o", typed=typed)
    assert (estimate.calls, estimate.output_tokens) == (1, tokens)
