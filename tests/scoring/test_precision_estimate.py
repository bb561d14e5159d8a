from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

import harness
from benchmarks.judging import trial
from harness import Judgement
from harness.scoring.judged.precision_estimate import sample_size
from tests.support.files import score


@pytest.fixture
def run():
    """System a has 200 hits and 600 spurious phrases."""
    return score([["g1"]] * 200, _a=[["g1", "x1", "x2", "x3"]] * 200, match="exact")


def sampled(run, size, correct):
    cases = harness.open_review(run).queue(size)
    return [case.judgement("correct" if n < correct else "wrong") for n, case in enumerate(cases)]


def estimates(run, judgements):
    return run.with_judgements(judgements).rows("judged-precision")


def test_the_estimate_extends_the_samples_share_to_every_spurious_phrase(run):
    [row] = estimates(run, sampled(run, 50, correct=20))
    assert (row["sampled"], row["estimate"]) == (50, pytest.approx(0.25 + 0.75 * 20 / 50))
    interval = binomtest(20, 50).proportion_ci(method="wilsoncc")
    assert [row["low"], row["high"]] == pytest.approx(0.25 + 0.75 * np.array(interval), abs=0.006)


def test_a_sample_by_people_is_preferred_to_a_models_verdicts_on_everything(run):
    by_model = [replace(judgement, model=True) for judgement in sampled(run, 600, correct=600)]
    by_people = sampled(run, 50, correct=20)
    assert estimates(run, by_model + by_people) == estimates(run, by_people)
    [row] = estimates(run, by_model)
    assert (row["estimate"], row["judges"]) == (pytest.approx(1), "models")


def test_verdicts_that_someone_chose_are_no_sample(run):
    picked = [Judgement(str(post), "x1", "correct") for post in range(200)]
    assert estimates(run, picked)[0]["estimate"] is None
    sample = sampled(run, 100, correct=50)
    beyond = {(j.id, j.phrase) for j in sampled(run, 200, 0)}
    picked = [j for j in picked if (j.id, j.phrase) not in beyond]
    assert estimates(run, sample + picked)[0]["estimate"] == pytest.approx(0.25 + 0.75 / 2)


def test_a_new_system_has_no_estimate_until_its_own_phrases_are_sampled(run):
    judgements = sampled(run, 150, correct=150)
    later = score([["g1"]] * 200, _old=[["x1", "x2"]] * 200, _new=[["x1", "y1"]] * 200)
    old, new = estimates(later, judgements)
    assert (old["estimate"], new["estimate"]) == (pytest.approx(1), None)
    known = {(j.id, j.phrase) for j in judgements}
    more = [j for j in sampled(later, 150, 0) if (j.id, j.phrase) not in known]
    assert len(more) < 70
    new = estimates(later, judgements + more)[1]
    assert new["low"] < 0.5 < new["high"]


def test_with_everything_judged_the_estimate_is_the_judged_precision(run):
    [row] = estimates(run, sampled(run, 600, correct=100))
    assert [row["low"], row["estimate"], row["high"]] == pytest.approx([300 / 800] * 3)


@pytest.mark.parametrize(
    ("judged", "size"),
    [(range(19), 0), (range(60), 60), (range(1, 60), 60), ([*range(60), 70, 300], 60),
     (range(0, 500, 2), 0)],
)  # fmt: skip
def test_the_sample_ends_where_the_judge_stopped(judged, size):
    assert sample_size(np.isin(np.arange(1000), judged)) == size


def test_150_cases_cover_the_fully_judged_precision():
    trials = [trial(seed, 0.5, posts=100) for seed in range(40)]
    assert sum(row["low"] <= truth <= row["high"] for truth, row in trials) >= 37
    assert max(row["high"] - row["low"] for _, row in trials) <= 2 * 0.09


def test_a_wide_gap_leaves_each_end_of_the_interval_one_sided(run):
    """Of the first 100 cases, 40 are correct, 45 are wrong and 15 were skipped."""
    judgements = sampled(run, 100, correct=55)
    [row] = estimates(run, judgements[15:])
    low = binomtest(40, 100).proportion_ci(0.9, method="wilsoncc").low
    high = binomtest(55, 100).proportion_ci(0.9, method="wilsoncc").high
    # Sampling a sixth of the cases takes 9% off each end's reach.
    ends = np.array([0.4 - 0.913 * (0.4 - low), 0.55 + 0.913 * (high - 0.55)])
    assert [row["low"], row["high"]] == pytest.approx(0.25 + 0.75 * ends, abs=0.002)


def test_synonyms_of_one_gold_phrase_earn_one_hit_though_they_share_no_word():
    """All three phrases of each answer mean its one gold phrase, so the precision is 1/3."""
    run = score([["g1"]] * 200, _a=[["x1", "x2", "x3"]] * 200, match="exact")
    cases = harness.open_review(run).queue(150)
    [row] = estimates(run, [case.judgement("same", gold="g1") for case in cases])
    assert row["low"] < 1 / 3 < row["high"]
