"""Each verdict's effect on the counts, against cases worked out by hand and against brute force."""

from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness import Judgement, Keyphrase, Prediction
from harness.scoring.alignment import Alignment
from harness.scoring.config import ScoringConfig
from harness.scoring.judged.counts import JudgedCounts
from harness.scoring.judged.verdicts import Verdicts
from harness.scoring.scorer import Scorer
from harness.text.normal import Normaliser
from tests.support.files import Fixed, score


def verdict(phrase, verdict, gold=None, id="0", **fields):
    return Judgement(id, phrase, verdict, gold, **fields)


def counts(run, *judgements):
    scores = run.with_judgements(judgements).summary.judged_scores
    return [(row.hits, row.spurious, row.missed) for row in scores]


@pytest.mark.parametrize(
    ("judgements", "a", "b"),
    [
        ([], (1, 3, 2), (1, 1, 2)),
        ([verdict("cramps", "wrong")], (1, 3, 2), (1, 1, 2)),
        ([verdict("CRAMPS.", "correct")], (2, 2, 2), (1, 1, 3)),
        ([verdict("nausea", "correct")], (1, 3, 2), (1, 1, 2)),
        ([verdict("nausea", "wrong")], (1, 3, 2), (1, 1, 2)),
        ([verdict("nobody said it", "correct")], (1, 3, 3), (1, 1, 3)),
        ([verdict("no sleep", "same", "Insomnia")], (2, 2, 1), (1, 1, 2)),
        ([verdict("queasy", "same", "nausea")], (1, 3, 2), (2, 0, 1)),
        ([verdict("no sleep", "same", "not gold")], (1, 3, 2), (1, 1, 2)),
        ([verdict("monday", "remove")], (1, 3, 1), (0, 2, 2)),
        ([verdict("cramps", "remove")], (1, 3, 2), (1, 1, 2)),
        ([verdict("queasy", "same", "nausea"), verdict("nausea", "remove")], (0, 4, 2), (1, 1, 1)),
        ([verdict("no sleep", "correct"), verdict("queasy", "same", "no sleep")],
         (2, 2, 2), (2, 0, 2)),
        ([verdict("cramps", "correct", id="another post")], (1, 3, 2), (1, 1, 2)),
    ],
)  # fmt: skip
def test_verdicts_worked_by_hand(judgements, a, b):
    answers = {"_a": [["nausea", "queasy", "no sleep", "cramps"]], "_b": [["monday", "queasy"]]}
    run = score([["nausea", "insomnia", "monday"]], match="exact", **answers)
    assert counts(run, *judgements) == [a, b]
    assert run.with_judgements(judgements).summary.scores == run.summary.scores


@pytest.mark.parametrize(
    ("opinions", "is_hit"),
    [
        ([("ann", "wrong"), ("Ann", "correct")], True),
        ([("ann", "correct"), ("bo", "wrong")], False),
        ([("ann", "correct"), ("bo", "wrong"), ("bo", "undo")], True),
        ([("ann", "correct"), ("bo", "undo")], True),
        ([("ann", "correct"), ("bo", "correct"), ("cy", "wrong")], True),
        ([("gpt", "correct")], True),
        ([("ann", "wrong"), ("gpt", "correct")], False),
        ([("ann", "correct"), ("gpt", "wrong"), ("gpt2", "wrong")], True),
        ([("ann", "correct"), ("bo", "wrong"), ("gpt", "correct")], False),
    ],
)
def test_which_verdict_stands(opinions, is_hit):
    judgements = [verdict("x", said, by=by, model=by.startswith("gpt")) for by, said in opinions]
    assert counts(score([[]], _a=[["x"]]), *judgements)[0][0] == is_hit


def test_wrong_takes_back_a_loose_match():
    run = score([["organ"]], _a=[["organization"]], match="stem")
    assert counts(run) == [(1, 0, 0)]
    assert counts(run, verdict("organization", "wrong")) == [(0, 1, 1)]


def test_same_finds_a_gold_phrase_that_was_dropped_as_a_duplicate():
    run = score([["cramp", "cramps"]], _a=[["spasms"]], match=["exact", "stem"])
    assert counts(run, verdict("spasms", "same", "cramps")) == [(1, 0, 1), (1, 0, 0)]


def test_a_longer_gold_lets_in_no_more_phrases():
    run = score([["a1"]], _a=[["x1", "y1"]], k="O", match="exact")
    assert counts(run, verdict("x1", "correct")) == [(1, 0, 1)]


def test_a_verdict_holds_under_an_alias():
    schema = harness.Schema(aliases={"buprenorphine": ["bupe"]})
    run = score([[]], _a=[["Buprenorphine"]], match="exact", schema=schema)
    assert counts(run, verdict("bupe", "correct")) == [(1, 0, 0)]


