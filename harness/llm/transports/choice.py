"""Which transport serves a model. Each is imported only when it is needed."""

from harness.llm.model import Model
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
