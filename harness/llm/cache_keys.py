"""The key that a reply is stored under. Users' caches depend on every byte of this."""

import hashlib

from harness.llm.model import Model
from harness.llm.request import AMPLE_CAP, Request, canonical_json


class CacheKeys:
    """Makes the keys for one model at one endpoint."""

    def __init__(self, model: Model, endpoint: str | None) -> None:
        """The `endpoint` of a local model is the hash of its weights, which replaces its name."""
        self.endpoint = endpoint
        name = "local" if model.provider == "local" else model.model
        settings = {
            setting: int(value) if isinstance(value, float) and value.is_integer() else value
            for setting, value in model.public().settings().items()
        }
        self._prefix = canonical_json([name, endpoint, settings])
        self._ample_prefix = canonical_json([name, endpoint, settings | {"max_tokens": AMPLE_CAP}])
        self.identity = hashlib.sha256(self._prefix.encode()).hexdigest()
        """This is the same for any two models whose replies are interchangeable."""
        self._sends_schema = "response_format" not in model.params

    def __call__(self, request: Request) -> str:
        schema = request.schema if self._sends_schema else None
        # The order of a schema's fields is the order in which a model writes them.
        fields = list(schema.get("properties", ())) if schema else []
        prefix = self._ample_prefix if request.ample_cap else self._prefix
        rest = canonical_json([request.messages, schema, fields, request.sample])
        return hashlib.sha256((prefix + rest).encode()).hexdigest()
