"""Each ranker that needs no model, on a post small enough to score from its equations."""

from math import e, hypot, log, log2, sqrt
from statistics import fmean, pstdev

import numpy as np
import pytest
from pytest import approx

from harness import Post
from tests.support.rankers import scores


def walk(edges, restart=None, directed=False):
    """Solve S = 0.15 restart + 0.85 W S exactly, where W divides a node's score among its edges."""
    nodes = list(restart or dict.fromkeys(node for edge in edges for node in edge))
    weights = np.zeros((len(nodes), len(nodes)))
    for (source, target), weight in edges.items():
        weights[nodes.index(target), nodes.index(source)] = weight
    weights = weights if directed else weights + weights.T
    start = np.array(list(restart.values())) if restart else np.ones(len(nodes))
    system = np.eye(len(nodes)) - 0.85 * weights / weights.sum(axis=0)
    return dict(zip(nodes, np.linalg.solve(system, 0.15 * start / start.sum()), strict=True))


def converged(expected):
    """The rankers stop their walk after 40 steps."""
    return approx(expected, rel=2e-3)


def test_tfidf():
    """Count times log2((posts + 1) / posts with the phrase). "Green tea" also has "tea"."""
    ranking = scores("tfidf", "tea and milk and tea", "green tea", "tea", "bread")
    assert ranking == approx({"tea": 2 * log2(5 / 3), "milk": log2(5 / 1)})


def test_nouns():
    """The formula of `tfidf`, for each noun apart. "Green" is an adjective."""
    ranking = scores("nouns", "green tea and milk tea", "black tea", "tea", "bread")
    assert ranking == approx({"tea": 2 * log2(5 / 3), "milk": log2(5 / 1)})


def test_firstphrases():
    assert scores("firstphrases", "tea and milk and tea") == {"tea": 0, "milk": -2}


def test_rake():
    """A word scores its degree over its frequency: green 2/1, tea (2 + 1)/2, milk 1/1."""
    ranking = scores("rake", "green tea and milk and tea")
    assert ranking == approx({"green tea": 2 + 3 / 2, "milk": 1, "tea": 3 / 2})


def test_yake():
    def weight(count, capitals, median_sentence, sentences, variety):
        related = 1 + variety * count / 3  # the commonest word occurs 3 times
        casing = capitals / (1 + log(count))
        frequency = count / (fmean([3, 2, 1]) + pstdev([3, 2, 1]))
        position = log(log(3 + median_sentence))
        return related * position / (casing + frequency / related + sentences / 3 / related)

    # On each side of a word, variety is its distinct neighbours over all its neighbours.
    tea = weight(3, capitals=0, median_sentence=1, sentences=3, variety=1 / 1 + 1 / 2)
    assam = weight(2, capitals=2, median_sentence=1, sentences=2, variety=1 / 2)
    mint = weight(1, capitals=0, median_sentence=1, sentences=1, variety=1)
    looseness = 1 - (2 / 3) * (2 / 2)  # 1 - P(of | tea) P(of | Assam)
    costs = {
        "tea": tea / (3 * (1 + tea)),
        "assam": assam / (2 * (1 + assam)),
        "mint": mint / (1 + mint),
        "mint tea": mint * tea / (1 + mint + tea),
        "tea of assam": tea * assam * (1 + looseness) / (2 * (1 + tea + assam - looseness)),
    }
    ranking = scores("yake", "tea of Assam. mint tea. tea of Assam.")
    assert ranking == approx({phrase: -cost for phrase, cost in costs.items()})


def test_textrank():
    """Only neighbours are joined, and "green tea" twice is still one edge."""
    rank = walk({("green", "tea"): 1, ("tea", "pot"): 1, ("pot", "lid"): 1})
    assert scores("textrank", "green tea and green tea pot and pot lid") == converged(
        {
            "green tea": rank["green"] + rank["tea"],
            "green tea pot": rank["green"] + rank["tea"] + rank["pot"],
            "pot lid": rank["pot"] + rank["lid"],
        }
    )


# "Bread" is 9 words after the second "tea", so within its window, and 10 after "green".
WINDOWED = "tea and green tea and milk and so on and so on bread"
CO_OCCURRENCES = {
    ("tea", "green"): 2, ("tea", "milk"): 2, ("green", "milk"): 1, ("tea", "bread"): 1,
    ("milk", "bread"): 1,
}  # fmt: skip


