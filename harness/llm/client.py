"""The client that systems call. It answers from the cache, and gives the rest to a completer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace

from harness.data.prediction import Call, Reply
from harness.llm.cache import Cache
from harness.llm.completer import Completer
from harness.llm.failures import Kind
from harness.llm.ledger import Ledger
from harness.llm.live.completer import LiveCompleter
from harness.llm.model import Model
from harness.llm.model_registry import ModelRegistry
from harness.llm.prompt_caching import mark_shared_prefixes
from harness.llm.request import AMPLE_CAP, Request
from harness.llm.truncation import cut_while_thinking
from harness.runtime.config import RuntimeConfig

_CACHED = Call()


class Client(AbstractContextManager["Client"]):
    """Use it as a context manager: leaving it cancels whatever is still in flight."""

    plans_for_differing_replies = True
    """Whether a dry run counts the calls that are needed only if unknown replies disagree."""

    def __init__(self, cache: Cache, config: RuntimeConfig) -> None:
        self.cache, self.ledger = cache, Ledger(config.budget)
        self.models = ModelRegistry(cache, offline=config.offline)
        self._config = config
        completer = Completer if config.offline else LiveCompleter
        self._completer = completer(self.models, self.ledger, config)
        self._looked_up: dict[str, Reply] = {}
        """The cached replies that `start` found, until `complete` hands them over."""

    def __exit__(self, *_: object) -> None:
        with closing(self.ledger):
            self._completer.close()

    def key(self, request: Request) -> str:
        return self.models[request.model].key(request)

    def check(self, requests: Iterable[Request]) -> None:
        """Raise if a model that these requests would call lacks a key, a price or an extra."""
        for request in requests:
            if not self.cache.get(self.key(request)):
                self._completer.check(request)

    def start(self, requests: Sequence[Request]) -> None:
        """Begin on requests without waiting. Every model is checked before any is called."""
        self._completer.start(self._uncached({self.key(request): request for request in requests}))

    def complete(self, requests: Sequence[Request]) -> list[Call]:
        """Return a call for each request, in order. Identical requests are sent once.

        A model that the default token cap cut off while it was thinking is asked once more.
        """
        calls = self._complete_once(requests)
        cut = [
            place
            for place, call in enumerate(calls)
            if call.reply and cut_while_thinking(requests[place], call.reply)
        ]
        roomier = [replace(requests[place], ample_cap=True) for place in cut]
        for place, call in zip(cut, self._complete_once(roomier), strict=True):
            reply = call.reply
            if reply:
                reply = replace(reply, changed={"max_tokens": AMPLE_CAP} | reply.changed)
            calls[place] = replace(call, reply=reply, cut_short=calls[place])
        return calls

    def use_batches(self, models: Iterable[Model], owner: str) -> Callable[[], bool]:
        """From now on, gather requests into batches, and take up these models' open batches.

        `complete` then waits for nothing. The function that is returned submits what has been
        gathered and waits for it, and says whether there was anything to wait for.
        """
        from harness.llm.batch.completer import BatchCompleter

        self._completer.close()
        self._completer = batches = BatchCompleter(self.models, self.ledger, self._config, owner)
        for model in models:
            batches.batches_of(model)
        return batches.run_round

    @property
    def stop_reasons(self) -> set[Kind]:
        """The kinds of failure that have stopped models."""
        return {policy.stopped.kind for policy in self._completer.policies if policy.stopped}

    @property
    def out_of_money(self) -> bool:
        return Kind.BUDGET in self.stop_reasons

    def restart_models(self) -> None:
        """Give another chance to the models that were stopped on their very first posts."""
        for policy in self._completer.policies:
            policy.restart()

    def _uncached(self, requests: Mapping[str, Request]) -> dict[str, Request]:
        missing = {}
        for key, request in requests.items():
            if key in self._looked_up:
                continue
            if not self._completer.started(key) and (reply := self.cache.get(key)):
                self._looked_up[key] = reply
                self.models[request.model].has_cached_replies = True
            else:
                missing[key] = request
        return mark_shared_prefixes(missing)

    def _complete_once(self, requests: Sequence[Request]) -> list[Call]:
        keys = list(map(self.key, requests))
        distinct = dict(zip(keys, requests, strict=True))
        missing = self._uncached(distinct)
        completed = self._completer.complete(missing) if missing else {}
        cached = {key: self._looked_up.pop(key) for key in distinct if key not in missing}
        calls, seen = [], set()
        for key, request in zip(keys, requests, strict=True):
            call = completed.get(key, _CACHED)
            reply = call.reply or cached.get(key)
            calls.append(
                Call(
                    key=key,
                    messages=request.messages,
                    reply=reply and self.models[request.model].pricing.repriced(reply),
                    sent=call.sent and key not in seen,
                    error=call.error,
                    placeholder=call.placeholder,
                )
            )
            seen.add(key)
        return calls
