"""The models that a client has been asked for, and the keys that their replies are cached under."""

import hashlib
from functools import lru_cache

from harness.llm.cache import Cache
from harness.llm.model import Model
from harness.llm.pricing import Pricing
from harness.llm.request import AMPLE_CAP, Request, canonical_json
from harness.llm.secrets import keyed_params
from harness.llm.transports import weights
from harness.runtime.errors import InputError

_DECODING = "constrained-1"
"""This names the way that the embedded model decodes. Change it whenever replies would change."""
# Requests share their instructions and examples, so each of those is encoded once.
_message_json = lru_cache(1000)(canonical_json)


class RegisteredModel:
    """One model at one endpoint. Users' caches depend on every byte that goes into its keys."""

    def __init__(self, model: Model, endpoint: str | None) -> None:
        """The `endpoint` of a local model is the hash of its weights, which replaces its name."""
        self.model, self.endpoint, self.pricing = model, endpoint, Pricing(model)
        self.has_cached_replies = False
        name = "local" if model.provider == "local" else model.model
        keyed = model.model_copy(update={"params": keyed_params(model.params)})
        settings = {
            setting: int(value) if isinstance(value, float) and value.is_integer() else value
            for setting, value in keyed.settings().items()
        }
        self._prefix = canonical_json([name, endpoint, settings])
        self._ample_prefix = canonical_json([name, endpoint, settings | {"max_tokens": AMPLE_CAP}])
        self.identity = hashlib.sha256(self._prefix.encode()).hexdigest()
        """This is the same for any two models whose replies are interchangeable."""

    def key(self, request: Request) -> str:
        schema = None if "response_format" in self.model.params else request.schema
        # The order of a schema's fields is the order in which a model writes them.
        fields = list(schema.get("properties", ())) if schema else []
        prefix = self._ample_prefix if request.ample_cap else self._prefix
        messages = ",".join(map(_message_json, request.messages))
        rest = f"[[{messages}],{canonical_json([schema, fields, request.sample])[1:]}"
        rest += "logprobs" if request.logprobs else ""
        return hashlib.sha256((prefix + rest).encode()).hexdigest()


class RegisteredLocalModel(RegisteredModel):
    """The embedded model. Its replies depend on how they are decoded, so its keys say that too."""

    def __init__(self, model: Model, endpoint: str | None, cache: Cache, offline: bool) -> None:
        super().__init__(model, endpoint)
        self._cache, self._offline = cache, offline

    def key(self, request: Request) -> str:
        """A reply that was cached before decoding was constrained is still used.

        One that looped or thought is asked for again, unless no call is allowed.
        """
        earlier_key = super().key(request)
        key = hashlib.sha256((_DECODING + earlier_key).encode()).hexdigest()
        earlier = self._cache.get(earlier_key)
        if earlier is None or self._cache.get(key):
            return key
        is_outdated = earlier.finish == "length" or earlier.reasoning
        return key if is_outdated and not self._offline else earlier_key


class ModelRegistry:
    def __init__(self, cache: Cache, *, offline: bool) -> None:
        self.cache, self._offline = cache, offline
        self._by_settings: dict[str, RegisteredModel] = {}
        # Holding each model keeps its id from being reused.
        self._by_id: dict[int, tuple[Model, RegisteredModel]] = {}

    def __getitem__(self, model: Model) -> RegisteredModel:
        """Equal models get the same entry."""
        if id(model) not in self._by_id:
            settings = model.model_dump_json()
            if settings not in self._by_settings:
                self._by_settings[settings] = self._register(model)
            self._by_id[id(model)] = model, self._by_settings[settings]
        return self._by_id[id(model)][1]

    def _register(self, model: Model) -> RegisteredModel:
        if model.provider != "local":
            return RegisteredModel(model, model.public().api_base)
        return RegisteredLocalModel(model, self._weights_hash(model), self.cache, self._offline)

    def _weights_hash(self, model: Model) -> str | None:
        """Cached replies say which weights they came from, so a replay need not fetch them."""
        local = weights.find(model.model, download=False)
        if local and not self._offline:
            return local.identity
        versions = set()
        for _, reply in self.cache.replies():
            if local and reply.endpoint == local.identity:
                return local.identity
            if reply.model == model.model:
                versions.add(reply.endpoint)
        if len(versions) == 1:
            return versions.pop()
        if local := local or weights.find(model.model, download=not self._offline):
            return local.identity
        if versions:
            raise InputError(
                f"The cache has replies from {len(versions)} versions of {model.model}. "
                "Run once without --offline, so that its weights are fetched."
            )
        return None
