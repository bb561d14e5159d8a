"""What to do about a failure. Single calls and batches follow this one policy."""

import random
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from harness.data.prediction import Reply
from harness.llm.failures import FATAL, LONGEST_WAIT, RETRIED, Failure, Kind
from harness.llm.model import CAPS
from harness.llm.model_registry import RegisteredModel
from harness.llm.request import Changes, Request
from harness.llm.request_repair import repair
from harness.llm.secrets import Redactor
from harness.llm.transports.base import api_key
from harness.runtime.progress import note

# A model that has never answered is stopped after failing on this many posts. One that has is
# given far more, because a resumed run begins with all the posts that are always rejected.
_FAILED_POSTS_AT_FIRST, _FAILED_POSTS_IN_A_ROW = 3, 1000
_RESTARTS = 3
_MOST_REPAIRS = 12  # Without a limit, a cap could be raised and lowered in turn for ever.

_FINISH_REASONS = {
    Kind.TOO_LONG: "too_long",
    Kind.FILTERED: "content_filter",
    Kind.CUT: "length",
    Kind.OFF_SCHEMA: "stop",
}
_EXPLANATIONS = {
    Kind.KEY: "its key or credentials were refused ({message}); check {variable}",
    Kind.MODEL: "the model was not found ({message}); check its name and endpoint",
    Kind.QUOTA: "the quota is spent ({message}); renew it and run again",
    Kind.BUDGET: "the budget is reached ({message}); raise --budget or lower `max_tokens`",
    Kind.BATCH: "a batch was not carried out ({message}); mend that and run again",
    Kind.UNREACHABLE: "the endpoint cannot be reached ({message}); check that it is up",
    Kind.UNAVAILABLE: "the endpoint is unavailable ({message}); run again later",
    Kind.REJECTED: "it rejects the request ({message}); check its parameters",
    Kind.BLOCKED: "the request was blocked ({message}); check any proxy, and {variable}",
    Kind.OVER_LIMIT: "the request exceeds the rate limit by itself ({message}); lower `max_tokens`",
    Kind.TIMEOUT: "it does not answer in time ({message}); raise --timeout",
    Kind.BROKEN_OFF: "its replies break off ({message}); run again later",
    Kind.RATE_LIMITED: "it keeps limiting the rate ({message}); run again later",
    Kind.TRANSIENT: "it keeps failing ({message}); run again later",
}


@dataclass(slots=True)
class Job:
    """A request on its way to a reply."""

    key: str
    request: Request
    changes: Changes = field(default_factory=dict)
    """How its settings differ from the request's own."""
    retries: int = 0
    repairs: int = 0
    refusals: int = 0
    """How often it has been refused for the rate limit."""
    first_failed: float | None = None


class Remedy(Enum):
    RESEND = auto()  # at once, because the request has been repaired
    RETRY = auto()  # later, as it is
    FAIL = auto()  # the post has no reply in this run


class FailurePolicy:
    """It decides for one model, and remembers what that model's failures have shown."""

    def __init__(self, registered: RegisteredModel, key_variable: str, attempts: int) -> None:
        """`attempts` is how often a request is sent while its failures may be transient."""
        model, variables = registered.model, key_variable.split(" or ")
        self.registered, self.name = registered, model.name
        self.redactor = Redactor(api_key(model), variables, model.url, model.params)
        self._key_variable, self._attempts = key_variable, attempts
        self.has_answered = False
        self.stopped: Failure | None = None
        self._model_changes: dict[bool, Changes] = {False: {}, True: {}}
        """The changes for every request, without and with the ample token cap."""
        self._accepted: set[str] = set()
        """The settings that the model has taken unchanged, and so cannot reject for every post."""
        self._failed_posts = self._restarts = 0

    def body(self, job: Job) -> dict[str, Any]:
        """Return what to send for a job, without the settings that the model is known to reject."""
        job.changes = self._model_changes[job.request.ample_cap] | job.changes
        return job.request.body(job.changes)

    def answered(self, changes: Changes) -> None:
        self.has_answered, self._failed_posts = True, 0
        self._accepted |= {"temperature", "response_format", *CAPS} - changes.keys()

    def decide(self, job: Job, failure: Failure) -> Reply | Remedy:
        """Return a reply if the failure is the model's own answer to the post."""
        if self._repair(job, failure):
            return Remedy.RESEND
        if finish := _FINISH_REASONS.get(failure.kind):
            text = failure.generation if failure.kind is Kind.OFF_SCHEMA else ""
            return Reply(text=text, finish=finish, input_tokens=0, output_tokens=0, cost_usd=0)
        if failure.kind in RETRIED and not self.stopped:
            job.retries += 1
            if job.retries < self._attempts:
                return Remedy.RETRY
        self._failed_posts += 1
        known_to_work = self.has_answered or self.registered.has_cached_replies
        allowed = _FAILED_POSTS_IN_A_ROW if known_to_work else _FAILED_POSTS_AT_FIRST
        if failure.kind in FATAL or self._failed_posts >= allowed:
            self.stop(failure)
        return Remedy.FAIL

    def stop(self, failure: Failure) -> None:
        """Send nothing more to this model."""
        if not self.stopped:
            self.stopped = failure
            note(f"{self.name} stopped: {self.explain(failure)}.")

    def restart(self) -> None:
        """Undo a stop that may have been the fault of the first few posts, and not the model's."""
        may_be_the_posts = (Kind.REJECTED, Kind.BLOCKED, Kind.OVER_LIMIT, Kind.TRANSIENT)
        if self.stopped and self.stopped.kind in may_be_the_posts and not self.has_answered:
            self._restarts += 1
            if self._restarts <= _RESTARTS:
                self.stopped, self._failed_posts = None, 0

    def quote(self, failure: Failure) -> str:
        """Return the failure's message on one short line, without credentials."""
        return " ".join(self.redactor.message(str(failure)).split())[:240].rstrip(".")

    def explain(self, failure: Failure) -> str:
        explanation = _EXPLANATIONS[failure.kind]
        return explanation.format(message=self.quote(failure), variable=self._key_variable)

    def _repair(self, job: Job, failure: Failure) -> bool:
        """Change the job. Later jobs change too, but only if this post cannot be the cause."""
        fix = repair(failure, job.request.settings(job.changes), job.changes)
        if not fix or job.repairs >= _MOST_REPAIRS:
            return False
        job.changes = job.changes | fix.changes
        job.repairs += 1
        ample_cap = job.request.ample_cap
        accepted = self._accepted - set(CAPS) if ample_cap else self._accepted
        if fix.for_any_post and accepted.isdisjoint(fix.changes):
            self._model_changes[ample_cap] |= fix.changes
        return True


def backoff(failures: int, failure: Failure) -> float:
    """Return how many seconds to wait before trying again, after this many failures."""
    if failure.retry_after is not None:
        return min(failure.retry_after, LONGEST_WAIT) + random.uniform(0, 0.25)
    longest = 30 if failure.kind is Kind.RATE_LIMITED else 4
    return min(longest, 0.125 * 2.0 ** min(failures, 8)) * random.uniform(0.5, 1)
