from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from harness.scoring.metric import metric_named
from harness.scoring.rates import rates
from harness.scoring.statistics import Resampler, holm


def f1_resampler(samples, average, resamples, seed):
    return Resampler(samples, metric_named("f1", average).of_sums, resamples=resamples, seed=seed)


def simulate(random, posts, skill=0.0, draws=1, draw_sd=0.0, world=None):
    """Counts for one system. Posts differ in size and difficulty; draws shift every post."""
    gold, ease = world if world is not None else make_world(random, posts)
    chance = np.clip(ease + skill + random.normal(0, draw_sd, (draws, 1)), 0, 1)
    hits = random.binomial(gold, chance)
    return np.stack([hits, np.broadcast_to(gold, hits.shape), gold + 0 * hits], axis=-1) * 1.0


def make_world(random, posts):
    return random.integers(1, 9, posts), random.uniform(0.3, 0.7, posts)


def f1(sample):
    hits, predicted, gold = sample.sum(axis=(0, 1))
    return 2 * hits / (predicted + gold)


@pytest.fixture
def pair():
    random = np.random.default_rng(1)
    world = make_world(random, 120)
    return [simulate(random, 120, skill, world=world) for skill in (0.04, 0)]


def test_intervals_agree_with_scipy(pair):
    a, b = pair
    ours = f1_resampler(pair, "micro", 20_000, 0)
    for found, statistic in (
        (ours.intervals()[0], lambda i: f1(a[:, i])),
        (ours.differences([(0, 1)])[0], lambda i: f1(a[:, i]) - f1(b[:, i])),
    ):
        theirs = stats.bootstrap([np.arange(120)], statistic, method="percentile", rng=0)
        assert (found.low, found.high) == pytest.approx(theirs.confidence_interval, abs=0.003)


def test_p_agrees_with_scipy(pair):
    both = np.concatenate(pair, axis=1)
    theirs = stats.permutation_test(
        [np.arange(120), np.arange(120, 240)],
        lambda i, j: f1(both[:, i]) - f1(both[:, j]),
        permutation_type="samples",
        rng=0,
    )
    ours = f1_resampler(pair, "micro", 20_000, 0).differences([(0, 1)])[0]
    assert 0.01 < theirs.pvalue < 0.9
    assert ours.p == pytest.approx(theirs.pvalue, abs=0.02)


def test_ties_count(pair):
    same = f1_resampler([pair[0], pair[0]], "micro", 1000, 0).differences([(0, 1)])[0]
    assert same == (0, 0, 0, 1, None, None)
    one_better = pair[0].copy()
    one_better[0, 0, 1] += 1
    assert f1_resampler([pair[0], one_better], "micro", 1000, 0).differences([(0, 1)])[0].p == 1


def test_the_seed_decides(pair):
    found = [f1_resampler(pair, "micro", 200, seed).differences([(0, 1)]) for seed in (3, 3, 4)]
    assert found[0] == found[1] != found[2]


def test_holm_worked_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_lies_between_raw_and_bonferroni(raw):
    assert all(p <= q <= min(1, p * len(raw)) for p, q in zip(raw, holm(raw), strict=True))


def test_many_systems_can_still_differ():
    random = np.random.default_rng(0)
    systems = [simulate(random, 100, 0.3 * (n == 0)) for n in range(14)]
    pairs = [(a, b) for a in range(14) for b in range(a + 1, 14)]
    assert f1_resampler(systems, "micro", 1000, 0).differences(pairs)[0].p <= 0.01


@pytest.mark.parametrize("draws", [(1, 1), (2, 2), (5, 5), (5, 1), (3, 5)])
def test_false_alarms_and_coverage_for_the_draws_made(draws):
    """Equal systems, whose true F1 is 0.5. With 600 trials, a rate of 5% is known to 0.9 points."""
    random = np.random.default_rng(7)
    alarms, covered, difference_covered = [], [], []
    for seed in range(600):
        world = make_world(random, 100)
        samples = [simulate(random, 100, 0, n, world=world) for n in draws]
        resampler = f1_resampler(samples, "micro", 400, seed)
        score, difference = resampler.intervals()[0], resampler.differences([(0, 1)])[0]
        alarms.append(difference.p < 0.05)
        covered.append(score.low <= 0.5 <= score.high)
        difference_covered.append(difference.low <= 0 <= difference.high)
    assert 0.02 <= np.mean(alarms) <= 0.075
    assert 0.92 <= np.mean(covered) <= 0.98
    assert 0.92 <= np.mean(difference_covered) <= 0.98


