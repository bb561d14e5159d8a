"""What a system says about a post, and the calls that made it.

These are pydantic dataclasses with slots, not models, because a run can hold millions.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, NonNegativeInt, SkipValidation
from pydantic.dataclasses import dataclass

from harness.data.post import MAX_PHRASES

# The first five are the system's own doing and are scored. `failed` means that no reply arrived,
# and `dropped` that a race stopped the system before this post.
Status = Literal["ok", "truncated", "refused", "unparseable", "too_long", "failed", "dropped"]


class Message(NamedTuple):
    role: str
    content: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """A model's answer as it arrived. This is what the cache stores; None means unknown."""

    text: str
    finish: str = "stop"
    """Why it ended: `stop`, `length`, `content_filter`, `too_long`, or the provider's own word."""
    reasoning: str | None = None
    model: str | None = None
    endpoint: str | None = None
    served: str | None = None
    """The model version that the provider says it ran."""
    date: str | None = None
    input_tokens: int | None = None
    cached_input_tokens: int | None = None
    """The part of the input that the provider read from its prompt cache."""
    cache_write_tokens: int | None = None
    """The part of the input that the provider added to its prompt cache."""
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    """The part of the output that the model spent on thinking."""
    cost_usd: float | None = None
    reported_usd: float | None = None
    """The cost as the provider itself stated it. No price overrides this."""
    undiscounted_usd: float | None = None
    """What a reply from a batch would have cost as a single call."""
    seconds: float | None = None
    changed: dict[str, Any] = Field(default_factory=dict)
    """The settings that had to change, with what was sent instead. None means left out."""

    @property
    def comparable_usd(self) -> float | None:
        """The cost as a single call, so that no system looks cheaper for having used a batch."""
        return self.undiscounted_usd or self.cost_usd


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    key: str | None = None
    messages: SkipValidation[tuple[Message, ...]] = ()  # shared with the request, not copied
    reply: Reply | None = None
    sent: bool = False
    """Whether this run asked for the reply, rather than finding it in the cache or a file."""
    error: str | None = None
    placeholder: bool = False
    """Whether a dry run made the reply up."""
    cut_short: "Call | None" = None
    """An earlier call for the same post, whose model was still thinking at the token cap."""


@dataclass(frozen=True, slots=True)
class Prediction:
    keyphrases: Annotated[tuple[str, ...], Field(max_length=MAX_PHRASES)] = ()
    """Best first."""
    status: Status = "ok"
    cut: NonNegativeInt | None = None
    """How many phrases are the system's answer, if the rest are only further ranks."""
    confidence: float | None = None
    chances: tuple[float, ...] = ()
    """For each phrase, how likely it is to be key, if the system can say."""
    overruled: tuple[str, ...] | None = None
    """In a cascade, the first system's answer, if the post was deferred."""
    shown: tuple[str, ...] = ()
    """The phrases of the examples in the prompt."""
    calls: tuple[Call, ...] = ()

    @property
    def answer(self) -> tuple[str, ...]:
        return self.keyphrases[: self.cut]

    @property
    def provisional(self) -> bool:
        """Whether it rests on a reply that a dry run made up, so that the real one may differ."""
        return any(call.placeholder for call in self.calls)

    @property
    def decided(self) -> bool:
        """Whether a threshold chose the answer. If so, no phrase below it replaces a duplicate."""
        return bool(self.chances) and self.cut is not None


def combined(result: Prediction, parts: Sequence[Prediction]) -> Prediction:
    """A result with the calls and the status of the predictions that it was made from."""
    calls = tuple(call for part in parts for call in part.calls)
    statuses = [part.status for part in parts]
    if "failed" in statuses:
        return Prediction(status="failed", calls=calls)
    shown = tuple(dict.fromkeys(phrase for part in parts for phrase in part.shown))
    return replace(
        result, status="ok" if "ok" in statuses else statuses[0], shown=shown, calls=calls
    )


FAILED = Prediction(status="failed")

# For each system, one list per draw, holding a prediction for each post in order.
Predictions = dict[str, list[list[Prediction]]]
