"""Nothing lost, nothing paid for twice, and nothing sent faster or dearer than allowed."""

import pickle
import random
import resource
import signal
import sqlite3
import time
from collections import Counter
from pathlib import Path

import diskcache
import pytest

import harness
from harness.data.prediction import Message
from harness.llm.client import Client
from harness.llm.request import Request
from harness.runtime.config import RuntimeConfig
from tests.support.files import jsonl, shouting_posts, until
from tests.support.server import DROP, Answer, Raw, capitals, error, slowly


def run(server, posts, model=None, **options):
    model = {"model": "direct/toy", "api_base": server.url} | (model or {})
    return harness.run(data=shouting_posts(posts), models=[model], **options).summary


def command(server, posts):
    return [
        "run",
        "--data",
        shouting_posts(posts),
        "--model",
        "direct/toy",
        "--api-base",
        server.url,
    ]


def test_only_what_changed_is_paid_for(server):
    assert run(server, 5).systems[0].calls == 5
    [again] = run(server, 7).systems
    assert (again.calls, again.cached, len(server.seen)) == (2, 5, 7)


def test_identical_requests_are_sent_once(server):
    twins = jsonl("twins.jsonl", [{"text": "SAME", "keyphrases": ["same"]}] * 4)
    summary = harness.run(
        data=twins, prompts=["basic", "zero-shot"], models="direct/toy", api_base=server.url
    ).summary
    assert len(server.seen) == 1
    assert [(each.calls, each.cached) for each in summary.systems] == [(1, 3), (0, 4)]


def test_resampling_is_not_collapsed(server):
    run(server, 2, {"params": {"temperature": 0.7}}, repeats=3)
    assert len(server.seen) == 6


