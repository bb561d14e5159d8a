"""Recording one model's replies: redacted, priced, entered in the ledger, and cached."""

from dataclasses import replace
from datetime import UTC, datetime

from harness.data.prediction import Reply
from harness.llm.cache import Cache
from harness.llm.ledger import Ledger
from harness.llm.model import Model
from harness.llm.policy import Job
from harness.llm.pricing import Pricing
from harness.llm.request import Changes, Request
from harness.llm.secrets import Redactor
from harness.llm.transports.base import api_key
from harness.runtime.errors import InputError


class Recorder:
    def __init__(
        self,
        model: Model,
        endpoint: str | None,
        key_variable: str,
        cache: Cache,
        ledger: Ledger,
        *,
        batch: bool = False,
    ) -> None:
        self._model, self._endpoint = model, endpoint
        self.cache, self.ledger = cache, ledger
        self._pricing = Pricing(model, batch=batch)
        variables = key_variable.split(" or ")
        self.redactor = Redactor(api_key(model), variables, model.url, model.params)
        if ledger.budget is not None and self._pricing.price is None:
            raise InputError(
                f"--budget needs a price for {model.name}. In the experiment file, give the "
                "model `price: {input: ..., output: ...}` in US dollars per million tokens."
            )
        if ledger.budget is not None and Request(model, ()).token_cap() is None:
            raise InputError(f"--budget needs `max_tokens` for {model.name}, to bound each call.")

    def ceiling(self, job: Job) -> float:
        """The most that a job can cost, or 0 if that is not known."""
        return self._pricing.ceiling(job.request, job.changes) or 0

    def record(self, key: str, reply: Reply, changes: Changes, reserved: float) -> Reply:
        """Return the reply that every later run will see."""
        reply = replace(
            self._pricing.priced(reply),
            text=self.redactor(reply.text),
            reasoning=reply.reasoning and self.redactor(reply.reasoning),
            served=reply.served and self.redactor(reply.served),
            model=self._model.model,
            endpoint=self._endpoint,
            date=datetime.now(UTC).isoformat(timespec="seconds"),
            changed=changes,
        )
        self.ledger.record(reply, reserved)
        return self.cache.keep(key, reply)
