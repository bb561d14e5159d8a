from pathlib import Path

import pytest

import harness
from benchmarks import authors as simulation
from harness import InputError, Post
from harness.report.pages.insights_page import insights_page
from harness.report.paper.corpus import insights_bundle
from harness.report.paper.prose import curation
from tests.support.files import jsonl, write

ROWS = [
    {"id": "1", "text": "a", "keyphrases": ["kratom", "sleep"], "Author": "Jo"},
    {"id": "2", "text": "b", "keyphrases": ["kratom"], "Author": "jo"},
    {"id": "3", "text": "c", "keyphrases": ["kratom", "sleep"], "Author": "sam"},
    {"id": "4", "text": "d", "keyphrases": ["kratom", "heroin"], "Author": "[deleted]"},
    {"id": "5", "text": "e", "keyphrases": ["heroin"], "Author": "lee"},
    {"id": "6", "text": "f", "keyphrases": None, "Author": "kim"},
]


def test_authors_are_counted_beside_posts(cli):
    schema = write("s.yaml", "themes: {drugs: [kratom, heroin], effects: [sleep]}")
    command = ["insights", jsonl("a.jsonl", ROWS), "--schema", schema]
    found = harness.insights("a.jsonl", schema=schema)
    assert [(r["phrase"], r["posts"], r["authors"]) for r in found.rows("phrases")] == [
        ("kratom", 4, 2),
        ("heroin", 2, 1),
        ("sleep", 2, 2),
    ]
    assert [(r["theme"], r["posts"], r["authors"]) for r in found.rows("themes")] == [
        ("drugs", 5, 3),
        ("effects", 2, 2),
    ]
    result = cli(*command)
    assert "5 posts by 3 authors" in result.stdout
    assert "1 post has no known author" in result.stderr


def test_without_authors_or_weights_the_tables_have_no_further_columns():
    rows = [{name: row[name] for name in ("id", "text", "keyphrases")} for row in ROWS]
    first, *_ = harness.insights(jsonl("a.jsonl", rows)).rows("phrases")
    assert first == {"phrase": "kratom", "theme": None, "posts": 4, "share": 0.8}
    with pytest.raises(InputError, match="'writer'"):
        harness.insights("a.jsonl", author_column="writer")


def test_one_authors_habit_is_no_association():
    def p_value(author_of):
        posts = [
            Post(id=str(n), text=f"post {n}", keyphrases=phrases, metadata={"author": author_of(n)})
            for n, phrases in enumerate([["kratom", "tea"]] * 20 + [["sleep"]] * 180)
        ]
        [row] = harness.insights(posts).rows("associations")
        return row["authors"], row["p"]

    assert p_value(str) == (20, pytest.approx(0, abs=1e-20))
    assert p_value(lambda n: str(n // 20)) == (1, pytest.approx(0.3, abs=0.25))


def forums():
    """A tenth of the large forum's posts have the phrase, and all of the small one's: 19%."""
    return [
        {
            "id": f"p{n}",
            "text": f"post {n}",
            "keyphrases": ["kratom"] if n >= 900 or n % 10 == 0 else ["other"],
            "forum": "small" if n >= 900 else "large",
            "date": f"2024-0{1 + n % 20 // 10}-01",
        }
        for n in range(1000)
    ]


def test_every_share_of_a_stratified_sample_is_weighted(cli):
    options = ["--sample", 200, "--stratify", "forum", "--out", "sample.csv"]
    cli("data", "curate", jsonl("all.jsonl", forums()), *options)
    sample = list(harness.read_posts("sample.csv"))
    in_large = sum(post.gold == ["kratom"] for post in sample if post.metadata["forum"] == "large")
    expected = (9 * in_large + 100) / 1000
    found = harness.insights("sample.csv")
    [phrase], [overall] = (found.rows(name, phrase="kratom") for name in ("phrases", "prevalence"))
    assert phrase["posts"] == in_large + 100 and phrase["low"] < 0.19 < phrase["high"]
    assert [phrase["share"], overall["extracted"]] == pytest.approx([expected] * 2)
    assert max(row["share"] or 0 for row in found.rows("trends", phrase="kratom")) < 0.35
    [change] = found.rows("changes", phrase="kratom")
    assert max(change["share_before"], change["share_since"]) < 0.35
    assert found.flow.read == 1000 and found.flow.kept == 200
    assert "weighted" in cli("insights", "sample.csv").stderr


def test_a_stratified_sample_corrects_a_corpus_without_bias():
    gold = list(harness.read_posts(jsonl("gold.jsonl", forums())))
    labelled = list(harness.curate(gold, sample=200, stratify="forum"))
    useless = [
        post.model_copy(update={"keyphrases": ("kratom",) * (n % 3 == 0) and gold[0].keyphrases})
        for n, post in enumerate(gold)
    ]
    for corpus in gold, useless:
        [row] = harness.insights(corpus, labelled=labelled).rows("prevalence", phrase="kratom")
        assert row["low"] < 0.19 < row["high"] < 0.35 and row["labelled"] == 200


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([2, None], "1 of 2 posts have no"),
        ([2, -1], "above 0"),
        ([2, "1,250"], "or thousands"),
        (["1.250", "12,5"], "or thousands"),
    ],
)
def test_weights_that_cannot_be_used_are_refused(weights, message):
    rows = [row | {"sampling_weight": w} for row, w in zip(ROWS, weights, strict=False)]
    with pytest.raises(InputError, match=message):
        harness.insights(jsonl("a.jsonl", rows))


