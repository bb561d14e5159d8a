"""The docs run, and what users stored still opens."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml
from jsonschema import validate

import harness
from harness.config.experiment import Config
from harness.config.json_schema import experiment_schema
from harness.llm.batch.jobs import open_jobs
from tests.conftest import ROOT
from tests.support.files import write

PAGES = sorted((ROOT / "docs").glob("*.md"))
STORED = ROOT / "tests/stored"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli, server):
    text, names = page.read_text(), {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "console":
            for line in code.replace("$SERVER", server.url).splitlines():
                arguments = shlex.split(line)[2:]
                if "--dry-run" in arguments and "--model" not in arguments:
                    # or the starter's embedded model would be fetched
                    arguments += ["--model", "direct/toy"]
                cli(*arguments)
        elif language == "python":
            exec(code, names)
        elif language == "jinja":
            assert harness.messages(write("example.jinja", code))
        elif language == "yaml" and "subject" in yaml.safe_load(code):
            assert harness.Schema.of(write("example.yaml", code)).subject
        elif language == "yaml":
            models = None if "models" in code else "a"
            assert Config.load(write("example.yaml", code), models=models).build_systems()
            validate(yaml.safe_load(code), json.loads(experiment_schema()))
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_a_run_folder_in_format_1_opens_whole():
    run = harness.load_run(STORED / "run-1")
    [[first, _]] = run.predictions["few-shot@direct/toy"]
    assert run.summary.scores[0].f1 == pytest.approx(2 / 3)
    assert first.calls[0].reply.text == '{"keyphrases": ["baka"]}'
    assert first.calls[0].messages[-1].content == run.posts[0].text == "post 0 says BAKA quietly"
    assert Path(harness.write_report(run, "page.html")).exists()


def test_a_cache_export_in_format_1_still_answers_the_built_in_prompt(cli):
    cli("cache", "import", STORED / "replies-1.jsonl")
    model = {"model": "direct/toy", "api_base": "http://127.0.0.1:9/v1"}
    run = harness.run(
        data=STORED / "run-1/gold.jsonl", prompts="few-shot", models=[model], offline=True
    )
    assert run.summary.scores[0].f1 == pytest.approx(2 / 3)


def test_a_batch_receipt_in_format_1_opens_whole():
    [receipt] = open_jobs(STORED / "cache-1", "a" * 64)
    assert (receipt.batch, receipt.file) == ("batch_0", "file-0")
    assert list(receipt.requests.values()) == [{"temperature": None}]


def test_a_later_format_is_refused(cli):
    write("run/run.json", '{"format": 2}')
    assert "newer harness" in cli("audit", "run", status=2).stderr


def test_a_composed_system_is_restored_from_a_run_that_recorded_no_specs(server):
    """Its template file is gone, so the text must come from the run folder."""
    folder = STORED / "composed-run-1"
    assert harness.load_run(folder).summary.scores[0].system == "team"
    posts = write("posts.jsonl", (folder / "posts.jsonl").read_text())
    result = harness.extract(posts, "out.jsonl", run=folder, api_base=server.url, cache="cache")
    assert (result.system, result.complete, result.calls) == ("team", True, 6)
    assert "Index this: post 0 says BAKA quietly" in [seen.last for seen in server.seen]
