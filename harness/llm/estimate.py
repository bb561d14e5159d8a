"""What the requests of a dry run would cost."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from pydantic import BaseModel

from harness.llm.client import Client
from harness.llm.model import Model
from harness.llm.model_registry import RegisteredModel
from harness.llm.pricing import Pricing, listing, total
from harness.llm.request import Request, likely_tokens
from harness.llm.truncation import has_default_cap
from harness.runtime.progress import note

_YES_OR_NO_TOKENS, _LIST_TOKENS, _REASONING_TOKENS = 5, 60, 140
_SHORTEST_CACHED_PREFIX = 1024  # tokens, unless the price list knows better


class Estimate(BaseModel, defer_build=True):
    """Tokens and costs are those of the calls that are still to be made. None is unknown."""

    system: str
    calls: int
    """A call that depends on a reply that is not cached yet is counted as needed."""
    cached: int
    shared: int
    """Requests that repeat one that is already counted, here or for an earlier system."""
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    """The expected cost."""
    max_calls: int
    """This adds the calls that a model which thinks may turn out to need."""
    max_cost_usd: float | None
    """The cost if all of those were made, and every reply ran to its token cap."""


def _usual_output_tokens(request: Request) -> int:
    """A list is about as long again for each theme or attribute that its phrases carry."""
    if request.logprobs:
        return _YES_OR_NO_TOKENS
    fields = (request.schema or {}).get("properties", {})
    details = sum(len(field.get("items", {}).get("properties", ())) for field in fields.values())
    return _LIST_TOKENS * max(1, details) + _REASONING_TOKENS * ("reasoning" in fields)


class _Tally:
    """One system's calls to one model."""

    def __init__(self, model: Model, *, batch: bool) -> None:
        listed = listing(model)
        self.pricing = Pricing(model, batch=batch)
        self.may_think = listed.get("supports_reasoning", not listed)
        self.shortest_cached_prefix = listed.get("prompt_cache_min_tokens", _SHORTEST_CACHED_PREFIX)
        self.calls = self.max_calls = self.cached_replies = 0
        self.input_tokens = self.prefix_tokens = self.guessed_output = self.cached_output = 0
        self.max_cost: float | None = 0
        self.dearest_call = 0.0

    def add(self, request: Request) -> None:
        self.calls += 1
        self.input_tokens += request.likely_tokens()
        prefix = likely_tokens(request.messages[: request.shared_messages])
        self.prefix_tokens += prefix if prefix >= self.shortest_cached_prefix else 0
        guess = _usual_output_tokens(request)
        self.guessed_output += min(guess, request.token_cap() or guess)
        ceilings = [self.pricing.ceiling(request)]
        if self.may_think and has_default_cap(request):
            ceilings.append(self.pricing.ceiling(replace(request, ample_cap=True)))
        self.max_calls += len(ceilings)
        self.max_cost = total([self.max_cost, *ceilings])
        self.dearest_call = max(self.dearest_call, ceilings[0] or 0)

    @property
    def output_tokens(self) -> float:
        if self.cached_output:
            return self.calls * self.cached_output / self.cached_replies
        return self.guessed_output

    @property
    def cost(self) -> float | None:
        tokens = self.input_tokens, self.output_tokens, self.prefix_tokens
        return self.pricing.cost(*tokens) if self.calls else 0


class Estimator:
    """It estimates the systems of one job in turn. A request that they share is counted once."""

    def __init__(self, client: Client, *, batch: bool = False) -> None:
        self._client, self._batch = client, batch
        self._counted: set[int] = set()
        self._needed = self._dearest_call = 0.0

    def estimate(self, system: str, requests: Iterable[Request], most_draws: int = 1) -> Estimate:
        """`most_draws` is how often they would be made if the model rejected temperature 0."""
        tallies: dict[RegisteredModel, _Tally] = {}
        counts = Counter[str]()
        for request in requests:
            registered = self._client.models[request.model]
            if registered not in tallies:
                tallies[registered] = _Tally(request.model, batch=self._batch)
            tally, key = tallies[registered], registered.key(request)
            if reply := self._client.cache.get(key):
                counts["cached"] += 1
                tally.cached_replies += bool(reply.output_tokens)
                tally.cached_output += reply.output_tokens or 0
            elif (short_key := int(key[:15], 16)) in self._counted:
                counts["shared"] += 1
            else:
                self._counted.add(short_key)
                tally.add(request)
        by_model = tallies.values()
        may_reject_temperature = any(
            tally.may_think and not tally.cached_replies for tally in by_model
        )
        draws = most_draws if may_reject_temperature else 1
        max_cost = total(tally.max_cost for tally in by_model)
        self._needed += sum(tally.cost or 0 for tally in by_model)
        self._dearest_call = max([self._dearest_call, *(tally.dearest_call for tally in by_model)])
        return Estimate(
            system=system,
            calls=sum(tally.calls for tally in by_model),
            cached=counts["cached"],
            shared=counts["shared"],
            input_tokens=sum(tally.input_tokens for tally in by_model),
            output_tokens=round(sum(tally.output_tokens for tally in by_model)),
            cost_usd=total(tally.cost for tally in by_model),
            max_calls=draws * sum(tally.max_calls for tally in by_model),
            max_cost_usd=max_cost and draws * max_cost,
        )

    def note_if_over_budget(self) -> None:
        remaining = self._client.ledger.remaining
        if self._needed and self._needed + self._dearest_call > remaining:
            note(
                f"--budget will not finish this job: ${max(0, remaining):.4f} of it is left, and "
                f"the calls are expected to cost ${self._needed:.4f}. The last call also needs "
                f"${self._dearest_call:.4f} to be free, which is the most that it could cost."
            )
