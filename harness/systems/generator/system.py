"""The `generator` baseline, which can write a keyphrase that is not in the post."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from itertools import chain, islice
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, PositiveInt

from harness import __version__
from harness.data.post import MAX_PHRASES, Post
from harness.data.prediction import Prediction
from harness.runtime.errors import InputError, suggest
from harness.runtime.executor import batched
from harness.runtime.extras import require
from harness.runtime.hub import revision
from harness.runtime.progress import counted, note, tracked
from harness.runtime.store import Store
from harness.systems.base import POSTS_AT_ONCE, Context, System, options_of
from harness.systems.generator.sources import PseudoLabeller
from harness.systems.generator.teacher import teacher_labels
from harness.systems.trained.saved import Arrays, Trained, train_and_dev
from harness.text.markup import prose
from harness.text.normal import Normaliser
from harness.text.stems import lower_case

if TYPE_CHECKING:
    from harness.systems.generator.network import Example, Network

GOLD, NONE = "gold", "none"
_PSEUDO_LABELS = {
    "retrieval": PseudoLabeller.retrieval,
    "bank": PseudoLabeller.bank,
    "titles": PseudoLabeller.titles,
    "replies": PseudoLabeller.replies,
}
_SOURCES = (*_PSEUDO_LABELS, GOLD, NONE)
_FEWEST_POSTS_SEEN, _MOST_EPOCHS = 1000, 10
_T5_RATE, _OTHER_RATE = 1e-3, 5e-5  # T5's weights are far larger than those of BART and its kin.


class Generator(Trained):
    """`labels` names the source of what it learns, or is a file of another system's answers."""

    name, saved_name = "generator", "Generator"
    threaded = True

    def __init__(
        self,
        labels: str = "retrieval",
        checkpoint: str = "google/flan-t5-small",
        *,
        corpus: str = "",
        teacher: str = "",
        posts: Annotated[int, Field(ge=2)] = 2000,
        epochs: PositiveInt | None = None,
        rate: Annotated[float, Field(gt=0, le=1)] | None = None,
        window: Annotated[int, Field(ge=16)] = 256,
        beams: Annotated[int, Field(ge=0, le=200)] = 10,
    ) -> None:
        if corpus and labels not in ("retrieval", "bank"):
            raise InputError("A generator's `corpus` needs labels=retrieval or labels=bank.")
        if teacher and labels in _SOURCES:
            raise InputError("A generator's `teacher` names a system in a file: add labels=FILE.")
        self.labels, self.corpus, self.teacher, self.posts = labels, corpus, teacher, posts
        self.checkpoint, self.epochs, self.rate = checkpoint, epochs, rate
        self.window, self.beams = window, beams

    @property
    def reads_labels(self) -> bool:
        return self.labels == GOLD

    def draws(self, repeats: int) -> int:
        return 1 if self.labels == NONE else repeats

    def fit(self, context: Context) -> None:
        require("neural", self.name)
        context.task.require("phrases", self.name)
        vars(self).pop("_network", None)
        if self.labels not in _SOURCES and not (self.labels and Path(self.labels).exists()):
            raise InputError(
                f"{self.labels!r} is neither a source of labels nor a file. "
                + suggest(self.labels, _SOURCES)
            )
        self._held_out_texts = 0
        self._revision, self._store = revision(self.checkpoint), Store(context.cache / "derived")
        if self.labels == NONE:
            self.context = context
            self.load({})
        else:
            super().fit(context if self.labels == GOLD else self._with_examples(context))

    def _with_examples(self, context: Context) -> Context:
        """A context whose only labels are the source's, so that no gold can reach the model."""
        if source := _PSEUDO_LABELS.get(self.labels):
            examples = source(PseudoLabeller(self.name, context, self.posts, self.corpus))
            held_out = {(post.id, post.text) for post in context.held_out()}
            self._held_out_texts = sum((post.id, post.text) in held_out for post in examples)
        else:
            examples = teacher_labels(
                self.name, Path(self.labels), self.teacher, context, self.posts
            )
        return replace(context, train=examples, dev=())

    def training_options(self) -> dict[str, Any]:
        """The other options choose the examples, which are hashed themselves, or only decode."""
        return {"epochs": self.epochs, "rate": self.rate, "window": self.window}

    def inputs(self, context: Context) -> Any:
        return self._revision

    def train(self, context: Context, seed: int) -> Arrays:
        from harness.systems.generator.network import Network

        posts, dev = train_and_dev(self.name, context, seed)
        network = Network(self.checkpoint, self.window)
        epochs = self.epochs or min(_MOST_EPOCHS, ceil(_FEWEST_POSTS_SEEN / len(posts)))
        note(
            f"Training {self.name} on {counted(len(posts), 'post')}, for "
            f"{counted(epochs, 'epoch')}. The model is then kept in the cache."
        )
        if self._held_out_texts:
            note(
                f"For want of other posts, it learns from the text of {self._held_out_texts:,} "
                "that are held out. It never sees their labels."
            )
        return network.train(
            list(self._examples(network, posts)),
            list(self._examples(network, dev)),
            name=self.name,
            epochs=epochs,
            rate=self.rate or (_T5_RATE if network.is_t5 else _OTHER_RATE),
            seed=seed,
        )

    def _examples(self, network: "Network", posts: Sequence[Post]) -> Iterator["Example"]:
        """Each post's first window. A label that only comes later would teach it to invent."""
        language = self.context.language
        contains = Normaliser(language=language).contains
        for post in posts:
            phrases = list(dict.fromkeys(lower_case(phrase, language) for phrase in post.gold))
            first, *rest = network.windows(text := prose(post.content))
            if rest:
                start = network.text(first)
                phrases = [p for p in phrases if contains(start, p) or not contains(text, p)]
            yield first, phrases

    def load(self, arrays: Arrays) -> None:
        self._arrays = arrays

    @cached_property
    def _network(self) -> "Network":
        """A run whose answers are all in the cache never loads it."""
        from harness.systems.generator.network import Network

        network = Network(self.checkpoint, self.window)
        network.prepare(self._arrays)
        return network

    def __getstate__(self) -> dict[str, Any]:
        """A worker builds the network for itself."""
        return {name: value for name, value in vars(self).items() if name != "_network"}

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        model = self._revision if self.labels == NONE else self._path.name
        settings = json.dumps([__version__, self.saved_name, model, self.window, self.beams])
        texts = [prose(post.content) for post in posts]
        keys = {text: sha256(json.dumps([settings, text]).encode()).hexdigest() for text in texts}
        stored = {text: self._store.get(key) for text, key in keys.items()}
        missing = [text for text, written in stored.items() if written is None]
        outputs = chain.from_iterable(map(self._write, batched(missing, POSTS_AT_ONCE)))
        for text, output in zip(missing, tracked(outputs, self.name, len(missing)), strict=True):
            stored[text] = self._store.keep(keys[text], json.dumps(output))
        return [self._prediction(*json.loads(stored[text])) for text in texts]

    def _write(self, texts: Sequence[str]) -> Iterator[tuple[list[str] | None, list[str]]]:
        """For each text, the lists of all its windows, and further phrases for the first."""
        network = self._network
        encoded = [
            list(map(network.encode, network.windows(text))) if any(map(str.isalnum, text)) else []
            for text in texts
        ]
        lists = iter(network.lists(list(chain.from_iterable(encoded))))
        for windows in encoded:
            written = [phrases for phrases in islice(lists, len(windows)) if phrases is not None]
            answer = list(chain.from_iterable(written)) if written or not windows else None
            searches = windows and self.beams
            yield answer, network.first_phrases(windows[0], self.beams) if searches else []

    def _prediction(self, answer: list[str] | None, further: list[str]) -> Prediction:
        if answer is None:
            return Prediction(self._distinct(further), "truncated", cut=0)
        return Prediction(self._distinct(answer + further), cut=len(self._distinct(answer)))

    def _distinct(self, phrases: list[str]) -> tuple[str, ...]:
        """Beams often differ only in a plural or a full stop. The first wording is kept."""
        normaliser, wordings = self.context.task.normaliser, dict[str, str]()
        for phrase in phrases:
            if form := normaliser.normal(phrase):
                wordings.setdefault(normaliser.uninflected(form), phrase)
        return tuple(wordings.values())[:MAX_PHRASES]

    def describe(self) -> dict[str, Any]:
        options = {name: value for name, value in options_of(self).items() if value != ""}
        described = System.describe(self) | options | {"revision": self._revision}
        if self.labels == NONE:
            return described
        learnt = {"learnt_from": len(self.context.train), "held_out_texts": self._held_out_texts}
        return described | learnt | {"saved_as": self._path.name}