@pytest.mark.parametrize("draws", [(2, 2), (3, 1), (3, 5)])
@pytest.mark.parametrize("spread", [0.02, 0.1])
def test_false_alarms_for_any_draw(draws, spread):
    """The systems are equal on average, but each draw is better or worse."""
    random, alarms = np.random.default_rng(8), []
    for seed in range(300):
        world = make_world(random, 200)
        samples = [simulate(random, 200, 0, n, spread * (n > 1), world) for n in draws]
        [difference] = f1_resampler(samples, "micro", 200, seed).differences([(0, 1)])
        alarms.append(difference.p_any_draw < 0.05)
    assert np.mean(alarms) <= 0.08


def test_p_for_any_draw_is_students_when_only_the_draws_vary():
    hits = np.array([5, 7, 6, 9])[:, None] + np.zeros(30)
    better, worse = (np.stack([h, 0 * h + 10, 0 * h + 10], axis=-1) for h in (hits, 0 * hits + 4))
    better[:, 0, 0] += 1e-6  # some variance between posts
    [difference] = f1_resampler([better, worse], "micro", 200, 0).differences([(0, 1)])
    assert difference.p_any_draw == pytest.approx(stats.ttest_1samp([5, 7, 6, 9], 4).pvalue, 0.01)


def twelve_systems(random, posts, draws, gap):
    """Five gold phrases a post, and a spread of 0.02 between draws. The first leads by `gap`."""
    world = np.full(posts, 5), random.uniform(0.2, 0.6, posts)
    samples = [simulate(random, posts, gap * (n == 0), draws, 0.02 * bool(gap), world) for n in range(12)]  # fmt: skip
    pairs = list(combinations(range(12), 2))
    return [pair.p for pair in f1_resampler(samples, "micro", 1000, 0).differences(pairs)]


@pytest.mark.parametrize(("posts", "draws"), [(100, 1), (50, 2), (50, 3), (50, 5)])
def test_a_large_gap_is_found_among_twelve_systems(posts, draws):
    random = np.random.default_rng(3)
    p_values = [twelve_systems(random, posts, draws, 0.2)[:11] for _ in range(40)]
    assert np.mean(np.less(p_values, 0.05)) >= 0.95


def test_twelve_equal_systems_rarely_raise_any_alarm():
    random = np.random.default_rng(4)
    assert np.mean([min(twelve_systems(random, 50, 2, 0)) < 0.05 for _ in range(150)]) <= 0.08


def test_one_post_of_twenty_is_no_difference_however_often_it_is_drawn():
    first, second = (np.arange(20) < right for right in (11, 10))
    samples = [np.stack([[h, h], *np.ones((2, 2, 20))], axis=-1) for h in (first, second)]
    [difference] = f1_resampler(samples, "micro", 1000, 0).differences([(0, 1)])
    assert (difference.p, difference.p_any_draw) == (1, 1)
    assert difference.low <= 0 < 0.1 < difference.high


def test_the_posts_needed_give_the_promised_power(pair):
    needed = f1_resampler(pair, "micro", 4000, 0).differences([(0, 1)])[0].posts_needed
    random, detected = np.random.default_rng(2), []
    for seed in range(150):
        world = make_world(random, needed)
        samples = [simulate(random, needed, skill, world=world) for skill in (0.02, 0)]
        detected.append(f1_resampler(samples, "micro", 200, seed).differences([(0, 1)])[0].p < 0.05)
    assert np.mean(detected) == pytest.approx(0.8, abs=0.12)


def test_rates_are_wilson_intervals_that_repeats_do_not_narrow():
    posts, flagged = np.arange(40), np.arange(40) < 10
    expected = stats.binomtest(10, 40).proportion_ci(method="wilson")
    for repeats in (1, 5):
        found = rates(
            np.zeros(40 * repeats, int), np.tile(posts, repeats), np.tile(flagged, repeats), 1
        )
        assert (found.low[0], found.high[0]) == pytest.approx(expected)


def test_p_is_never_below_what_the_exact_test_can_give():
    samples = [np.stack([[np.full(12, hits)], *np.ones((2, 1, 12))], axis=-1) for hits in (1, 0)]
    assert f1_resampler(samples, "micro", 1000, 0).differences([(0, 1)])[0].p >= 2 / 2**12
