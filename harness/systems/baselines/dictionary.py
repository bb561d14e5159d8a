"""A dictionary of the training labels: how often each is key when it appears, and the labels of
similar posts. It is what a language model has to beat once there are labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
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
_SLOTS = {kind: 2 * n for n, kind in enumerate(_CUES)}  # whether it is there; then its best odds

Cue = tuple[str, Any]
Cues = dict[str, set[Cue]]


class _Reading(NamedTuple):
    bases: list[str]
    """The post's words without their inflections."""
    cues: Cues
    times: Counter[str]
    inside_another: set[str]


class Dictionary(System):
    name = "dictionary"
    cpu_bound = True

    def fit(self, context: Context) -> None:
        context.task.require("phrases", self.name)
        if not any(post.keyphrases for post in context.train):
            raise InputError(f"{self.name} needs training posts with keyphrases: pass --train.")
        posts = tuple((post.title, post.text, post.keyphrases) for post in context.train)
        self._learnt = context.once(_Learnt, posts)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        learnt = self._learnt
        return [
            learnt.selector.select(learnt.evidence(learnt.read(post)))
            for post in tracked(posts, self.name, len(posts))
        ]

    def describe(self) -> dict[str, Any]:
        learnt = self._learnt
        return super().describe() | {
            "labels": len(learnt.key),
            "threshold": learnt.selector.threshold,
        }


class _Learnt:
    """What the dictionary learns from the training posts. A search fits the same dictionary dozens
    of times, so this is made once and never changed."""

    def __init__(self, context: Context) -> None:
        self._normaliser = normaliser = context.task.normaliser
        self._gold = [
            dict.fromkeys(filter(None, map(normaliser.normal, p.gold))) for p in context.train
        ]
        self.key = Counter(label for gold in self._gold for label in gold)
        self._families: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        """Labels by their uninflected words, each with its words as written."""
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for label in self.key:
            if words := normaliser.tokens(label):
                bases = tuple(normaliser.bases[word] for word in words)
                self._families[bases][label] = " ".join(words)
                self._lengths[bases[0]].add(len(bases))
        readings = list(map(self.read, context.train))
        self._neighbours = Neighbours([reading.bases for reading in readings])
        self._seen, self._when_key = Counter[Cue](), Counter[Cue]()
        for reading, gold in zip(readings, self._gold, strict=True):
            self._seen.update(_cues_of(reading.cues, reading.cues))
            self._when_key.update(_cues_of(reading.cues, gold))
        posts = sample(range(len(readings)), _FITTED_POSTS, context.seed)
        evidence = [self.evidence(readings[n], leave_out=n) for n in posts]
        self.selector = Selector([context.train[n] for n in posts], evidence, context)

    def read(self, post: Post) -> _Reading:
        """Find the labels in a post, and any other inflection in which it writes one."""
        title = self._normaliser.tokens(post.title)
        words = title + self._normaliser.tokens(post.text)
        bases = [self._normaliser.bases[word] for word in words]
        spans = [
            (start, start + length)
            for start, base in enumerate(bases)
            for length in sorted(self._lengths.get(base, ()), reverse=True)
            if tuple(bases[start : start + length]) in self._families
            and start + length <= len(bases)
        ]
        reading, reach = _Reading(bases, defaultdict(set), Counter(), set()), 0
        for start, end in spans:
            family, written = tuple(bases[start:end]), " ".join(words[start:end])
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
                    cues |= {("word before", "".join(bases[start - 1 : start]))}
                    cues |= {("word after", "".join(bases[end : end + 1]))}
                if end <= reach:
                    reading.inside_another.add(phrase)
                reading.times[phrase] += 1
            reach = max(reach, end)
        return reading

    def evidence(self, reading: _Reading, leave_out: int | None = None) -> dict[str, list[float]]:
        """For a training post, its own labels are taken out of every count."""
        left_out = {} if leave_out is None else self._gold[leave_out]
        odds, votes = self._odds(reading.cues, leave_out), self._votes(reading.bases, leave_out)
        evidence = {}
        for phrase in dict.fromkeys([*reading.cues, *votes]):
            key, vote = self.key.get(phrase, 0) - (phrase in left_out), votes.get(phrase, 0.0)
            known, best = key > 0, [False, 0.0] * len(_CUES)
            for cue in reading.cues.get(phrase, ()):
                slot = _SLOTS[cue[0]]
                if not best[slot] or odds[cue] > best[slot + 1]:
                    best[slot], best[slot + 1] = True, odds[cue]
                if not known and cue[0] == "family":
                    known = any(
                        self.key[label] > (label in left_out) for label in self._families[cue[1]]
                    )
            if known:
                row = [key > 0, log(1 + key), log(1 + reading.times.get(phrase, 0))]
                evidence[phrase] = [*row, phrase in reading.inside_another, vote, sqrt(vote), *best]
        return evidence

    def _odds(self, cues: Cues, leave_out: int | None) -> dict[Cue, float]:
        """The log-odds that a phrase with each of these cues is key."""
        here, out = Counter(_cues_of(cues, cues)), leave_out is not None
        key_here = Counter(_cues_of(cues, () if leave_out is None else self._gold[leave_out]))
        odds = {}
        for cue, count in here.items():
            yes = self._when_key.get(cue, 0) - key_here.get(cue, 0)
            odds[cue] = log((yes + 0.5) / (self._seen.get(cue, 0) - out * count - yes + 0.5))
        return odds

    def _votes(self, bases: list[str], leave_out: int | None) -> dict[str, float]:
        near = self._neighbours.nearest(bases, NEIGHBOURS, leave_out)
        votes: dict[str, float] = defaultdict(float)
        total = sum(similarity**2 for _, similarity in near)
        for post, similarity in near:
            for label in self._gold[post]:
                votes[label] += similarity**2 / total
        return votes


def _cues_of(cues: Cues, phrases: Iterable[str]) -> list[Cue]:
    return [cue for phrase in phrases for cue in cues.get(phrase, ())]
