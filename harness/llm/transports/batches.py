"""OpenAI's batch API, which Azure's v1 endpoint and other services also speak."""

import json
from collections.abc import Awaitable, Iterator
from typing import Any, NamedTuple

from openai import AsyncOpenAI
from pydantic_core import to_json

from harness.data.prediction import Reply
from harness.llm.failures import Failure, Kind, from_response
from harness.llm.model import Model
from harness.llm.transports.base import read_completion
from harness.llm.transports.hosted import Hosted, http_handler, known_price, litellm
from harness.runtime import loop

_ENDPOINT = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")
_CLOCK_SLACK = 86_400  # seconds by which the provider's clock may differ from ours


class Standing(NamedTuple):
    status: str
    files: list[str]
    """Of replies and of errors."""
    error: str
    """Why the batch as a whole was turned down."""

    @property
    def ended(self) -> bool:
        return self.status in _ENDED


class Batches(Hosted):
    """Each method sends once, and raises `Failure`."""

    def __init__(self, model: Model, timeout: float) -> None:
        super().__init__(model, timeout)
        self.price = known_price(model, batch=True)
        self._name = model.model.removeprefix("openai/")
        shared = ("api_base", "api_key", "max_retries", "no-log")
        self._access: dict[str, Any] = {name: self._options[name] for name in shared} | {
            "timeout": timeout,
            "custom_llm_provider": "openai",
            "extra_headers": model.params.get("extra_headers"),
        }
        # For two steps, LiteLLM's own client will not do: its upload would follow a redirect, and
        # its poll downloads all the replies a second time, to price them.
        self._client = AsyncOpenAI(
            api_key=self._access["api_key"],
            base_url=self._access["api_base"],
            default_headers=self._access["extra_headers"],
            timeout=timeout,
            max_retries=0,
            http_client=http_handler().client,
        )

    def line(self, key: str, body: dict[str, Any]) -> bytes:
        """A request, with its parameters as LiteLLM would send them in a single call."""
        asked = {name: value for name, value in body.items() if name != "extra_headers"}
        try:
            sent = litellm.get_optional_params(
                self._name, custom_llm_provider="openai", drop_params=False, **asked
            )
        except Exception as error:
            raise self._failure(error) from None
        sent.pop("stream", None)
        sent |= sent.pop("extra_body", {}) | {"model": self._name, "messages": body["messages"]}
        return to_json({"custom_id": key, "method": "POST", "url": _ENDPOINT, "body": sent}) + b"\n"

    def upload(self, lines: bytes) -> str:
        file = ("requests.jsonl", lines, "application/jsonl")
        return str(self._call(self._client.files.create(file=file, purpose="batch")).id)

    def create(self, file: str) -> str:
        return str(self._call(litellm.acreate_batch("24h", _ENDPOINT, file, **self._access)).id)

    def find(self, file: str, since: float) -> str | None:
        """The batch made from an uploaded file, if there is one. The newest are listed first."""
        after = None
        while True:
            page = self._call(litellm.alist_batches(after, 100, **self._access))
            for batch in page.data:
                if batch.input_file_id == file:
                    return str(batch.id)
            if not (page.data and page.has_more) or page.data[-1].created_at < since - _CLOCK_SLACK:
                return None
            after = page.data[-1].id

    def standing(self, batch: str) -> Standing:
        found = self._call(self._client.batches.retrieve(batch))
        errors = (found.errors and found.errors.data) or ()
        return Standing(
            found.status,
            list(filter(None, (found.output_file_id, found.error_file_id))),
            "; ".join(f"{each.code}: {each.message}" for each in errors[:1]),
        )

    def outcomes(self, file: str) -> list[tuple[str, Reply | Failure]]:
        content = self._call(litellm.afile_content(file, **self._access)).content
        try:
            return list(_outcomes(content))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Failure(Kind.PASSING, f"the file {file} is damaged ({error})") from None

    def delete(self, file: str) -> None:
        self._call(litellm.afile_delete(file, **self._access))

    def _call(self, work: Awaitable[Any]) -> Any:
        async def judged() -> Any:
            try:
                return await work
            except Exception as error:
                raise self._failure(error) from None

        return loop.wait(judged())


def _outcomes(content: bytes) -> Iterator[tuple[str, Reply | Failure]]:
    for entry in map(json.loads, filter(bytes.strip, content.splitlines())):
        response = entry.get("response") or {}
        status, body = response.get("status_code") or 500, response.get("body")
        try:
            if status != 200:
                raise from_response(status, json.dumps(body or entry))
            yield entry["custom_id"], read_completion(body)
        except Failure as failure:
            yield entry["custom_id"], failure.with_traceback(None)
