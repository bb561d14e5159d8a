"""A baseline that learns from the training labels: how often each is key when it appears, and
which labels similar posts have. It is what a language model has to beat once there are labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from math import log, sqrt
from typing import Any, NamedTuple

from harness.data.dataset import sample
from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.runtime.errors import InputError
from harness.runtime.memory import Memo
from harness.runtime.progress import tracked
from harness.systems.base import Context, System
from harness.systems.learnt_themes import LearntThemes
from harness.systems.selection import Evidence, Selector
from harness.text.search import Neighbours
from harness.text.tagging import stop_words

NEIGHBOURS = 20
_FITTED_POSTS = 3000
_ANSWERS_KEPT = 1000  # The trials of a search ask about the same posts.
_SPELLING_LETTERS = 2  # a wording may be this much longer than its label
# A cue is a fact about a phrase in a post, such as the word before it. Each kind of cue gives two
# features: whether the phrase has one, and the best odds of being key among those that it has.
_CUES = ("label", "as written", "in the title", "family", "word before", "word after")
_FIRST_FEATURE = {kind: 2 * n for n, kind in enumerate(_CUES)}

Cue = tuple[str, Any]


class _Mentions(NamedTuple):
    """The candidates that one post mentions."""

    post_stems: list[str]
    cues: dict[str, set[Cue]]
    wordings: dict[str, list[str]]
    """The words of each mention of each candidate."""
    inside_another: set[str]

    def cues_of(self, phrases: Iterable[str]) -> list[Cue]:
        return [cue for phrase in phrases for cue in self.cues.get(phrase, ())]


class Dictionary(System):
    name = "dictionary"
    cpu_bound = gives_themes = True

    def fit(self, context: Context) -> None:
        context.task.require("phrases", self.name)
        # A small sample may have no keyphrase, and a learning curve then shows a score of 0.
        is_sample = self.train_limit and context.train
        if not (is_sample or any(post.keyphrases for post in context.train)):
            raise InputError(f"{self.name} needs training posts with keyphrases: pass --train.")
        posts = tuple((post.title, post.text, post.keyphrases) for post in context.train)
        self._model = context.once(_Model, posts)
        self._themes = context.once(LearntThemes, posts)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        answers = (
            self._model.answers[p.title, p.text] for p in tracked(posts, self.name, len(posts))
        )
        return list(map(self._themes.added_to, answers))

    def describe(self) -> dict[str, Any]:
        labels, threshold = len(self._model.label_counts), self._model.selector.threshold
        return super().describe() | {"labels": labels, "threshold": threshold}


class _Model:
    """What the dictionary learns from the training posts. A search fits the same dictionary dozens
    of times, so this is made once and never changed.

    Prompts show its ranking, so a change to its features makes users pay for new replies.
    """

    def __init__(self, context: Context) -> None:
        self._normaliser = normaliser = context.task.normaliser
        self._gold = [
            dict.fromkeys(filter(None, map(normaliser.normal, post.gold))) for post in context.train
        ]
        self.label_counts = Counter(label for gold in self._gold for label in gold)
        # `tokens` splits Chinese into characters and follows Turkish case. It is used only where
        # that can matter, since one stray Chinese word would otherwise shift every probability.
        needs_tokens = context.language == "tr" or any(
            normaliser.words(label) != normaliser.tokens(label) for label in self.label_counts
        )
        self._split = normaliser.tokens if needs_tokens else normaliser.words
        self._families: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        """A family is the labels that have the same stems. Each is listed with its words."""
        self._lengths: dict[str, list[int]] = {}
        """For each stem, the lengths of the labels that start with it, longest first."""
        self._accepted_wordings: dict[str, set[str]] = {}
        """For each label, the uninflected words that are known to mean it."""
        for label in self.label_counts:
            if words := self._split(label):
                stems = self._stems(words)
                self._families[stems][label] = " ".join(words)
                lengths = {len(stems), *self._lengths.get(stems[0], ())}
                self._lengths[stems[0]] = sorted(lengths, reverse=True)
                self._accepted_wordings[label] = {normaliser.uninflected(" ".join(words))}
        self._cue_counts, self._key_cue_counts = Counter[Cue](), Counter[Cue]()
        self._neighbours = Neighbours(list(map(self._learn_from, context.train, self._gold)))
        fitted = sample(range(len(context.train)), _FITTED_POSTS, context.seed)
        posts = [context.train[n] for n in fitted]
        # Mentions are found a second time, because one post's can take 100 kB to keep.
        mentions = (self._find_mentions(post.title, post.text) for post in posts)
        evidence = map(self._evidence, mentions, fitted)
        # The ranking is fitted on exact matches, so that a change of `--match` costs no calls.
        self.selector = Selector(posts, evidence, context, "exact")
        self.answers = Memo(self._predict, _ANSWERS_KEPT)
        """This gives the answer for a title and a text."""

    def _learn_from(self, post: Post, gold: dict[str, None]) -> list[str]:
        """Count a training post's cues, and return its stems."""
        mentions = self._find_mentions(post.title, post.text)
        self._cue_counts.update(chain.from_iterable(mentions.cues.values()))
        self._key_cue_counts.update(mentions.cues_of(gold))
        for label in gold.keys() & mentions.wordings.keys():
            # A post that says only "substitute" teaches that this can mean `substitutions`.
            if label not in mentions.wordings[label]:
                wordings = map(self._normaliser.uninflected, mentions.wordings[label])
                self._accepted_wordings[label].update(wordings)
        return mentions.post_stems

    def _predict(self, title_and_text: tuple[str, str]) -> Prediction:
        """Labels are found by their stems, but a shared stem alone does not put one in the answer.

        If "organization" would make `organ` an answer, `organ` is judged again without that word.
        """
        mentions = self._find_mentions(*title_and_text)
        evidence = self._evidence(mentions)
        prediction = self.selector.select(evidence, mentions.wordings)
        mentioned = filter(mentions.wordings.__contains__, prediction.answer)
        mistaken = [p for p in mentioned if not self._means(mentions.wordings[p], p)]
        for phrase in mistaken:
            stems = self._stems(mentions.wordings.pop(phrase)[0].split())
            other_stems = [stem for stem in mentions.post_stems if stem not in stems]
            unmentioned = self._evidence(_Mentions(other_stems, {}, {}, set()))
            del evidence[phrase]
            if phrase in unmentioned:
                evidence[phrase] = unmentioned[phrase]
        return self.selector.select(evidence, mentions.wordings) if mistaken else prediction

    def _means(self, wordings: list[str], phrase: str) -> bool:
        """Whether any of these mentions has more in common with a label than its stems."""
        uninflected = set(map(self._normaliser.uninflected, wordings))
        if phrase in self.label_counts:
            return not uninflected.isdisjoint(self._accepted_wordings[phrase])
        # The phrase is the post's own wording of a label. It must not be a stop word, as "in" is
        # beside `INS`, nor a longer word that is built on the label, as "organization" is.
        longest_label = max(map(len, self._families[self._stems(phrase.split())]))
        is_derived = " " not in phrase and len(min(uninflected)) > longest_label + _SPELLING_LETTERS
        return not is_derived and phrase not in stop_words(self._normaliser.language)

    def _stems(self, words: list[str]) -> tuple[str, ...]:
        return tuple(map(self._normaliser.stems.__getitem__, words))

    def _find_mentions(self, title: str, text: str) -> _Mentions:
        """Find the labels in a post. A wording that is no label becomes a candidate too."""
        title_words = self._split(title)
        words = title_words + self._split(text)
        stems = self._stems(words)
        spans = [
            (start, start + length)
            for start, stem in enumerate(stems)
            for length in self._lengths.get(stem, ())
            if stems[start : start + length] in self._families and start + length <= len(stems)
        ]
        mentions = _Mentions(list(stems), defaultdict(set), defaultdict(list), set())
        furthest_end = 0
        for start, end in spans:
            family, wording = stems[start:end], " ".join(words[start:end])
            before = "word before", stems[start - 1] if start else ""
            after = "word after", stems[end] if end < len(stems) else ""
            phrases = self._families[family]
            if wording not in phrases.values():
                phrases = phrases | {wording: wording}
            for phrase, spelling in phrases.items():
                cues = mentions.cues[phrase]
                cues.add(("label", phrase))
                if end <= len(title_words):
                    cues.add(("in the title", phrase))
                if spelling == wording:
                    cues.update((("as written", phrase), ("family", family), before, after))
                if end <= furthest_end:
                    mentions.inside_another.add(phrase)
                mentions.wordings[phrase].append(wording)
            furthest_end = max(furthest_end, end)
        return mentions

    def _evidence(self, mentions: _Mentions, leave_out: int | None = None) -> Evidence:
        """Each candidate's features. The training post `leave_out` is in none of the counts."""
        left_out = {} if leave_out is None else self._gold[leave_out]
        odds, votes = self._odds(mentions, leave_out), self._votes(mentions.post_stems, leave_out)
        evidence = {}
        for phrase in dict.fromkeys([*mentions.cues, *votes]):
            count = self.label_counts.get(phrase, 0) - (phrase in left_out)
            known, best = count > 0, [False, 0.0] * len(_CUES)
            for cue in mentions.cues.get(phrase, ()):
                feature = _FIRST_FEATURE[cue[0]]
                if not best[feature] or odds[cue] > best[feature + 1]:
                    best[feature], best[feature + 1] = True, odds[cue]
                if not known and cue[0] == "family":
                    family = self._families[cue[1]]
                    known = any(self.label_counts[label] > (label in left_out) for label in family)
            if known:
                vote, times = votes.get(phrase, 0.0), len(mentions.wordings.get(phrase, ()))
                row = [count > 0, log(1 + count), log(1 + times), phrase in mentions.inside_another]
                evidence[phrase] = [*row, vote, sqrt(vote), *best]
        return evidence

    def _odds(self, mentions: _Mentions, leave_out: int | None) -> dict[Cue, float]:
        """For each cue in a post, the log-odds that a phrase with that cue is key."""
        is_left_out = leave_out is not None
        key_here = Counter(mentions.cues_of(() if leave_out is None else self._gold[leave_out]))
        odds = {}
        for cue, count_here in Counter(chain.from_iterable(mentions.cues.values())).items():
            key = self._key_cue_counts.get(cue, 0) - key_here.get(cue, 0)
            total = self._cue_counts.get(cue, 0) - is_left_out * count_here
            odds[cue] = log((key + 0.5) / (total - key + 0.5))
        return odds

    def _votes(self, stems: list[str], leave_out: int | None) -> dict[str, float]:
        """For each label, the share of the most similar posts that have it, by weight."""
        neighbours = self._neighbours.nearest(stems, NEIGHBOURS, leave_out)
        votes: dict[str, float] = defaultdict(float)
        total = sum(similarity**2 for _, similarity in neighbours)
        for post, similarity in neighbours:
            for label in self._gold[post]:
                votes[label] += similarity**2 / total
        return votes
