"""Asking a provider to cache the part of a prompt that many requests share.

OpenAI, Gemini and DeepSeek do this unasked. Claude does it only for a prefix that is marked, and
charges a quarter more for the first use, so a prefix is marked only if other requests share it.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from harness.data.prediction import Message
from harness.llm.model import Model
from harness.llm.request import Request

_Prefix = tuple[Message, ...]
_SERVING_CLAUDE = ("bedrock", "vertex_ai", "openrouter")


def mark_shared_prefixes(requests: Mapping[str, Request]) -> dict[str, Request]:
    """Return the same requests, with each one for Claude marked where caching saves the most."""
    markable = {key: request for key, request in requests.items() if _takes_marks(request.model)}
    uses = Counter(
        (request.model.model, prefix)
        for request in markable.values()
        for prefix in _prefixes(request)
    )
    for key, request in markable.items():
        savings = {
            len(prefix): (uses[request.model.model, prefix] - 1) * _characters(prefix)
            for prefix in _prefixes(request)
        }
        if any(savings.values()):
            markable[key] = replace(request, shared_messages=max(savings, key=savings.__getitem__))
    return {**requests, **markable}


def _takes_marks(model: Model) -> bool:
    provider = model.provider
    return provider == "anthropic" or (provider in _SERVING_CLAUDE and "claude" in model.model)


def _prefixes(request: Request) -> list[_Prefix]:
    """An empty message cannot carry a mark."""
    messages = request.messages
    return [messages[:end] for end in range(1, len(messages)) if messages[end - 1].content]


def _characters(prefix: _Prefix) -> int:
    return sum(len(message.content) for message in prefix)
