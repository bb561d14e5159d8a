"""Azure OpenAI's batch API, which is OpenAI's at another path and with other ways to sign in."""

import os
import re
import time
from collections.abc import Mapping

import httpx

from harness.llm.batch.backends.endpoint import Endpoint, Resource
from harness.llm.batch.backends.openai import OpenAIBatches
from harness.llm.failures import Failure, Kind
from harness.llm.model import Model
from harness.llm.transports.base import api_key
from harness.llm.transports.hosted import litellm
from harness.runtime.errors import InputError

_VERSIONS_AT_V1 = ("v1", "latest", "preview")
_PATH = re.compile(
    r"(?P<prefix>.*?)(/openai(?P<v1>/v1)?(/deployments/(?P<deployment>[^/]+).*)?)?/*"
)
_IMPORT_SECONDS = 600


class _File(Resource):
    status: str = "processed"


class AzureBatches(OpenAIBatches):
    _usual_key_variable = "AZURE_API_KEY or AZURE_OPENAI_API_KEY"
    _route = "/chat/completions"

    def _connect(self, model: Model, timeout: float) -> Endpoint:
        """The API version is chosen as it is for a single call."""
        if not model.url:
            raise InputError(f"{model.name} needs its resource's address: pass --api-base.")
        url = httpx.URL(model.url)
        path = _PATH.fullmatch(url.path)
        assert path
        self._name = path["deployment"] or self._name
        version = (
            model.params.get("api_version")
            or url.params.get("api-version")
            or os.environ.get("AZURE_API_VERSION")
            or litellm.AZURE_DEFAULT_API_VERSION
        )
        if path["v1"] or version in _VERSIONS_AT_V1:
            root = url.copy_with(path=f"{path['prefix']}/openai/v1")
            root = root.copy_remove_param("api-version")
        else:
            root = url.copy_with(path=f"{path['prefix']}/openai")
            root = root.copy_set_param("api-version", str(version))
        credentials = litellm.types.router.GenericLiteLLMParams(
            **model.params, api_key=api_key(model)
        )
        return Endpoint(root, lambda: _sign_in(credentials), model, timeout)

    def prepare(self, requests: Mapping[str, bytes]) -> str:
        """Azure takes a while to import a large file, and refuses a batch until it has."""
        file = super().prepare(requests)
        for _ in range(_IMPORT_SECONDS):
            status = self._endpoint.read(_File, "GET", f"files/{file}").status
            if status not in ("pending", "running"):
                break
            time.sleep(1)
        return file


def _sign_in(credentials: object) -> dict[str, str]:
    """Return the header for a key, or for a token from Microsoft Entra ID."""
    azure = litellm.llms.azure.common_utils.BaseAzureLLM
    try:
        return dict(azure.base_validate_azure_environment({}, credentials))
    except Exception as error:  # LiteLLM's exceptions share no base class
        raise Failure(Kind.KEY, str(error)) from None
