"""Serving a page to one person's browser, and to nobody else."""

import asyncio
import secrets
import socket
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

from aiohttp import web
from pydantic import ValidationError
from pydantic_core import to_json

from harness.report.review_pages.payloads import Page
from harness.runtime.documents import explain
from harness.runtime.errors import HarnessError, InputError
from harness.runtime.event_loop import wait

MAX_REQUEST_BYTES = 1_000_000

_ASSETS = Path(__file__).with_name("assets")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class ReviewServer:
    """Serves a page in the background until it is closed. `url` includes the token."""

    def __init__(self, page: Page, port: int = 0) -> None:
        self._page, self._token = page, secrets.token_urlsafe(24)
        self._assets = {path.name: path for path in _ASSETS.iterdir() if path.suffix in _TYPES}
        self._worker = ThreadPoolExecutor(1)  # With one thread, two tabs take turns.
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except (OSError, OverflowError):
            raise InputError(f"Cannot listen on port {port}. Choose another --port.") from None
        port = listener.getsockname()[1]
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self.url = f"http://{self._hosts[0]}/{self._token}/"
        self._runner = wait(self._start(listener))

    def close(self) -> None:
        """Stop serving. A verdict that is being saved is finished first."""
        wait(self._runner.cleanup())
        self._worker.shutdown(cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def _start(self, listener: socket.socket) -> web.AppRunner:
        app = web.Application(middlewares=[self._guard], client_max_size=MAX_REQUEST_BYTES)
        app.router.add_get("/{token}/{name:[^/]*}", self._asset)
        app.router.add_post("/{token}/{name}", self._act)
        app.on_response_prepare.append(_add_headers)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        return runner

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        """Refuse a request that lacks our Host, Origin or token, such as one from another site.

        The token is in the path, because a cookie would be sent to every port of this machine.
        """
        host = request.headers.get("Host")
        origin = f"http://{host}"
        if host not in self._hosts or request.headers.get("Origin", origin) != origin:
            raise web.HTTPForbidden(text="This server answers only its own page.")
        token = request.path.split("/")[1].encode(errors="replace")
        if not secrets.compare_digest(token, self._token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that `harness review` printed.")
        if request.path == f"/{self._token}":
            raise web.HTTPFound(f"/{self._token}/")
        return await handler(request)

    async def _asset(self, request: web.Request) -> web.Response:
        if not (path := self._assets.get(request.match_info["name"] or self._page.html)):
            raise web.HTTPNotFound
        return web.Response(text=path.read_text("utf-8"), content_type=_TYPES[path.suffix])

    async def _act(self, request: web.Request) -> web.Response:
        if not (action := self._page.actions.get(request.match_info["name"])):
            raise web.HTTPNotFound
        if request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType
        try:
            asked = action.request.model_validate_json(await request.read())
            answer = await asyncio.wrap_future(self._worker.submit(action.answer, asked))
        except ValidationError as error:
            raise web.HTTPBadRequest(text=explain(error.errors()[0])) from None
        except InputError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        except (HarnessError, OSError) as error:
            raise web.HTTPInternalServerError(text=str(error)) from None
        body = to_json(answer, inf_nan_mode="null")
        return web.Response(body=body, content_type="application/json")


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