@pytest.mark.parametrize(("sign", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_run_repeats_only_what_was_in_flight(servers, process, cli, sign, status):
    server = servers(slowly(0.02))
    arguments = [*command(server, 200), "--concurrency", 4, "--out", "out"]
    first = process(*arguments)
    until(lambda: len(server.seen) > 40)
    first.send_signal(sign)
    assert "Traceback" not in first.communicate()[1]
    assert first.returncode == status and len(server.seen) < 200
    assert cli(*arguments, "--json").json["complete"]
    assert 200 <= len(server.seen) <= 204


def test_a_full_disk_stops_the_spending_and_loses_nothing(server, process, cli):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    arguments = [*command(server, 300), "--concurrency", 4]
    first = process(*arguments, preexec_fn=small_disk)
    said = first.communicate()[1]
    assert first.returncode == 3 and "Free some space" in said and "Traceback" not in said
    assert 0 < len(server.seen) < 300
    cli(*arguments)
    assert len(server.seen) <= 304


def test_two_runs_share_a_cache_without_paying_twice(servers, process):
    server = servers(slowly(0.05))
    arguments = [*command(server, 120), "--concurrency", 4]
    both = [process(*arguments), process(*arguments)]
    assert [each.communicate() and each.returncode for each in both] == [0, 0]
    assert len(server.seen) == 120


class Bomb:
    def __reduce__(self):
        return Path.touch, (Path("exploded"),)


def test_nothing_is_unpickled(server, cli):
    run(server, 1)
    with sqlite3.connect("home/cache/replies/cache.db") as database:
        planted = diskcache.core.MODE_PICKLE, pickle.dumps(Bomb())
        database.execute("UPDATE Cache SET mode = ?, value = ? WHERE key != 'format'", planted)
        settings = dict(database.execute("SELECT key, value FROM Settings"))
    cli(*command(server, 1))
    assert not Path("exploded").exists() and settings["eviction_policy"] == "none"


def test_a_failed_call_is_neither_cached_nor_a_miss(server):
    server.script = lambda seen: error(400, "No.") if "post 0 " in seen.last else capitals(seen)
    summary = run(server, 6, out="out")
    assert summary.systems[0].statuses == {"ok": 5, "failed": 1} and not summary.complete
    assert summary.scores[0].recall == 0.5
    server.script = capitals
    summary = run(server, 6, out="out")
    assert summary.complete and summary.systems[0].calls == 1


@pytest.mark.parametrize("model", ["direct/toy", "openai/toy"])
def test_scores_equal_a_clean_runs_when_30_percent_of_requests_fail(servers, model):
    faults = [
        error(429, "Slow down.", {"Retry-After": "0"}),
        error(500, "Oops."),
        DROP,
        Answer("[]", delay=30),
        error(200, "Upstream failed."),
    ]
    chance, met = random.Random(0), Counter()

    def flaky(seen):
        if chance.random() >= 0.3:
            return capitals(seen)
        met[fault := chance.randrange(len(faults))] += 1
        return faults[fault]

    clean = run(servers(), 80, {"model": model})
    summary = run(servers(flaky), 80, {"model": model}, timeout=0.5)
    assert summary.complete and summary.scores == clean.scores
    assert len(met) == len(faults)


@pytest.mark.parametrize("model", ["direct/toy", "openai/toy", "anthropic/toy", "gemini/toy"])
def test_an_echoed_key_appears_nowhere(servers, process, monkeypatch, model):
    secret = "sk-test-4f9c2a7e1b"
    monkeypatch.setenv(model.partition("/")[0].upper() + "_API_KEY", secret)

    def echo(seen):
        said = f"you sent {secret}"
        turns = [Answer(f'{{"keyphrases": ["{said}"]}}', served=said), error(500, said)]
        turns += [error(200, said), error(400, said), Raw(401, "x" * 220 + said)]
        return turns[min(seen.number, 4)]

    server = servers(echo)
    arguments = ["--model", model, "--api-base", server.url, "--concurrency", 1]
    output = "".join(process("run", "--data", shouting_posts(4), *arguments).communicate())
    assert secret in str(server.seen[0].headers) and "stopped" in output
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"you sent [redacted]" in written
    assert secret[:8] not in output and secret[:8].encode() not in written


def test_credentials_in_an_address_or_header_are_not_saved(server):
    address = server.url.replace("//", "//me:hunter2hunter2@") + "?code=hunter2hunter2"
    model = {
        "model": "direct/toy",
        "params": {
            "extra_headers": {"X-Key": "hunter2hunter2"},
            "extra_body": {"api_key": "hunter2"},
        },
    }
    assert harness.run(data=shouting_posts(1), models=[model], api_base=address).complete
    assert not any(b"hunter2" in path.read_bytes() for path in Path().rglob("*") if path.is_file())


def test_mixed_versions_are_reported(server):
    run(server, 2)
    server.script = lambda seen: Answer("[]", served="toy-002")
    assert "toy-001 and toy-002" in run(server, 3).notes[0]


def test_a_colleague_replays_an_export_with_no_key(server, cli):
    arguments = ["run", "--data", shouting_posts(4), "--model", "openai/gpt-4o", "--json"]
    arguments += ["--api-base", server.url]
    original = cli(*arguments).json
    assert cli("cache", "--json").json["models"] == [
        {"model": "openai/gpt-4o", "replies": 4, "cost_usd": pytest.approx(4 * 0.00035)}
    ]
    cli("cache", "export", "replies.jsonl")
    assert "--offline" in cli(*arguments, "--offline", "--cache", "theirs", status=3).stderr
    assert "Imported 4" in cli("cache", "import", "replies.jsonl", "--cache", "theirs").stdout
    replayed = cli(*arguments, "--offline", "--cache", "theirs").json
    assert replayed["scores"] == original["scores"] and len(server.seen) == 4
    assert replayed["systems"][0]["cost_usd"] == original["systems"][0]["cost_usd"] > 0
    assert replayed["systems"][0]["spent_usd"] == 0


def test_clearing_asks_and_a_bad_import_adds_nothing(server, cli):
    run(server, 2)
    cli("cache", "export", "replies.jsonl")
    assert "already exists" in cli("cache", "export", "replies.jsonl", status=2).stderr
    cli("cache", "clear", status=2, input="")
    assert "Cleared 0" in cli("cache", "clear", "--yes", "--model", "other").stdout
    assert "Cleared 2" in cli("cache", "clear", input="y\n").stdout
    with Path("replies.jsonl").open("a") as file:
        file.write('{"key": 1}\n')
    assert "line 3" in cli("cache", "import", "replies.jsonl", status=2).stderr
    assert "0 replies" in cli("cache").stdout


def test_the_first_call_goes_alone_and_concurrency_is_a_cap(servers):
    server = servers(slowly(0.1))
    run(server, 30, concurrency=5, prompts=["basic", "guided"])
    assert server.seen[1].time - server.seen[0].time >= 0.1
    assert server.peak == 5


def test_retry_after_holds_back_the_whole_endpoint(server):
    limited = error(429, "Slow down.", {"Retry-After": "1"})
    server.script = lambda seen: limited if seen.number == 1 else slowly(0.2)(seen)
    run(server, 6, concurrency=2)
    assert all(seen.time - server.seen[1].time >= 1 for seen in server.seen[3:])


def test_concurrency_adapts_to_what_the_endpoint_takes(server):
    limited = error(429, "Too many at once.", {"Retry-After": "0"})
    server.script = lambda seen: limited if server.active > 4 else slowly(0.02)(seen)
    assert run(server, 200, concurrency=32).complete
    assert len(server.seen) < 300


@pytest.mark.parametrize("cap", [{"requests_per_minute": 600}, {"tokens_per_minute": 66_000}])
def test_rate_caps(server, cap):
    """Either cap allows ten of these calls a second."""
    started = time.monotonic()
    server.script = lambda seen: Answer("[]", input_tokens=100, output_tokens=10)
    run(server, 12, cap)
    assert server.seen[-1].time - started >= 1


def test_a_slow_provider_holds_up_no_other(servers):
    slow, fast = servers(slowly(1)), servers()
    models = [{"model": f"direct/{n}", "api_base": s.url} for n, s in enumerate((slow, fast))]
    harness.run(data=shouting_posts(10), models=models)
    assert fast.seen[-1].time < slow.seen[1].time


def test_a_dry_run_counts_and_sends_nothing(server, cli):
    arguments = ["--model", "openai/gpt-4o", "--api-base", server.url]
    cli("run", "--data", shouting_posts(2), *arguments)
    arguments += [
        "--data",
        shouting_posts(5),
        "--model",
        "openai/unheard-of",
        "--baseline",
        "tfidf",
    ]
    priced, unpriced, free = cli("run", *arguments, "--dry-run", "--json").json["systems"]
    assert (priced["calls"], priced["cached"], priced["output_tokens"]) == (3, 2, 30)
    assert priced["cost_usd"] == pytest.approx(priced["input_tokens"] * 2.5e-6 + 30 * 1e-5)
    assert (unpriced["calls"], unpriced["cost_usd"], free["cost_usd"]) == (5, None, 0)
    assert "unknown" in cli("run", *arguments, "--dry-run").stdout
    assert len(server.seen) == 2 and len(list(Path("results").iterdir())) == 1


def test_the_budget_counts_calls_in_flight_across_models(servers):
    server = servers(lambda seen: Answer("[]", output_tokens=100, delay=0.02))
    cent_a_call = {"price": {"input": 0, "output": 100}, "params": {"max_tokens": 100}}
    models = [{"model": f"direct/{name}", **cent_a_call} for name in "ab"]
    options = {"data": shouting_posts(40), "models": models, "api_base": server.url}
    summary = harness.run(**options, budget=0.255).summary
    assert len(server.seen) == 25 and "budget" in summary.notes[0]
    summary = harness.run(**options, budget=0.805).summary
    assert summary.complete and len(server.seen) == 80
    assert summary.systems[0].cost_per_1000_posts == pytest.approx(10)


def test_a_budget_refuses_a_model_with_no_price(server, cli):
    arguments = [*command(server, 2), "--model", "openai/gpt-4o", "--budget", 5]
    assert "needs a price for direct/toy" in cli(*arguments, status=2).stderr
    assert not server.seen


def test_unknown_usage_is_not_zero(server):
    server.script = lambda seen: Raw(200, {"choices": [{"message": {"content": "[]"}}]})
    [usage] = run(server, 2, {"model": "openai/gpt-4o"}).systems
    assert (usage.input_tokens, usage.cost_usd) == (None, None)


def test_a_reply_that_breaks_off_counts_against_the_budget(server):
    server.script = lambda seen: Answer("", "error")
    model = {"price": {"input": 0, "output": 100}, "params": {"max_tokens": 100}}
    assert not run(server, 5, model, budget=0.025).complete and len(server.seen) == 2


def test_a_secret_that_was_never_sent_does_not_alter_a_reply(server, monkeypatch):
    monkeypatch.setenv("SORT_KEY", "cold-turkey")
    server.script = lambda seen: Answer('["cold-turkey"]')
    run(server, 1, out="r")
    assert "redacted" not in Path("r/predictions.jsonl").read_text()


def test_a_credential_inside_a_list_is_neither_saved_nor_echoed(server):
    secret = "s3arch-k3y-0123456789"
    source = {"type": "search", "parameters": {"authentication": {"key": secret}}}
    params = {"extra_body": {"data_sources": [source]}, "stop": ["###"]}
    server.script = lambda seen: Answer(f'["{secret}"]')
    model = {"model": "direct/toy", "api_base": server.url, "params": params}
    posts = [harness.Post(id="1", text="a", keyphrases=["a"])]
    run = harness.run(data=posts, models=[model], out="run")
    assert server.seen[0].body["data_sources"] == [source]
    saved = b"".join(path.read_bytes() for path in Path("run").rglob("*") if path.is_file())
    assert secret.encode() not in saved and b"###" in saved
    assert run.predictions[run.summary.scores[0].system][0][0].keyphrases == ("[redacted]",)


def test_a_list_in_the_parameters_keeps_the_cache_key_that_was_released():
    """The expected key was computed by version 0.2.0."""
    params = {"tags": [{"key": "team"}]}
    model = harness.Model(model="direct/toy", api_base="http://localhost:1/v1", params=params)
    with harness.Cache() as cache, Client(cache, RuntimeConfig()) as client:
        key = client.key(Request(model, (Message("user", "hi"),)))
    assert key == "9c9594b07afaa8e789faa7705e075edb102389158a8615ef84c23c8c3ee4fccb"


def test_a_list_that_is_named_like_a_secret_is_neither_saved_nor_echoed(server):
    secret = "s1gning-k3y-0123456789"
    params = {"extra_body": {"signing_key": [secret]}, "prompt_cache_key": "my-study"}
    server.script = lambda seen: Answer(f'["{secret}"]')
    model = {"model": "direct/toy", "api_base": server.url, "params": params}
    harness.run(data=shouting_posts(1), models=[model], out="run")
    assert server.seen[0].body["signing_key"] == [secret]
    saved = b"".join(path.read_bytes() for path in Path("run").rglob("*") if path.is_file())
    assert secret.encode() not in saved and b"my-study" in saved
