"""Getting one reply from one model, with retries."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import tenacity

from harness.data.prediction import Reply
from harness.llm.failures import LONGEST_WAIT, RETRIED, Failure, Kind
from harness.llm.limits import Budget, Gate, Pace
from harness.llm.model import Model
from harness.llm.request import Request
from harness.llm.secrets import Redactor
from harness.llm.settling import answer_in, changes_for, token_cap, was_cut, with_changes
from harness.llm.transports.base import Transport, api_key
from harness.runtime.errors import InputError
from harness.runtime.progress import note

ATTEMPTS = 12
FIRST_CALL_ATTEMPTS = 3
# A model that has answered before is given up after this many failures in a row, over this long.
_DEAD_FAILURES, _DEAD_SECONDS = 2 * ATTEMPTS, 10
_REASONS = {
    Kind.KEY: "the key was refused ({said}); check {variable}",
    Kind.MODEL: "the model was not found ({said}); check its name and endpoint",
    Kind.QUOTA: "the quota is spent ({said}); renew it and run again",
    Kind.BUDGET: "the budget is reached ({said}); raise --budget or lower `max_tokens`",
    Kind.BATCH: "a batch was not carried out ({said}); mend that and run again",
    Kind.UNREACHABLE: "the endpoint cannot be reached ({said}); check that it is up",
    Kind.REJECTED: "it rejects the request ({said}); check its parameters",
    Kind.TIMEOUT: "it does not answer in time ({said}); raise --timeout",
    Kind.BROKEN_OFF: "its replies break off ({said}); run again later",
    Kind.RATE: "it keeps limiting the rate ({said}); run again later",
    Kind.PASSING: "it keeps failing ({said}); run again later",
}
_short_wait = tenacity.wait_random_exponential(multiplier=0.25, max=4)
_long_wait = tenacity.wait_random_exponential(multiplier=0.5, max=30)
_jitter = tenacity.wait_random(0, 0.25)


class Caller:
    def __init__(
        self, model: Model, transport: Transport, gate: Gate, budget: Budget | None
    ) -> None:
        self.model, self.transport, self.gate = model, transport, gate
        self.proven = False
        """Whether the model has answered yet."""
        self.stopped: Failure | None = None
        self._redact = Redactor(
            api_key(model), transport.key_variable.split(" or "), model.url, model.params
        )
        self._budget, self.price = budget, model.price or transport.price
        self._requests = Pace(model.requests_per_minute)
        self._tokens = Pace(model.tokens_per_minute)
        self._changes: dict[str, Any] = {}
        self._failures, self._failing_since = 0, 0.0
        if budget and self.price is None:
            raise InputError(
                f"--budget needs a price for {model.name}. In the experiment file, give the "
                "model `price: {input: ..., output: ...}` in US dollars per million tokens."
            )
        if budget and token_cap(model.settings()) is None:
            raise InputError(f"--budget needs `max_tokens` for {model.name}, to bound each call.")

    @property
    def dead(self) -> bool:
        silent_for = time.monotonic() - self._failing_since
        return self._failures >= _DEAD_FAILURES and silent_for > _DEAD_SECONDS

    async def ask(self, request: Request) -> Reply:
        changes = dict(self._changes)
        while True:
            body = with_changes(request.body(), changes)
            try:
                reply = await self._retrying(request, body)
            except Failure as failure:
                if more := changes_for(failure, body):
                    changes |= more
                    if failure.kind is Kind.REJECTED:  # of the model, not of this one post
                        self._changes |= more
                    continue
                if not (answer := answer_in(failure)):
                    raise
                reply = answer
            if was_cut(body, reply.input_tokens):
                reply = replace(reply, finish="too_long")
            return self.recorded(reply, changes)

    def stop(self, failure: Failure) -> None:
        if not self.stopped:
            self.stopped = failure
            note(f"{self.model.name} stopped: {self.reason(failure)}.")

    def said(self, failure: Failure) -> str:
        return " ".join(self._redact.message(str(failure)).split())[:240].rstrip(".")

    def reason(self, failure: Failure) -> str:
        variable = self.transport.key_variable
        return _REASONS[failure.kind].format(said=self.said(failure), variable=variable)

    def most_cost(self, request: Request, body: dict[str, Any]) -> float:
        return self.price.of(request.most_tokens(), token_cap(body) or 0) if self.price else 0

    def recorded(self, reply: Reply, changes: dict[str, Any]) -> Reply:
        """As the cache keeps it."""
        return replace(
            reply,
            text=self._redact(reply.text),
            reasoning=reply.reasoning and self._redact(reply.reasoning),
            served=reply.served and self._redact(reply.served),
            model=self.model.model,
            date=datetime.now(UTC).isoformat(timespec="seconds"),
            changed=changes,
        )

    async def _retrying(self, request: Request, body: dict[str, Any]) -> Reply:
        retrying = tenacity.AsyncRetrying(**RETRY, stop=self._give_up)
        return await retrying(self._attempt, request, body)

    def _give_up(self, state: tenacity.RetryCallState) -> bool:
        patient = self.proven or _failure(state).kind is Kind.RATE
        attempts = ATTEMPTS if patient else FIRST_CALL_ATTEMPTS
        return state.attempt_number >= attempts or self.dead or self.stopped is not None

    async def _attempt(self, request: Request, body: dict[str, Any]) -> Reply:
        expected = request.likely_tokens() if self.model.tokens_per_minute else 0
        async with self.gate:
            self._check_running()
            await self._requests.take(1)
            await self._tokens.take(expected)
            reply = await self._paid(request, body)
            self.gate.succeeded()
        self.proven, self._failures = True, 0
        if reply.input_tokens is not None:
            self._tokens.correct(reply.input_tokens + (reply.output_tokens or 0) - expected)
        return reply

    async def _paid(self, request: Request, body: dict[str, Any]) -> Reply:
        if not self._budget:
            return await self._send(body)
        most = self.most_cost(request, body)
        await self._budget.hold(most)
        cost = 0.0
        try:
            reply = await self._send(body)
            cost = most if reply.cost_usd is None else reply.cost_usd
        except Failure as failure:
            cost = most if failure.kind in (Kind.TIMEOUT, Kind.BROKEN_OFF) else 0.0
            raise
        finally:
            self._budget.settle(most, cost)
        return reply

    async def _send(self, body: dict[str, Any]) -> Reply:
        self._check_running()
        started = time.monotonic()
        try:
            reply = await self.transport.send(body)
        except Failure as failure:
            if failure.status == 403 and failure.kind is Kind.KEY and self.proven:
                failure.kind = Kind.REJECTED  # the key works, so a firewall dislikes this post
            elif failure.kind is Kind.RATE:
                self.gate.pushed_back(started, min(failure.retry_after or 0, LONGEST_WAIT))
            elif failure.kind in RETRIED:
                self._failing_since = self._failing_since if self._failures else time.monotonic()
                self._failures += 1
                if failure.kind is Kind.TIMEOUT:
                    self.gate.pushed_back(started, 0)
            raise
        seconds = round(time.monotonic() - started, 4)
        return replace(self.model.priced(reply), seconds=seconds)

    def _check_running(self) -> None:
        if self.stopped:
            raise Failure(self.stopped.kind, str(self.stopped))


def _failure(state: tenacity.RetryCallState) -> Failure:
    failure = state.outcome.exception() if state.outcome else None
    assert isinstance(failure, Failure)
    return failure


def _wait(state: tenacity.RetryCallState) -> float:
    failure = _failure(state)
    if failure.retry_after is not None:
        return min(failure.retry_after, LONGEST_WAIT) + _jitter(state)
    return _long_wait(state) if failure.kind is Kind.RATE else _short_wait(state)


RETRY: dict[str, Any] = {
    "retry": tenacity.retry_if_exception(lambda error: getattr(error, "kind", None) in RETRIED),
    "wait": _wait,
    "reraise": True,
}
