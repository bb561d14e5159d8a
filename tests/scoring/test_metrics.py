"""`--metric` decides the ranking, the tests and the race."""

import random

import pytest
from sklearn.metrics import fbeta_score, precision_score, recall_score
from sklearn.preprocessing import MultiLabelBinarizer

import harness
from tests.support.files import WORDS, score

GOLD = [["a", "b", "c", "d"]] * 60
SYSTEMS = {"_careful": [["a", "b"]] * 60, "_eager": [["a", "b", "c", "d", *"uvwxyz"]] * 60}
REFERENCES = {
    "precision": precision_score,
    "recall": recall_score,
    "f2": lambda *sides, **options: fbeta_score(*sides, beta=2, **options),
    "f0.5": lambda *sides, **options: fbeta_score(*sides, beta=0.5, **options),
}


@pytest.mark.parametrize("metric", REFERENCES)
@pytest.mark.parametrize(("average", "theirs"), [("micro", "micro"), ("macro", "samples")])
def test_scores_agree_with_scikit_learn(metric, average, theirs):
    chance = random.Random(metric)
    gold, answers = (
        [chance.sample(WORDS[:9], chance.randint(n, 5)) for _ in range(30)] for n in (1, 0)
    )
    binarise = MultiLabelBinarizer(classes=WORDS[:9]).fit_transform
    expected = REFERENCES[metric](
        binarise(gold), binarise(answers), average=theirs, zero_division=0
    )
    [row] = score(gold, _s=answers, metric=metric, average=average, match="exact").rows("scores")
    assert row[metric] == pytest.approx(expected)
    assert row[f"{metric}_low"] < expected < row[f"{metric}_high"]


@pytest.mark.parametrize(
    ("metric", "best", "difference"),
    [("f1", "careful", 2 / 3 - 4 / 7), ("precision", "careful", 0.6), ("recall", "eager", -0.5), ("F2", "eager", 5 / 9 - 10 / 13)],
)  # fmt: skip
def test_the_metric_ranks_tests_and_races(metric, best, difference):
    summary = score(GOLD, **SYSTEMS, metric=metric).summary
    assert summary.verdict[0].startswith(f"{best} is ahead")
    assert summary.comparisons[0].difference == pytest.approx(difference)
    assert (f"metric:{metric.lower()}" in summary.signature) == (metric != "f1")
    assert score(GOLD, **SYSTEMS, metric=metric, race=True).scored_systems == [best]


def test_compare_gates_on_the_metric(cli):
    score(GOLD, _s=SYSTEMS["_eager"], out="before")
    score(GOLD, _s=SYSTEMS["_careful"], out="after")
    assert not cli("compare", "before", "after", "--json").json["regression"]
    [change] = cli("compare", "before", "after", "--metric", "recall", "--json", status=1).json[
        "changes"
    ]
    assert (change["recall_before"], change["recall_after"], change["difference"]) == (1, 0.5, -0.5)
    score(GOLD, _s=SYSTEMS["_careful"], out="after", metric="recall")
    assert "different metric" in cli("compare", "before", "after", status=2).stderr


def test_a_search_chooses_by_the_metric():
    posts = harness.init("study").with_name("posts.jsonl")
    search = harness.optimize(data=posts, metric="f2")
    assert search.chosen == max(search.trials, key=lambda trial: trial.score).name
    assert search.test.metric == "f2"
    assert any(trial.score != trial.f1 for trial in search.trials)


@pytest.mark.parametrize("name", ["f0", "f", "accuracy", "f-1"])
def test_an_unknown_metric_is_refused(name):
    with pytest.raises(harness.InputError, match="precision, recall, or an F-beta"):
        score(GOLD, **SYSTEMS, metric=name)
