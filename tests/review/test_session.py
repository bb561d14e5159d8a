"""Each verdict's effect on the counts, worked out by hand."""

from pathlib import Path
from unittest.mock import ANY

import pytest

import harness
from harness import InputError
from harness.api.reviewing import open_review
from harness.report.paper.run import run_bundle
from harness.review.worklist import Filters, Worklist
from tests.support.files import read_jsonl, score

GOLD = [["nausea", "insomnia", "monday"], ["taper"]]
A = [["Nausea", "cannot sleep", "no sleep", "cramps"], ["taper", "dog"]]
B = [["monday", "Cramps!"], []]


@pytest.fixture
def review():
    return open_review(score(GOLD, _a=A, _b=B), by="ann")


def case(review, phrase):
    return next(case for case in review.cases if case.phrase == phrase)


def judged(review):
    return [(row["judged_precision"], row["judged_recall"]) for row in review.scores()]


def test_each_phrase_of_a_post_is_one_case(review):
    assert {(c.post.id, c.phrase, c.kind) for c in review.queue()} == {
        ("0", "cannot sleep", "predicted"), ("0", "no sleep", "predicted"),
        ("0", "cramps", "predicted"), ("1", "dog", "predicted"), ("0", "nausea", "gold"),
        ("0", "insomnia", "gold"), ("0", "monday", "gold"), ("1", "taper", "gold"),
    }  # fmt: skip
    assert len(review.queue()) == 8
    assert review.queue(2) == review.queue(99)[:2]
    assert {case.kind for case in review.queue(99)} == {"predicted"}


def test_the_scores_follow_each_verdict(review):
    assert judged(review) == [(2 / 6, 2 / 4), (1 / 2, 1 / 4)]
    review.judge(case(review, "dog"), "wrong")
    assert judged(review) == [(2 / 6, 2 / 4), (1 / 2, 1 / 4)]
    review.judge(case(review, "cramps"), "correct")
    assert judged(review) == [(3 / 6, 3 / 5), (2 / 2, 2 / 5)]
    review.judge(case(review, "no sleep"), "same", "insomnia")
    review.judge(case(review, "cannot sleep"), "same", "insomnia")
    assert judged(review) == [(4 / 6, 4 / 5), (2 / 2, 2 / 5)]
    review.judge(case(review, "monday"), "remove")
    assert judged(review) == [(4 / 6, 4 / 4), (1 / 2, 1 / 4)]
    assert [row["judged_share"] for row in review.scores()] == [6 / 6, 2 / 4]
    assert judged(open_review("run")) == judged(review)


def test_undo_brings_back_the_verdict_before(review):
    cramps = case(review, "cramps")
    review.judge(cramps, "correct")
    review.judge(cramps, "wrong")
    review.undo(cramps)
    assert review.standing(cramps).verdict == "correct"
    review.undo(cramps)
    assert review.standing(cramps) is None
    assert judged(review) == [(2 / 6, 2 / 4), (1 / 2, 1 / 4)]


def test_two_judges_share_a_file_and_a_tie_leaves_the_case_unjudged(review):
    cramps = case(review, "cramps")
    open_review("run", by="bo").judge(cramps, "wrong")
    review.judge(cramps, "correct")
    assert review.standing(cramps) is None
    open_review("run", by="cy").judge(cramps, "correct")
    review.refresh()
    assert review.standing(cramps).verdict == "correct"


def test_half_a_line_from_a_killed_writer_loses_nothing(review):
    review.judge(case(review, "cramps"), "correct")
    with Path("run/judgements.jsonl").open("ab") as file:
        file.write('{"id":"0","phrase":"é'.encode()[:-1])
    open_review("run", by="bo").judge(case(review, "dog"), "wrong")
    assert read_jsonl("run/judgements.jsonl") == [
        {"id": "0", "phrase": "cramps", "verdict": "correct", "by": "ann", "text_hash": ANY},
        {"id": "1", "phrase": "dog", "verdict": "wrong", "by": "bo", "text_hash": ANY},
    ]


@pytest.mark.parametrize(
    ("phrase", "verdict", "gold"),
    [("dog", "remove", None), ("dog", "same", None), ("dog", "same", "nausea"),
     ("monday", "wrong", None)],
)  # fmt: skip
def test_a_verdict_that_does_not_fit_its_case_is_not_saved(review, phrase, verdict, gold):
    with pytest.raises(InputError):
        review.judge(case(review, phrase), verdict, gold)
    assert not review.log.path.exists()


def test_a_case_gives_away_neither_its_system_nor_another_judges_verdict():
    run = score([[]], ["Bad cramps on MAT"], _a=[["Cramps", "mat"]])
    review = open_review(run, by="ann")
    assert [case.phrase for case in review.cases] == ["cramps", "MAT"]
    open_review(run, by="bo").judge(review.cases[0], "correct")
    review.judge(review.cases[1], "correct")
    assert [phrase.text for phrase in review.gold(review.cases[0])] == ["MAT"]


def test_a_judge_is_one_judge_however_the_name_is_capitalised():
    verdicts = [("x", "correct", "ann"), ("y", "wrong", "Ann"), ("x", "correct", "Bob")]
    judgements = [harness.Judgement("0", phrase, said, by=by) for phrase, said, by in verdicts]
    judgements.append(harness.Judgement("0", "y", "wrong", by="Bob"))
    run = score([["a"]], _mine=[["x", "y"]]).with_judgements(judgements)
    assert run.rows("judges") == [{"a": "ann", "b": "Bob", "cases": 2, "agreement": 1, "kappa": 1}]
    assert "from 2 judges" in run_bundle(run).methods


def test_judges_who_spell_one_gold_phrase_differently_do_not_dispute_the_case():
    review = harness.open_review(score([["sleep"]], _mine=[["rest"]]))
    spellings = {"ann": "sleep", "bob": "Sleep"}
    review.save([harness.Judgement("0", "rest", "same", spellings[by], by) for by in spellings])
    assert Worklist(review).after(None, Filters(show="disputed"), "ann") is None
