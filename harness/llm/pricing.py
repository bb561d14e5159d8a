"""What a call costs. No other module turns tokens into dollars."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, TypeVar

from harness.data.prediction import Reply
from harness.llm.model import Model, Price
from harness.llm.request import Changes, Request
from harness.runtime.paths import package_folder

N = TypeVar("N", int, float)

_LISTED_AS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached_input": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}
_BATCH_DISCOUNT = 0.5  # at OpenAI, Azure and Anthropic alike
_CLAUDE_RATIOS = Price(input=1, output=1, cached_input=0.1, cache_write=1.25)


def total(amounts: Iterable[N | None]) -> N | None:
    """Add up tokens or costs. The sum is unknown if any one is, because unknown is not zero."""
    values = list(amounts)
    return None if None in values else sum(filter(None, values))


class Pricing:
    """The costs of one model's calls.

    A cost that the provider states comes first, then the user's `price`, then LiteLLM's list.
    """

    def __init__(self, model: Model, *, batch: bool = False) -> None:
        self._model, self._batch = model, batch

    @cached_property
    def price(self) -> Price | None:
        return self._model.price or self._list_price(batch=self._batch)

    def cost(
        self, input_tokens: float, output_tokens: float, cached: float = 0, written: float = 0
    ) -> float | None:
        """`cached` and `written` are the parts of the input that touched the prompt cache."""
        if not self.price:
            return None
        dollars = (input_tokens - cached - written) * self.price.input
        dollars += output_tokens * self.price.output
        for tokens, rate in ((cached, "cached_input"), (written, "cache_write")):
            dollars += tokens and tokens * self._cache_rate(self.price, rate)
        return dollars / 1e6

    def ceiling(self, request: Request, changes: Changes | None = None) -> float | None:
        """Return the most that a request can cost, if the server keeps to the token cap."""
        tokens, cap = request.most_tokens(), request.token_cap(changes)
        if cap is None:
            return None
        return self.cost(tokens, cap, written=tokens if request.shared_messages else 0)

    def priced(self, reply: Reply) -> Reply:
        """Give a reply its cost, if that can be known."""
        if reply.reported_usd is not None:
            return replace(reply, cost_usd=reply.reported_usd)
        if reply.input_tokens is None or reply.output_tokens is None or not self.price:
            return reply
        cached, written = reply.cached_input_tokens or 0, reply.cache_write_tokens or 0
        tokens = reply.input_tokens, reply.output_tokens, cached, written
        cost = self.cost(*tokens)
        if cost == reply.cost_usd:
            return reply
        undiscounted = Pricing(self._model).cost(*tokens) if self._batch else cost
        return replace(
            reply, cost_usd=cost, undiscounted_usd=None if undiscounted == cost else undiscounted
        )

    def repriced(self, reply: Reply) -> Reply:
        """A cached reply keeps its original cost, unless the user now gives a price."""
        return self.priced(reply) if self._model.price else reply

    def _cache_rate(self, price: Price, rate: str) -> float:
        """A price that omits a rate gets the listed model's ratio of that rate to plain input."""
        if (stated := getattr(price, rate)) is not None:
            return float(stated)
        claude = self._model.provider == "anthropic" or "claude" in self._model.model
        listed = self._list_price(batch=False) or (_CLAUDE_RATIOS if claude else None)
        if listed and listed.input and getattr(listed, rate):
            return price.input * float(getattr(listed, rate)) / listed.input
        return price.input

    def _list_price(self, *, batch: bool) -> Price | None:
        if self._model.provider == "local":
            return Price(input=0, output=0)
        entry = listing(self._model)
        tier = "batches" if batch else self._model.params.get("service_tier")
        discount = _BATCH_DISCOUNT if batch else 1
        rates = {
            rate: 1e6 * entry.get(f"{name}_{tier}", discount * entry[name])
            for rate, name in _LISTED_AS.items()
            if entry.get(name)  # a zero in the list means that the rate is not known
        }
        return Price(**{"output": 0} | rates) if "input" in rates else None


def listing(model: Model) -> dict[str, Any]:
    """Return what LiteLLM's list says of a model, which is nothing if it is not listed."""
    provider = model.provider
    if provider in ("direct", "local"):
        return {}
    for name in (model.model, model.model.removeprefix(f"{provider}/")):
        entry: dict[str, Any] = _price_list().get(name, {})
        if entry and entry.get("litellm_provider", "").startswith(provider):
            return entry
    return {}


@cache
def _price_list() -> Any:
    """The file is read directly, because importing LiteLLM takes seconds."""
    path = package_folder("litellm") / "model_prices_and_context_window_backup.json"
    return json.loads(path.read_bytes())
