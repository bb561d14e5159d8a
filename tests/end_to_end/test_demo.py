"""`harness demo` replays the reference study. No test here has weights or an extra."""

import re
from pathlib import Path

import pytest

import harness
from tests.conftest import ROOT


@pytest.fixture(autouse=True)
def no_extras(monkeypatch):
    monkeypatch.setattr("harness.runtime.extras.find_spec", lambda module: None)


def test_the_demo_replays_whole_says_what_it_is_and_scores_as_documented(cli):
    """If replies are missing, record them again as results/README.md says."""
    assert "recorded replies" in cli("demo", "--out", "out").stderr
    run = harness.load_run("out")
    assert {status for usage in run.usage for status in usage.statuses} == {"ok"}
    assert not any(system.calls for system in run.summary.systems)
    page = Path("out/report.html").read_text()
    assert "(recorded)" in page and "synthetic and model-labelled" in page

    table = re.findall(
        r"^\| `([\w-]+)` \| (\d\.\d+)", (ROOT / "results/README.md").read_text(), re.M
    )
    assert dict(table) == {
        score.system.partition("@")[0]: f"{score.f1:.3f}"
        for score in run.summary.scores
        if (score.match, score.k) == ("exact", "M")
    }


def test_the_ranking_in_the_readme_is_real_output(cli):
    cli("demo", "--out", "out")
    prompts = ["--prompt=basic", "--prompt=guided", "--prompt=few-shot"]
    output = cli("run", "out", *prompts, "--baseline=tfidf", "--repeats=1", "--offline").stdout
    rows = re.findall(r"^\S.* \d\.\d{3}–\d\.\d{3} .*", (ROOT / "README.md").read_text(), re.M)
    assert len(rows) == 4
    assert set(rows) <= set(output.splitlines())


def test_a_model_of_the_users_own_gets_the_short_trial(server):
    run = harness.demo(models="direct/toy", api_base=server.url)
    assert (len(run.posts), len(server.seen)) == (16, 80)
