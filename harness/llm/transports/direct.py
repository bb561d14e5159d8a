"""`direct/<name>`: plain HTTP to an OpenAI-compatible server, without LiteLLM's overhead."""

import os
from typing import Any

import aiohttp
from yarl import URL

from harness.llm.failures import Failure, Kind
from harness.llm.model import Model
from harness.llm.transports.base import CONNECT_SECONDS, Response, api_key, read_response
from harness.runtime.errors import InputError


class Direct:
    def __init__(self, model: Model, timeout: float) -> None:
        if not model.url:
            raise InputError(f"{model.name} needs its server's address: pass --api-base.")
        self.key_variable = model.api_key_env or "DIRECT_API_KEY"
        key = api_key(model) or os.environ.get(self.key_variable, "").strip()
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._name = model.model.removeprefix("direct/")
        base = URL(model.url)
        self._url = base.with_path(base.path.rstrip("/") + "/chat/completions", keep_query=True)
        self._timeout = aiohttp.ClientTimeout(total=timeout, sock_connect=CONNECT_SECONDS)
        self._session: aiohttp.ClientSession | None = None

    async def send(self, body: dict[str, Any]) -> Response:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), timeout=self._timeout, headers=self._headers
        )
        body = {"model": self._name, **body, **body.get("extra_body", {})}
        body.pop("extra_body", None)
        headers = body.pop("extra_headers", None)
        try:
            # A redirect would carry the post to an address that the user did not name.
            async with self._session.post(
                self._url, json=body, headers=headers, allow_redirects=False
            ) as response:
                text = (await response.read()).decode(errors="replace")
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Failure(Kind.UNREACHABLE, f"no connection to {self._url.origin()}") from error
        except TimeoutError as error:
            raise Failure(Kind.TIMEOUT, f"nothing for {self._timeout.total:g} s") from error
        except aiohttp.ClientError as error:
            raise Failure(Kind.BROKEN_OFF, str(error) or type(error).__name__) from error
        except ValueError as error:
            raise Failure(Kind.REJECTED, str(error)) from error
        return read_response(response.status, text, response.headers)

    async def close(self) -> None:
        if self._session:
            await self._session.close()
