"""One question to one model, and the key that its answer is stored under."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from harness.data.prediction import Message
from harness.llm.model import Model

_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


@dataclass(frozen=True, slots=True)
class Request:
    model: Model
    messages: tuple[Message, ...]
    schema: dict[str, Any] | None = None
    sample: int = 0
    """Tells deliberate resamples of one prompt apart."""

    def body(self) -> dict[str, Any]:
        """In the OpenAI chat format, which every transport takes."""
        body: dict[str, Any] = {"messages": [message._asdict() for message in self.messages]}
        if self.schema and "response_format" not in self.model.params:
            schema = {"name": "answer", "strict": True, "schema": self.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body | self.model.settings()

    def likely_tokens(self) -> int:
        """An estimate of the input, with no tokenizer."""
        return self._size() // _CHARACTERS_PER_TOKEN + _TOKENS_PER_MESSAGE * len(self.messages)

    def most_tokens(self) -> int:
        """A bound on the input: no token is shorter than a byte."""
        return self._size() + 8 * _TOKENS_PER_MESSAGE * (len(self.messages) + 1)

    def _size(self) -> int:
        schema = len(_canonical(self.schema)) if self.schema else 0
        return schema + sum(len(m.content.encode(errors="replace")) for m in self.messages)


class Keys:
    """Cache keys for one model at one endpoint. Users' caches depend on every byte of this."""

    def __init__(self, model: Model, endpoint: str | None) -> None:
        self.endpoint = endpoint
        name = "local" if model.provider == "local" else model.model  # the weights say the rest
        settings = model.public().settings()
        settings = {
            k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in settings.items()
        }
        self._start = _canonical([name, endpoint, settings])
        self.identity = hashlib.sha256(self._start.encode()).hexdigest()
        self._left_out = "response_format" in model.params

    def __call__(self, request: Request) -> str:
        schema = None if self._left_out else request.schema
        # The order of a schema's fields is the order in which a model writes them.
        fields = list(schema.get("properties", ())) if schema else []
        rest = _canonical([request.messages, schema, fields, request.sample])
        return hashlib.sha256((self._start + rest).encode()).hexdigest()
