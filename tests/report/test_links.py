"""Every link of varied pages is followed in a browser, and opens the number that was clicked."""

import random
import re
from collections import Counter

import pytest

import harness
from harness.report.pages import agreement_page
from tests.support.browser import follow_links, listed
from tests.support.files import WORDS, jsonl, score

pytestmark = pytest.mark.xdist_group("browser")

POOL = ["pain", "back pain", "pains", "heroin", "herion", "dog", "Dog", "tea", "green tea"]
# The first pattern that is in a chart's id says where its marks have their counts.
COUNT_IN_MARK = {
    "ranking/|predicted-phrases-against|f1-by-(theme|label)$": None,  # These show scores and means.
    "f1-by-": r"\(([\d,]+)\): ",
    "length-against": r"^([\d,]+) post",
    "": r": (?:\d+%, )?([\d,]*\d)",
}


def number(text):
    return int(text.replace(",", ""))


def clicked_count(link):
    if not link["isMark"]:
        return number(link["text"]) if re.fullmatch(r"[\d,]+", link["text"]) else None
    pattern = next(count for id, count in COUNT_IN_MARK.items() if re.search(id, link["block"]))
    return pattern and number(re.search(pattern, link["text"])[1])


def check(page, *blocks):
    """Check every link, and that each of these blocks has some count above 0."""
    links, checked = follow_links(page), Counter()
    for link in links:
        stated, clicked = number(link["statement"].split()[0].rstrip(",")), clicked_count(link)
        assert "among the" not in link["statement"], link
        assert bool(link["articles"]) == bool(stated), link
        if clicked is None:
            assert stated or link["isMark"], link
        else:
            assert stated == clicked, link
            checked[link["block"]] += bool(clicked)
        if "phrase" in link["statement"] and stated:
            assert link["chosen"], link
    for block in blocks:
        assert any(block in name and count for name, count in checked.items()), (block, checked)
    return links


def answers(count, systems, answer):
    """`systems` has each one's number of draws."""
    rows = [
        {"system": name, "id": post, "repeat": repeat} | answer(name, post)
        for name, draws in systems.items()
        for repeat in range(draws)
        for post in range(count)
    ]
    return jsonl("answers.jsonl", rows)


def test_repeats_at_several_matches_and_cuts(visit):
    chance = random.Random(0)

    def answer(name, post):
        status = "failed" if post == 0 and name == "b" else chance.choice(["ok"] * 4 + ["refused"])
        return {"keyphrases": chance.sample(POOL, chance.randrange(5)), "status": status}

    gold = [chance.sample(POOL, 3) for _ in range(24)]
    texts = [" ".join(chance.sample(POOL, chance.randrange(1, 6))) for _ in gold]
    schema = harness.Schema(themes={"body": ["pain", "heroin"], "drug": ["heroin"]})
    predictions = answers(len(gold), {"a": 1, "b": 3}, answer)
    settings = {"match": ["exact", "fuzzy"], "k": [2, "M"], "schema": schema}
    score(gold, texts, predictions=predictions, **settings)
    blocks = "wins", "misses-by", "why-gold", "blind", "commonest", "all-scores", "not-exact"
    links = check(visit("run/report.html"), *blocks, "statuses", "by-words", "spurious-phrases-by")
    for link in links:
        is_added = "system=b" in link["address"] and re.search("phrase|answer", link["statement"])
        assert ("adding up 3 draws" in link["statement"]) == bool(is_added), link


def test_thirty_typed_themes(visit):
    chance, themes = random.Random(1), [f"theme {word}" for word in WORDS[:30]]
    gold = [[harness.Keyphrase(WORDS[n], themes[n % 30])] for n in range(45)]

    def answer(_, post):
        theme = chance.choice([themes[post % 30], themes[post % 30], "never gold", themes[3]])
        phrases = [{"text": WORDS[post], "theme": theme}, {"text": "tea", "theme": themes[0]}]
        return {"keyphrases": chance.sample(phrases, chance.randrange(3))}

    score(gold, predictions=answers(len(gold), {"a": 2}, answer), typed=True)
    links = check(visit("run/report.html"), "confusion", "misses-by-theme", "recall-and-f1")
    assert sum("misses-by-theme" in link["block"] for link in links) == 30
    assert any("confusion" in link["block"] and "never+gold" in link["address"] for link in links)


