"""Every provider that LiteLLM knows, with its retries and its network side effects turned off."""

import inspect
import logging
import os
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from typing import Any

from harness.llm.failures import Failure, Kind, from_response
from harness.llm.model import Model, provider_url
from harness.llm.secrets import public_url
from harness.llm.transports.base import (
    CONNECT_SECONDS,
    Response,
    api_key,
    read_completion,
    read_response,
)
from harness.runtime.errors import InputError
from harness.runtime.memory import gc_paused

# Otherwise the import fetches a price list, and loads any .env file that it finds.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
with gc_paused():
    import httpx
    import litellm as litellm
    from litellm.litellm_core_utils.litellm_logging import Logging
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

litellm.suppress_debug_info = True
logging.getLogger("LiteLLM").setLevel(logging.CRITICAL + 1)  # it logs what servers echo
warnings.filterwarnings("ignore", "Items? .* `ReadOnly` qualifier")

_NO_KEY = "not-needed"  # for self-hosted servers; the OpenAI client refuses to start without one
_TAKE_A_HANDLER = (
    "anthropic", "bedrock", "deepseek", "fireworks_ai", "gemini", "groq", "hosted_vllm", "mistral",
    "ollama_chat", "openrouter", "together_ai", "xai",
)  # fmt: skip
_CLOUD_CREDENTIALS = {
    "bedrock": "AWS_ACCESS_KEY_ID or AWS_SESSION_TOKEN or AWS_BEARER_TOKEN_BEDROCK",
    "vertex_ai": "GOOGLE_APPLICATION_CREDENTIALS",
}
# LiteLLM's wrapper caches, prices and logs each call, which doubles its processor time, and hands
# the posts to any callback that other code has registered.
_complete = inspect.unwrap(litellm.main.acompletion)
_responses: ContextVar[list[httpx.Response]] = ContextVar("responses")
"""The HTTP responses of the current call, on the routes that use `_http_handler`."""


class Hosted:
    def __init__(self, model: Model, timeout: float) -> None:
        # This warning quotes a reply. It is filtered here because callers may reset the filters.
        warnings.filterwarnings("ignore", "Pydantic serializer warnings")
        route, provider = _route(model)
        if not model.provider and not model.url and provider_url(provider):
            raise InputError(f"Write {model.model} as {provider}/{model.model}.")
        self._seconds = timeout
        self._place = public_url(model.url) if model.url else provider
        self._options: dict[str, Any] = {
            "model": route,
            "api_base": model.url,
            "api_key": api_key(model),
            "timeout": httpx.Timeout(timeout, connect=CONNECT_SECONDS),
            "max_retries": 0,
            "drop_params": False,
            "no-log": True,
        }
        # Only a missing API key is certain trouble: clouds have other ways to sign in.
        unset = litellm.validate_environment(route)["missing_keys"]
        unset = [name for name in unset if name.endswith("API_KEY") and provider != "azure"]
        usual_variable = _CLOUD_CREDENTIALS.get(provider, f"{provider.upper()}_API_KEY")
        self.key_variable = model.api_key_env or " or ".join(unset) or usual_variable
        if unset and not self._options["api_key"]:
            if not model.url:
                raise InputError(f"{model.name} needs a key: set {self.key_variable}.")
            self._options["api_key"] = _NO_KEY
        self._provider = provider

    async def send(self, body: dict[str, Any]) -> Response:
        handler = _http_handler()
        client = {"client": handler} if self._provider in _TAKE_A_HANDLER else {}
        if self._provider == "ollama_chat":
            # Newer servers then refuse a long prompt instead of cutting it.
            whole = {"truncate": False, "shift": False}
            body = body | {"extra_body": whole | body.get("extra_body", {})}
        log = _SilentLog(self._options["model"], [], False, "acompletion", datetime.now(), "", "")
        responses: list[httpx.Response] = []
        _responses.set(responses)
        try:
            completion = await _complete(**body, **self._options, **client, litellm_logging_obj=log)
        except Exception as error:  # LiteLLM's exceptions share no base class
            if not (responses and responses[-1].is_success):
                raise self._failure(error) from None
            # LiteLLM cannot read some valid replies, such as one whose content is a list of parts.
            return read_response(200, responses[-1].text, responses[-1].headers)
        if responses and not responses[-1].is_success:  # LiteLLM made up a reply for an error
            raise from_response(responses[-1].status_code, responses[-1].text)
        headers = (
            responses[-1].headers if responses else getattr(completion, "_response_headers", {})
        )
        return read_completion(_plain(completion)), headers or {}

    async def close(self) -> None:
        """LiteLLM keeps its connections for the life of the process."""

    def _failure(self, error: BaseException) -> Failure:
        """Judge by what the server sent, because LiteLLM's own classes blur it."""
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
        message = str(error).partition("\nTraceback")[0]
        if isinstance(error, litellm.AuthenticationError) or "credentials" in message.lower():
            return Failure(Kind.KEY, message)
        if isinstance(error, litellm.UnsupportedParamsError):
            return Failure(Kind.REJECTED, message.partition(". To drop")[0])
        return Failure(Kind.BROKEN_OFF, message)


class _SilentLog(Logging):  # type: ignore[misc]
    """LiteLLM needs a log for each call. This one passes nothing on."""

    def pre_call(self, *_: Any, **__: Any) -> None: ...

    def post_call(self, *_: Any, **__: Any) -> None: ...


@cache
def _http_handler() -> Any:
    """The client follows no redirect, which would take posts and keys somewhere unnamed."""
    handler = AsyncHTTPHandler()
    handler.client.follow_redirects = False
    handler.client.event_hooks["response"].append(_remember)
    litellm.aclient_session = handler.client  # which the routes through OpenAI's library use
    return handler


async def _remember(response: httpx.Response) -> None:
    await response.aread()
    _responses.get([]).append(response)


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
    """Return the response as a mapping, with the finish reason and refusal that LiteLLM moved."""
    plain: dict[str, Any] = response.model_dump(warnings=False)
    for choice in plain["choices"]:
        native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
        if choice["finish_reason"] == "stop" and native:
            choice["finish_reason"] = native.lower()
        elif choice["finish_reason"] == "stop" and not plain["usage"]["prompt_tokens"]:
            choice["finish_reason"] = None  # LiteLLM also says `stop` if the server said nothing
        choice["message"] |= choice["message"].get("provider_specific_fields") or {}
    return plain


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
