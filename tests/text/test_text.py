import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.scoring.matching import LEVELS
from harness.text.candidates import Analyser
from harness.text.normal import Normaliser, tidy
from harness.text.spelling import Speller
from tests.support.files import jsonl, score


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("  Night–Sweats. ", "night sweats"),
        ("“ＴＡＰＥＲ”", "taper"),
        ("Straße", "strasse"),
        ("Crohn’s disease?", "crohn's disease"),
        ("C++,", "c++"),
        ("'C#'", "c#"),
        ('".NET".', ".net"),
        (".5 mg", ".5 mg"),
        ("...and", "and"),
        ("?!", ""),
    ],
)
def test_normal_form(written, normal):
    assert tidy(written) == normal


@given(st.text(st.sampled_from("aB-. '\"’+#\n\té!"), max_size=12))
def test_normalising_twice_changes_nothing(text):
    assert tidy(tidy(text)) == tidy(text)


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("Subs taper", "suboxone taper"),
        ("substance", "substance"),
        ("sub shot", "sublocade"),
        ("subs/wd", "suboxone/opioid withdrawal"),
        ("opioid withdrawal", "opioid withdrawal"),
        ("c++", "c++"),
    ],
)
def test_aliases_apply_to_whole_words_longest_first(written, normal):
    aliases = {
        "suboxone": ["subs", "sub"],
        "sublocade": ["sub shot"],
        "opioid withdrawal": ["withdrawal", "wd"],
        "cocaine": ["c"],
    }
    assert Normaliser(aliases).normal(written) == normal


def test_stems_follow_the_language():
    assert Normaliser().stem("generously dying") == "gener dy"  # Porter, not Porter2
    assert Normaliser(language="de").stem("schmerzen") == "schmerz"
    assert Normaliser(language="French").stem("chevaux") == "cheval"


@pytest.mark.parametrize(
    "pair",
    [
        "withdrawl/withdrawal", "withdrawls/withdrawal", "buprenorphin/buprenorphine",
        "diarhea/diarrhea", "fentynal/fentanyl", "gabapenten/gabapentin", "naseua/nausea",
        "percipitated withdrawals/precipitated withdrawal", "side effects/sideeffects",
        "insomina/insomnia", "presciption/prescription", "tumour/tumor",
    ],
)  # fmt: skip
def test_misspellings_match(pair):
    a, b = pair.split("/")
    assert Speller().same(a, b) and Speller().same(b, a)


@pytest.mark.parametrize(
    "pair",
    [
        "prednisone/prednisolone", "naloxone/naltrexone", "fluoxetine/duloxetine",
        "oxycodone/oxycontin", "dysphagia/dysphasia", "microbiome/macrobiome", "8 mg/2 mg",
        "1 5 mg/15 mg", "vitamin d/vitamin e", "ssri/snri", "factor viii/factor vii",
        "intercellular/intracellular", "maltase/maltose", "hydrocodone/hydrocortisone",
        "angle/angel", "sublocade/subutex", "lamivudine/lamotrigine", "cefotaxime/cefuroxime",
        "abilify/ability", "ambien/ambient", "lyrica/lyrics", "concerta/concert", "benzos/bezos",
        "mysql/mssql", "paneer/pander", "aphasia/aphagia",
    ],
)  # fmt: skip
def test_other_concepts_do_not(pair):
    a, b = pair.split("/")
    assert not Speller().same(a, b) and not Speller().same(b, a)


def test_two_training_labels_are_two_terms():
    train = jsonl("train.jsonl", [{"text": "other", "keyphrases": ["zolpidem", "zolpidam"]}])
    options = {"_a": [["zolpidam"]], "match": "fuzzy"}
    assert score([["zolpidem"]], **options).summary.scores[0].f1 == 1
    assert score([["zolpidem"]], **options, train=train).summary.scores[0].f1 == 0


@pytest.mark.parametrize("file", ["matching.jsonl", "matching-2.jsonl"])
def test_reference_matching_cases(shared, file):
    for case in map(json.loads, (shared / "cases" / file).read_text("utf-8").splitlines()):
        schema = harness.Schema(
            aliases=case.get("aliases", {}), themes={"known": case.get("known", [])}
        )
        options = {"match": LEVELS[:3], "schema": schema, "language": case.get("language", "en")}
        run = score([[case["gold"]]], _a=[[case["predicted"]]], **options)
        first = next((score.match for score in run.summary.scores if score.hits), None)
        assert first == case["first_level"], case


def test_candidates_are_noun_phrases_without_markup():
    text = (
        "**Severe headaches** after the [new film](https://example.org/a_b), says u/some_name.\n"
        "> I need a doctor @helper www.example.org/page &amp; severe headache"
    )
    counts = {c.text: len(c.positions) for c in next(Analyser()([text])).candidates}
    assert counts == {"severe headaches": 2, "new film": 1, "doctor": 1}
