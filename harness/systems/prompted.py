"""A prompt on a model, alone or as a step after another system."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Unpack
from zlib import crc32

from harness.data.post import Post
from harness.data.prediction import Call, Prediction
from harness.llm.model import Model
from harness.llm.request import Request
from harness.prompting.config import EXAMPLE_VARIABLES, PromptConfig, PromptSettings
from harness.prompting.examples import Examples, RandomExamples, SimilarExamples, shortened
from harness.prompting.templates import Rendered, Template
from harness.runtime.documents import validate
from harness.runtime.errors import InputError
from harness.runtime.signatures import lists_settings
from harness.systems.base import Context, System, predictions
from harness.systems.baselines.tfidf import TfIdf
from harness.systems.phrase_details import with_details
from harness.tasks.base import Task
from harness.text.embeddings import DEFAULT_ENCODER, Encoder
from harness.text.normal import tidy

_SAMPLES_PER_REPEAT = 1000
_NO_EARLIER_STEP = Prediction()


class _Question(NamedTuple):
    request: Request | None
    """None when there is nothing to ask: the earlier step failed, or left nothing to choose."""
    rendered: Rendered | None
    shown: tuple[str, ...]
    earlier: Prediction


class _LatestBatch:
    """The posts that a prompt was last rendered for, and the posts that its examples came from."""

    def __init__(self, context: Context) -> None:
        self.train = context.train
        self.posts: list[Post] = []
        self.questions: list[_Question] = []


class Prompted(System):
    calls_models = True

    @lists_settings(PromptConfig)
    def __init__(
        self,
        prompt: str | Template,
        model: str | Model,
        *,
        label: str | None = None,
        after: System | None = None,
        example_ids: Sequence[str] = (),
        **settings: Unpack[PromptSettings],
    ) -> None:
        self.template = prompt if isinstance(prompt, Template) else Template(prompt)
        self.model, self.config = Model.model_validate(model), validate(PromptConfig, settings)
        if self.model.grid:
            raise InputError(f"{self.model.name} has a `grid`, so list it under `models`.")
        self.name = f"{label or self.template.name}@{self.model.name}"
        variables = self.template.variables
        self.examples = self.config.examples if variables & EXAMPLE_VARIABLES else 0
        self.similarity = self.config.similarity if "similar" in variables else None
        self.example_ids = list(example_ids)
        if example_ids and (not variables & EXAMPLE_VARIABLES or self.similarity):
            raise InputError(f"{self.template.name} shows no random examples: drop `example_ids`.")
        if after and "candidates" not in variables:
            raise InputError(f"{self.template.name} follows a step, but never shows `candidates`.")
        self.after = after or (TfIdf() if "candidates" in variables else None)
        self.members = [self.after] if self.after else []
        self.sample, self._shows_posts = 0, False
        self.samples = self.model.settings().get("temperature") != 0
        """Whether the model answers at random, so that each draw needs calls of its own."""

    @property
    def reads_labels(self) -> bool:
        """Its own examples do not count, since they are never the post or a copy of it."""
        return any(member.reads_labels for member in self.members)

    @property
    def learns(self) -> bool:
        return bool(self.examples) or super().learns

    @property
    def gives_themes(self) -> bool:
        """A template asks for themes if it reads `typed`, or shows an example with `answer`."""
        asks = not self.template.variables.isdisjoint({"typed", "answer"})
        return asks and all(member.gives_themes for member in self.members)

    def shown_examples(self) -> list[Post]:
        return self._selector.shown() if self.examples else []

    def draws(self, repeats: int) -> int:
        varies = self.samples or (self.examples and not self.similarity)
        return repeats if varies else super().draws(repeats)

    def resampled(self, model: Model, sample: int) -> "Prompted":
        """Copy this system, to take another sample from a model whose temperature is not 0."""
        other = deepcopy(self)
        other.model, other.sample, other.samples = model, sample, True
        return other

    def fit(self, context: Context) -> None:
        super().fit(context)
        self._context, self._selector = context, self._examples(context)
        self._posts: Sequence[Post] = ()
        self._questions: list[_Question] = []

    def requests(self, posts: Sequence[Post]) -> Sequence[Request]:
        if self.after and self.after.calls_models:
            return self.after.requests(posts)
        return [question.request for question in self._questions_for(posts) if question.request]

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        questions = self._questions_for(posts)
        self._posts, self._questions = (), []
        calls = iter(self._context.client.complete([q.request for q in questions if q.request]))
        return [self._read(q, next(calls)) if q.request else q.earlier for q in questions]

    def describe(self) -> dict[str, Any]:
        optional: dict[str, Any] = {
            "example_words": self.config.example_words,
            "similarity": self.similarity,
        }
        optional["candidates"] = self.config.candidates if self.after else None
        optional["example_ids"] = self.example_ids
        return super().describe() | {
            "prompt": self.template.name,
            "templates": self.template.sources,
            "model": self.model.public().model_dump(exclude_defaults=True),
            "params": self.model.public().settings(),
            "examples": self.examples,
            "output": self.config.output,
            "standard_names": self.config.standard_names,
            **{name: value for name, value in optional.items() if value},
        }

    def _examples(self, context: Context) -> Examples:
        pool = context.train if self.examples else ()
        if not (self.similarity and pool):
            seed = f"{context.seed}/{context.repeat}"
            return RandomExamples(pool, self.examples, seed, self.example_ids)
        embed = Encoder(DEFAULT_ENCODER, context.cache) if self.similarity == "embedding" else None
        return SimilarExamples(pool, self.examples, context.task.normaliser, embed)

    def _questions_for(self, posts: Sequence[Post]) -> list[_Question]:
        if posts is not self._posts:  # a run asks before it predicts; render once for both
            if self.after:
                self._questions = self._render(posts, predictions(self.after, posts))
            else:
                self._questions = self._render_once_for_all_models(posts)
            self._posts = posts
        return self._questions

    def _render_once_for_all_models(self, posts: Sequence[Post]) -> list[_Question]:
        """Rendering is most of a cached run, and a grid puts each prompt to many models."""
        context, sources = self._context, tuple(self.template.sources.items())
        latest = context.once(_LatestBatch, sources, self.config, context.repeat, *self.example_ids)
        if latest.train is not context.train or latest.posts != posts:
            latest.questions = self._render(posts, [_NO_EARLIER_STEP] * len(posts))
            latest.train, latest.posts = context.train, list(posts)
            return latest.questions
        model, sample = self.model, self._sample_number()
        return [
            q._replace(request=q.request and replace(q.request, model=model, sample=sample))
            for q in latest.questions
        ]

    def _render(self, posts: Sequence[Post], earlier: Sequence[Prediction]) -> list[_Question]:
        examples = self._selector.choose(posts) if self.examples else [[]] * len(posts)
        self._shared: dict[tuple[str, ...], tuple[str, ...]] = {}  # one copy saves memory
        return list(map(self._question, posts, examples, earlier))

    def _sample_number(self) -> int:
        return self._context.repeat + _SAMPLES_PER_REPEAT * self.sample if self.samples else 0

    def _question(self, post: Post, examples: list[Post], earlier: Prediction) -> _Question:
        if self.examples and not examples:
            raise InputError(
                f"{self.name} shows examples, but there are no other labelled posts to draw "
                "them from. Pass --train."
            )
        candidates = earlier.distinct[: self.config.candidates]
        if self.after and earlier.provisional:
            # Real replies differ from one another, so a dry run must not count these as shared.
            origin = repr([self.after.name, *(call.key for call in earlier.calls)])
            candidates += (f"{crc32(origin.encode()):08x}",)
        task, config = self._context.task, self.config
        render = partial(
            self.template.render,
            examples=[
                (shortened(e, config.example_words), task.example_phrases(e)) for e in examples
            ],
            candidates=list(candidates),
            schema=task.schema,
            typed=bool(task.themes),
            output=config.output,
            standard_names=config.standard_names,
            answer=self._show_answer,
        )
        rendered = render(post)
        if not self._shows_posts and post.content:
            masked = {name: "?" * bool(getattr(post, name)) for name in ("title", "text")}
            if render(post.model_copy(update=masked)) == rendered and post.content.strip("?\n"):
                raise InputError(
                    f"{self.template.name} never shows the post. Add {{{{ post.content }}}}."
                )
            self._shows_posts = True
        if earlier.status == "failed" or (rendered.only_candidates and not candidates):
            return _Question(None, None, (), earlier)
        choices = candidates if rendered.only_candidates else ()
        schema = task.reply_schema(rendered.reasoning, choices) if config.output == "json" else None
        shown = (*earlier.shown, *(phrase for example in examples for phrase in example.gold))
        request = Request(self.model, rendered.messages, schema, self._sample_number())
        return _Question(request, rendered, self._shared.setdefault(shown, shown), earlier)

    def _show_answer(self, phrases: Sequence[str], reasoning: str = "") -> str:
        return self._context.task.show(phrases, self.config.output, reasoning)

    def _read(self, question: _Question, call: Call) -> Prediction:
        _, rendered, shown, earlier = question
        prediction = from_call(call, self._context.task, shown)
        if earlier is _NO_EARLIER_STEP or not rendered:
            return prediction
        offered = {tidy(phrase): phrase for phrase in earlier.distinct[: self.config.candidates]}
        phrases = {tidy(phrase): phrase for phrase in prediction.keyphrases}
        if rendered.only_candidates:
            phrases = {form: offered[form] for form in phrases if form in offered}
        if rendered.keep_candidates:
            phrases = offered | phrases
        calls = (*earlier.calls, *prediction.calls)
        result = replace(
            prediction, keyphrases=tuple(phrases.values()), themes=(), attributes=(), calls=calls
        )
        return with_details(result, [prediction, earlier], tidy)


def with_sampling(system: System, answers: Sequence[Prediction]) -> System | None:
    """Return a copy of the system that samples afresh in each draw, if its answers need that.

    They do if a model rejected temperature 0, and so answered at random.
    """
    replies = (call.reply for answer in answers for call in answer.calls if call.reply)
    models = {reply.model for reply in replies if "temperature" in reply.changed}
    if not models:
        return None
    copy = deepcopy(system)
    for part in copy.parts():
        if isinstance(part, Prompted) and part.model.model in models:
            part.samples = True
    return copy if copy.draws(2) > 1 else None


def calls_in(call: Call) -> tuple[Call, ...]:
    """Return the call, after any earlier one that the token cap cut short."""
    return (call.cut_short, replace(call, cut_short=None)) if call.cut_short else (call,)


def from_call(call: Call, task: Task, shown: tuple[str, ...] = ()) -> Prediction:
    calls = calls_in(call)
    if call.reply is None:
        return Prediction(status="failed", calls=calls)
    # Some servers file the whole of a finished answer under reasoning.
    misfiled = call.reply.reasoning if call.reply.finish == "stop" else None
    parsed = task.parse(call.reply.text or misfiled or "", call.reply.finish)
    return Prediction(
        parsed.keyphrases,
        parsed.status,
        shown=shown,
        calls=calls,
        themes=parsed.themes,
        attributes=parsed.attributes,
    )
