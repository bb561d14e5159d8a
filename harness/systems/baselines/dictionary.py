"""A dictionary of the training labels: how often each is key when it appears, and the labels of
similar posts. It is what a language model has to beat once there are labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log
from typing import Any, NamedTuple

import numpy as np

from harness.data.dataset import sample
from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.runtime.errors import InputError
from harness.runtime.progress import tracked
from harness.systems.base import Context, System
from harness.systems.selection import Selector
from harness.text.normal import Normaliser
from harness.text.search import Neighbours

NEIGHBOURS = 20
_FITTED_POSTS = 3000


class _Seen(NamedTuple):
    """How a post shows the known labels."""

    stems: list[str]
    by_stem: Counter[str]
    as_written: set[str]
    in_title: set[str]
    inside_another: set[str]


class Dictionary(System):
    name = "dictionary"

    def fit(self, context: Context) -> None:
        self._depth = context.depth
        self._normaliser = normaliser = Normaliser(context.schema.aliases, context.language)
        self._gold = [
            dict.fromkeys(filter(None, map(normaliser.normal, p.gold))) for p in context.train
        ]
        self._key = Counter(label for gold in self._gold for label in gold)
        if not self._key:
            raise InputError(f"{self.name} needs training posts with keyphrases: pass --train.")
        self._starting = defaultdict(list)
        for label in self._key:
            if written := normaliser.words(label):
                stems = [normaliser.stems[word] for word in written]
                self._starting[stems[0]].append((label, stems, written))
        seen = list(map(self._read, context.train))
        self._neighbours = Neighbours([each.stems for each in seen])
        # For each way of appearing: the posts where a label does, and those where it is then key.
        self._tallies = [
            (
                Counter(label for each in seen for label in getattr(each, way)),
                Counter(
                    k
                    for each, gold in zip(seen, self._gold, strict=True)
                    for k in gold
                    if k in getattr(each, way)
                ),
            )
            for way in _WAYS
        ]
        posts = sample(range(len(seen)), _FITTED_POSTS, context.seed)
        evidence = [self._evidence(seen[n], leave_out=n) for n in posts]
        self._selector = Selector(evidence, [self._gold[n] for n in posts])

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return [
            self._selector.select(self._evidence(self._read(post)), self._depth)
            for post in tracked(posts, self.name, len(posts))
        ]

    def describe(self) -> dict[str, Any]:
        return super().describe() | {
            "labels": len(self._key),
            "threshold": self._selector.threshold,
        }

    def _read(self, post: Post) -> _Seen:
        title = self._normaliser.words(post.title)
        written = title + self._normaliser.words(post.text)
        stems = [self._normaliser.stems[word] for word in written]
        seen, reach = _Seen(stems, Counter(), set(), set(), set()), 0
        for start, stem in enumerate(stems):
            entries = self._starting.get(stem, ())
            found = [e for e in entries if stems[start : start + len(e[1])] == e[1]]
            longest = max((start + len(entry[1]) for entry in found), default=0)
            for label, _, words in found:
                end = start + len(words)
                seen.by_stem[label] += 1
                for holds, labels in (
                    (written[start:end] == words, seen.as_written),
                    (end <= len(title), seen.in_title),
                    (end <= reach or end < longest, seen.inside_another),
                ):
                    if holds:
                        labels.add(label)
            reach = max(reach, longest)
        return seen

    def _evidence(self, seen: _Seen, leave_out: int | None = None) -> dict[str, list[float]]:
        """For a training post, its own labels are taken out of every count."""
        own = {} if leave_out is None else self._gold[leave_out]
        near = self._neighbours.nearest(seen.stems, NEIGHBOURS, leave_out)
        votes: dict[str, float] = defaultdict(float)
        total = sum(similarity**2 for _, similarity in near)
        for post, similarity in near:
            for label in self._gold[post]:
                votes[label] += similarity**2 / total
        evidence = {}
        for label in dict.fromkeys([*seen.by_stem, *votes]):
            if times := self._key[label] - (label in own):
                row = [log(times), log(1 + seen.by_stem[label]), label in seen.inside_another]
                row += [votes[label], np.sqrt(votes[label])]
                for way, (appears, key) in zip(_WAYS, self._tallies, strict=True):
                    hits = key[label] - (label in own)
                    others = appears[label] - (leave_out is not None) - hits
                    row += (
                        [1, log((hits + 0.5) / (others + 0.5))]
                        if label in getattr(seen, way)
                        else [0, 0]
                    )
                evidence[label] = row
        return evidence


_WAYS = ("by_stem", "as_written", "in_title")
