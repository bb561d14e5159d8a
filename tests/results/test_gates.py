"""Gates on observed scores, and the comment for a pull request."""

import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import harness
from tests.conftest import ROOT
from tests.support.files import score, write

GOLD = [[f"phrase {n}"] for n in range(10)]


def right_on(count):
    """F1 is `count` tenths."""
    return GOLD[:count] + [["wrong"]] * (10 - count)


def two_runs(before, after):
    for out, systems in (("before", before), ("after", after)):
        score(GOLD, out=out, **{f"_{name}": answers for name, answers in systems.items()})


@pytest.mark.parametrize(
    ("after", "options", "status"),
    [
        (7, [], 0),
        (7, ["--max-drop", 0.1], 0),
        (7, ["--max-drop", 0.099], 1),
        (7, ["--max-drop", 0], 1),
        (9, ["--max-drop", 0], 0),
        (0, [], 1),
        (0, ["--max-drop", 0.9], 0),
        (0, ["--min-f1", 0], 1),
        (7, ["--min-f1", 0.7], 0),
        (7, ["--min-f1", 0.71, "--max-drop", 0.5], 1),
        (7, ["--max-drop", "nan"], 2),
        (7, ["--min-f1", 70], 2),
    ],
)
def test_the_exit_status(cli, after, options, status):
    two_runs({"a": right_on(8)}, {"a": right_on(after)})
    for form in ("text", "markdown", "json", "csv"):
        cli("compare", "before", "after", *options, "--format", form, status=status)


def failures(*pairs, **gates):
    return [(f.system, f.gate) for f in harness.compare("before", "after", pairs, **gates).failures]


def test_a_missing_or_renamed_system_does_not_pass():
    two_runs({"a": GOLD, "b": GOLD}, {"a": GOLD})
    assert failures(max_drop=1) == failures(min_f1=0) == [("b", "missing")]
    two_runs({"a": GOLD, "b": GOLD}, {"a": GOLD, "c": right_on(5)})
    assert failures(max_drop=0.1) == [("c", "max_drop")]
    two_runs({"a": GOLD, "b": GOLD}, {"a": right_on(5), "c": GOLD, "d": right_on(1)})
    assert failures(max_drop=0.9) == [("b", "missing")]
    assert failures(("b", "c"), max_drop=0.1, min_f1=0.2) == [("a", "max_drop"), ("d", "min_f1")]


def test_an_undefined_or_failed_score_does_not_pass(cli):
    two_runs({"a": GOLD}, {"a": [[]] * 10})
    assert failures(max_drop=1, metric="precision") == [("a", "max_drop")]
    two_runs({"a": GOLD}, {"a": [*GOLD[:9], harness.Prediction(status="failed")]})
    cli("compare", "before", "after", "--min-f1", 0, status=3)


def test_users_text_stays_text_in_the_comment(cli):
    name = "x|y *z* <img src=a> [l](http://a.b) @team #12 `t`"
    two_runs({name: GOLD}, {name: [["</details> www.a.b | **b**"], *GOLD[1:]]})
    comment = cli(
        "compare", "before", "after", "--max-drop", 0, "--format", "markdown", status=1
    ).stdout
    html = MarkdownIt("commonmark").enable("table").render(comment)
    tags = {
        "h3",
        "h4",
        "ul",
        "li",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "details",
        "summary",
    }
    assert set(re.findall(r"<(\w+)", html)) == tags and html.count("</details>") == 1
    assert "x|y *z* &lt;img src=a&gt; [l](http://a.b) @team #12 `t`</td>" in html.replace(
        "\u2060", ""
    )
    assert not re.search(r"@team|#12|http://|www\.", comment)


def test_a_template_cannot_close_the_fence_around_its_diff(cli, server):
    for out, line in (("before", "Be brief."), ("after", "```\n# Heading\n````")):
        prompt = write("mine.jinja", line + "\n{{ post.content }}")
        score(GOLD, out=out, prompts=prompt, models="direct/toy", api_base=server.url)
    html = MarkdownIt().render(cli("compare", "before", "after", "--format", "markdown").stdout)
    assert "+```\n+# Heading\n+````" in html and html.count("<pre>") == 1


def test_the_recipe_for_ci_makes_no_call_and_fails_when_it_should(cli, server):
    page = (ROOT / "docs/improving.md").read_text().replace("$SERVER", server.url)
    text = page.split("# In CI, without a key\n")[1].split("\n#")[0]
    cli("init", "study")
    at_home, in_ci = (
        [shlex.split(line)[2:] for line in block.splitlines()]
        for block in re.findall(r"```console\n(.*?)```", text, re.DOTALL)
    )
    for command in at_home:
        cli(*command)
    calls = len(server.seen)
    assert "passed" in [cli(*command).stdout for command in in_ci][-1]
    schema = Path("study/schema.yaml")
    schema.write_text(schema.read_text().replace("subject: ", "subject: not "))
    cli(*in_ci[1], "--overwrite", status=3)
    cli(*in_ci[2], status=3)
    assert len(server.seen) == calls > 0
