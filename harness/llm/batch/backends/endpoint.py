"""Plain HTTP to the one address that the user named for a model.

LiteLLM's batch functions are not used. Its upload follows redirects, its poll downloads every
reply, its list and delete drop the user's headers, and it cannot submit to Anthropic.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Generic, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from harness.llm.failures import Failure, Kind, from_response
from harness.llm.model import Model
from harness.llm.transports.base import CONNECT_SECONDS, api_key
from harness.llm.transports.hosted import litellm
from harness.runtime.errors import InputError


class Resource(BaseModel):
    """A file or a batch, as a provider describes it."""

    id: str


R = TypeVar("R", bound=Resource)
M = TypeVar("M", bound=BaseModel)


class _Page(BaseModel, Generic[R]):
    data: list[R]
    has_more: bool | None = None


class Endpoint:
    def __init__(
        self, root: httpx.URL, headers: Callable[[], dict[str, str]], model: Model, timeout: float
    ) -> None:
        """`headers` is called for every request, because a token can expire while a batch runs."""
        self._root, self._headers, self._seconds = root, headers, timeout
        self._extra_headers = model.settings().get("extra_headers", {})
        self._client = httpx.Client(
            timeout=httpx.Timeout(timeout, connect=CONNECT_SECONDS),
            verify=litellm.llms.custom_httpx.http_handler.get_ssl_configuration(),
            follow_redirects=False,  # a redirect would take posts and keys somewhere unnamed
        )

    def send(self, method: str, path: str, **request: Any) -> httpx.Response:
        """Return the response, whatever its status."""
        url = self._root.copy_with(path=f"{self._root.path.rstrip('/')}/{path}")
        url = url.copy_merge_params(request.pop("params", {}))
        # The library's own messages can quote a header, so none of them is passed on.
        try:
            headers = httpx.Headers(self._headers() | request.pop("headers", {}))
            headers.update(self._extra_headers)
            return self._client.request(method, url, headers=headers, **request)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise Failure(Kind.UNREACHABLE, f"no connection to {url.netloc.decode()}") from None
        except httpx.TimeoutException:
            raise Failure(Kind.TIMEOUT, f"nothing for {self._seconds:g} s") from None
        except (httpx.LocalProtocolError, UnicodeEncodeError):
            raise Failure(Kind.KEY, "it or a header has a character that HTTP forbids") from None
        except httpx.HTTPError as error:
            raise Failure(Kind.TRANSIENT, f"the connection broke: {type(error).__name__}") from None

    def read(self, shape: type[M], method: str, path: str, **request: Any) -> M:
        return parsed(shape, self.send(method, path, **request))

    def delete(self, path: str) -> None:
        _checked(self.send("DELETE", path))

    def listed(self, shape: type[R], path: str, cursor: str) -> Iterator[R]:
        """Yield every item of a list. `cursor` names the parameter that asks for the next page."""
        params: dict[str, Any] = {"limit": 100}
        page_shape: type[_Page[R]] = _Page[shape]  # type: ignore[valid-type]
        while True:
            page = self.read(page_shape, "GET", path, params=params)
            yield from page.data
            if not (page.has_more and page.data) or params.get(cursor) == page.data[-1].id:
                return
            params[cursor] = page.data[-1].id

    def lines(self, shape: type[M], path: str) -> Iterator[M]:
        """Yield the lines of a JSON Lines file. One that is damaged is passed over."""
        for line in _checked(self.send("GET", path)).content.splitlines():
            # pydantic's own parser refuses half a surrogate pair, which a cut reply can end in.
            with suppress(ValueError):
                yield shape.model_validate(json.loads(line))


def parsed(shape: type[M], response: httpx.Response) -> M:
    try:
        return shape.model_validate_json(_checked(response).content)
    except ValidationError:
        raise Failure(Kind.TRANSIENT, f"an unexpected answer: {response.text}") from None


def _checked(response: httpx.Response) -> httpx.Response:
    if not response.is_success:
        raise from_response(response.status_code, response.text, response.headers)
    return response


def provider_key(model: Model, variable: str) -> str:
    """A server that the user named may need no key; the provider's own always does."""
    key = api_key(model) or os.environ.get(variable, "").strip()
    if not (key or model.url):
        raise InputError(f"{model.name} needs a key: set {variable}.")
    return key or "not-needed"
