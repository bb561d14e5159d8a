"""Recording one model's replies: each is redacted, priced, entered in the ledger, and cached."""

from dataclasses import replace
from datetime import UTC, datetime
from math import sqrt

from harness.data.prediction import Reply
from harness.llm.cache import Cache
from harness.llm.failures import Failure
from harness.llm.ledger import Ledger
from harness.llm.policy import FailurePolicy, Job
from harness.llm.pricing import Pricing
from harness.llm.request import AMPLE_CAP, Changes, Request
from harness.runtime.errors import InputError


class Recorder:
    def __init__(
        self, policy: FailurePolicy, cache: Cache, ledger: Ledger, *, batch: bool = False
    ) -> None:
        self.policy, self.cache, self.ledger = policy, cache, ledger
        self._model = model = policy.registered.model
        self._pricing = Pricing(model, batch=batch)
        self._replies, self._has_thought = 0, False
        if ledger.budget is not None and self._pricing.price is None:
            raise InputError(
                f"--budget needs a price for {model.name}. In the experiment file, give the "
                "model `price: {input: ..., output: ...}` in US dollars per million tokens."
            )
        if ledger.budget is not None and Request(model, ()).token_cap() is None:
            raise InputError(f"--budget needs `max_tokens` for {model.name}, to bound each call.")

    def ceiling(self, job: Job) -> float:
        """Return the most that a job can cost within its token cap, or 0 if that is not known."""
        return self._pricing.ceiling(job.request, job.changes) or 0

    async def reserve(self, job: Job) -> float:
        """Reserve money for a single call, allowing for thinking that is billed beyond its cap.

        That allowance shrinks with each reply from a model that has shown no sign of thinking.
        """
        if self.ledger.budget is None:
            return await self.ledger.reserve(0, overrun=0)
        overrun = self._pricing.cost(0, AMPLE_CAP) or 0
        provider = self._model.provider
        if provider == "azure" or (provider in ("openai", "anthropic") and not self._model.url):
            overrun = 0  # these count thinking within the cap
        elif not (self._has_thought or self.ledger.margin):
            overrun /= sqrt(1 + self._replies)
        return await self.ledger.reserve(self.ceiling(job), overrun)

    def record(self, key: str, reply: Reply, changes: Changes, reserved: float) -> Reply:
        """Return the reply that every later run will see."""
        redact = self.policy.redactor.reply
        reply = replace(
            self._pricing.priced(reply),
            text=redact(reply.text),
            finish=redact(reply.finish),
            reasoning=reply.reasoning and redact(reply.reasoning),
            served=reply.served and redact(reply.served),
            model=self._model.model,
            endpoint=self.policy.registered.endpoint,
            date=datetime.now(UTC).isoformat(timespec="seconds"),
            changed=changes,
        )
        self._replies += 1
        self._has_thought |= bool(reply.reasoning_tokens)
        self.ledger.record(reply, reserved)
        return self.cache.keep(key, reply)

    def record_failure(self, failure: Failure, reserved: float) -> None:
        """A reply that broke off may cost more than it says, so the rest counts as unconfirmed."""
        if failure.usage and (bill := self._pricing.priced(failure.usage)).cost_usd:
            self.ledger.record(bill, reserved)
            reserved = max(0, reserved - bill.cost_usd)
        if failure.may_be_billed:
            self.ledger.record_unconfirmed(reserved)
