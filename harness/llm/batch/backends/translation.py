"""LiteLLM's translation of a request, so that a batch asks what a single call would ask."""

import json
from copy import deepcopy
from typing import Any

from harness.llm.failures import Failure, Kind
from harness.llm.transports.hosted import litellm

# These configure LiteLLM or the connection, and some are credentials, so no provider is sent them.
_UNSENT = {
    *litellm.types.utils.all_litellm_params,
    "extra_headers",
    "azure_ad_token",
    "organization",
}
_UNSENT -= {"api_version", "base_model", "allowed_openai_params"}  # the translation needs these


def encoded(provider: str, name: str, body: dict[str, Any], headers: dict[str, str]) -> bytes:
    """Return the request in the provider's format, and add what it needs to `headers`."""
    settings = deepcopy(
        {setting: value for setting, value in body.items() if setting not in _UNSENT}
    )
    config = litellm.utils.ProviderConfigManager.get_provider_chat_config(
        name, litellm.LlmProviders(provider)
    )
    try:
        parameters = litellm.get_optional_params(
            name, custom_llm_provider=provider, drop_params=False, **settings
        )
        for internal in ("stream", "json_mode"):
            parameters.pop(internal, None)
        request = config.transform_request(name, settings["messages"], parameters, {}, headers)
    except Exception as error:  # LiteLLM knows some of the settings that a model would reject
        raise Failure(Kind.REJECTED, str(error).partition(". To drop")[0]) from None
    request |= request.pop("extra_body", {})
    return json.dumps(request).encode()
