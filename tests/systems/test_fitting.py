"""Whatever is fitted is fitted for the run's metric, match and average."""

import random

import numpy as np
import pytest

import harness
from harness import Post, Prediction
from harness.scoring.config import ScoringConfig
from harness.scoring.scorer import Scorer
from harness.systems.selection import _best_threshold
from harness.text.normal import Normaliser
from tests.support.files import WORDS, Fixed


def posts_of(cases, copies=1, text="post"):
    """Each case is a post's gold, and becomes `copies` posts of the dev split. A last set of posts,
    one for each case, is scored."""
    golds = [*cases * copies, *cases]
    splits = ["dev"] * (len(cases) * copies) + ["test"] * len(cases)
    train = Post(id=str(len(golds)), text="training", keyphrases=["other"], split="train")
    return [
        Post(id=str(n), text=f"{text} {WORDS[n]}", keyphrases=gold, split=split)
        for n, (gold, split) in enumerate(zip(golds, splits, strict=True))
    ] + [train]


def answers_of(system, posts, **scoring):
    run = harness.run(data=posts, split="test", systems=[system], resamples=100, **scoring)
    return [prediction.answer for prediction in run.predictions[system.name][0]]


# Every post is offered "sure", "likely" and "rare", which are gold in 10, 6 and 3 posts of 10.
#   answer             hits  phrases  precision  recall  F1     F2
#   sure               10    10       1          10/19   20/29  50/86
#   sure, likely       16    20       0.8        16/19   32/39  80/96
#   all three          19    30       19/30      1       38/49  95/106
GRADED = [["sure"] + ["likely"] * (n < 6) + ["rare"] * (n < 3) for n in range(10)]
OFFERED = ("sure", "likely", "rare")
# With no gold in 6 posts of 10 and "sure" in 4, silence is right for most posts:
#   answer             micro F1          macro F1
#   nothing            0                 0.6
#   sure               8/14              0.4
MOSTLY_EMPTY = [["sure"] * (n < 4) for n in range(10)]
# "organ" is gold in no post, but has the stem of a phrase that is gold in all of them.
BY_STEM = [["sure", "organization"]] * 10

CHOICES = [
    (GRADED, OFFERED, {"metric": "precision"}, OFFERED[:1]),
    (GRADED, OFFERED, {}, OFFERED[:2]),
    (GRADED, OFFERED, {"metric": "f2"}, OFFERED),
    (GRADED, OFFERED, {"metric": "recall"}, OFFERED),
    (BY_STEM, ("sure", "organ"), {}, ("sure",)),
    (BY_STEM, ("sure", "organ"), {"match": "stem"}, ("sure", "organ")),
    (MOSTLY_EMPTY, ("sure",), {}, ("sure",)),
    (MOSTLY_EMPTY, ("sure",), {"average": "macro"}, ()),
]


@pytest.mark.parametrize(("cases", "offered", "scoring", "expected"), CHOICES)
def test_a_fitted_vote(cases, offered, scoring, expected):
    members = [Fixed(phrase, [[phrase]] * 200) for phrase in offered]
    vote = harness.Vote(members, "fit")
    assert set(answers_of(vote, posts_of(cases, 10), **scoring)[0]) == set(expected)


def test_a_vote_with_nothing_to_learn_from_follows_the_majority():
    lists = [["tea", "milk"], ["tea"], ["rice"]]
    vote = harness.Vote([Fixed(str(n), [answer] * 200) for n, answer in enumerate(lists)], "fit")
    assert answers_of(vote, posts_of(GRADED))[0] == ("tea",)


@pytest.mark.parametrize(("cases", "offered", "scoring", "expected"), CHOICES[:6])
def test_a_fitted_cap(cases, offered, scoring, expected):
    refined = harness.Refined(
        Fixed("a", [offered] * 200), grounded=None, snap=None, known_only=None
    )
    assert answers_of(refined, posts_of(cases), **scoring)[0] == expected


@pytest.mark.parametrize(("average", "expected"), [("micro", ("sure",)), ("macro", ())])
def test_a_fitted_rule_under_each_average(average, expected):
    """No post has the word "sure", so only the rule `grounded` can give silence."""
    refined = harness.Refined(Fixed("a", [["sure"]] * 200), cap=None, snap=None, known_only=None)
    assert answers_of(refined, posts_of(MOSTLY_EMPTY), average=average)[0] == expected


def dictionary_answers(cases, **scoring):
    """The answers to one post of each case, which is a text and its gold, after 20 of each."""
    posts = [
        Post(
            id=str(n),
            text=f"{text} {WORDS[n % 350]}{n}",
            keyphrases=gold,
            split="train" if n >= len(cases) else "test",
        )
        for n, (text, gold) in enumerate(cases * 21)
    ]
    run = harness.run(data=posts, baselines="dictionary", resamples=100, **scoring)
    return run.predictions["dictionary"][0]


