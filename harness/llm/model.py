"""A model as the user names it: where it is, what to ask of it and what it costs."""

import os
import re
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    field_validator,
    model_validator,
)

from harness.llm.secrets import has_hidden_value, public_params, public_url
from harness.runtime.documents import Strict
from harness.runtime.fields import Many, distinct

DEFAULT_PARAMS = {"temperature": 0, "max_tokens": 4096}
CAPS = ("max_tokens", "max_completion_tokens")
"""The two names of the cap on a reply's tokens."""
OLLAMA_CONTEXT = 8192
_BARE_NAMES = {"openai": r"(ft:)?(gpt-|chatgpt|o\d)", "anthropic": r"claude"}
_MANAGED = {
    "api_key": "name the variable that holds it with `api_key_env`",
    "api_base": "give it beside `model`, not in `params`",
    "base_url": "give it as `api_base`, beside `model`",
    **dict.fromkeys(
        ("model", "messages", "stream", "n", "drop_params", "num_retries", "max_retries",
         "timeout", "fallbacks", "caching"),
        "the harness sets it",
    ),
}  # fmt: skip


class Price(Strict):
    """US dollars per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    """For input tokens that the provider reads from its prompt cache."""
    cache_write: NonNegativeFloat | None = None
    """For input tokens that the provider adds to its prompt cache."""


class Model(Strict):
    model: str = Field(min_length=1)
    """A LiteLLM model string, `direct/<name>` or `local/<repository or path>`."""
    label: str | None = None
    api_base: str | None = None
    api_key_env: str | None = None
    params: dict[str, JsonValue] = Field(default_factory=dict)
    """Sent with every request, over the defaults. A null leaves a default out."""
    grid: dict[str, Many[JsonValue]] = Field(default_factory=dict)
    """Parameters with several values to try. Each combination makes a system of its own."""
    price: Price | None = None
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"model": value} if isinstance(value, str) else value

    @field_validator("params")
    @classmethod
    def _not_managed(cls, params: dict[str, Any]) -> dict[str, Any]:
        if name := min(params.keys() & _MANAGED.keys(), default=""):
            raise ValueError(f"remove `{name}`: {_MANAGED[name]}")
        for name in CAPS:
            if (cap := params.get(name)) is not None and not (isinstance(cap, int) and cap > 0):
                raise ValueError(f"`{name}` is a whole number above 0, or null for no cap")
        for name in ("extra_body", "extra_headers"):
            if not isinstance(params.get(name, {}), dict):
                raise ValueError(f"`{name}` should hold `name: value` pairs")
        if not all(isinstance(value, str) for value in params.get("extra_headers", {}).values()):
            raise ValueError("each header is text: put quotes around numbers")
        if has_hidden_value(params):
            raise ValueError(
                "a value that might be a secret was saved as `hidden-...`. Give the real value in "
                "an experiment file"
            )
        return params

    @field_validator("grid")
    @classmethod
    def _valid_as_params(cls, grid: dict[str, tuple[Any, ...]]) -> dict[str, tuple[Any, ...]]:
        for name, values in grid.items():
            if not values:
                raise ValueError(f"list at least one value for `{name}`")
            for params in (cls._not_managed({name: value}) for value in values):
                if public_params(params) != params:
                    raise ValueError(
                        f"`{name}` might hold a secret, and a grid's values are shown in the names "
                        "of systems. Give it under `params`"
                    )
        return {name: distinct(values) for name, values in grid.items()}

    @model_validator(mode="after")
    def _given_once(self) -> Self:
        if name := min(self.grid.keys() & self.params.keys(), default=""):
            raise ValueError(f"`{name}` is under both `params` and `grid`. Remove one")
        return self

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("give the variable's name, in capitals, and never the key itself")
        return name

    @field_validator("api_base")
    @classmethod
    def _is_url(cls, url: str | None) -> str | None:
        return url and check_url(url)

    @property
    def name(self) -> str:
        return self.label or self.model

    @property
    def provider(self) -> str:
        """This is told from the name alone, because importing LiteLLM takes seconds."""
        if "/" in self.model:
            return self.model.partition("/")[0].replace("ollama_chat", "ollama")
        return next((p for p, start in _BARE_NAMES.items() if re.match(start, self.model)), "")

    @property
    def url(self) -> str | None:
        """Requests go here. None stands for the provider's own address."""
        return self.api_base or provider_url(self.provider)

    def settings(self) -> dict[str, Any]:
        """Return the parameters to send."""
        defaults: dict[str, Any] = dict(DEFAULT_PARAMS)
        if self.provider == "ollama":
            defaults["num_ctx"] = OLLAMA_CONTEXT
        if "max_completion_tokens" in self.params:
            del defaults["max_tokens"]
        return {k: v for k, v in (defaults | self.params).items() if v is not None}

    def with_params(self, params: dict[str, Any]) -> "Model":
        """Return one combination of the grid, as a model with no grid."""
        fields = self.model_dump(exclude_unset=True, exclude={"grid"})
        return Model.model_validate(fields | {"params": self.params | params})

    def public(self) -> "Model":
        """Return a copy without secrets, for saving. It cannot be called."""
        params = public_params(self.params)
        return self.model_copy(
            update={"params": params, "api_base": self.url and public_url(self.url)}
        )


def provider_url(provider: str) -> str | None:
    """Return the endpoint that the environment gives for a provider."""
    names = (f"{provider}_BASE_URL".upper(), f"{provider}_API_BASE".upper())
    return next(filter(None, map(os.environ.get, names)), None)


def check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a whole address, such as http://localhost:8000/v1")
    return url
