from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness import Keyphrase, Prediction
from harness.scoring.matching import Edges, one_to_one
from tests.support.files import score

GOLD = [["a1", "b1", "c1", "d1"], ["e1"], [], []]
ANSWERS = [["a1", "x1"], ["e1", "y1", "z1"], [], ["w1"]]


def first(run):
    found = run.summary.scores[0]
    return found.precision, found.recall, found.f1


def harmonic(p, r):
    return p, r, 2 * p * r / (p + r)


@pytest.mark.parametrize(
    ("average", "k", "expected"),
    [
        ("micro", "M", (2 / 6, 2 / 5, 4 / 11)),
        ("micro", "1", (2 / 3, 2 / 5, 4 / 8)),
        ("micro", "O", (2 / 3, 2 / 5, 4 / 8)),
        ("macro", "M", ((1 / 2 + 1 / 3 + 1) / 4, (1 / 4 + 2) / 4, (1 / 3 + 1 / 2 + 1) / 4)),
        ("means", "M", harmonic((1 / 2 + 1 / 3 + 1) / 4, (1 / 4 + 2) / 4)),
        ("kpeval", "5", harmonic((1 / 5 + 1 / 5 + 1) / 4, (1 / 4 + 2) / 4)),
        ("kpeval", "O", harmonic((1 / 4 + 1 + 1 + 1) / 4, (1 / 4 + 3) / 4)),
    ],
)
def test_averages_worked_by_hand(average, k, expected):
    assert first(score(GOLD, _a=ANSWERS, average=average, k=k)) == pytest.approx(expected)


def test_an_undefined_ratio_is_not_zero():
    assert first(score([["a"]], _a=[[]])) == (None, 0, 0)
    assert first(score([[]], _a=[[]])) == (None, None, None)


def test_a_refusal_earns_nothing_on_an_empty_post():
    assert first(score([[], []], _a=[Prediction(status="refused"), []], average="macro"))[2] == 0.5


def test_duplicates_are_dropped_before_the_cut():
    run = score([["taper", "sleep"]], _a=[["Taper", "taper.", "tapers", "sleep"]], k=2,
                match=["exact", "stem"])  # fmt: skip
    assert [(each.hits, each.spurious) for each in run.summary.scores] == [(1, 1), (2, 0)]


def test_one_gold_phrase_is_credited_once_and_to_the_exact_prediction():
    run = score([["heroin"]], _a=[["herion", "heroin"]], match="fuzzy")
    assert run.primary.hit.tolist() == [False, True]


def test_a_ranked_answer_is_its_cut_but_keeps_further_ranks():
    run = score([["b"]], _a=[Prediction(keyphrases=["a", "b"], cut=1)], k=["M", 2], match="exact")
    assert [each.hits for each in run.summary.scores] == [0, 1]


@given(st.dictionaries(st.tuples(st.integers(0, 3), st.integers(0, 3)), st.sampled_from([0, 2])))
def test_the_matching_is_the_best_of_all_matchings(levels):
    def validation_score(pairs):
        return len(pairs), sum(levels[p] == 0 for p in pairs), -sum(rank for rank, _ in pairs)

    every = ([p for p in enumerate(order) if p in levels] for order in permutations(range(4)))
    pairs = sorted(levels)
    rows, golds = np.array(pairs, int).reshape(-1, 2).T
    edges = Edges(rows, golds, np.array([levels[pair] for pair in pairs], int))
    chosen = [p for p, kept in zip(pairs, one_to_one(edges, rows * 0, rows), strict=True) if kept]
    assert len({row for row, _ in chosen}) == len({gold for _, gold in chosen}) == len(chosen)
    assert validation_score(chosen) == max(map(validation_score, every))


phrases = st.lists(st.sampled_from(["red", "Red", "green tea", "green-tea", "blue", "", "gold"]))


@settings(max_examples=40)
@given(st.lists(st.tuples(phrases, phrases), min_size=1, max_size=5), st.integers(1, 4))
def test_exact_counts_equal_set_arithmetic(posts, k):
    def distinct(written):
        return list(dict.fromkeys(p.lower().replace("-", " ") for p in written if p))

    found = score([g for g, _ in posts], _a=[p for _, p in posts], k=k).summary.scores[0]
    sets = [(set(distinct(gold)), set(distinct(answer)[:k])) for gold, answer in posts]
    assert found.hits == sum(len(gold & answer) for gold, answer in sets)
    assert found.spurious == sum(len(answer - gold) for gold, answer in sets)
    assert found.missed == sum(len(gold - answer) for gold, answer in sets)


def test_misses_and_overprediction_by_theme():
    schema = harness.Schema(themes={"Drugs": ["methadone", "kratom"], "Effects": ["itch"]})
    gold = [["methadone", "itching", "toast"], [Keyphrase("kratom", "effects")]]
    rows = score(
        gold, _a=[["methadone", "kratom", "tea"], ["kratom"]], schema=schema
    ).summary.themes
    counts = {r["theme"]: (r["gold"], r["missed"], r["predicted"], r["spurious"]) for r in rows}
    # The schema lists kratom under Drugs, which wins over the theme that the post marks it with.
    assert counts == {"Drugs": (2, 0, 3, 1), "Effects": (1, 1, 0, 0), None: (1, 1, 1, 1)}


# F1 at 5, 10 and 15, from an independent scorer.
PKE = {
    "micro": {
        "tfidf": (0.2715, 0.3489, 0.3641), "yake": (0.1675, 0.1906, 0.2008),
        "textrank": (0.2548, 0.3392, 0.3636), "singlerank": (0.2623, 0.3416, 0.3613),
        "topicrank": (0.2348, 0.2834, 0.2971), "positionrank": (0.2618, 0.3266, 0.3474),
        "multipartiterank": (0.2391, 0.2909, 0.3090),
    },
    "macro": {
        "tfidf": (0.2898, 0.3512, 0.3587), "yake": (0.1829, 0.1982, 0.2038),
        "textrank": (0.2716, 0.3417, 0.3576), "singlerank": (0.2793, 0.3452, 0.3574),
        "topicrank": (0.2459, 0.2846, 0.2965), "positionrank": (0.2806, 0.3320, 0.3452),
        "multipartiterank": (0.2492, 0.2940, 0.3082),
    },
}  # fmt: skip


@pytest.mark.parametrize("average", PKE)
def test_pke_predictions_score_as_published(shared, average):
    inspec = shared / "data/inspec"
    run = harness.run(
        data=inspec / "test.jsonl",
        predictions=inspec / "pke-predictions.jsonl",
        match="stem",
        k=[5, 10, 15],
        average=average,
    )
    for name, expected in PKE[average].items():
        found = [each.f1 for each in run.summary.scores if each.system == f"pke-{name}"]
        assert found == pytest.approx(expected, abs=0.003)


def test_a_phrase_below_a_threshold_never_replaces_a_duplicate():
    ranked = {"keyphrases": ("cat", "cats", "dog"), "cut": 2}
    answers = {
        "_top": [harness.Prediction(**ranked)],
        "_chosen": [harness.Prediction(**ranked, chances=(0.9, 0.8, 0.1))],
    }
    run = score([["cat", "dog"]], match="stem", **answers)
    assert [each.hits for each in run.summary.scores] == [2, 1]
    again = harness.run(harness.write_report(run, text=False).with_name("experiment.yaml"))
    assert [each.hits for each in again.summary.scores] == [2, 1]
