"""Wherever the work runs, the results are those of one process."""

import json
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import harness
from harness.config.experiment import Config
from harness.runtime import executor
from tests.support.files import forum, read_jsonl, shouting_posts, until


@pytest.fixture
def eager(monkeypatch):
    """Workers are started for any job, however small."""
    monkeypatch.setattr(executor, "_SECONDS_BEFORE_POOL", -1)


@pytest.fixture
def cluster():
    """A Dask scheduler and two workers, each a process of its own."""
    pytest.importorskip("distributed")
    started = []

    def start(program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", "--host", "127.0.0.1"]
        shared = [
            "--scheduler-file",
            "scheduler.json",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        started.append(subprocess.Popen([*command, *shared, *arguments], stderr=subprocess.DEVNULL))

    start("scheduler", "--port", "0")
    until(
        lambda: Path("scheduler.json").exists() and Path("scheduler.json").read_text().endswith("}")
    )
    for _ in range(2):
        start("worker", "--nthreads", "1", "--no-nanny")
    address = json.loads(Path("scheduler.json").read_text())["address"]
    with pytest.importorskip("distributed").Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
        yield address, started, client
    for child in started:
        child.kill()
        child.wait()


def slow_system():
    """Defined in a function, as a notebook's classes are, so that it cannot be imported."""

    class Slow(harness.System):
        name, cpu_bound = "slow", True

        def predict(self, posts):
            time.sleep(0.3)
            return [[post.id, str(os.getpid())] for post in posts]

    return Slow()


def test_work_moves_to_other_processes_and_keeps_its_order(eager):
    harness.extract(forum(12_000), "out.jsonl", system=slow_system(), workers=2)
    ids, processes = zip(*(line["keyphrases"] for line in read_jsonl("out.jsonl")), strict=True)
    assert list(ids) == [f"f{n}" for n in range(12_000)]
    assert set(processes) - {str(os.getpid())}
    assert not any(map(psutil.pid_exists, set(map(int, processes)) - {os.getpid()}))


def test_a_system_stays_in_this_process_unless_it_says_otherwise(eager):
    system = slow_system()
    type(system).cpu_bound = False
    harness.extract(forum(1200), "out.jsonl", system=system, workers=2)
    assert {line["keyphrases"][1] for line in read_jsonl("out.jsonl")} == {str(os.getpid())}


@pytest.mark.parametrize(
    "recipe",
    ["tfidf", "yake", "sbert", "dictionary", {"steps": ["rake", "retrieve"], "chunk_words": 20},
     {"vote": ["tfidf", "dictionary"], "share": "fit", "refine": "fit"}, {"cascade": ["dictionary", "textrank"]}],
    ids=str,
)  # fmt: skip
def test_a_workers_copy_of_a_system_answers_as_the_original(recipe):
    data = harness.Dataset.read(harness.init("study").with_name("posts.jsonl"))
    posts = [post.unlabelled() for post in data.labelled("dev")]
    system = harness.fit(recipe, data, schema="study/schema.yaml")
    assert system.cpu_bound
    assert pickle.loads(executor.pickle_work(system)).predict(posts) == system.predict(posts)


def test_a_system_that_calls_a_model_is_never_sent_to_workers():
    recipes = [{"vote": ["tfidf", "basic"]}, {"steps": ["tfidf", "choose"]}]
    assert not any(
        system.cpu_bound for system in Config.load(models="a", systems=recipes).build_systems()[0]
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_extraction_leaves_no_worker_and_resumes(process, stop):
    harness.extract(forum(12_000), "alone.jsonl", system="yake", workers=1)
    command = ["extract", "forum.jsonl", "--baseline", "yake", "--workers", 2, "--out", "out.jsonl"]
    running = process(*command)
    until(lambda: len(psutil.Process(running.pid).children()) > 2)
    children = psutil.Process(running.pid).children()
    size = Path("out.jsonl").stat().st_size
    until(lambda: Path("out.jsonl").stat().st_size > size)  # by now the workers have been started
    running.send_signal(stop)
    said = running.communicate(timeout=30)[1]
    assert running.returncode == (130 if stop == signal.SIGINT else -stop)
    assert stop == signal.SIGKILL or "the same command resumes" in said
    assert "Traceback" not in said
    until(lambda: all(not child.is_running() or child.status() == "zombie" for child in children))
    assert "Traceback" not in process(*command).communicate()[1]
    assert Path("out.jsonl").read_bytes() == Path("alone.jsonl").read_bytes()


@pytest.mark.parametrize("victim", [1, 2])
def test_a_cluster_that_loses_a_worker_midway_gives_the_same_output(cluster, process, victim):
    address, started, client = cluster
    harness.extract(forum(20_000), "alone.jsonl", system="tfidf", workers=1)
    running = process(
        "extract", "forum.jsonl", "--baseline", "tfidf", "--cluster", address, "--out", "out.jsonl"
    )
    if victim == 1:  # while document frequencies are counted
        until(lambda: all(client.processing().values()))
    else:
        until(lambda: Path("out.jsonl").exists() and Path("out.jsonl").stat().st_size)
    started[victim].kill()
    assert (
        not Path("out.jsonl").exists() or len(Path("out.jsonl").read_bytes().splitlines()) < 20_000
    )
    said = running.communicate(timeout=120)[1]
    assert running.returncode == 0, said
    assert Path("out.jsonl").read_bytes() == Path("alone.jsonl").read_bytes()


def test_a_run_uses_the_cluster_and_its_loss_is_a_clear_error(cluster, process):
    address, started, _ = cluster
    options = {"data": shouting_posts(40), "baselines": ["tfidf", "dictionary"]}
    there = harness.run(**options, systems=[slow_system()], cluster=address).predictions
    assert {int(answer.keyphrases[1]) for answer in there.pop("slow")[0]} < {
        child.pid for child in started
    }
    assert there == harness.run(**options).predictions
    running = process(
        "extract", forum(20_000), "--baseline", "yake", "--cluster", address, "--out", "out.jsonl"
    )
    until(lambda: Path("out.jsonl").exists() and Path("out.jsonl").stat().st_size)
    started[0].kill()
    said = running.communicate(timeout=120)[1]
    assert (running.returncode, "Traceback" in said) == (3, False), said


def test_an_address_with_no_scheduler_is_a_clear_error(cli, server):
    pytest.importorskip("distributed")
    address = server.url.replace("http", "tcp")
    options = ["--baseline", "rake", "--cluster", address, "--out", "out.jsonl"]
    assert "No Dask scheduler" in cli("extract", forum(3), *options, status=2).stderr