@pytest.mark.parametrize("simulate", [simulation.with_authors, simulation.with_strata])
def test_intervals_cover_through_curate_and_insights(simulate):
    shares = simulation.coverage(simulate, 12).values()
    assert sum(shares) / len(shares) >= 0.9


def test_a_run_and_an_extraction_keep_the_flow(cli):
    cli("data", "curate", jsonl("all.jsonl", forums()), "--sample", 30, "--out", "s.jsonl")
    cli("extract", "s.jsonl", "--baseline", "tfidf", "--out", "x.jsonl")
    harness.run(data="s.jsonl", baselines=["tfidf"], out="run")
    Path("s.jsonl.flow").unlink()
    assert harness.load_run("run").manifest.flow.kept == 30
    assert harness.insights("x.jsonl").flow.read == 1000


@pytest.mark.parametrize("written", ["1249,0", "1,249.0", "1.249,00", "1 249", "1'249", "1.249E+3"])
def test_weights_are_read_as_spreadsheets_write_them(written):
    rows = [ROWS[1] | {"sampling_weight": 1}, ROWS[4] | {"sampling_weight": written}]
    [row] = harness.insights(jsonl("a.jsonl", rows)).rows("phrases", phrase="kratom")
    assert row["share"] == pytest.approx(1 / 1250)


def test_a_converted_cohort_keeps_its_flow_and_the_methods_name_its_strata(cli):
    options = ["--sample", 40, "--stratify", "forum", "--out", "s.jsonl"]
    cli("data", "curate", jsonl("all.jsonl", forums()), *options)
    cli("data", "convert", "s.jsonl", "--out", "s.csv")
    methods = " ".join(curation(harness.insights("s.csv").flow))
    assert "2 strata of `forum`: 20 of 900 (`large`) and 20 of 100 (`small`)." in methods


@pytest.mark.parametrize(("tool", "out"), [("label-studio", "t.json"), ("doccano", "t.jsonl")])
def test_weights_come_back_from_an_annotation_tool(tool, out):
    posts = harness.read_posts(jsonl("all.jsonl", forums()))
    harness.export_suggestions(list(harness.curate(posts, sample=40, stratify="forum")), out, tool)
    assert {post.metadata["sampling_weight"] for post in harness.read_posts(out)} == {45, 5}


def test_the_bars_of_a_weighted_corpus_are_its_shares():
    rows = [ROWS[n] | {"sampling_weight": weight} for n, weight in ((0, 1), (1, 1), (4, 8))]
    figures = harness.figures(harness.insights(jsonl("a.jsonl", rows))).values()
    [bars] = (figure.chart for figure in figures if figure.kind == "phrases")
    assert {bar.name: bar.value for bar in bars.values} == pytest.approx(
        {"heroin": 0.8, "kratom": 0.2, "sleep": 0.1}
    )


def test_the_page_and_the_methods_say_that_the_labels_began_from_suggestions():
    gold = [row | {"suggested_by": ["tfidf"]} for row in forums()[::11]]
    insights = harness.insights(jsonl("all.jsonl", forums()), labelled=jsonl("gold.jsonl", gold))
    assert "began from the suggestions of tfidf" in insights_page(insights, None)
    assert "began from the suggestions of `tfidf`" in insights_bundle(insights, None).methods


def test_the_page_estimates_a_chosen_phrase_once():
    labelled = jsonl("gold.jsonl", ROWS[:5])
    page = insights_page(harness.insights(jsonl("a.jsonl", ROWS), labelled=labelled), "kratom")
    assert "labelled posts have kratom, heroin, sleep." in page
