"""Cross-validation, racing, and the evidence that a search needs before it pays for a model."""

import json
import re

import numpy as np
import pytest

import harness
from harness.optimization.evidence import ALPHA, PairedTest
from harness.scoring.metric import metric_named
from tests.support.files import WORDS, jsonl
from tests.support.server import Answer, capitals
from tests.support.simulated_models import drug_posts, simulated_model

F1 = metric_named("f1", "micro")


def search(server, data, **options):
    settings = {"models": "direct/toy", "api_base": server.url, "test": False, "workers": 1}
    result = harness.optimize(data=data, **settings, **options)
    return result, {trial.name: trial for trial in result.trials}


@pytest.mark.parametrize("helpful", [True, False])
def test_a_model_is_paid_for_only_if_it_helps(server, helpful):
    server.script = simulated_model(1, helpful=helpful)
    result, trials = search(server, drug_posts(1), calls=300)
    assert trials[result.chosen].uses_model == helpful
    assert len(server.seen) == result.search_calls <= 300
    # Every post but the three examples is scored, and the five fits reuse its one reply.
    assert (trials["start"].posts, trials["start"].calls) == (97, 97)
    assert trials["dictionary + start"].finished and trials["dictionary + start"].calls <= 12


def one_gold_phrase_each(hits):
    return np.stack([hits, np.ones(len(hits)), np.ones(len(hits))], axis=-1)


def test_the_luckiest_of_many_equal_trials_is_seldom_significant():
    random, test, significant = np.random.default_rng(0), PairedTest(F1, 60, seed=0), []
    for _ in range(200):
        rival, *trials = map(one_gold_phrase_each, random.random((9, 60)) < 0.5)
        significant.append(min(test.adjusted_p_values(trials, rival)) < ALPHA)
    assert np.mean(significant) <= 0.07  # 5%, and the error of so few repeats


def test_copies_of_a_trial_and_hopeless_trials_do_not_raise_its_p():
    rival, trial = (one_gold_phrase_each(np.arange(40) < hits) for hits in (20, 25))
    hopeless, test = one_gold_phrase_each(np.zeros(40)), PairedTest(F1, 40, seed=0)
    [alone] = test.adjusted_p_values([trial], rival)
    assert alone == pytest.approx(0.5**5, abs=0.01)  # five wins and no loss
    assert test.adjusted_p_values([trial, trial, hopeless], rival)[:2] == [alone, alone]


def test_a_prompt_that_is_behind_is_stopped_and_a_resumed_search_chooses_alike(server):
    server.script = lambda seen: Answer("[]") if "reasoning" in str(seen.body) else capitals(seen)
    orders = [[WORDS[n].upper(), WORDS[n + 100]][:: (-1) ** n] for n in range(44)]
    posts = [{"text": " or ".join(orders[n]), "keyphrases": [WORDS[n]]} for n in range(44)]
    result, trials = search(server, jsonl("a.jsonl", posts), calls=700, out="first")
    assert (trials["reasoning"].outcome, trials["reasoning"].calls) == ("behind", 6)
    assert result.chosen == "start" and trials["start"].p < 0.001
    sent = len(server.seen)
    assert search(server, "a.jsonl", calls=700, out="second")[0].trials == result.trials
    assert len(server.seen) == sent


@pytest.mark.parametrize("limit", [None, 10])
def test_a_model_that_repeats_every_label_it_was_ever_told_gains_nothing(server, limit):
    """Labels are not in their posts, so a hit could come only from a leak. The model also copies
    what it is told into its rewrites, which is the route that a rewrite could open."""

    def parrot(seen):
        told = re.findall(r"secret\w+", json.dumps(seen.body["messages"]))
        if "It made these mistakes" in seen.last:
            return Answer(json.dumps({"instructions": " ".join(told)}))
        if "Reply yes" in seen.body["messages"][0]["content"]:
            return Answer("yes")
        return Answer(json.dumps({"keyphrases": told}))

    server.script = parrot
    posts = [{"text": f"some {word}", "keyphrases": [f"secret{word}"]} for word in WORDS[:40]]
    twins = [post | {"text": post["text"].upper()} for post in posts[:8]]
    data = jsonl("a.jsonl", posts + twins)
    _, trials = search(server, data, limit=limit, calls=350, match="exact", rewrites=1)
    assert trials["hard examples"].finished and trials["similar examples"].finished
    assert {trial.score for trial in trials.values()} <= {0, None}
    assert "rewrite 1" in trials


def test_a_rewrite_that_is_no_better_on_its_feedback_is_not_raced(server):
    server.script = lambda seen: Answer(json.dumps({"instructions": "Try.", "keyphrases": []}))
    posts = [{"text": f"some {word}", "keyphrases": [word]} for word in WORDS[:44]]
    _, trials = search(server, jsonl("a.jsonl", posts), calls=250, rewrites=1)
    rewrite = trials["rewrite 1"]
    assert (rewrite.outcome, rewrite.posts, rewrite.calls) == ("no_better_on_feedback", 0, 1 + 6)
