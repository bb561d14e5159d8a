import json
import random
from itertools import permutations
from pathlib import Path

import pytest

import harness
from harness import Dataset, Keyphrase, Post
from harness.scoring.kappa import fleiss
from harness.scoring.unitized import disagreement
from tests.support.browser import unfolded
from tests.support.files import jsonl, write


def agree(*annotations, text="x"):
    posts = [Post(id=str(n), text=text, annotations=each) for n, each in enumerate(annotations)]
    return harness.agree(Dataset(posts))


def test_jaccard_and_f1_worked_by_hand(cli):
    posts = [
        {
            "id": "near",
            "text": "x",
            "annotations": {"a": ["Subs", "b", "c", "d"], "b": ["suboxone", "b", "c"]},
        },
        {"id": "far", "text": "x", "annotations": {"a": ["e"], "b": []}},
        {"id": "none", "text": "x", "annotations": {"a": [], "b": []}},
        {"id": "alone", "text": "x", "annotations": {"a": ["z"]}},
    ]
    command = [
        "agree",
        jsonl("a.jsonl", posts),
        "--schema",
        write("s.yaml", "aliases: {suboxone: [subs]}"),
    ]
    found = cli(*command, "--json").json
    assert found["jaccard"] == pytest.approx((0.75 + 0 + 1) / 3)
    assert found["f1"] == pytest.approx(2 * 3 / (5 + 3))
    assert (found["alpha"], found["kappa"]) == (None, None)
    assert [post["id"] for post in found["per_post"]] == ["far", "near", "none"]
    assert "Most disagreement" in cli(*command).stdout


def test_a_run_shows_the_annotators_as_its_reference(cli):
    post = {"text": "x", "keyphrases": ["a"], "annotations": {"1": ["a", "b"], "2": ["a"]}}
    printed = cli("run", "--data", jsonl("a.jsonl", [post]), "--baseline", "tfidf").stdout
    assert "one annotator scores F1 0.667 against another" in printed


def test_kappa_for_labels_worked_by_hand(cli):
    rows = [
        f"{n},{who},{label}"
        for n, pair in enumerate(["yy", "yy", "nn", "yn"])
        for who, label in enumerate(pair)
    ]
    found = cli("agree", write("a.csv", "\n".join(["id,rater,label", *rows])), "--json").json
    chance = (5 / 8) ** 2 + (3 / 8) ** 2
    assert found["labels"]["percentage"] == 0.75
    assert found["kappa"] == pytest.approx((0.75 - chance) / (1 - chance))


def test_groupings_and_representatives():
    """Three of four annotators join two of three phrases: agreement on 5/6 of the decisions."""

    def grouped(groups, chosen):
        return [
            Keyphrase(p, group=g, representative=p in chosen)
            for p, g in zip("abc", groups, strict=True)
        ]

    found = agree({**{who: grouped("112", "ac") for who in "xyz"}, "w": grouped("123", "abc")})
    assert (found.groupings.items, found.groupings.percentage) == (3, pytest.approx(5 / 6))
    assert found.kappa == pytest.approx((5 / 6 - 10 / 16) / (1 - 10 / 16))
    assert found.representatives.percentage == pytest.approx(5 / 6)


@pytest.mark.parametrize("seed", range(25))
def test_observed_disagreement_follows_the_definition(seed):
    """Krippendorff's sum over every pair of sections, units and gaps alike."""
    chance, length = random.Random(seed), 30
    sections = []
    for _ in range(3):
        edges = [0, *sorted(chance.sample(range(1, length), chance.choice([0, 2, 4, 6]))), length]
        sections.append([(edges[n], edges[n + 1], n % 2) for n in range(len(edges) - 1)])
    sections[0] = [(0, 3, 0), (3, 9, 1), (9, length, 0)]

    def distance(g, h):
        if g[2] and h[2]:
            return (g[0] - h[0]) ** 2 + (g[1] - h[1]) ** 2 if g[0] < h[1] and h[0] < g[1] else 0
        unit, gap = (g, h) if g[2] else (h, g)
        return (
            (unit[1] - unit[0]) ** 2 if unit[2] and gap[0] <= unit[0] and unit[1] <= gap[1] else 0
        )

    total = sum(distance(g, h) for a, b in permutations(sections, 2) for g in a for h in b)
    units = [[(start, end) for start, end, unit in own if unit] for own in sections]
    assert disagreement(units, length).observed == pytest.approx(total / (3 * 2 * length**2))


