"""Every provider that LiteLLM knows, with its retries and its network side effects turned off."""

import logging
import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from harness.data.prediction import Reply
from harness.llm.failures import Failure, Kind, from_response
from harness.llm.model import Model, Price, provider_url
from harness.llm.secrets import public_url
from harness.llm.transports.base import CONNECT_SECONDS, api_key, read_completion
from harness.runtime.errors import InputError
from harness.runtime.memory import bulk

# Otherwise the import fetches a price list, and loads any .env file that it finds.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
with bulk():
    import httpx
    import litellm as litellm
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

litellm.suppress_debug_info = True
logging.getLogger("LiteLLM").setLevel(logging.CRITICAL + 1)  # it logs what servers echo
warnings.filterwarnings("ignore", "Pydantic serializer warnings|Items? .* `ReadOnly` qualifier")

_NO_KEY = "not-needed"  # for self-hosted servers; the OpenAI client refuses to start without one
_TAKE_A_HANDLER = ("anthropic", "gemini", "ollama_chat")


class Hosted:
    def __init__(self, model: Model, timeout: float) -> None:
        route, provider = _route(model)
        if not model.provider and not model.url and provider_url(provider):
            raise InputError(f"Write {model.model} as {provider}/{model.model}.")
        self.price = known_price(model)
        self._seconds = timeout
        self._place = public_url(model.url) if model.url else provider
        self._options: dict[str, Any] = {
            "model": route,
            "api_base": model.url,
            "api_key": api_key(model),
            "timeout": httpx.Timeout(timeout, connect=CONNECT_SECONDS),
            "max_retries": 0,
            "drop_params": False,
            "no-log": True,  # posts must not reach callbacks that other code gave LiteLLM
        }
        if not self.price:  # or LiteLLM searches for a price on every call, which is slow
            self._options |= {"input_cost_per_token": 0.0, "output_cost_per_token": 0.0}
        # Only a missing API key is certain trouble: clouds have other ways to sign in.
        unset = litellm.validate_environment(route)["missing_keys"]
        unset = [name for name in unset if name.endswith("API_KEY") and provider != "azure"]
        self.key_variable = model.api_key_env or " or ".join(unset) or f"{provider.upper()}_API_KEY"
        if unset and not self._options["api_key"]:
            if not model.url:
                raise InputError(f"{model.name} needs a key: set {self.key_variable}.")
            self._options["api_key"] = _NO_KEY
        self._provider = provider

    async def send(self, body: dict[str, Any]) -> Reply:
        http = http_handler()
        own = {"client": http} if self._provider in _TAKE_A_HANDLER else {}
        if (
            self._provider == "ollama_chat"
        ):  # newer servers then refuse a long prompt instead of cutting it
            whole = {"truncate": False, "shift": False}
            body = body | {"extra_body": whole | body.get("extra_body", {})}
        try:
            response = await litellm.acompletion(**body, **self._options, **own)
        except Exception as error:  # LiteLLM's exceptions share no base class
            raise self._failure(error) from None
        reply = read_completion(_plain(response))
        known = self.price and reply.input_tokens is not None
        cost = response._hidden_params.get("response_cost") if known else None
        return replace(reply, cost_usd=cost or None)

    async def close(self) -> None:
        """LiteLLM keeps its connections for the life of the process."""

    def _failure(self, error: BaseException) -> Failure:
        """Judge by what the server sent: LiteLLM's own classes blur it."""
        causes = list(_causes(error))
        names = {type(cause).__name__ for cause in causes}
        for cause in causes:
            if "HTTPStatusError" in type(cause).__name__:
                sent = cause.response  # type: ignore[attr-defined]
                return from_response(sent.status_code, sent.text, sent.headers)
        if names & {"ConnectError", "ConnectTimeout", "ConnectionTimeoutError"}:
            return Failure(Kind.UNREACHABLE, f"no connection to {self._place}")
        if isinstance(error, litellm.Timeout) or "APITimeoutError" in names:
            return Failure(Kind.TIMEOUT, f"nothing for {self._seconds:g} s")
        said = str(error).partition("\nTraceback")[0]
        if isinstance(error, litellm.AuthenticationError):
            return Failure(Kind.KEY, said)
        if isinstance(error, litellm.UnsupportedParamsError):
            return Failure(Kind.REJECTED, said.partition(". To drop")[0])
        return from_response(200, said)


@cache
def http_handler() -> Any:
    """A client that follows no redirect, which would take posts and keys somewhere unnamed."""
    handler = AsyncHTTPHandler()
    handler.client.follow_redirects = False
    litellm.aclient_session = handler.client  # which the routes through OpenAI's library use
    return handler


def known_price(model: Model, *, batch: bool = False) -> Price | None:
    """From the list that ships with LiteLLM. A zero there means that it does not know."""
    route, provider = _route(model)
    kinds = [f"{side}_cost_per_token{'_batches' * batch}" for side in ("input", "output")]
    for name in (route, route.removeprefix(f"{provider}/")):
        entry = litellm.model_cost.get(name, {})
        per_token = [entry.get(kind, 0) for kind in kinds]
        if per_token[0] and entry["litellm_provider"].startswith(provider):
            return Price(input=per_token[0] * 1e6, output=per_token[1] * 1e6)
    return None


def _route(model: Model) -> tuple[str, str]:
    route = model.model
    if route.startswith("ollama/"):  # that route drops finish reasons and takes errors for replies
        route = route.replace("ollama/", "ollama_chat/", 1)
    try:
        return route, litellm.get_llm_provider(route)[1]
    except litellm.BadRequestError:
        raise InputError(
            f"LiteLLM knows no provider for {model.model!r}. Write it as provider/name, such as "
            "openai/gpt-4o-mini, or as direct/name with --api-base."
        ) from None


def _plain(response: Any) -> dict[str, Any]:
    """The response as a mapping, with the finish reason and refusal that LiteLLM tucks away."""
    plain: dict[str, Any] = response.model_dump(warnings=False)
    for choice in plain["choices"]:
        native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
        if choice["finish_reason"] == "stop" and native:
            choice["finish_reason"] = native.lower()
        elif choice["finish_reason"] == "stop" and not plain["usage"]["prompt_tokens"]:
            choice["finish_reason"] = None  # LiteLLM also says `stop` when the server said nothing
        choice["message"] |= choice["message"].get("provider_specific_fields") or {}
    return plain


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
