"""Krippendorff's alpha for unitizing (2004): agreement on where spans begin and end."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, permutations
from typing import NamedTuple

Span = tuple[int, int]


class Disagreement(NamedTuple):
    observed: float
    expected: float


def disagreement(annotators: Sequence[Iterable[Span]], length: int) -> Disagreement:
    """The disagreement about one category, on a continuum from 0 to `length`."""
    units = [_disjoint(spans) for spans in annotators]
    count = len(units)
    observed = sum(_distance(first, second) for first, second in permutations(units, 2))
    sizes = [end - start for spans in units for start, end in spans]
    gaps = sorted(size for spans in units for size in _gaps(spans, length))
    from_here = [*accumulate(reversed(gaps), initial=0)][::-1]
    total = 0.0
    for size in sizes:
        fits = bisect_left(gaps, size)  # the unit fits in this gap and every later one
        placings = from_here[fits] - (len(gaps) - fits) * (size - 1)
        total += (len(sizes) - 1) / 3 * (2 * size**3 - 3 * size**2 + size) + size**2 * placings
    pairs = count * length * (count * length - 1) - sum(size * (size - 1) for size in sizes)
    return Disagreement(observed / (count * (count - 1) * length**2), 2 / length * total / pairs)


def alpha(parts: Iterable[Disagreement]) -> float | None:
    """The joint alpha of several categories, or None if nobody marked anything."""
    parts = list(parts)
    expected = sum(part.expected for part in parts)
    return 1 - sum(part.observed for part in parts) / expected if expected else None


def _distance(first: list[Span], second: list[Span]) -> int:
    starts, ends = [start for start, _ in second], [end for _, end in second]
    total = 0
    for start, end in first:
        overlapping = second[bisect_right(ends, start) : bisect_left(starts, end)]
        total += sum((start - a) ** 2 + (end - b) ** 2 for a, b in overlapping)
        if not overlapping:  # it lies in their gap, which counts from their side too
            total += 2 * (end - start) ** 2
    return total


def _disjoint(spans: Iterable[Span]) -> list[Span]:
    """One annotator's units of one category cannot overlap, so those that do become one."""
    units: list[Span] = []
    for start, end in sorted(spans):
        if units and start < units[-1][1]:
            units[-1] = units[-1][0], max(end, units[-1][1])
        elif start < end:
            units.append((start, end))
    return units


def _gaps(units: list[Span], length: int) -> list[int]:
    edges = [0, *(edge for unit in units for edge in unit), length]
    return [end - start for start, end in zip(edges[::2], edges[1::2], strict=True)]
