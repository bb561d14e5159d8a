"""`local/...`: llama.cpp inside this process."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from harness.data.prediction import Reply
from harness.llm.model import CAPS, Model
from harness.llm.transports import llama_cpp, weights
from harness.llm.transports.base import Response, read_completion
from harness.llm.transports.constraints import MAX_ITEMS, Constraints
from harness.runtime.errors import InputError
from harness.runtime.extras import require

CONTEXT_TOKENS = 8192
_MOST_SLOTS = 16
_THINKING_TOKENS = 1024
_FIRST_THOUGHT = "\nOkay"  # without a start, SmolLM3 skips its thinking under any system message
# Greedy decoding that has repeated a phrase six times, or a passage three, will never stop.
_LOOP = re.compile(r"(.{8,79}?)\1{5}|(.{80,4000}?)\2{2}", re.DOTALL)
_LOOP_CHECK_EVERY = 8


class Local:
    """By default requests go one at a time, so that no reply depends on another request."""

    key_variable = ""

    def __init__(self, model: Model, identity: str | None) -> None:
        """`identity` is the hash of the weights that the replies will be cached under."""
        require("local", model.model)
        local = weights.find(model.model)
        assert local
        if identity not in (None, local.identity):
            raise InputError(
                f"The cached replies of {model.model} came from other weights than those just "
                "fetched. Run again to ask the new weights, or pass --offline to replay them."
            )
        self._weights = local
        self._context = _count(model, "n_ctx", CONTEXT_TOKENS)
        self._max_items = _count(model, "max_items", MAX_ITEMS)
        self._has_users_format = "response_format" in model.params
        self._slots = slots(model)
        self._threads = ThreadPoolExecutor(self._slots)
        self._engine: llama_cpp.Engine | None = None
        self._closing = False

    async def send(self, body: dict[str, Any]) -> Response:
        return await asyncio.wrap_future(self._threads.submit(self._generate, body)), {}

    async def close(self) -> None:
        self._closing = True
        await asyncio.to_thread(self._unload)

    def _unload(self) -> None:
        self._threads.shutdown()
        self._engine = None

    def _generate(self, body: dict[str, Any]) -> Reply:
        self._engine = llama_cpp.load(self._weights.path, self._context, self._slots)
        body, constraints = _with_defaults(body), None
        if "response_format" in body and not self._has_users_format:
            constraints = Constraints(
                body["response_format"]["json_schema"]["schema"], self._max_items
            )
            schema = {"name": "answer", "schema": constraints.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        draft = _Draft(body, constraints)
        while draft.needs_continuing and not self._closing:
            self._engine.stream(draft.next_request(), lambda c: draft.add(c) or self._closing)
        reply = read_completion(draft.completion())
        return replace(reply, cost_usd=0.0, served=self._weights.identity[:19])


def slots(model: Model) -> int:
    """How many requests the model answers at once."""
    if (count := _count(model, "n_parallel", 1)) > _MOST_SLOTS:
        raise InputError(f"`n_parallel` of {model.name} should be at most {_MOST_SLOTS}.")
    return count


def _count(model: Model, name: str, default: int) -> int:
    value = model.params.get(name) or default
    if not isinstance(value, int) or value < 1:
        raise InputError(f"`{name}` of {model.name} should be a whole number above 0.")
    return value


def _with_defaults(body: dict[str, Any]) -> dict[str, Any]:
    # llama.cpp would read `<|im_end|>` in a post as the end of the turn.
    messages = [
        message | {"content": message["content"].replace("<|", "<\u200b|")}
        for message in body["messages"]
    ]
    template = {"enable_thinking": False} | body.get("chat_template_kwargs", {})
    defaults = {"thinking_budget_tokens": _THINKING_TOKENS} if template["enable_thinking"] else {}
    return defaults | body | {"messages": messages, "chat_template_kwargs": template}


class _Draft:
    """A reply as it is written. The model continues it from any text that constraints put in."""

    def __init__(self, body: dict[str, Any], constraints: Constraints | None) -> None:
        self._body, self._constraints = body, constraints
        thinks = body["chat_template_kwargs"]["enable_thinking"]
        self._text = constraints.opening if constraints and not thinks else ""
        self._thoughts, self._first_thought = "", _FIRST_THOUGHT if thinks else ""
        self._finish = "abort"
        self._logprobs: list[dict[str, Any]] = []
        self._prompt_tokens = self._written_tokens = self._earlier_tokens = 0
        self._error: dict[str, Any] | None = None
        self.needs_continuing = True

    def next_request(self) -> dict[str, Any]:
        self.needs_continuing, self._earlier_tokens = False, self._written_tokens
        if not (self._text or self._first_thought):
            return self._body
        # These line breaks are the ones that a thinking model writes when it does not think.
        thoughts = self._first_thought + self._thoughts or "\n\n"
        text = self._text and "\n" + self._text
        begun = {"role": "assistant", "reasoning_content": thoughts, "content": text}
        caps = {c: max(1, self._body[c] - self._written_tokens) for c in CAPS if c in self._body}
        return self._body | caps | {"messages": [*self._body["messages"], begun]}

    def add(self, chunk: dict[str, Any]) -> bool:
        """Take in a streamed chunk, and return True if generation should stop."""
        if "error" in chunk:
            self._error = chunk
            return True
        if timings := chunk.get("timings"):
            self._prompt_tokens = self._prompt_tokens or timings["cache_n"] + timings["prompt_n"]
            self._written_tokens = self._earlier_tokens + timings["predicted_n"]
        for choice in chunk["choices"]:
            self._finish = choice["finish_reason"] or self._finish
            self._logprobs += (choice.get("logprobs") or {}).get("content") or []
            self._text += choice["delta"].get("content") or ""
            self._thoughts += choice["delta"].get("reasoning_content") or ""
        return self._end_repeating_list(self._constraints) if self._constraints else self._loops()

    def completion(self) -> dict[str, Any]:
        thoughts = self._thoughts and (self._first_thought + self._thoughts).strip()
        message = {"content": self._text, "reasoning_content": thoughts}
        usage = {"prompt_tokens": self._prompt_tokens, "completion_tokens": self._written_tokens}
        choice: dict[str, Any] = {"message": message, "finish_reason": self._finish}
        choice["logprobs"] = {"content": self._logprobs}
        return self._error or {"choices": [choice], "usage": usage}

    def _end_repeating_list(self, constraints: Constraints) -> bool:
        if not (ended := constraints.ended_before_repeat(self._text)):
            return False
        self._text, self.needs_continuing = ended, not ended.endswith("}")
        self._finish = "abort" if self.needs_continuing else "stop"
        return True

    def _loops(self) -> bool:
        """Nothing bounds a reply without a schema, so a loop ends as it would at the token cap."""
        due = self._finish == "abort" and self._written_tokens % _LOOP_CHECK_EVERY == 0
        if due and _LOOP.match((self._text or self._thoughts)[::-1]):
            self._finish = "length"
            return True
        return False
