"""A model that has been answering is waited for. A wrong address, or one bad post, is not."""

import re
import threading
import time

import pytest

import harness
from harness.llm.live import completer, outage
from tests.support.files import shouting_posts, until
from tests.support.server import DROP, Raw, capitals, error, slowly


def run(server, posts=60, model="direct/m", **options):
    data = shouting_posts(posts)
    return harness.run(data=data, models=model, api_base=server.url, **options).summary


def down(response, seconds, server):
    """A script that fails for a while, from the thirtieth request on."""

    def script(seen):
        failing = seen.number >= 30 and seen.time < server.seen[30].time + seconds
        return response if failing else capitals(seen)

    return script


def test_a_twelve_second_outage_loses_no_post_and_shows_a_countdown(server, capsys):
    server.script = down(error(503, "Down for maintenance."), 12, server)
    assert run(server, 200).systems[0].statuses == {"ok": 200}
    assert len(server.seen) < 200 + 80
    messages = capsys.readouterr().err
    assert re.search(
        r"Down for maintenance.* trying again in \d+ s, giving up in 1[45]:\d\d", messages
    )
    assert "answering again" in messages


@pytest.mark.parametrize("concurrency", [1, None])
@pytest.mark.parametrize("response", [error(500, "Oops."), Raw(502, "<p>Bad gateway</p>"), DROP])
def test_an_outage_does_not_use_up_a_posts_attempts(server, monkeypatch, response, concurrency):
    monkeypatch.setattr(completer, "ATTEMPTS", 3)
    server.script = down(response, 1.5, server)
    assert run(server, concurrency=concurrency).complete


@pytest.mark.parametrize("model", ["direct/m", "openai/m"])
def test_a_server_that_restarts_is_waited_for(server, monkeypatch, model):
    def restart():
        until(lambda: len(server.seen) > 20)
        server.stop_listening()
        time.sleep(1.5)
        server.listen_again()

    monkeypatch.setattr(completer, "ATTEMPTS", 3)
    server.script = slowly(0.02)
    (restarting := threading.Thread(target=restart)).start()
    assert run(server, model=model, concurrency=4).complete
    restarting.join()


def test_an_outage_that_outlasts_our_patience_stops_the_model(server, monkeypatch):
    assert outage.PATIENCE_SECONDS >= 600
    monkeypatch.setattr(outage, "PATIENCE_SECONDS", 1)
    server.script = down(error(503, "Down."), 3600, server)
    summary = run(server)
    assert summary.systems[0].statuses == {"ok": 30, "failed": 30}
    assert "unavailable" in summary.notes[0]


@pytest.mark.parametrize("status", [500, 503])
def test_a_post_that_always_breaks_the_server_is_no_outage(server, monkeypatch, status, capsys):
    monkeypatch.setattr(completer, "ATTEMPTS", 6)
    monkeypatch.setattr(outage, "PATIENCE_SECONDS", 3)
    server.script = lambda seen: error(status, "No.") if "post 7 " in seen.last else capitals(seen)
    assert run(server).systems[0].statuses == {"ok": 59, "failed": 1}
    assert "paused" not in capsys.readouterr().err


def test_a_model_that_has_never_answered_is_given_a_few_tries(server):
    server.script = lambda seen: error(503, "Down.")
    assert not run(server).complete and len(server.seen) == 6


def test_a_model_that_is_overloaded_from_the_start_is_given_longer(server):
    overloaded = error(529, "Overloaded.", {"Retry-After": "0"})
    server.script = lambda seen: overloaded if seen.number < 9 else capitals(seen)
    assert run(server).complete


def test_a_long_wait_for_the_rate_limit_is_announced(server, capsys):
    limited = error(429, "Slow down.", {"Retry-After": "5.1"})
    server.script = lambda seen: limited if seen.number == 1 else capitals(seen)
    assert run(server, 3).complete
    assert "rate limited (HTTP 429: Slow down). Trying again in 5 s" in capsys.readouterr().err
