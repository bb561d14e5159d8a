"""Which transport serves a model. Each is imported only when it is needed."""

from harness.llm.model import Model, Price
from harness.llm.transports.base import Transport


def open_transport(model: Model, timeout: float) -> Transport:
    if model.provider == "local":
        from harness.llm.transports.local import Local

        return Local(model)
    if model.provider == "direct":
        from harness.llm.transports.direct import Direct

        return Direct(model, timeout)
    from harness.llm.transports.hosted import Hosted

    return Hosted(model, timeout)


def list_price(model: Model) -> Price | None:
    if model.provider == "local":
        return Price(input=0, output=0)
    if model.provider == "direct":
        return None
    from harness.llm.transports.hosted import known_price

    return known_price(model)
