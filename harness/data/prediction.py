"""What a system says about a post, and the calls that made it.

These are pydantic dataclasses with slots, not models, because a run can hold millions.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, NonNegativeInt, SkipValidation
from pydantic.dataclasses import dataclass

from harness.data.attributes import Attributes
from harness.data.post import MAX_PHRASES, Keyphrase

# The first five are the system's own doing and are scored. `failed` means that no reply arrived,
# and `dropped` that a race stopped the system before this post.
Status = Literal["ok", "truncated", "refused", "unparseable", "too_long", "failed", "dropped"]
UNANSWERED = ("truncated", "refused", "unparseable", "too_long")
"""With these statuses a reply arrived, but was not a whole answer."""
UNSCORED = ("failed", "dropped")


class Message(NamedTuple):
    role: str
    content: str


def _with_whole_caps(changed: dict[str, Any]) -> dict[str, Any]:
    """A stored reply whose token cap is no number has been damaged."""
    for name, value in changed.items():
        if name.endswith("_tokens") and not isinstance(value, int | None):
            raise ValueError(f"`{name}` is not a whole number")
    return changed


_Changed = Annotated[dict[str, Any], AfterValidator(_with_whole_caps)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """A model's answer as it arrived. This is what the cache stores; None means unknown."""

    text: str
    finish: str = "stop"
    """This is `stop`, `length`, `content_filter`, `too_long`, or the provider's own word."""
    reasoning: str | None = None
    first_tokens: dict[str, float] | None = None
    """These are the likeliest first words of the answer, with their log-probabilities."""
    model: str | None = None
    endpoint: str | None = None
    served: str | None = None
    """This is the model version that the provider says it ran."""
    date: str | None = None
    input_tokens: int | None = None
    cached_input_tokens: int | None = None
    """This is the part of the input that the provider read from its prompt cache."""
    cache_write_tokens: int | None = None
    """This is the part of the input that the provider added to its prompt cache."""
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    """This is the part of the output that the model spent on thinking."""
    cost_usd: float | None = None
    reported_usd: float | None = None
    """This is the cost as the provider itself stated it. No price overrides this."""
    undiscounted_usd: float | None = None
    """This is what a reply from a batch would have cost as a single call."""
    seconds: float | None = None
    changed: _Changed = Field(default_factory=dict)
    """This maps each setting that had to change to what was sent, or to None if left out."""

    @property
    def comparable_usd(self) -> float | None:
        """Return the cost as a single call, so that a batch makes no system look cheaper."""
        return self.undiscounted_usd or self.cost_usd


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    key: str | None = None
    messages: SkipValidation[tuple[Message, ...]] = ()  # The request shares these.
    reply: Reply | None = None
    sent: bool = False
    """This is false if the reply came from the cache or a file."""
    error: str | None = None
    placeholder: bool = False
    """This is true if a dry run made the reply up."""
    cut_short: "Call | None" = None
    """This is an earlier call for the post, which hit the token cap while the model thought."""


@dataclass(frozen=True, slots=True)
class Prediction:
    keyphrases: Annotated[tuple[str, ...], Field(max_length=MAX_PHRASES)] = ()
    """The best phrase comes first."""
    status: Status = "ok"
    cut: NonNegativeInt | None = None
    """If this is set, only this many phrases are the answer, and the rest are further ranks."""
    confidence: float | None = None
    chances: tuple[float, ...] = ()
    """These are the probabilities that each phrase is a keyphrase, if the system gives them."""
    overruled: tuple[str | dict[str, Any], ...] | None = None
    """In a cascade, the first system's answer as a file has it, if the post was deferred."""
    shown: tuple[str, ...] = ()
    """These are the phrases of the examples in the prompt."""
    calls: tuple[Call, ...] = ()
    themes: tuple[str | None, ...] = ()
    """For each phrase, its theme. It is empty if no phrase has one."""
    spans: tuple[tuple[int, int] | None, ...] = ()
    """For each phrase, its start and end in the post's `text`. It is empty if none is known."""
    attributes: tuple[Attributes, ...] = ()
    """For each phrase, its attributes, such as `(("negated", True),)`. It is empty if none has."""
    answered_by: str | None = None
    """In a fallback, the name of the system whose answer this is."""

    def __post_init__(self) -> None:
        for name in ("themes", "spans", "attributes") if self.has_details else ():
            if len(getattr(self, name)) not in (0, len(self.keyphrases)):
                raise ValueError(f"`{name}` must be empty, or have one entry for each phrase")

    @property
    def has_details(self) -> bool:
        """Say whether any phrase has a theme, offsets or an attribute."""
        return bool(self.themes or self.spans or self.attributes)

    @property
    def phrases(self) -> list[Keyphrase]:
        """Each phrase with its theme, its offsets and its attributes."""
        columns = zip_longest(self.keyphrases, self.themes, self.spans, self.attributes)
        return [
            Keyphrase(text, theme, start, end, attributes=attributes or ())
            for text, theme, span, attributes in columns
            for start, end in [span or (None, None)]
        ]

    def with_phrases(self, phrases: Iterable[Keyphrase], **changes: Any) -> Self:
        """A copy with other phrases, and with their themes, offsets and attributes."""
        listed = list(phrases)
        themes = tuple(phrase.theme for phrase in listed)
        attributes = tuple(phrase.attributes for phrase in listed)
        spans = tuple(
            None if phrase.start is None or phrase.end is None else (phrase.start, phrase.end)
            for phrase in listed
        )
        return replace(
            self,
            keyphrases=tuple(phrase.text for phrase in listed),
            themes=themes if any(themes) else (),
            spans=spans if any(spans) else (),
            attributes=attributes if any(attributes) else (),
            **changes,
        )

    @property
    def answer(self) -> tuple[str, ...]:
        return self.keyphrases[: self.cut]

    @property
    def has_answer(self) -> bool:
        """An empty list is an answer only if the system meant it. One that was cut short counts."""
        return self.status == "ok" or bool(self.keyphrases)

    @property
    def distinct(self) -> tuple[str, ...]:
        """The phrases, without the repeats that stand for further themes or further mentions."""
        return tuple(dict.fromkeys(self.keyphrases)) if self.has_details else self.keyphrases

    @property
    def provisional(self) -> bool:
        """A prediction that rests on a dry run's made-up reply may differ from the real one."""
        return any(call.placeholder for call in self.calls)

    @property
    def decided(self) -> bool:
        """Whether a threshold chose the answer. A duplicate's place is then left empty."""
        return bool(self.chances) and self.cut is not None


def combined(result: Prediction, parts: Sequence[Prediction]) -> Prediction:
    """Give `result` the calls and the status of the predictions that it was made from."""
    calls = tuple(call for part in parts for call in part.calls)
    statuses = [part.status for part in parts]
    if "failed" in statuses:
        return Prediction(status="failed", calls=calls)
    shown = tuple(dict.fromkeys(phrase for part in parts for phrase in part.shown))
    answerers = dict.fromkeys(part.answered_by or "" for part in parts if part.has_answer)
    return replace(
        result,
        status="ok" if "ok" in statuses else statuses[0],
        shown=shown,
        calls=calls,
        answered_by=" and ".join(answerers) if answerers and all(answerers) else None,
    )


FAILED = Prediction(status="failed")

# Each system has one list per draw, which holds a prediction for each post in order.
Predictions = dict[str, list[list[Prediction]]]


def all_answers(predictions: Predictions) -> Iterator[Prediction]:
    """Yield the answers of every system, draw by draw."""
    return chain.from_iterable(chain.from_iterable(predictions.values()))
