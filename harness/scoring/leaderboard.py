"""The scoreboard: every system's scores, and every pair's difference."""

from collections.abc import Sequence
from itertools import combinations

from pydantic import BaseModel

from harness.scoring.alignment import Alignment
from harness.scoring.metric import Average, known, scores, terms
from harness.scoring.phrases import Floats
from harness.scoring.statistics import Difference, Resampler


class Score(BaseModel, defer_build=True):
    """Means over draws. None is an undefined ratio, or a spread that was not measured."""

    system: str
    match: str
    k: str
    precision: float | None
    recall: float | None
    f1: float | None
    f1_low: float | None
    f1_high: float | None
    f1_sd: float | None
    draws: int
    hits: int
    """This and the next two are totals over posts and draws."""
    spurious: int
    missed: int
    predicted_per_post: float
    gold_per_post: float


class Comparison(BaseModel, defer_build=True):
    """F1 of `a` minus F1 of `b`."""

    a: str
    b: str
    match: str
    k: str
    difference: float | None
    low: float | None
    high: float | None
    p: float
    """For the draws that were made, as the interval is."""
    p_any_draw: float | None = None
    posts_needed: int | None

    @classmethod
    def of(cls, a: str, b: str, alignment: Alignment, found: Difference) -> "Comparison":
        return cls(
            a=a,
            b=b,
            match=alignment.match,
            k=alignment.k,
            difference=known(found.value),
            low=known(found.low),
            high=known(found.high),
            p=found.p,
            p_any_draw=found.p_any_draw,
            posts_needed=found.posts_needed,
        )


def samples(alignment: Alignment, average: Average) -> dict[str, Floats]:
    """Each system's terms, shaped for `Resampler`."""
    every = terms(alignment.counts, average)
    return {name: every[alignment.phrases.series_of(name)] for name in alignment.phrases.systems}


def f1_resampler(each: list[Floats], average: Average, resamples: int, seed: int) -> Resampler:
    return Resampler(each, lambda sums: scores(sums, average).f1, resamples=resamples, seed=seed)


def scoreboard(
    alignments: Sequence[Alignment], average: Average, *, resamples: int, seed: int
) -> tuple[list[Score], list[Comparison]]:
    """Systems are compared at the first alignment."""
    rows: list[Score] = []
    every: list[Floats] = []
    first = alignments[0]
    for alignment in alignments:
        for system, sample in samples(alignment, average).items():
            rows.append(_score(alignment, system, sample, average))
            every.append(sample)
    resampler = f1_resampler(every, average, resamples, seed)
    for index, row in enumerate(rows):
        _, row.f1_low, row.f1_high = map(known, resampler.interval(index))
    names = first.phrases.systems
    pairs = list(combinations(range(len(names)), 2))
    found = zip(pairs, resampler.differences(pairs), strict=True)
    return rows, [Comparison.of(names[a], names[b], first, each) for (a, b), each in found]


def _score(alignment: Alignment, system: str, sample: Floats, average: Average) -> Score:
    precision, recall, f1 = scores(sample.sum(axis=1), average)
    own = alignment.phrases.series_of(system)
    hits, predicted, gold = (column[own] for column in alignment.counts[:3])
    return Score(
        system=system,
        match=alignment.match,
        k=alignment.k,
        precision=known(precision.mean()),
        recall=known(recall.mean()),
        f1=known(f1.mean()),
        f1_low=None,
        f1_high=None,
        f1_sd=known(f1.std(ddof=1)) if len(f1) > 1 else None,
        draws=len(f1),
        hits=hits.sum(),
        spurious=(predicted - hits).sum(),
        missed=(gold - hits).sum(),
        predicted_per_post=predicted.mean(),
        gold_per_post=gold.mean(),
    )
