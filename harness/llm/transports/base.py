"""What a transport is, and the response format that they all share."""

import json
import os
from typing import Any, Protocol

from harness.data.prediction import Reply
from harness.llm.failures import Failure, Kind, from_response
from harness.llm.model import Model, Price
from harness.runtime.errors import InputError

CONNECT_SECONDS = 3
_FINISHES = dict.fromkeys(("max_tokens", "model_length", "model_context_window_exceeded"), "length")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


class Transport(Protocol):
    price: Price | None
    key_variable: str

    async def send(self, body: dict[str, Any]) -> Reply:
        """Send once. Raises `Failure` if no reply arrives."""

    async def close(self) -> None: ...


def api_key(model: Model) -> str | None:
    """The key in the variable that the user named for this model, if they named one."""
    if not model.api_key_env:
        return None
    if key := os.environ.get(model.api_key_env, "").strip():
        return key
    raise InputError(f"{model.name} needs a key: set {model.api_key_env}.")


def read_completion(response: Any) -> Reply:
    """A reply from a chat completion in the OpenAI format."""
    try:
        choice = response["choices"][0]
        message, usage = choice["message"], response.get("usage") or {}
        finish = choice.get("finish_reason") or "stop"
        if finish in _BROKEN_OFF or choice.get("error"):
            raise Failure(Kind.BROKEN_OFF, str(choice.get("error") or finish))
        content, reasoning = (
            message.get("content"),
            message.get("reasoning_content") or message.get("reasoning"),
        )
        if content is None and not (choice.get("finish_reason") or message.get("refusal")):
            raise Failure(Kind.BROKEN_OFF, "no content, and no reason why")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        counted = bool(usage.get("prompt_tokens"))  # a zero is a server that did not count
        return Reply(
            text=_well_formed(content or message.get("refusal") or ""),
            finish="content_filter" if message.get("refusal") else _FINISHES.get(finish, finish),
            reasoning=_well_formed(reasoning) if isinstance(reasoning, str) else None,
            served=_well_formed(response.get("model") or "") or None,
            input_tokens=usage["prompt_tokens"] if counted else None,
            output_tokens=usage.get("completion_tokens") if counted else None,
        )
    except (LookupError, TypeError, AttributeError, ValueError):
        raise from_response(200, json.dumps(response, default=str)) from None


def _well_formed(text: str) -> str:
    """A reply cut inside an emoji can end in half a surrogate pair, which no file can hold."""
    return text.encode(errors="replace").decode()
