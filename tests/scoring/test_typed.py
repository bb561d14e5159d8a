from pathlib import Path

import pytest

import harness
from harness import Keyphrase, Prediction
from harness.data.schema import Schema
from harness.runtime.errors import InputError
from tests.support.files import jsonl, score


def themed(*entries):
    """Each entry is `phrase:theme`, or just a phrase."""
    return [Keyphrase(*entry.split(":")) for entry in entries]


def answer(*entries):
    return Prediction().with_phrases(themed(*entries))


def counts(run):
    return [(row.hits, row.spurious, row.missed) for row in run.summary.scores]


def test_a_hit_needs_the_theme_at_every_level():
    gold = [themed("heroin:drug", "cramps:symptom", "sleep:symptom", "methadone:drug")]
    said = [answer("herion:Drug", "cramp:SYMPTOM", "sleep:drug", "methadone:drug")]
    run = score(gold, _a=said, typed=True, match=["exact", "stem", "fuzzy"])
    assert counts(run) == [(1, 3, 3), (2, 2, 2), (3, 1, 1)]
    assert [row.untyped_f1 for row in run.summary.scores] == [2 / 4, 3 / 4, 1]
    assert "|typed:yes" in run.signature


def test_an_untyped_run_ignores_themes_and_has_no_untyped_columns():
    run = score([themed("sleep:symptom")], _a=[answer("sleep:drug", "sleep:other")], match="exact")
    assert counts(run) == [(1, 0, 0)]
    assert "typed" not in run.signature
    assert not any("untyped" in column for column in run.rows("scores")[0])


def test_a_phrase_under_two_themes_is_two_items():
    gold = [themed("paris:person", "Paris:place", "paris:Place"), themed("rome:place")]
    said = [answer("paris:place", "PARIS:PLACE"), answer("rome:person", "rome:place")]
    run = score(gold, _a=said, typed=True, match="exact", k=["M", 1, "O"])
    assert counts(run) == [(2, 1, 1), (1, 1, 2), (1, 1, 2)]


def test_a_loose_match_goes_to_the_prediction_with_the_right_theme():
    gold = [themed("heroin:drug"), themed("sleep:symptom")]
    said = [answer("heroin:symptom", "herion:drug"), answer()]
    assert score(gold, _a=said, typed=True, match="fuzzy").primary.hit.tolist() == [False, True]


def test_unmarked_gold_gets_its_themes_from_the_schema_or_other_posts():
    schema = Schema(themes={"drug": ["heroin"], "symptom": ["cramp"]})
    gold = [themed("heroin", "cramps", "sleep:symptom"), themed("sleep")]
    said = [answer("heroin:drug", "cramps:symptom", "sleep:symptom"), answer("sleep:drug")]
    assert counts(score(gold, _a=said, typed=True, match="exact", schema=schema)) == [(3, 1, 1)]


def test_an_answer_that_agrees_with_the_marks_is_perfect_whatever_the_schema_lists():
    schema = Schema(themes={"place": ["paris", "jordan"], "person": ["jordan"]})
    entries = [["paris:person", "jordan:person"], ["paris:place", "jordan:Place"]]
    gold, said = [themed(*post) for post in entries], [answer(*post) for post in entries]
    assert counts(score(gold, _a=said, typed=True, match="exact", schema=schema)) == [(4, 0, 0)]


def test_the_untyped_score_is_that_of_an_untyped_run():
    gold = [themed("a1:x", "a1:y", "b1:x"), themed("c1:y"), []]
    said = [answer("a1:x", "b1:y", "b1:z", "d1:x"), answer("c1:x"), answer("e1:x")]
    typed = score(gold, _a=said, typed=True, metric="f2", k=[2, "M"]).rows("scores")
    untyped = score(gold, _a=said, metric="f2", k=[2, "M"]).rows("scores")
    for column in ("precision", "recall", "f1", "f1_low", "f1_high", "f2"):
        assert [row[f"untyped_{column}"] for row in typed] == [row[column] for row in untyped]


def test_compare_sees_a_change_of_theme_and_refuses_other_gold_themes():
    gold = [themed(f"w{n}:drug", "x1:symptom") for n in range(20)]
    right, wrong = ([answer(f"w{n}:{theme}") for n in range(20)] for theme in ("drug", "symptom"))
    before = score(gold, _a=right, typed=True, out="before")
    [change] = harness.compare(before, score(gold, _a=wrong, typed=True)).changes
    assert change.regression
    assert (change.regressed[0].lost, change.regressed[0].spurious) == (
        ["w0 [drug]"],
        ["w0 [symptom]"],
    )
    with pytest.raises(InputError, match="--typed"):
        harness.compare(before, score(gold, _a=right))
    relabelled = [themed("w0:symptom", "x1:symptom"), *gold[1:]]
    with pytest.raises(InputError, match="different posts or gold: 1 differ"):
        harness.compare(before, score(relabelled, _a=right, typed=True))


def test_annotators_are_held_to_their_themes_too():
    annotations = {"ann": themed("a1:x", "b1:y"), "bob": themed("a1:x", "b1:x")}
    post = harness.Post(
        id="0", text="a1 b1", keyphrases=annotations["ann"], annotations=annotations
    )
    run = score([annotations["ann"]], _a=[answer("a1:x")], typed=True)
    assert run.with_predictions([post], run.predictions).summary.annotator_f1 == 0.5


@pytest.mark.parametrize("key", ["theme", "label", "type", "category"])
def test_a_file_s_own_themes_are_scored_under_any_usual_key(key):
    posts = [{"id": n, "text": "Heroin and cramps", "keyphrases": ["heroin"]} for n in (1, 2)]
    said = [
        {"id": 1, "keyphrases": [{"text": "heroin", key: "drug"}]},
        {"id": 2, "keyphrases": [{"text": "heroin", key: "symptom"}]},
    ]
    run = harness.run(
        data=jsonl("posts.jsonl", posts),
        predictions=[jsonl("theirs.jsonl", said)],
        schema=Schema(themes={"drug": ["heroin"], "symptom": ["cramps"]}),
        typed=True,
        match="exact",
    )
    assert counts(run) == [(1, 1, 1)]


def test_a_table_can_give_each_theme_in_brackets():
    gold = [{"text": "heroin", "theme": "drug"}, {"text": "cramps (legs)", "theme": "symptom"}]
    posts = [{"id": n, "text": "Heroin and cramps (legs)", "keyphrases": gold} for n in (1, 2)]
    Path("theirs.csv").write_text(
        "id,keyphrases\n1,heroin (Drug); cramps (legs) [symptom]\n2,heroin (symptom)\n"
    )
    run = harness.run(
        data=jsonl("posts.jsonl", posts), predictions=["theirs.csv"], typed=True, match="exact"
    )
    assert counts(run) == [(2, 1, 2)]
    assert run.summary.systems[0].themes_from is None
