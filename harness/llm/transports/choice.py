"""Which transport serves a model. Each is imported only when it is needed."""

from harness.llm.model import Model, Price
from harness.llm.transports.base import Transport
from harness.runtime.errors import InputError


def open_transport(model: Model, timeout: float) -> Transport:
    if model.provider == "local":
        from harness.llm.transports.local import Local

        return Local(model)
    if model.provider == "direct":
        from harness.llm.transports.direct import Direct

        return Direct(model, timeout)
    from harness.llm.transports.hosted import Hosted

    return Hosted(model, timeout)


def list_price(model: Model, *, batch: bool = False) -> Price | None:
    if model.provider == "local":
        return Price(input=0, output=0)
    if model.provider == "direct":
        return None
    from harness.llm.transports.hosted import known_price

    return known_price(model, batch=batch)


def check_batches(model: Model) -> None:
    """LiteLLM cannot submit Anthropic's batches, nor list Gemini's to see if one was submitted."""
    if model.provider != "openai":
        raise InputError(
            f"--batch works with `openai/` models, and {model.model} is not one. Drop --batch to "
            "call it at the usual price."
        )
