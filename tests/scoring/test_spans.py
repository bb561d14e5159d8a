from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness import Keyphrase, Post, Prediction
from harness.data.schema import Schema
from harness.runtime.errors import InputError
from harness.scoring.alignment import Alignment
from harness.scoring.config import ScoringConfig
from harness.scoring.scorer import Scorer
from harness.scoring.spans import with_offsets
from harness.text.normal import Normaliser
from tests.support.files import Fixed, score

TEXT = "Back pain and pain at night, then more pain"
BACK_PAIN, NESTED, PAIN, NIGHT, LAST = (0, 9), (5, 9), (14, 18), (22, 27), (39, 43)


def at(span, theme=None, text=TEXT):
    return Keyphrase(text[slice(*span)], theme, *span)


def answer(*phrases, **fields):
    listed = [Keyphrase(phrase) if isinstance(phrase, str) else phrase for phrase in phrases]
    return Prediction(**fields).with_phrases(listed)


def counts(gold, said, text=TEXT, **options):
    run = score([gold], [text], _a=[said], **{"match": "span"} | options)
    return [(row.hits, row.spurious, row.missed) for row in run.summary.scores]


def test_offsets_decide_and_not_the_words():
    gold = [at(PAIN), at(NIGHT)]
    assert counts(gold, answer(at(LAST), at(NIGHT), at(NIGHT)), match=["span", "exact"]) == [
        (1, 1, 1),
        (2, 0, 0),
    ]


def test_a_phrase_stands_for_every_mention_outside_a_longer_phrase():
    gold = [at(BACK_PAIN), at(PAIN), at(LAST)]
    assert counts(gold, answer("PAIN", "back pain", "pain")) == [(3, 0, 0)]
    assert counts(gold, answer("pain")) == [(2, 1, 1)]


def test_a_phrase_that_is_only_nested_keeps_a_mention():
    gold = [at(BACK_PAIN), at((0, 4))]
    assert counts(gold, answer("back", "back pain")) == [(2, 0, 0)]


def test_a_phrase_that_is_not_in_the_post_is_wrong_once_even_if_it_is_gold():
    assert counts([at(NIGHT), "fever"], answer("fever", "Fever", "nights")) == [(0, 2, 2)]


def test_gold_without_offsets_is_located():
    assert counts(["back pain", "pain"], answer(at(BACK_PAIN), at(LAST), at(NESTED))) == [(2, 1, 1)]


def test_a_title_does_not_move_offsets_and_is_searched_last():
    post = Post(id="0", title="Pain and fever", text=TEXT, keyphrases=[at(NIGHT), "fever", "pain"])
    system = Fixed("a", [answer("night", "fever", "pain")])
    run = harness.run(data=harness.Dataset([post]), systems=[system], match="span")
    assert (run.summary.scores[0].hits, run.summary.scores[0].f1) == (5, 1)


def test_a_space_at_the_edge_of_a_gold_span_is_not_part_of_it():
    for said in ("night", at((21, 27))):
        assert counts([at((21, 27))], answer(said)) == [(1, 0, 0)]


def test_a_standard_name_is_located_under_its_alias():
    schema = Schema(aliases={"nighttime": ["night"]})
    assert counts([at(NIGHT)], answer("nighttime"), schema=schema) == [(1, 0, 0)]


def test_k_counts_phrases_and_each_brings_its_mentions():
    gold = [at(PAIN), at(LAST), at(NIGHT)]
    for said in (answer("pain", "night"), answer(at(PAIN), at(NIGHT), at(LAST), at(NESTED))):
        assert counts(gold, said, k=[1, "O"]) == [(2, 1, 1), (3, 1, 0)]
    run = score([gold], [TEXT], _a=[answer("pain")], match="span", k=2, average="kpeval")
    assert run.summary.scores[0].precision == 2 / 4


def test_a_further_rank_hides_no_mention_of_the_answer():
    said = replace(answer("pain", "back pain"), cut=1)
    assert counts([at(NESTED), at(PAIN), at(LAST)], said) == [(3, 0, 0)]


def test_typed_spans():
    gold = [at(PAIN, "symptom"), at(LAST, "mood"), at(NIGHT, "time"), at(NIGHT, "mood")]
    said = answer(at(PAIN, "Symptom"), at(LAST, "symptom"), Keyphrase("night", "time"))
    assert counts(gold, said, typed=True) == [(2, 1, 2)]
    assert counts(gold, said) == [(3, 0, 0)]


def views(run):
    columns = ("correct", "incorrect", "partial", "missed", "spurious", "f1")
    return {row["view"]: tuple(row[name] for name in columns) for row in run.summary.spans}


def test_the_four_views_worked_by_hand():
    text = "aa bb cc dd ee ff gg hh ii"
    gold = [((0, 2), "x"), ((3, 5), "x"), ((6, 11), "x"), ((12, 17), "y"), ((18, 20), "y")]
    said = [((0, 2), "x"), ((3, 5), "y"), ((6, 8), "x"), ((15, 17), "x"), ((21, 23), "y")]
    gold, said = ([at(*span, text) for span in side] for side in (gold, said))
    run = score([gold], [text], _a=[answer(*said, "absent")], match=["exact", "span"])
    assert views(run) == {
        "strict": (1, 3, 0, 1, 2, 2 / 11),
        "exact": (2, 2, 0, 1, 2, 4 / 11),
        "partial": (2, 0, 2, 1, 2, 6 / 11),
        "type": (2, 2, 0, 1, 2, 4 / 11),
    }


