"""The models that a client has been asked for, each with its cache keys and its pricing."""

from dataclasses import dataclass

from harness.llm.cache import Cache
from harness.llm.cache_keys import CacheKeys
from harness.llm.model import Model
from harness.llm.pricing import Pricing
from harness.llm.transports import weights
from harness.runtime.errors import InputError


@dataclass(eq=False)
class RegisteredModel:
    model: Model
    keys: CacheKeys
    pricing: Pricing
    has_cached_replies: bool = False
    """If so, the model is known to take requests like these."""


class ModelRegistry:
    def __init__(self, cache: Cache, *, offline: bool) -> None:
        self._cache, self._offline = cache, offline
        self._by_settings: dict[str, RegisteredModel] = {}
        # Holding each model keeps its id from being reused.
        self._by_id: dict[int, tuple[Model, RegisteredModel]] = {}

    def __getitem__(self, model: Model) -> RegisteredModel:
        """Equal models get the same entry."""
        if id(model) not in self._by_id:
            settings = model.model_dump_json()
            if settings not in self._by_settings:
                keys = CacheKeys(model, self._endpoint(model))
                self._by_settings[settings] = RegisteredModel(model, keys, Pricing(model))
            self._by_id[id(model)] = model, self._by_settings[settings]
        return self._by_id[id(model)][1]

    def _endpoint(self, model: Model) -> str | None:
        if model.provider != "local":
            return model.public().api_base
        if local := weights.find(model.model, download=not self._offline):
            return local.identity
        # A colleague replaying an exported cache need not have the weights.
        replies = (reply for _, reply in self._cache.replies() if reply.model == model.model)
        versions = {reply.endpoint for reply in replies}
        if len(versions) > 1:
            raise InputError(
                f"The cache has replies from {len(versions)} versions of {model.model}. "
                "Run once without --offline, so that its weights are fetched."
            )
        return versions.pop() if versions else None
