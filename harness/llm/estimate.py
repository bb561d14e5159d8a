"""What a run would send and cost, without sending it."""

from collections import Counter
from collections.abc import Iterable, Mapping

from pydantic import BaseModel

from harness.llm.client import Client
from harness.llm.model import Model, total
from harness.llm.request import Request
from harness.llm.transports.choice import list_price

_USUAL_OUTPUT_TOKENS = 60
_USUAL_REASONING_TOKENS = 200


class Estimate(BaseModel, defer_build=True):
    """Tokens and cost are those of the calls still to make."""

    system: str
    calls: int
    cached: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


def estimate(
    requests: Mapping[str, Iterable[Request]], client: Client, *, batch: bool = False
) -> list[Estimate]:
    counted: set[int] = set()
    return [_one(system, asked, client, counted, batch) for system, asked in requests.items()]


def _one(
    system: str, requests: Iterable[Request], client: Client, counted: set[int], batch: bool
) -> Estimate:
    asked, replies, replied = 0, 0, 0
    models: dict[int, Model] = {}
    calls, inputs, guesses = Counter[int](), Counter[int](), Counter[int]()
    for request in requests:
        asked += 1
        key, number = client.key(request), id(request.model)
        if reply := client.cached(key):
            replies += bool(reply.output_tokens)
            replied += reply.output_tokens or 0
        elif (short := int(key[:15], 16)) not in counted:
            counted.add(short)
            models[number] = request.model
            calls[number] += 1
            inputs[number] += request.likely_tokens()
            guesses[number] += _guess(request)
    outputs = {n: calls[n] * replied / replies if replies else guesses[n] for n in models}
    prices = {n: model.price or list_price(model, batch=batch) for n, model in models.items()}
    return Estimate(
        system=system,
        calls=calls.total(),
        cached=asked - calls.total(),
        input_tokens=inputs.total(),
        output_tokens=round(sum(outputs.values())),
        cost_usd=total(price and price.of(inputs[n], outputs[n]) for n, price in prices.items()),
    )


def _guess(request: Request) -> int:
    reasons = "reasoning" in (request.schema or {}).get("properties", ())
    return _USUAL_REASONING_TOKENS if reasons else _USUAL_OUTPUT_TOKENS
