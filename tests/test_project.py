"""The docs run, imports point one way, and what users stored still opens."""

import ast
import re
import shlex
from pathlib import Path

import pytest
import yaml

import harness
from harness.config.systems import lineup
from harness.config.experiment import Experiment
from harness.llm.batch.jobs import BatchJobStore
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
            assert lineup(
                Experiment.load(
                    write("example.yaml", code), **({} if "models" in code else {"models": "a"})
                )
            )
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_imports_point_one_way():
    layers = re.findall(
        r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE
    )
    assert set(layers) == {path.parent.name for path in ROOT.glob("harness/*/__init__.py")}
    for path in ROOT.glob("harness/*/**/*.py"):
        own = layers.index(path.relative_to(ROOT).parts[1])
        for name in imported(path):
            assert name == "__version__" or layers.index(name) >= own, f"{path} imports {name}"


def imported(path):
    """The packages of the harness that a file imports, at its top or inside a function."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            for alias in node.names:
                first, *rest = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                if first == "harness":
                    yield rest[0]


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
    [receipt] = BatchJobStore(STORED / "cache-1").of("a" * 64)
    assert (receipt.batch, receipt.file) == ("batch_0", "file-0")
    assert list(receipt.requests.values()) == [{"temperature": None}]


def test_a_later_format_is_refused(cli):
    write("run/run.json", '{"format": 2}')
    assert "newer harness" in cli("audit", "run", status=2).stderr
