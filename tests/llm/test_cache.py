"""What the cache's keys cover, and a cache with a damaged row."""

import hashlib
import sqlite3
from pathlib import Path

import pytest

import harness
from harness.data.prediction import Message
from harness.llm.model_registry import RegisteredModel
from harness.llm.request import Request
from tests.conftest import ROOT
from tests.support.files import read_jsonl, shouting_posts
from tests.support.server import Answer


def key(model="openai/a", content="é", schema=None, sample=0, **fields):
    chosen = harness.Model(model=model, **fields)
    request = Request(chosen, (Message("user", content),), schema, sample)
    return RegisteredModel(chosen, chosen.public().api_base).key(request)


def test_the_cache_key_is_pinned():
    """If this fails, every user's cache is about to stop answering."""
    hashed = (
        '["openai/a","http://host/v1",{"max_tokens":4096,"temperature":0}]'
        '[[["user","\\u00e9"]],{"properties":{"a":{},"b":{}}},["b","a"],2]'
    )
    pinned = key(api_base="http://host/v1/", schema={"properties": {"b": {}, "a": {}}}, sample=2)
    assert pinned == hashlib.sha256(hashed.encode()).hexdigest()


def test_the_key_holds_what_changes_a_reply_and_nothing_else(monkeypatch):
    different = [
        key(),
        key(model="openai/b"),
        key(content="e"),
        key(schema={"type": "object"}),
        key(sample=1),
        key(params={"temperature": 0.5}),
        key(api_base="http://a/v1"),
        key(api_base="http://a/v1?api-version=2"),
        key(api_base="http://a/v1?route=2"),
        key(params={"extra_headers": {"x-provider": "a"}}),
    ]
    assert len(set(different)) == len(different)
    assert key() == key(label="x", api_key_env="K", requests_per_minute=1)
    assert key() == key(params={"temperature": 0.0, "extra_headers": {"x-key": "secret"}})
    assert key(api_base="http://a/v1/?key=secret") == different[6]
    monkeypatch.setenv("OPENAI_API_BASE", "http://a/v1")
    assert key() == key(model="openai/a") == different[6]


@pytest.mark.parametrize("stored", read_jsonl(ROOT / "tests/stored/keys-0.2.0.jsonl"))
def test_the_keys_that_version_0_2_0_stored_change_only_where_they_collided(stored):
    model = harness.Model(**stored["model"])
    messages = tuple(Message(*message) for message in stored["messages"])
    request = Request(model, messages, stored["schema"], stored["sample"], shared_messages=1)
    now = RegisteredModel(model, model.public().api_base).key(request)
    assert (now != stored["key"]) == stored["collided"]


@pytest.mark.parametrize(
    "variant",
    [
        lambda url, value: {"api_base": url, "params": {"stop_token": value}},
        lambda url, value: {"api_base": url, "params": {"extra_body": {"adapter_key": value}}},
        lambda url, value: {"api_base": url, "params": {"extra_headers": {"X-Model-Key": value}}},
        lambda url, value: {"api_base": f"{url}?deployment_key={value}"},
        lambda url, value: {"api_base": url.replace("//", f"//{value}:pw@")},
    ],
)
def test_models_that_differ_in_a_name_like_a_secrets_get_their_own_replies(server, variant):
    models = [{"model": "direct/m", "label": v} | variant(server.url, v) for v in ("blue", "green")]
    run = harness.run(data=shouting_posts(3), models=models)
    assert [system.calls for system in run.summary.systems] == [3, 3]


def test_a_value_that_may_be_secret_is_neither_saved_nor_sent_in_its_hidden_form(server, cli):
    params = {"stop_token": "END", "extra_body": {"gateway_key": "hunter2hunter2"}}
    model = {"model": "direct/m", "api_base": server.url, "params": params}
    harness.run(data=shouting_posts(2), models=[model], out="won")
    saved = Path("won/run.json").read_text()
    assert "END" in saved and "hunter2" not in saved
    command = ["extract", shouting_posts(4, "new.jsonl"), "--run", "won", "--out", "out.jsonl"]
    assert "Give the real value" in cli(*command, status=2).stderr
    assert len(server.seen) == 2


@pytest.mark.parametrize(
    "alter", ["{}?deployment=blue".format, lambda url: url.replace("//", "//me:pw@")]
)
def test_posts_never_go_to_an_address_that_was_saved_with_a_hash_in_it(server, cli, alter):
    address = alter(server.url)
    harness.run(data=shouting_posts(2), models="direct/m", api_base=address, out="won")
    command = ["extract", shouting_posts(4, "new.jsonl"), "--run", "won", "--out", "out.jsonl"]
    assert "Pass --api-base" in cli(*command, status=2).stderr
    assert len(server.seen) == 2
    extraction = cli(*command, "--api-base", address, "--json").json
    assert (extraction["calls"], extraction["cached"]) == (2, 2)


def test_a_search_does_not_write_a_hashed_address_into_its_experiment(server, cli):
    address = f"{server.url}?deployment=blue"
    harness.optimize(
        data=shouting_posts(40), models="direct/m", api_base=address, calls=20, out="s"
    )
    assert "give a whole address" in cli("run", "s", status=2).stderr
    cli("run", "s", "--api-base", address)


DAMAGE = [
    'value = \'{"text": "cut of\'',
    "value = '[]'",
    """value = '{"text": "a", "finish": "length", "changed": {"max_tokens": "many"}}'""",
    """value = '{"text": "a", "finish": "length", "changed": {"max_completion_tokens": []}}'""",
    "value = NULL",
    "value = 7",
    "value = CAST(x'fffe80' AS TEXT)",
    "value = x'fffe80'",
    "mode = 3",
    "mode = 4, value = x'80044e2e'",  # a pickled None
]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_row_is_a_miss_and_is_replaced(server, cli, damage):
    def damage_a_row():
        with sqlite3.connect("home/cache/replies/cache.db") as database:
            database.execute(
                f"UPDATE Cache SET {damage} WHERE rowid = (SELECT max(rowid) FROM Cache)"
            )

    command = ["run", "--data", shouting_posts(3), "--model", "direct/m", "--api-base", server.url]
    cli(*command)
    damage_a_row()
    assert cli("cache", "export", "replies.jsonl", "--json").json == {"replies": 2}
    server.script = lambda seen: Answer("[]")
    assert cli(*command).stderr.count("damaged entry") == 1
    assert "damaged entry" not in cli(*command).stderr and len(server.seen) == 4
    damage_a_row()
    assert cli("cache", "clear", "--yes", "--json").json == {"replies": 3}


@pytest.mark.parametrize("damage", ["raw = 0, key = x'80044e2e'", "key = CAST(x'ff' AS TEXT)"])
def test_a_row_with_a_damaged_key_is_passed_over(server, cli, damage):
    harness.run(data=shouting_posts(3), models="direct/m", api_base=server.url)
    with sqlite3.connect("home/cache/replies/cache.db") as database:
        database.execute(f"UPDATE Cache SET {damage} WHERE rowid = (SELECT max(rowid) FROM Cache)")
    cli("cache", "export", "replies.jsonl")
    assert cli("cache", "import", "replies.jsonl", "--cache", "new", "--json").json["replies"] == 2
    cli("cache", "clear", "--yes")
