import pytest

import harness
from harness import Post, Prediction
from tests.support.files import Fixed, score, write

REFUSED = Prediction(status="refused")


def vote(answers, classes=("a", "b", "c")):
    """What a vote of members with these answers says about one post."""
    posts = [Post(id=str(n), text=f"post {n}", metadata={"kind": c}) for n, c in enumerate(classes)]
    members = [Fixed(f"m{n}", [answer] * len(posts)) for n, answer in enumerate(answers)]
    run = harness.run(data=posts, label="kind", systems=[harness.Vote(members, name="vote")])
    return run.predictions["vote"][0][0]


@pytest.mark.parametrize(
    ("answers", "label", "confidence"),
    [("ba", "b", 1 / 2), ("cab", "c", 1 / 3), ("abcbx", "b", 2 / 5)],
)
def test_a_vote_on_one_label_gives_one_label(answers, label, confidence):
    result = vote([[letter] for letter in answers])
    assert (result.answer, result.confidence) == ((label,), pytest.approx(confidence, abs=1e-3))


def test_a_refusal_abstains():
    result = vote([["kind"], REFUSED, Prediction(status="unparseable")], classes=("1", "0"))
    assert (result.answer, result.status) == (("kind",), "ok")
    result = vote([REFUSED, REFUSED], classes=("1", "0"))
    assert (result.answer, result.status, result.confidence) == ((), "refused", None)


def test_a_vote_joins_inflections_but_not_other_words():
    members = [Fixed("a", [["organ", "cramps"]]), Fixed("b", [["organization", "cramp"]])]
    posts = [Post(id="0", text="post", keyphrases=["cramps"])]
    run = harness.run(data=posts, systems=[harness.Vote(members, share=1, name="vote")])
    assert run.predictions["vote"][0][0].answer == ("cramps",)


def refined(system, **rules):
    off = {"grounded": None, "snap": None, "known_only": None}
    posts = [Post(id="0", text="Red apples, green pears, ripe plums.", keyphrases=["organ"])]
    train = [Post(id="1", text="other", keyphrases=["organ"])]
    system = harness.Refined(system, name="r", **off | rules)
    return harness.run(data=posts, train=train, systems=[system]).predictions["r"][0][0].answer


@pytest.mark.parametrize("chances", [(), (0.9, 0.2, 0.1)])
def test_a_cap_never_adds_a_rejected_phrase(chances):
    system = Fixed("s", [Prediction(("a", "b", "c"), cut=1, chances=chances)])
    assert refined(system, cap=5) == ("a",)


def test_a_cap_sets_the_length_of_a_rankers_answer():
    assert refined(harness.baseline("firstphrases"), cap=2) == ("red apples", "green pears")


def test_a_phrase_does_not_snap_to_another_word_with_its_stem():
    system = Fixed("s", [["organization", "organs"]])
    assert refined(system, cap=None, snap=1) == ("organization", "organ")


def curve(second, alone):
    gold = [["a"], ["b"]]
    first = Fixed("first", [Prediction(("a",), confidence=1), Prediction(("x",), confidence=0)])
    posts = [Post(id=str(n), text=f"post {n}", keyphrases=g) for n, g in enumerate(gold)]
    run = harness.run(data=posts, systems=[harness.Cascade(first, second), alone])
    return [(row["deferred"], row["f1"]) for row in run.summary.deferral]


def test_the_deferral_curve_follows_the_cascades_own_second_system():
    second = Fixed("second", [["y"], ["b"]])
    assert curve(second, second) == [(0, 0.5), (1, 1), (2, 0.5)]
    assert curve(second, Fixed("second", [["a"], ["z"]])) == [(0, 0.5), (1, 1)]


def test_a_stalled_system_is_set_apart():
    gold, failed = [["a"]] * 20, Prediction(status="failed")
    run = score(gold, _whole=[["a"]] * 10 + [["b"]] * 10, _stalled=[["a"]] * 3 + [failed] * 17)
    summary = run.summary
    assert (summary.scored_posts, summary.complete) == (20, False)
    assert {(s.system, s.f1) for s in summary.scores} == {("whole", 0.5)}
    assert [dict(s) for s in summary.set_apart] == [
        {"system": "stalled", "posts": 3, "f1": 1, "best_f1": 1}
    ]


@pytest.mark.parametrize("covered", [3, 60, 150])
def test_a_race_with_a_file_that_covers_some_posts(covered):
    posts = [Post(id=str(n), text=f"post {n}", keyphrases=["a"]) for n in range(200)]
    rows = "".join(f"{n},a\n" for n in range(covered))
    write("part.csv", f"id,keyphrases\n{rows}")
    systems = [Fixed("good", [["a"]] * 200), Fixed("bad", [["b"]] * 200)]
    summary = harness.run(data=posts, predictions="part.csv", systems=systems, race=True).summary
    [part] = [usage for usage in summary.systems if usage.system == "part"]
    assert part.statuses == {"ok": covered, "failed": 200 - covered}
    assert summary.scored_posts == (150 if covered == 150 else 200)
    assert [(s.system, s.posts, s.f1) for s in summary.dropped] == [("bad", 40, 0)]
