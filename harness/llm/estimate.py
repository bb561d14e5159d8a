"""What a run would send and cost, without sending it."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from pydantic import BaseModel

from harness.llm.client import Client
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


def estimate(requests: Mapping[str, Sequence[Request]], client: Client) -> list[Estimate]:
    counted: set[str] = set()
    return [_one(system, asked, client, counted) for system, asked in requests.items()]


def _one(system: str, requests: Sequence[Request], client: Client, counted: set[str]) -> Estimate:
    missing, lengths = [], []
    for request in requests:
        key = client.key(request)
        if reply := client.cached(key):
            lengths += [reply.output_tokens] if reply.output_tokens else []
        elif key not in counted:
            counted.add(key)
            missing.append(request)
    inputs = [request.likely_tokens() for request in missing]
    usual = fmean(lengths) if lengths else None
    outputs = [usual or _guess(request) for request in missing]
    models = {id(request.model): request.model for request in missing}
    prices = {number: model.price or list_price(model) for number, model in models.items()}
    costs = [
        price.of(tokens_in, tokens_out)
        for request, tokens_in, tokens_out in zip(missing, inputs, outputs, strict=True)
        if (price := prices[id(request.model)])
    ]
    return Estimate(
        system=system,
        calls=len(missing),
        cached=len(requests) - len(missing),
        input_tokens=sum(inputs),
        output_tokens=round(sum(outputs)),
        cost_usd=sum(costs) if len(costs) == len(missing) else None,
    )


def _guess(request: Request) -> int:
    reasons = "reasoning" in (request.schema or {}).get("properties", ())
    return _USUAL_REASONING_TOKENS if reasons else _USUAL_OUTPUT_TOKENS