def test_a_near_miss_never_takes_the_gold_of_a_hit_and_neighbours_do_not_overlap():
    gold = [at(BACK_PAIN, "x"), at(PAIN, "x")]
    said = answer(at((0, 4), "x"), at(BACK_PAIN, "x"), at((9, 14), "x"))
    run = score([gold], [TEXT], _a=[said], match="span", typed=True)
    assert set(views(run).values()) == {(1, 0, 0, 1, 2, 2 / 5)}


def test_a_span_under_two_themes_counts_twice_in_the_views_of_a_typed_run():
    said = answer(at(NIGHT, "y"), at(NIGHT, "x"), at((14, 21), "x"), at(PAIN, "y"))
    run = score([[at(NIGHT, "x"), at(PAIN, "x")]], [TEXT], _a=[said], match="span", typed=True)
    assert views(run)["exact"] == (2, 0, 0, 0, 2, 4 / 6)
    assert views(run)["strict"] == (1, 1, 0, 0, 2, 2 / 6)


def test_a_publication_scores_the_same_and_can_be_compared(cli):
    gold = [[at(BACK_PAIN, "x"), at(LAST, "y"), at((12, 13), "y")], [Keyphrase("pain", "x")]]
    said = [
        Keyphrase(*item) for item in (("pain", "y"), ("back pain", "x"), ("more", "z"), ("no", "x"))
    ]
    options = {"match": ["span", "fuzzy"], "k": ["M", 1], "typed": True}
    run = score(gold, [TEXT] * 2, _a=[answer(*said, at((27, 28), "x"))] * 2, **options)
    cli("report", run.folder, "--no-text")
    again = cli("run", run.folder / "public/experiment.yaml", "--json").json
    assert again["scores"] == run.rows("scores")
    assert again["spans"] == run.rows("spans")
    assert not harness.compare(run, run.folder).changes[0].difference


def test_a_race_is_run_on_spans():
    gold, texts = [[at(PAIN)]] * 200, [TEXT] * 200
    right, wrong = [answer(at(PAIN))] * 200, [answer(at(LAST))] * 200
    run = score(gold, texts, _right=right, _wrong=wrong, match=["span", "exact"], race=True)
    assert run.dropped_systems == ["wrong"]


def test_the_views_that_need_themes_are_unknown_without_them():
    run = score([[at(NIGHT, "time")]], [TEXT], _a=[answer("night")], match="span")
    assert [row["f1"] for row in run.summary.spans] == [None, 1, 1, None]


def test_spans_need_offsets_or_text():
    run = score([[at(NIGHT)]], [TEXT], _a=[answer("night")])
    blank = [post.model_copy(update={"text": ""}) for post in run.posts]
    with pytest.raises(InputError, match="predicted phrases have no offsets"):
        run.with_predictions(blank, run.predictions).rescored(match="span").summary  # noqa: B018


WORDS = st.sampled_from(["aa", "AA", "bb", "cc"])
WORDINGS = st.lists(WORDS, min_size=1, max_size=2).map(" ".join)
PHRASES = st.lists(st.builds(Keyphrase, WORDINGS, st.sampled_from(["x", "y"])), max_size=5)


@settings(max_examples=60)
@given(st.lists(WORDS, max_size=8), WORDINGS, PHRASES, PHRASES, st.integers(0, 5), st.booleans())
def test_located_phrases_score_the_same_without_the_text(words, title, gold, said, cut, decided):
    post = Post(id="0", title=title, text=" ".join(words), keyphrases=gold)
    listed = answer(*said, cut=min(cut, len(said)), chances=(0.5,) * len(said) * decided)
    scorer = Scorer(ScoringConfig(), Normaliser())
    private = scorer.matcher([post], {"a": [[listed]]})
    [located], predictions = with_offsets(private.phrases)
    public = scorer.matcher([located.model_copy(update={"text": "", "title": ""})], predictions)
    for match in ("span", "stem"):
        for k, typed in (("M", True), ("M", False), ("2", True), ("O", False)):
            before, after = (Alignment(m, match, k, typed=typed).counts for m in (private, public))
            assert before == after


@settings(max_examples=60)
@given(*[st.lists(st.tuples(st.integers(0, 4), st.integers(5, 7), st.sampled_from("xy")))] * 2)
def test_typed_span_counts_are_those_of_sets(gold, said):
    text = "a,.b,.c"
    gold_spans, spans = ([at(s[:2], s[2], text) for s in side] for side in (gold, said))
    post = Post(id="0", text=text, keyphrases=gold_spans)
    scorer = Scorer(ScoringConfig(match="span", typed=True), Normaliser())
    hits, predicted, total, *_ = scorer.counts([post], [answer(*spans)])
    assert (hits, predicted, total) == (len({*gold} & {*said}), len({*said}), len({*gold}))