def phrases_of_windowed(rank):
    singles = {word: rank[word] for word in ("tea", "milk", "bread")}
    return converged(singles | {"green tea": rank["green"] + rank["tea"]})


def test_singlerank():
    assert scores("singlerank", WINDOWED) == phrases_of_windowed(walk(CO_OCCURRENCES))


def test_positionrank():
    restart = {"tea": 1 / 1 + 1 / 4, "green": 1 / 3, "milk": 1 / 6, "bread": 1 / 13}
    assert scores("positionrank", WINDOWED) == phrases_of_windowed(walk(CO_OCCURRENCES, restart))


# "Tea" and "green tea" are one topic. An edge is 1 over the gap between two candidates.
TOPICAL = "milk and tea and bread and green tea"


def test_topicrank():
    edges = {("milk", "tea"): 1 / 2 + 1 / 6, ("milk", "bread"): 1 / 4, ("tea", "bread"): 1 / 2 * 2}
    assert scores("topicrank", TOPICAL) == converged(walk(edges))


def test_multipartiterank():
    edges = {
        ("milk", "tea"): 1 / 2, ("milk", "bread"): 1 / 4, ("milk", "green tea"): 1 / 6,
        ("tea", "bread"): 1 / 2, ("bread", "green tea"): 1 / 2,
    }  # fmt: skip
    edges |= {(target, source): weight for (source, target), weight in edges.items()}
    for source in ("milk", "bread"):  # "Tea", the third word, is the first of its topic.
        edges[source, "tea"] += 1.1 * e ** (1 / 3) * edges[source, "green tea"]
    assert scores("multipartiterank", TOPICAL) == converged(walk(edges, directed=True))


def test_hake():
    """Length, count, first sentence, and the number of phrases that share each word."""
    assert scores("hake", "Green tea. Tea and tea. A big black iron pot.") == approx(
        {
            "green tea": 2**1.5 * 1 / log2(2) * sqrt((1 + 2) / 2),
            "tea": 1 * (1 + log(2)) / log2(3) * sqrt(2),
            "big black iron pot": 3**1.5 * 1 / log2(4) * 1,
        }
    )


def test_citetextrank():
    """An edge is the sum over contexts of weight, cosine with the post, and co-occurrences."""
    posts = [
        Post(id="a", text="tea and milk", metadata={"links": ["c"]}),
        Post(id="b", text="tea and lemon and tea", metadata={"parent_id": "t3_a"}),
        Post(id="c", text="milk and bread"),
        Post(id="d", text="tea and rice"),
    ]
    tea, milk, rare = log2(5 / 3), log2(5 / 2), log2(5 / 1)
    reply_cosine = tea * 2 * tea / (hypot(tea, milk) * hypot(2 * tea, rare))
    link_cosine = milk * milk / (hypot(tea, milk) * hypot(milk, rare))
    rank = walk(
        {
            ("tea", "milk"): 1,
            ("tea", "lemon"): 3 * reply_cosine * 2,
            ("milk", "bread"): 0.5 * link_cosine * 1,
        }
    )
    ranking = scores("citetextrank:replies=3,linked=0.5", *posts)
    assert ranking == converged({"tea": rank["tea"], "milk": rank["milk"]})


@pytest.mark.parametrize(
    "fields",
    [
        {"parent_id": "t1_7"},
        {"parent_id": "t3_7", "link_id": "t3_7"},
        {"in_reply_to_status_id": 7},
        {"in_reply_to_id": "7.0"},
        {"links": "['7', 'gone']"},
        {"links": "8; 7", "parent_id": None},
    ],
)
def test_a_reply_counts_once_however_it_names_its_post(fields):
    def ranking(metadata):
        reply = Post(id="8", text="milk and lemon", metadata=metadata)
        return scores("citetextrank", Post(id="7", text="tea and milk"), reply)

    assert ranking(fields) == ranking({"parent_id": "7"}) != ranking({})


def test_replies_with_nothing_in_common_change_nothing():
    replies = [Post(id=text, text=text, metadata={"parent_id": "0"}) for text in ("😀", "rice")]
    assert scores("citetextrank", WINDOWED, *replies) == scores("singlerank", WINDOWED)


def test_citetextrank_says_when_no_post_is_linked(capsys):
    assert scores("citetextrank", WINDOWED) == scores("singlerank", WINDOWED)
    assert "parent_id" in capsys.readouterr().err