def test_an_id_that_became_a_number_is_found_only_if_it_fits_one_post():
    posts = [harness.Post(id=id, text=id, keyphrases=[]) for id in ("00", "01", "001")]
    run = harness.run(data=posts, systems=[Fixed("a", [["x"], ["x"]])], match="exact")
    assert counts(run, verdict("x", "correct", id="0.0")) == [(1, 2, 0)]
    assert counts(run, verdict("x", "correct", id="1")) == [(0, 3, 0)]


@pytest.mark.parametrize(
    ("judgement", "typed", "untyped_f1"),
    [
        (verdict("taper", "correct", theme="drug"), (1, 2, 2), 4 / 6),
        (verdict("taper", "correct", theme="Symptom"), (0, 3, 3), 4 / 6),
        (verdict("heroin", "correct", theme="Symptom"), (1, 2, 2), 2 / 5),
        (verdict("taper", "same", "nausea", theme="Drug"), (0, 3, 2), 4 / 5),
        (verdict("queasy", "same", "nausea", theme="Symptom"), (1, 2, 1), 4 / 5),
        (verdict("heroin", "remove", theme="Drug"), (0, 3, 1), 0),
        (verdict("heroin", "remove", theme="Symptom"), (0, 3, 2), 2 / 5),
        (verdict("taper", "correct"), (1, 2, 2), 4 / 6),
    ],
)
def test_typed_verdicts(judgement, typed, untyped_f1):
    gold = [Keyphrase("heroin", "Drug"), Keyphrase("nausea", "Symptom")]
    answer = Prediction(("heroin", "taper", "queasy"), themes=("Symptom", "Drug", "Symptom"))
    run = score([gold], _a=[answer], typed=True, match="exact")
    assert counts(run, judgement) == [typed]
    [judged] = run.with_judgements(judgement).summary.judged_scores
    assert judged.untyped_f1 == pytest.approx(untyped_f1)


def test_span_verdicts():
    gold = [Keyphrase("pain", None, 0, 4), Keyphrase("sleep", None, 14, 19)]
    run = score([gold], ["pain, pain, nosleep, sweats"], _a=[["pain", "sweats", "insomnia"]],
                match="span")  # fmt: skip
    assert counts(run) == [(1, 3, 1)]
    assert counts(run, verdict("pain", "correct")) == [(2, 2, 1)]
    assert counts(run, verdict("pain", "wrong")) == [(1, 3, 1)]
    assert counts(run, verdict("sweats", "correct")) == [(2, 2, 1)]
    assert counts(run, verdict("insomnia", "same", "sleep")) == [(2, 2, 0)]
    assert counts(run, verdict("insomnia", "correct")) == [(2, 2, 1)]


PHRASES = st.sampled_from(["a1", "b1", "c1", "d1", "e1"])
LISTS = st.lists(st.lists(PHRASES, max_size=4, unique=True), min_size=2, max_size=2)
VERDICTS = st.dictionaries(
    st.tuples(st.sampled_from("01"), PHRASES),
    st.tuples(st.sampled_from(["correct", "same", "same", "wrong", "remove"]), PHRASES),
)


def brute_force(gold, answer, verdicts):
    gold = {p for p in gold if verdicts.get(p, [""])[0] != "remove"}
    gold |= {p for p in verdicts if verdicts[p][0] == "correct"}
    orders = permutations([*gold, *[None] * (len(answer) - len(gold))], len(answer))
    pairings = (zip(answer, order, strict=True) for order in orders)
    hits = max(
        sum(p == g or verdicts.get(p) == ("same", g) for p, g in pairs) for pairs in pairings
    )
    return hits, len(gold)


@settings(max_examples=60)
@given(LISTS, LISTS, LISTS, VERDICTS)
def test_the_matching_is_the_largest_one_to_one_whether_verdicts_come_singly_or_together(
    gold, a, b, verdicts
):
    posts = [harness.Post(id=str(n), keyphrases=phrases) for n, phrases in enumerate(gold)]
    scorer = Scorer(ScoringConfig(), Normaliser())
    draws = {"s": [[Prediction(tuple(answer)) for answer in draw] for draw in (a, b)]}
    plain = Alignment(scorer.matcher(posts, draws), "exact", "M")
    judgements = [
        Judgement(id, phrase, said, named if said == "same" else None)
        for (id, phrase), (said, named) in verdicts.items()
    ]
    together = JudgedCounts(plain, scorer, Verdicts(plain.phrases, judgements))
    singly = JudgedCounts(plain, scorer, so_far := Verdicts(plain.phrases))
    for judgement in judgements:
        singly.update(so_far.add([judgement]))
    for post in (0, 1):
        on_post = {phrase: said for (id, phrase), said in verdicts.items() if id == str(post)}
        for series, draw in enumerate((a, b)):
            expected = brute_force(gold[post], draw[post], on_post)
            for judged in (together, singly):
                assert (
                    judged.counts.hits[series, post],
                    judged.counts.gold[series, post],
                ) == expected
    assert together.hit.tolist() == singly.hit.tolist()