def test_alpha_overall_by_theme_and_by_post():
    same, other = Keyphrase("xx", "drug", 0, 2), Keyphrase("xx", "effect", 0, 2)
    found = agree({"a": [same], "b": [same]}, {"a": [same], "b": [other]}, text="x" * 20)
    assert found.alpha_ignoring_themes == 1 > found.alpha_by_theme["drug"] > found.alpha > 0
    assert [post.alpha == 1 for post in found.per_post] == [False, True]


def test_published_worked_examples(shared):
    folder = shared / "data/agreement"
    fleiss_case = json.loads((folder / "fleiss_kappa.json").read_text())
    found = fleiss(fleiss_case["ratings"])
    expected = [fleiss_case["expected"][name] for name in ("Po", "Pe", "kappa")]
    assert [found.percentage, found.chance, found.kappa] == pytest.approx(expected, abs=0.001)
    for case in json.loads((folder / "unitized_alpha.json").read_text())["examples"]:
        annotations = {str(rater): [] for rater in range(case["raters"])}
        for rater, theme, offset, size in case["units"]:
            start = offset - case["begin"]
            annotations[str(rater)].append(Keyphrase("x", theme, start, start + size))
        whole = agree(annotations, text="x" * case["length"])
        if "expected_joint" in case:
            assert whole.alpha == pytest.approx(case["expected_joint"], abs=case["joint_tolerance"])
        for theme, values in case["expected"].items():
            spans = [
                [(p.start, p.end) for p in own if p.theme == theme] for own in annotations.values()
            ]
            observed, expected = disagreement(spans, case["length"])
            ours = {"Do": observed, "De": expected, "alpha": whole.alpha_by_theme[theme]}
            for name, value in values.items():
                within = (
                    case["tolerance"][name]
                    if isinstance(case["tolerance"], dict)
                    else case["tolerance"]
                )
                assert ours[name] == pytest.approx(value, abs=within), (case["name"], theme, name)


def test_public_sets(shared, cli):
    music = cli("agree", shared / "data/music", "--json")
    assert len(music.json["annotators"]) == 3 and 0 < music.json["alpha"] < 1
    assert "--missing-is-empty" in music.stderr
    strict = cli("agree", shared / "data/music", "--missing-is-empty", "--json").json
    assert strict["jaccard"] < music.json["jaccard"]
    news = cli("agree", shared / "data/wikinews-fr/posts.jsonl", "--language", "fr", "--json").json
    assert news["posts"] == 100 and news["alpha"] is None


@pytest.mark.xdist_group("browser")
def test_the_page_leads_from_plots_to_posts(visit, cli):
    posts = [{"text": f"<b>{tag}</b>", "annotations": {"1": ["a"], "2": [tag]}} for tag in "aab"]
    cli("agree", jsonl("a.jsonl", posts))
    page = unfolded(visit("results/agreement.html"))
    assert page.locator("figure svg").count() == 2
    page.get_by_role("link", name="0.0–0.2: 1").click()
    page.wait_for_function("() => document.querySelectorAll('article').length === 1")
    assert page.text_content(".text") == "<b>b</b>"


def test_the_page_applies_the_schemas_exceptions_as_the_measures_do(cli):
    schema = write("s.yaml", "aliases: {suboxone: [sub]}\nexceptions: [this sub]")
    annotations = {"a": ["this sub"], "b": ["this suboxone"]}
    posts = jsonl("posts.jsonl", [{"id": 1, "text": "I like this sub", "annotations": annotations}])
    assert cli("agree", posts, "--schema", schema, "--json", "--out", "a.html").json["jaccard"] == 0
    assert "agree fully on 0 of 1 post" in Path("a.html").read_text()
