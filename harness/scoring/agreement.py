"""How far annotators agree: on phrases, spans, labels, groupings and representatives."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, combinations, permutations
from typing import Any

import numpy as np
from pydantic import BaseModel

from harness.data.labels import LabelNormaliser
from harness.data.post import Keyphrase, Post
from harness.data.prediction import Prediction
from harness.runtime.errors import InputError
from harness.scoring.alignment import Counts
from harness.scoring.arrays import known, ratio
from harness.scoring.config import ScoringConfig
from harness.scoring.kappa import Kappa, fleiss
from harness.scoring.metric import Average
from harness.scoring.scorer import Scorer
from harness.scoring.unitized import Disagreement, Span, alpha, disagreement
from harness.text.normal import Normaliser

_RANGES = ("below 0", "0.0–0.2", "0.2–0.4", "0.4–0.6", "0.6–0.8", "0.8–1.0")
_RANGE_STARTS = (0, 0.2, 0.4, 0.6, 0.8)


class PostAgreement(BaseModel, defer_build=True):
    id: str
    words: int
    jaccard: float
    alpha: float | None
    annotations: dict[str, list[str]]


class Agreement(BaseModel, defer_build=True):
    """None marks a measure that does not apply to these annotations."""

    posts: int
    left_out: int = 0
    """This many further posts had fewer than two annotators."""
    annotators: list[str]
    jaccard: float
    f1: float | None
    average: Average = "micro"
    """How F1 was averaged over posts."""
    alpha: float | None
    alpha_ignoring_themes: float | None
    alpha_by_theme: dict[str, float | None]
    kappa: float | None
    """The kappa of the labels, or else that of the groupings."""
    labels: Kappa | None
    groupings: Kappa | None
    representatives: Kappa | None
    per_post: list[PostAgreement]
    """The posts with the least agreement come first."""


def agreement(posts: Sequence[Post], normaliser: Normaliser, average: Average) -> Agreement:
    read = len(posts)
    posts = [post for post in posts if len(post.annotations) > 1]
    if not posts:
        raise InputError(
            "No post has two annotators. Give one file for each, or an `annotator` column."
        )
    lists = [phrases for post in posts for phrases in post.annotations.values()]
    marked = list(chain.from_iterable(lists))
    spanned = bool(marked) and all(phrase.start is not None for phrase in marked)
    single = all(len(phrases) == 1 for phrases in lists)
    normaliser = normaliser_for(posts, normaliser)
    scorer = Scorer(ScoringConfig(average=average, language=normaliser.language), normaliser)
    counts = pairwise_counts(posts, scorer)
    pairs = [len(post.annotations) * (len(post.annotations) - 1) for post in posts]
    overlap = ratio(counts.hits, counts.predicted + counts.gold - counts.hits, 1)[0]
    jaccard = np.bincount(np.repeat(np.arange(len(posts)), pairs), overlap) / pairs

    by_theme = _disagreements(posts, lambda phrase: phrase.theme) if spanned else {}
    labels = None
    if single and not spanned:
        labels = fleiss(
            [normaliser.normal(o[0].text) for o in p.annotations.values()] for p in posts
        )
    grouped = posts if any(phrase.group for phrase in marked) else []
    shared = [list(_shared(post, normaliser)) for post in grouped]
    groupings = fleiss(
        [a.group is not None and a.group == b.group for a, b in zip(*pair, strict=True)]
        for phrases in shared
        for pair in combinations(phrases, 2)
    )
    chosen = ([phrase.representative for phrase in same] for phrases in shared for same in phrases)
    per_post = [
        PostAgreement(
            id=post.id,
            words=len(post.content.split()),
            jaccard=value,
            alpha=alpha(_disagreements([post], lambda p: p.theme).values()) if spanned else None,
            annotations={
                name: [p.text for p in phrases] for name, phrases in post.annotations.items()
            },
        )
        for post, value in zip(posts, jaccard.tolist(), strict=True)
    ]
    categorical = labels or groupings
    return Agreement(
        posts=len(posts),
        left_out=read - len(posts),
        average=average,
        annotators=list(dict.fromkeys(name for post in posts for name in post.annotations)),
        jaccard=jaccard.mean(),
        f1=known(scorer.metric.score(counts)[0]),
        alpha=alpha(by_theme.values()),
        alpha_ignoring_themes=alpha(_disagreements(posts, lambda _: None).values())
        if spanned
        else None,
        alpha_by_theme={theme: alpha([part]) for theme, part in by_theme.items() if theme},
        kappa=categorical.kappa if categorical else None,
        labels=labels,
        groupings=groupings,
        representatives=fleiss(chosen) if any(p.representative for p in marked) else None,
        per_post=sorted(per_post, key=lambda post: (post.jaccard, post.alpha or 0)),
    )


def normaliser_for(posts: Sequence[Post], usual: Normaliser) -> Normaliser:
    """Return `usual`, unless every annotation is a code whose sign matters, such as -1 or ?."""
    lists = [phrases for post in posts for phrases in post.annotations.values()]
    are_codes = all(len(p) == 1 and not any(map(str.isalpha, p[0].text)) for p in lists)
    if are_codes and any(phrases[0].start is None for phrases in lists):
        return LabelNormaliser(language=usual.language)
    return usual


def histogram(per_post: Sequence[PostAgreement], measure: str) -> list[dict[str, Any]]:
    """Group the posts by `jaccard` or `alpha`. A range has its low end, and the last has 1."""
    ids: dict[str, list[str]] = {name: [] for name in _RANGES}
    for post in per_post:
        if (value := getattr(post, measure)) is not None:
            ids[_RANGES[bisect_right(_RANGE_STARTS, round(value, 9))]].append(post.id)
    ranges = _RANGES if ids[_RANGES[0]] else _RANGES[1:]
    return [{"range": name, "posts": len(ids[name]), "ids": ids[name]} for name in ranges]


def pairwise_counts(posts: Sequence[Post], scorer: Scorer) -> Counts:
    """Every annotator of a post scored against every other, as a system is against gold."""
    pairs = [(post, *pair) for post in posts for pair in permutations(post.annotations.values(), 2)]
    gold = [post.model_copy(update={"keyphrases": gold_phrases}) for post, _, gold_phrases in pairs]
    if scorer.config.typed or "span" in scorer.config.match:
        rivals = [post.model_copy(update={"keyphrases": phrases}) for post, phrases, _ in pairs]
        answers = scorer.gold_answers(rivals)
    else:
        answers = [Prediction(tuple(phrase.text for phrase in phrases)) for _, phrases, _ in pairs]
    return scorer.counts(gold, answers)


def _disagreements(
    posts: Sequence[Post], category: Callable[[Keyphrase], str | None]
) -> dict[str | None, Disagreement]:
    """Posts are laid end to end, with one continuum for each number of annotators."""
    lengths: dict[int, int] = defaultdict(int)
    spans: dict[tuple[str | None, int], list[list[Span]]] = {}
    for post in posts:
        count, offset = len(post.annotations), lengths[len(post.annotations)]
        reach = len(post.text)
        for annotator, name in enumerate(sorted(post.annotations)):
            for phrase in post.annotations[name]:
                start, end = phrase.start or 0, phrase.end or 0
                units = spans.setdefault((category(phrase), count), [[] for _ in range(count)])
                units[annotator].append((offset + start, offset + end))
                reach = max(reach, end)
        lengths[count] += reach
    totals: dict[str | None, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for (theme, count), units in spans.items():
        # Both disagreements are per squared length, so this weighs each continuum by its spans.
        totals[theme] += np.array(disagreement(units, max(1, lengths[count]))) * lengths[count] ** 2
    return {theme: Disagreement(*total.tolist()) for theme, total in totals.items()}


def _shared(post: Post, normaliser: Normaliser) -> Iterator[list[Keyphrase]]:
    """For each phrase that all the annotators marked, yield every annotator's mark of it."""

    def same(a: Keyphrase, b: Keyphrase) -> bool:
        if a.start is None or a.end is None or b.start is None or b.end is None:
            return normaliser.normal(a.text) == normaliser.normal(b.text)
        overlap = min(a.end, b.end) - max(a.start, b.start)
        return 2 * overlap > max(a.end, b.end) - min(a.start, b.start)

    first, *others = post.annotations.values()
    for phrase in first:
        matches = [
            next((other for other in phrases if same(phrase, other)), None) for phrases in others
        ]
        if None not in matches:
            yield [phrase, *filter(None, matches)]
