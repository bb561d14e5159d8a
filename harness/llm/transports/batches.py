"""OpenAI's batch API, which Azure's v1 endpoint and other services also speak."""

import json
import os
from collections.abc import Awaitable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from openai import AsyncOpenAI
from pydantic_core import to_json

from harness.data.prediction import Reply
from harness.llm.failures import Failure, from_response
from harness.llm.model import Model
from harness.llm.transports.base import read_completion
from harness.llm.transports.hosted import Hosted, http_handler, known_price, litellm
from harness.runtime import loop

_ENDPOINT = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")
_CLOCK_SLACK = 86_400  # seconds by which the provider's clock may differ from ours


class Standing(NamedTuple):
    status: str
    files: tuple[str, ...] = ()
    """Of replies and of errors."""
    outcomes: int = 0
    """How many those files must hold."""
    error: str = ""
    """Why the batch as a whole was turned down."""

    @property
    def ended(self) -> bool:
        return self.status in _ENDED


class Batches(Hosted):
    """Each method sends once, and raises `Failure`."""

    def __init__(self, model: Model, timeout: float) -> None:
        super().__init__(model, timeout)
        self._usual_price, self.price = self.price, known_price(model, batch=True)
        self._name = model.model.removeprefix("openai/")
        shared = ("api_base", "api_key", "max_retries", "no-log")
        self._access: dict[str, Any] = {name: self._options[name] for name in shared} | {
            "timeout": timeout,
            "custom_llm_provider": "openai",
            "extra_headers": model.params.get("extra_headers"),
        }
        # LiteLLM's own client will not do for every step: its upload follows redirects, its poll
        # downloads all the replies a second time, and its list and delete drop the user's headers.
        self._client = AsyncOpenAI(
            api_key=self._access["api_key"],
            base_url=self._access["api_base"],
            default_headers=self._access["extra_headers"],
            organization=os.environ.get("OPENAI_ORGANIZATION"),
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

    def priced(self, reply: Reply) -> Reply:
        usual = self._usual_price.applied(reply).cost_usd if self._usual_price else None
        return replace(self.price.applied(reply), undiscounted_usd=usual) if self.price else reply

    def upload(self, lines: bytes) -> str:
        file = ("requests.jsonl", lines, "application/jsonl")
        return str(self._call(self._client.files.create(file=file, purpose="batch")).id)

    def create(self, file: str) -> str:
        return str(self._call(litellm.acreate_batch("24h", _ENDPOINT, file, **self._access)).id)

    def find(self, file: str, since: float) -> str | None:
        """The batch made from an uploaded file, if there is one. The newest are listed first."""
        page = self._call(self._client.batches.list(limit=100))
        while True:
            for batch in page.data:
                if batch.input_file_id == file:
                    return str(batch.id)
            if not page.has_next_page() or page.data[-1].created_at < since - _CLOCK_SLACK:
                return None
            page = self._call(page.get_next_page())

    def standing(self, batch: str, size: int) -> Standing:
        found = self._call(self._client.batches.retrieve(batch))
        counts, errors = found.request_counts, (found.errors and found.errors.data) or ()
        return Standing(
            found.status,
            tuple(filter(None, (found.output_file_id, found.error_file_id))),
            size if found.status == "completed" else counts.completed if counts else 0,
            "; ".join(f"{each.code}: {each.message}" for each in errors[:1]),
        )

    def outcomes(self, file: str) -> Iterator[tuple[str, Reply | Failure]]:
        """A damaged line is passed over, and so shows as a missing outcome."""
        for line in self._call(litellm.afile_content(file, **self._access)).content.splitlines():
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                entry = json.loads(line)
                yield entry["custom_id"], _outcome(entry)

    def delete(self, file: str) -> None:
        self._call(self._client.files.delete(file))

    def _call(self, work: Awaitable[Any]) -> Any:
        async def judged() -> Any:
            try:
                return await work
            except Exception as error:
                raise self._failure(error) from None

        return loop.wait(judged())


def _outcome(entry: dict[str, Any]) -> Reply | Failure:
    response = entry.get("response") or {}
    status, body = response.get("status_code") or 500, response.get("body")
    try:
        return (
            read_completion(body)
            if status == 200
            else from_response(status, json.dumps(body or entry))
        )
    except Failure as failure:
        return failure.with_traceback(None)
