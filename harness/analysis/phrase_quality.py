"""The metrics in Wu and Sun's survey that go beyond matching.

Each is a mean over the posts where it is defined, and then over draws.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from harness.analysis.presence import KINDS, Presence
from harness.analysis.rows import Table
from harness.data.post import Post
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Floats, Ints, known, ratio
from harness.scoring.matching import Embed
from harness.text.candidates import Analyser
from harness.text.search import Bm25

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_POSTS_PER_BATCH = 500


def metrics(alignment: Alignment, presence: Presence, seed: int) -> Table:
    """None for what needs gold or embeddings that the run does not have."""
    phrases, words = alignment.phrases, presence.words
    answers = _lists(alignment.predicted.owner, alignment.predicted.form, len(phrases.answers))
    golds = _lists(alignment.gold.owner, alignment.gold.form, len(phrases.posts))
    every_gold = golds * len(phrases.series)

    def edit_similarity(ours: Ints, theirs: Ints) -> Floats:
        lists = [words(form) for form in ours], [words(form) for form in theirs]
        return np.asarray(cdist(*lists, scorer=Levenshtein.normalized_similarity))

    def tokens(forms: Ints) -> list[str]:
        return [word for form in forms for word in words(form)]

    grounded = presence.kinds(alignment.post, alignment.predicted.form) <= KINDS.index("reordered")
    indexes = [
        list(map(tokens, answers[a:b])) for a, b in pairwise(range(0, len(answers) + 1, len(golds)))
    ]
    values: dict[str, ArrayLike] = {
        "kmr": [_soft(edit_similarity, a, g) for a, g in zip(answers, every_gold, strict=True)],
        "repeated_words": [_repeated(answer) for index in indexes for answer in index],
        "faithful_words": ratio(alignment.per_answer(grounded), alignment.per_answer()),
        "retrieval_mrr": [reciprocal_ranks(i, list(map(tokens, golds)), seed) for i in indexes],
        **_embedding_metrics(alignment, answers, golds, grounded),
    }
    grids = {name: np.reshape(value, alignment.shape) for name, value in values.items()}
    means = {
        name: ratio(np.nansum(g, axis=1), (~np.isnan(g)).sum(axis=1)) for name, g in grids.items()
    }
    return [
        {"system": system}
        | {n: known(v[phrases.series_of(system)].mean()) for n, v in means.items()}
        for system in phrases.systems
    ]


def _embedding_metrics(
    alignment: Alignment, answers: list[Ints], golds: list[Ints], grounded: np.ndarray
) -> dict[str, Floats]:
    names = ("soft_f1", "mutual_similarity", "faithful_meaning", "coverage")
    values = np.full((len(names), len(answers)), np.nan)
    phrases, embed = alignment.phrases, alignment.matcher.embed
    if embed:
        vectors = embed(phrases.forms)
        in_post = _lists(alignment.predicted.owner, grounded, len(answers))
        views = _views(phrases.posts, embed, phrases.normaliser.language)
        for post, (levels, concepts) in enumerate(views):
            for answer in range(post, len(answers), len(golds)):
                ours = vectors[answers[answer]]
                near = (ours @ concepts.T).max(axis=1) >= alignment.matcher.threshold
                pairs = (ours @ ours.T)[np.triu_indices(len(ours), 1)]
                values[:, answer] = (
                    _soft(np.inner, ours, vectors[golds[post]]),
                    pairs.mean() if len(pairs) else np.nan,
                    (near | in_post[answer]).mean() if len(ours) else np.nan,
                    _soft(np.inner, ours, levels),
                )
    return dict(zip(names, values, strict=True))


def _views(posts: Sequence[Post], embed: Embed, language: str) -> Iterator[list[Floats]]:
    """For each post, vectors of its title, sentences and whole; and of its noun phrases."""
    for start in range(0, len(posts), _POSTS_PER_BATCH):
        lists = []
        batch = posts[start : start + _POSTS_PER_BATCH]
        for post, analysis in zip(batch, Analyser(language)(p.content for p in batch), strict=True):
            parts = filter(str.strip, [post.title, *_SENTENCE_END.split(post.text), post.content])
            nouns = [candidate.text for candidate in analysis.candidates]
            lists += [list(dict.fromkeys(parts)), nouns or [post.content]]
        vectors = embed([text for texts in lists for text in texts])
        pieces = np.split(vectors, np.cumsum(list(map(len, lists)))[:-1])
        yield from (pieces[n : n + 2] for n in range(0, len(pieces), 2))


def _soft(similarity: Callable[..., Floats], ours: np.ndarray, theirs: np.ndarray) -> float:
    """The harmonic mean of how well each side's items are matched by their best on the other."""
    if not len(theirs):
        return np.nan
    if not len(ours):
        return 0.0
    grid = similarity(ours, theirs).clip(0)
    precision, recall = grid.max(axis=1).mean(), grid.max(axis=0).mean()
    return float(2 * precision * recall / (precision + recall)) if precision else 0.0


def _repeated(tokens: list[str]) -> float:
    return 1 - len(set(tokens)) / len(tokens) if tokens else np.nan


def _lists(owners: Ints, values: np.ndarray, count: int) -> list[np.ndarray]:
    return np.split(values, np.searchsorted(owners, np.arange(1, count)))


DEPTH = 10
MOST_QUERIES = 2000


def reciprocal_ranks(documents: list[list[str]], queries: list[list[str]], seed: int) -> Floats:
    """Query n looks for document n. NaN for a query that is empty or was not sampled."""
    ranks = np.full(len(queries), np.nan)
    asked = np.random.default_rng(seed).permutation(np.flatnonzero(list(map(len, queries))))
    index = Bm25(documents)
    for number in asked[:MOST_QUERIES]:
        found = index.scores(queries[number])
        own = found[number]
        ahead, tied = (found > own + 1e-9).sum(), (abs(found - own) <= 1e-9).sum()
        places = np.arange(ahead + 1, min(ahead + tied, DEPTH) + 1)  # ties share their places
        ranks[number] = (1 / places).sum() / tied if own > 0 else 0
    return ranks
