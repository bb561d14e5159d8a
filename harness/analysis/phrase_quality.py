"""Similarity, diversity, faithfulness, coverage and retrieval, as in Wu and Sun's survey.

Each is a mean over the posts where it is defined, and then over draws.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from harness.analysis.presence import KINDS, Presence
from harness.analysis.rows import Table
from harness.data.post import Post
from harness.runtime.executor import batched
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Floats, Ints, known, ratio
from harness.scoring.matching import Embed
from harness.text.candidates import Analyser
from harness.text.search import Bm25

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_POSTS_PER_BATCH = 500
_RETRIEVAL_DEPTH, _MOST_QUERIES = 10, 2000


def metrics(alignment: Alignment, presence: Presence, seed: int) -> Table:
    """A metric is None if it needs gold or embeddings that the run does not have."""
    phrases, words = alignment.phrases, presence.words
    answers = _split_by_owner(
        alignment.predicted.owner, alignment.predicted.form, len(phrases.answers)
    )
    golds = _split_by_owner(alignment.gold.owner, alignment.gold.form, len(phrases.posts))

    def edit_similarity(predicted: Ints, gold: Ints) -> Floats:
        lists = [words(form) for form in predicted], [words(form) for form in gold]
        return np.asarray(cdist(*lists, scorer=Levenshtein.normalized_similarity))

    def tokens(forms: Ints) -> list[str]:
        return [word for form in forms for word in words(form)]

    grounded = presence.kinds(alignment.post, alignment.predicted.form) <= KINDS.index("reordered")
    indexes = list(batched(map(tokens, answers), len(golds)))
    queries = list(map(tokens, golds))
    values: dict[str, ArrayLike] = {
        "kmr": [_soft_f1(edit_similarity, a, g) for a, g in zip(answers, cycle(golds))],
        "repeated_words": [_repeated_share(answer) for index in indexes for answer in index],
        "faithful_words": ratio(alignment.per_answer(grounded), alignment.per_answer()),
        "retrieval_mrr": [_reciprocal_ranks(index, queries, seed) for index in indexes],
        **_embedding_metrics(alignment, answers, golds, grounded),
    }
    rows: Table = [{"system": system} for system in phrases.systems]
    for name, per_answer in values.items():
        grid = np.reshape(per_answer, alignment.shape)
        per_series = ratio(np.nansum(grid, axis=1), (~np.isnan(grid)).sum(axis=1))
        for row in rows:
            row[name] = known(per_series[phrases.series_of(row["system"])].mean())
    return rows


def _embedding_metrics(
    alignment: Alignment, answers: list[Ints], golds: list[Ints], grounded: np.ndarray
) -> dict[str, Floats]:
    names = ("soft_f1", "mutual_similarity", "faithful_meaning", "coverage")
    values = np.full((len(names), len(answers)), np.nan)
    phrases, embed = alignment.phrases, alignment.matcher.embed
    if embed:
        vectors = embed(phrases.forms)
        in_post = _split_by_owner(alignment.predicted.owner, grounded, len(answers))
        post_vectors = _post_vectors(phrases.posts, embed, phrases.normaliser.language)
        for post, (passages, nouns) in enumerate(post_vectors):
            for answer in range(post, len(answers), len(golds)):
                predicted = vectors[answers[answer]]
                near = (predicted @ nouns.T).max(axis=1) >= alignment.matcher.threshold
                pairs = (predicted @ predicted.T)[np.triu_indices(len(predicted), 1)]
                values[:, answer] = (
                    _soft_f1(np.inner, predicted, vectors[golds[post]]),
                    pairs.mean() if len(pairs) else np.nan,
                    (near | in_post[answer]).mean() if len(predicted) else np.nan,
                    _soft_f1(np.inner, predicted, passages),
                )
    return dict(zip(names, values, strict=True))


def _post_vectors(posts: Sequence[Post], embed: Embed, language: str) -> Iterator[list[Floats]]:
    """For each post, embed its title, sentences and whole text, and separately its noun phrases."""
    for batch in batched(posts, _POSTS_PER_BATCH):
        lists = []
        for post, analysis in zip(batch, Analyser(language)(p.content for p in batch), strict=True):
            parts = filter(str.strip, [post.title, *_SENTENCE_END.split(post.text), post.content])
            nouns = [candidate.text for candidate in analysis.candidates]
            lists += [list(dict.fromkeys(parts)), nouns or [post.content]]
        vectors = embed([text for texts in lists for text in texts])
        pieces = np.split(vectors, np.cumsum(list(map(len, lists)))[:-1])
        yield from batched(pieces, 2)


def _soft_f1(similarity: Callable[..., Floats], predicted: np.ndarray, gold: np.ndarray) -> float:
    """Each item is credited with its similarity to the closest item on the other side."""
    if not len(gold):
        return np.nan
    if not len(predicted):
        return 0.0
    grid = similarity(predicted, gold).clip(0)
    precision, recall = grid.max(axis=1).mean(), grid.max(axis=0).mean()
    return float(2 * precision * recall / (precision + recall)) if precision else 0.0


def _repeated_share(tokens: list[str]) -> float:
    return 1 - len(set(tokens)) / len(tokens) if tokens else np.nan


def _split_by_owner(owners: Ints, values: np.ndarray, count: int) -> list[np.ndarray]:
    return np.split(values, np.searchsorted(owners, np.arange(1, count)))


def _reciprocal_ranks(documents: list[list[str]], queries: list[list[str]], seed: int) -> Floats:
    """Query n looks for document n. A query that is empty or was not sampled gets NaN."""
    ranks = np.full(len(queries), np.nan)
    asked = np.random.default_rng(seed).permutation(np.flatnonzero(list(map(len, queries))))
    index = Bm25(documents)
    for number in asked[:_MOST_QUERIES]:
        scores = index.scores(queries[number])
        target = scores[number]
        ahead, tied = (scores > target + 1e-9).sum(), (abs(scores - target) <= 1e-9).sum()
        # Documents that tie share their places.
        places = np.arange(ahead + 1, min(ahead + tied, _RETRIEVAL_DEPTH) + 1)
        ranks[number] = (1 / places).sum() / tied if target > 0 else 0
    return ranks