@pytest.mark.parametrize(("cases", "offered", "scoring", "expected"), CHOICES[:4])
def test_the_dictionarys_threshold(cases, offered, scoring, expected):
    [first, *_] = dictionary_answers([(" ".join(offered), gold) for gold in cases], **scoring)
    assert first.answer == expected


@pytest.mark.parametrize(("average", "expected"), [("micro", ("tea",)), ("macro", ())])
def test_the_dictionarys_threshold_under_each_average(average, expected):
    """Each label is gold in 3 or 4 posts of the 10 that mention it, and the rest have no gold.
    Answering gives a micro F1 of 14/27 and a macro F1 of 0.35. Silence gives 0 and 0.65."""
    labels = {"tea": 4, "milk": 3, "rice": 4, "salt": 3}
    cases = [(label, [label] * (n < key)) for label, key in labels.items() for n in range(10)]
    assert dictionary_answers(cases, average=average)[0].answer == expected


def test_the_match_changes_the_dictionarys_threshold_but_not_its_ranking():
    """Each form of "cramp" is gold in a quarter of the posts. At `exact`, answering one lowers F1
    from 2/3 to 5/8. At `stem`, it raises F1 to 1."""
    cases = [("sure cramp", ["sure", f"cramp{ending}"]) for ending in ("", "s", "ed", "ing")]
    exact, stem = (dictionary_answers(cases, match=match)[0] for match in ("exact", "stem"))
    assert exact.answer == ("sure",)
    assert {phrase[:5] for phrase in stem.answer} == {"sure", "cramp"}
    assert exact.keyphrases == stem.keyphrases


def deferred(cases, first, second, **scoring):
    unsure = Fixed("first", [Prediction(first, confidence=0.5)] * 200)
    cascade = harness.Cascade(unsure, Fixed("second", [second] * 200), "fit")
    return answers_of(cascade, posts_of(cases, 10), **scoring)[0] == second


@pytest.mark.parametrize(
    ("cases", "first", "second", "scoring", "expected"),
    [
        (GRADED, OFFERED[:1], OFFERED, {"metric": "precision"}, False),
        (GRADED, OFFERED, OFFERED[:1], {"metric": "precision"}, True),
        (GRADED, OFFERED[:2], OFFERED, {}, False),
        (GRADED, OFFERED[:2], OFFERED, {"metric": "f2"}, True),
        (GRADED, OFFERED[:2], OFFERED, {"metric": "recall"}, True),
        (BY_STEM, ("sure",), ("sure", "organ"), {}, False),
        (BY_STEM, ("sure",), ("sure", "organ"), {"match": "stem"}, True),
        (MOSTLY_EMPTY, ("sure",), (), {}, False),
        (MOSTLY_EMPTY, ("sure",), (), {"average": "macro"}, True),
        (MOSTLY_EMPTY, (), ("sure",), {"metric": "precision"}, True),
    ],
)
def test_a_cascades_fitted_threshold(cases, first, second, scoring, expected):
    assert deferred(cases, first, second, **scoring) == expected


@pytest.mark.parametrize("match", ["exact", "stem", "fuzzy"])
@pytest.mark.parametrize("average", ["micro", "macro", "means", "kpeval"])
@pytest.mark.parametrize("metric", ["precision", "recall", "f1", "f2"])
def test_the_best_threshold_scores_as_well_as_any(metric, average, match):
    scorer = Scorer(ScoringConfig(metric=metric, average=average, match=(match,)), Normaliser())
    phrases = ["cramp", "cramps", "heroin", "herion", "sleep", "taper", "tea"]
    chance = random.Random(f"{metric} {average} {match}")
    for _ in range(15):
        golds = [chance.sample(phrases, chance.randrange(4)) for _ in range(5)]
        posts = [Post(id=str(n), text="post", keyphrases=gold) for n, gold in enumerate(golds)]
        # There are few distinct chances, so that many candidates tie.
        chances = [
            {phrase: chance.randint(1, 4) / 5 for phrase in chance.sample(phrases, size)}
            for size in [1, *(chance.randrange(6) for _ in posts[1:])]
        ]
        flat = np.array([value for of_post in chances for value in of_post.values()])
        threshold, score = _best_threshold(posts, chances, flat, scorer)
        series = [[above(cut, of_post) for of_post in chances] for cut in (threshold, 1, *flat)]
        chosen, *others = np.nan_to_num(scorer.metric.score(scorer.counts(posts, *series)))
        assert chosen == pytest.approx(max(others)) == score


def above(threshold, chances):
    ranked = sorted(chances, key=chances.get, reverse=True)
    return Prediction(tuple(phrase for phrase in ranked if chances[phrase] >= threshold))