@pytest.mark.parametrize("labels", [1, 14])
def test_labels(visit, labels):
    chance, names = random.Random(2), WORDS[: max(3, labels)]

    def some():
        return chance.sample(names, 1 if labels == 1 else chance.randrange(1, 6))

    posts = jsonl("posts.jsonl", [{"id": n, "text": f"post {n}", "y": some()} for n in range(20)])
    predictions = answers(20, {"a": 2}, lambda *_: {"keyphrases": some()})
    harness.run(data=posts, label="y", predictions=predictions, out="run", resamples=100)
    page = visit("run/report.html")
    links = check(page, "confusion", "all-scores")
    matrices = {link["block"] for link in links if "confusion" in link["block"]}
    assert len(matrices) == labels
    cells = [link["statement"] for link in links if link["block"] in matrices]
    assert all(re.fullmatch(r"\d+ answers? in \d+ posts?, adding up 2 draws", c) for c in cells)
    assert page.text_content("h1") == "Classification"


def test_attributes(visit):
    def tea(*values):
        return [{"text": "tea"} | ({} if value is None else {"negated": value}) for value in values]

    pairs = [(True, True), (True, False), (False, True), (True, None), (False, False), (None, True)]
    gold = [{"id": n, "text": "tea", "keyphrases": tea(pair[0])} for n, pair in enumerate(pairs)]
    predictions = answers(6, {"a": 2}, lambda _, post: {"keyphrases": tea(pairs[post][1])})
    run = harness.run(data=jsonl("posts.jsonl", gold), predictions=predictions, out="run")
    assert [(r["matched"], r["gold"], r["unknown"]) for r in run.summary.attributes] == [(10, 6, 2)]
    page = visit("run/report.html")
    check(page, "attributes")
    assert listed(page, **{"attribute:negated": "wrong"}).startswith("4 phrases in 2 posts")
    remarks = page.locator("li.chosen small").all_inner_texts()
    assert remarks == ["negated: no, gold: yes", "negated: yes, gold: no"]


def test_a_race(visit):
    gold = [[WORDS[n], "tea"] for n in range(120)]
    one, two = (
        [[phrases[side], "dog"][: 1 + n % 2] for n, phrases in enumerate(gold)] for side in (0, 1)
    )
    run = score(gold, _one=one, _two=two, _bad=[["x"]] * 120, race=True)
    assert [row.system for row in run.summary.dropped] == ["bad"]
    page = visit("run/report.html")
    check(page, "wins", "statuses")
    assert "bad was dropped from the race" in page.text_content(".answer")


def test_a_run_of_more_posts_than_the_page_holds(visit):
    size = 20_050
    gold = [["pain", WORDS[n % 3]] for n in range(size)]
    first = [["pains", WORDS[n % 2]] + ["rarity"] * (n % 5000 == 7) for n in range(size)]
    second = [["pain"] + ["rarity"] * (n % 5000 == 7) for n in range(size)]
    score(gold, _a=first, _b=second)
    page = visit("run/report.html")
    links = check(page, "wins", "blind", "why-gold", "not-exact")
    assert sum("gaps" in link["block"] for link in links) == 5
    assert listed(page, system="b", outcome="hit").startswith(
        "20,050 phrases in 20,050 posts. This"
    )
    assert listed(page, search="post").endswith("of 20,050 posts that this page holds")


@pytest.mark.parametrize("size", [60, 20_050])
def test_insights(visit, size):
    chance = random.Random(3)
    phrases = [{"text": "paris", "theme": "place"}, {"text": "paris", "theme": "person"}]
    phrases += [{"text": "rome", "theme": "place"}, {"text": "tea"}]
    posts = [
        {
            "text": f"post {n} on {chance.choice(['Rome', 'teas'])}",
            "date": f"2023-0{chance.choice('124')}-05",
            "keyphrases": chance.sample(phrases, chance.randrange(4))
            + ["rarity"] * (n == size - 1),
        }
        for n in range(size)
    ]
    insights = harness.insights(jsonl("posts.jsonl", posts), period="month")
    page = visit(harness.write_insights(insights))
    blocks = "posts-by-theme", "themes-together", "pairs", "companions", "trend-of-paris-person"
    links = check(page, *blocks, "trend-of-paris-place", "wordings")
    assert any("rarity" in link["address"] for link in links)
    assert ("The page holds" in page.text_content(".answer")) == (size > 20_000)


@pytest.mark.parametrize("most", [30, 10])
def test_agreement(visit, cli, monkeypatch, most):
    for limit, value in (("MOST_POSTS", most), ("SAMPLED", 2), ("_WORST", 2)):
        monkeypatch.setattr(agreement_page, limit, value)
    chance, text = random.Random(4), "aa bb cc dd ee"

    def spans():
        starts = chance.sample(range(0, 15, 3), chance.randrange(1, 3))
        return [
            {"text": text[n : n + 2], "start": n, "end": n + 2, "theme": chance.choice("xy")}
            for n in starts
        ]

    posts = [{"text": text, "annotations": {who: spans() for who in "ab"}} for _ in range(30)]
    cli("agree", jsonl("a.jsonl", posts))
    check(visit("results/agreement.html"), "disputed", "by-jaccard", "by-unitized", "length")
