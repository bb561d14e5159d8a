"""A dictionary of the training labels: how often each is key when it appears, and the labels of
similar posts. It is what a language model has to beat once there are labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from math import log, sqrt
from typing import Any, NamedTuple

from harness.data.dataset import sample
from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.runtime.errors import InputError
from harness.runtime.progress import tracked
from harness.systems.base import Context, System
from harness.systems.selection import Selector
from harness.text.search import Neighbours

NEIGHBOURS = 20
_FITTED_POSTS = 3000
# What is counted about a phrase in a post. For each, the odds of being key are evidence.
_CUES = ("label", "as written", "in the title", "family", "word before", "word after")

Cues = dict[str, set[tuple[str, Any]]]


class _Reading(NamedTuple):
    stems: list[str]
    cues: Cues
    times: Counter[str]
    inside_another: set[str]


class Dictionary(System):
    name = "dictionary"
    cpu_bound = True

    def fit(self, context: Context) -> None:
        context.need_phrases(self.name)
        if not any(post.keyphrases for post in context.train):
            raise InputError(f"{self.name} needs training posts with keyphrases: pass --train.")
        posts = tuple((post.title, post.text, post.keyphrases) for post in context.train)
        self._learnt, self._depth = context.once(_Learnt, posts), context.depth

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        learnt = self._learnt
        return [
            learnt.selector.select(learnt.evidence(learnt.read(post)), self._depth)
            for post in tracked(posts, self.name, len(posts))
        ]

    def describe(self) -> dict[str, Any]:
        learnt = self._learnt
        return super().describe() | {
            "labels": len(learnt.key),
            "threshold": learnt.selector.threshold,
        }


class _Learnt:
    """A search asks for the same one dozens of times, so it is made once and never changed."""

    def __init__(self, context: Context) -> None:
        self._normaliser = normaliser = context.normaliser()
        self._gold = [
            dict.fromkeys(filter(None, map(normaliser.normal, p.gold))) for p in context.train
        ]
        self.key = Counter(label for gold in self._gold for label in gold)
        self._families: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        """Labels by their stems, each under its words."""
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for label in self.key:
            if words := normaliser.words(label):
                stems = tuple(normaliser.stems[word] for word in words)
                self._families[stems][label] = " ".join(words)
                self._lengths[stems[0]].add(len(stems))
        readings = list(map(self.read, context.train))
        self._neighbours = Neighbours([each.stems for each in readings])
        self._tally: Counter[Hashable] = Counter()
        for reading, gold in zip(readings, self._gold, strict=True):
            self._tally.update(_tally(reading.cues, gold))
        posts = sample(range(len(readings)), _FITTED_POSTS, context.seed)
        evidence = [self.evidence(readings[n], leave_out=n) for n in posts]
        self.selector = Selector(evidence, [self._gold[n] for n in posts])

    def read(self, post: Post) -> _Reading:
        """Find the labels in a post, and any other inflection in which it writes one."""
        title = self._normaliser.words(post.title)
        words = title + self._normaliser.words(post.text)
        stems = [self._normaliser.stems[word] for word in words]
        spans = [
            (start, start + length)
            for start, stem in enumerate(stems)
            for length in sorted(self._lengths.get(stem, ()), reverse=True)
            if tuple(stems[start : start + length]) in self._families
            and start + length <= len(stems)
        ]
        reading, reach = _Reading(stems, defaultdict(set), Counter(), set()), 0
        for start, end in spans:
            family, written = tuple(stems[start:end]), " ".join(words[start:end])
            phrases = self._families[family]
            for phrase, spelt in (
                phrases if written in phrases.values() else phrases | {written: written}
            ).items():
                cues = reading.cues[phrase]
                cues.add(("label", phrase))
                if end <= len(title):
                    cues.add(("in the title", phrase))
                if spelt == written:
                    cues |= {("as written", phrase), ("family", family)}
                    cues |= {("word before", "".join(stems[start - 1 : start]))}
                    cues |= {("word after", "".join(stems[end : end + 1]))}
                if end <= reach:
                    reading.inside_another.add(phrase)
                reading.times[phrase] += 1
            reach = max(reach, end)
        return reading

    def evidence(self, reading: _Reading, leave_out: int | None = None) -> dict[str, list[float]]:
        """For a training post, its own labels are taken out of every count."""
        own = {} if leave_out is None else self._gold[leave_out]
        left_out = _tally({} if leave_out is None else reading.cues, own)
        near = self._neighbours.nearest(reading.stems, NEIGHBOURS, leave_out)
        votes: dict[str, float] = defaultdict(float)
        total = sum(similarity**2 for _, similarity in near)
        for post, similarity in near:
            for label in self._gold[post]:
                votes[label] += similarity**2 / total
        evidence = {}
        for phrase in dict.fromkeys([*reading.cues, *votes]):
            odds: dict[str, list[float]] = {kind: [] for kind in _CUES}
            key = self.key[phrase] - (phrase in own)
            known = key > 0
            for cue in reading.cues.get(phrase, ()):
                yes, no = (self._tally[cue, side] - left_out[cue, side] for side in (True, False))
                odds[cue[0]].append(log((yes + 0.5) / (no + 0.5)))
                if cue[0] == "family":
                    known |= any(
                        self.key[label] > (label in own) for label in self._families[cue[1]]
                    )
            if known:
                row = [key > 0, log(1 + key), log(1 + reading.times[phrase])]
                row += [phrase in reading.inside_another, votes[phrase], sqrt(votes[phrase])]
                evidence[phrase] = row + [
                    v for each in odds.values() for v in (bool(each), max(each, default=0))
                ]
        return evidence


def _tally(cues: Cues, gold: Collection[str]) -> Counter[Hashable]:
    """How often each cue went with a phrase that was key, and with one that was not."""
    return Counter((cue, phrase in gold) for phrase, own in cues.items() for cue in own)
