"""How votes, rules and chunks carry themes and offsets."""

import re

import pytest

import harness
from harness.data.post import Keyphrase, Post
from harness.data.prediction import Prediction
from harness.systems.refining import Refined
from harness.systems.steps import Chunked
from harness.systems.voting import Vote
from tests.support.files import Fixed

TEXT = "rum, tea and rum"
FIRST, TEA, LAST = (
    Keyphrase("rum", "drug", 0, 3),
    Keyphrase("tea", "food", 5, 8),
    Keyphrase("rum", "drug", 13, 16),
)


def scored(system, text=TEXT, gold=(FIRST, TEA, LAST)):
    posts = [Post(id="0", text=text, keyphrases=gold)]
    run = harness.run(data=posts, systems=[system], typed=True, match=["span", "exact"], out="run")
    return run.predictions[system.name][0][0], [round(s.f1, 3) for s in run.summary.scores]


def test_a_vote_decides_each_mention_and_its_theme():
    wrong = Keyphrase("rum", "food", 13, 16)
    answers = [[wrong, FIRST], [LAST, TEA], [LAST]]
    answer, _ = scored(Vote([Fixed(str(n), [phrases]) for n, phrases in enumerate(answers)]))
    assert answer.phrases == [LAST, TEA]
    assert answer.answer == ("rum",)


def test_a_member_without_offsets_votes_on_the_theme_of_every_mention():
    spans = [Keyphrase("rum", None, 0, 3), Keyphrase("rum", None, 13, 16)]
    answer, _ = scored(
        Vote([Fixed("a", [spans]), Fixed("b", [[{"text": "Rum", "theme": "drug"}]])])
    )
    assert answer.phrases == [FIRST, LAST]
    assert (answer.cut, answer.chances) == (2, (1, 1))


def test_a_cap_counts_phrases_and_keeps_all_their_mentions():
    rules = {"grounded": None, "snap": None, "known_only": None}
    answer, scores = scored(Refined(Fixed("a", [[FIRST, LAST, TEA]]), cap=1, **rules))
    assert answer.answer == ("rum",)
    assert scores == [0.8, 0.667]


def test_the_offsets_of_chunks_count_from_the_start_of_the_post():
    class Rum(harness.System):
        name = "rum"

        def predict(self, posts):
            mentions = (re.finditer("rum", post.text) for post in posts)
            return [[Keyphrase("rum", "drug", *m.span()) for m in ms] for ms in mentions]

    text = "  rum " + "and so on. " * 9 + "more rum " + "and so on. " * 9 + "rum"
    [gold] = Rum().predict([Post(id="0", text=text)])
    answer, scores = scored(Chunked(Rum(), 20), text, gold)
    assert (answer.phrases, scores) == (gold, [1, 1])


def test_a_prediction_refuses_themes_that_do_not_line_up():
    with pytest.raises(ValueError, match="one entry for each phrase"):
        Prediction(("rum", "tea"), themes=("drug",))
