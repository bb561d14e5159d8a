"""A prompt on a model."""

from collections.abc import Sequence
from typing import Any

from harness.data.post import Post
from harness.data.prediction import Call, Prediction
from harness.llm.model import Model
from harness.llm.request import Request
from harness.prompting.examples import RandomExamples
from harness.prompting.replies import parse_reply, reply_schema
from harness.prompting.templates import Output, Template
from harness.runtime.errors import InputError
from harness.systems.base import Context, System

_SCHEMAS = {reasoning: reply_schema(reasoning=reasoning) for reasoning in (False, True)}


class Prompted(System):
    cross_fitted = False  # example selection passes over the post and its copies
    calls_models = True

    def __init__(
        self,
        prompt: str | Template,
        model: str | Model,
        *,
        label: str | None = None,
        examples: int = 3,
        output: Output = "json",
        standard_names: bool = False,
    ) -> None:
        self.template = prompt if isinstance(prompt, Template) else Template(prompt)
        self.model = Model.model_validate(model)
        self.name = f"{label or self.template.name}@{self.model.name}"
        self.examples = examples if "examples" in self.template.variables else 0
        self.output: Output = output
        self.standard_names = standard_names
        self._samples = self.model.settings().get("temperature") != 0

    def draws(self, repeats: int) -> int:
        return repeats if self.examples or self._samples else 1

    def fit(self, context: Context) -> None:
        self._context = context
        pool = context.train if self.examples else ()
        self._selector = RandomExamples(pool, self.examples, f"{context.seed}/{context.repeat}")
        self._posts: Sequence[Post] = ()
        self._requests: list[Request] = []
        self._shown: list[tuple[str, ...]] = []

    def requests(self, posts: Sequence[Post]) -> list[Request]:
        if posts is not self._posts:  # a run asks before it predicts; render once for both
            shared: dict[tuple[str, ...], tuple[str, ...]] = {}
            self._posts, self._requests, self._shown = posts, [], []
            for post in posts:
                examples = self._selector.choose(post) if self.examples else []
                shown = tuple(phrase for example in examples for phrase in example.gold)
                self._shown.append(shared.setdefault(shown, shown))
                self._requests.append(self._request(post, examples))
        return self._requests

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        calls = self._context.client.complete(self.requests(posts))
        self._posts, self._requests = (), []
        return list(map(from_call, calls, self._shown))

    def describe(self) -> dict[str, Any]:
        return {
            "prompt": self.template.name,
            "templates": self.template.sources,
            "model": self.model.public().model_dump(exclude_defaults=True),
            "params": self.model.public().settings(),
            "examples": self.examples,
            "output": self.output,
            "standard_names": self.standard_names,
        }

    def _request(self, post: Post, examples: list[Post]) -> Request:
        if self.examples and not examples:
            raise InputError(
                f"{self.name} shows examples, but there are no other labelled posts to draw "
                "them from. Pass --train."
            )
        messages, reasoning = self.template.render(
            post,
            examples,
            self._context.schema,
            output=self.output,
            standard_names=self.standard_names,
        )
        schema = _SCHEMAS[reasoning] if self.output == "json" else None
        return Request(self.model, messages, schema, self._context.repeat if self._samples else 0)


def from_call(call: Call, shown: tuple[str, ...] = ()) -> Prediction:
    if call.reply is None:
        return Prediction(status="failed", calls=(call,))
    parsed = parse_reply(call.reply.text, call.reply.finish)
    return Prediction(
        keyphrases=parsed.keyphrases, status=parsed.status, shown=shown, calls=(call,)
    )
