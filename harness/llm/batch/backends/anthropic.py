"""Anthropic's Message Batches.

A batch has no name or metadata of its own, and there is no upload to know it by. Each request's id
therefore starts with a random tag for its batch, which shows in the results.
"""

import json
import os
import secrets
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, Literal

import httpx
from pydantic import BaseModel

from harness.llm.batch.backends.base import BatchStatus, Outcome
from harness.llm.batch.backends.endpoint import Endpoint, Resource, provider_key
from harness.llm.batch.backends.translation import encoded
from harness.llm.batch.jobs import BatchJob
from harness.llm.failures import Failure, Kind
from harness.llm.model import Model

_LONGEST_ID = 64
_CLOCK_SLACK = 86_400  # seconds by which the provider's clock may differ from ours
_FINISHES = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "stop",
    "max_tokens": "length",
    "refusal": "content_filter",
}
_HTTP_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
}


class _Batch(Resource):
    processing_status: str
    request_counts: dict[str, int]
    created_at: datetime | None = None
    cancel_initiated_at: datetime | None = None


class _Result(BaseModel):
    type: Literal["succeeded", "errored", "canceled", "expired"]
    message: Any = None
    error: dict[str, Any] = {}


class _Line(BaseModel):
    custom_id: str
    result: _Result


class AnthropicBatches:
    def __init__(self, model: Model, timeout: float) -> None:
        by_token = "ANTHROPIC_AUTH_TOKEN" in os.environ and "ANTHROPIC_API_KEY" not in os.environ
        usual_variable = "ANTHROPIC_AUTH_TOKEN" if by_token else "ANTHROPIC_API_KEY"
        self.key_variable = model.api_key_env or usual_variable
        key = provider_key(model, self.key_variable)
        headers = {"anthropic-version": "2023-06-01"}
        if self.key_variable == "ANTHROPIC_AUTH_TOKEN":
            headers["Authorization"] = f"Bearer {key}"
        else:
            headers["x-api-key"] = key
        url = httpx.URL(model.url or "https://api.anthropic.com")
        prefix = url.path.rstrip("/").removesuffix("/v1/messages").removesuffix("/v1")
        root = url.copy_with(path=f"{prefix}/v1/messages")
        self._endpoint = Endpoint(root, lambda: headers, model, timeout)
        self._name = model.model.removeprefix("anthropic/")
        self._beta_headers: dict[str, str] = {}
        """LiteLLM adds to these the beta features that the encoded requests use."""
        self._first_ids: dict[str, str] = {}
        """The id of one request in each ended batch that has been looked into."""

    def encode(self, body: dict[str, Any]) -> bytes:
        return encoded("anthropic", self._name, body, self._beta_headers)

    def prepare(self, requests: Mapping[str, bytes]) -> str:
        return secrets.token_hex(8)

    def submit(self, reference: str, requests: Mapping[str, bytes]) -> BatchStatus:
        entries = b", ".join(
            b'{"custom_id": "%b", "params": %b}' % (_request_id(reference, key).encode(), body)
            for key, body in requests.items()
        )
        headers = self._beta_headers | {"Content-Type": "application/json"}
        content = b'{"requests": [%b]}' % entries
        batch = self._endpoint.read(_Batch, "POST", "batches", content=content, headers=headers)
        return _status(batch, len(requests))

    def poll(self, job: BatchJob) -> BatchStatus:
        size = len(job.requests)
        if job.batch:
            return _status(self._endpoint.read(_Batch, "GET", f"batches/{job.batch}"), size)
        undecided = False
        for batch in self._endpoint.listed(_Batch, "batches", cursor="after_id"):
            if batch.created_at and batch.created_at.timestamp() < job.created - _CLOCK_SLACK:
                break  # the newest are listed first
            if sum(batch.request_counts.values()) != size:
                continue
            if batch.processing_status != "ended":
                undecided = True
            elif self._first_id(batch.id).startswith(job.file):
                return _status(batch, size)
        return BatchStatus("running" if undecided else "unlisted")

    def outcomes(self, job: BatchJob, status: BatchStatus) -> Iterator[Outcome]:
        keys = {_request_id(job.file, key): key for key in job.requests}
        for line in self._results(str(status.batch)):
            if line.custom_id in keys:
                yield Outcome(keys[line.custom_id], *_response(line.result))

    def clean_up(self, job: BatchJob) -> None:
        if job.batch:
            self._endpoint.delete(f"batches/{job.batch}")

    def _results(self, batch: str) -> Iterator[_Line]:
        """The batch's own `results_url` is not used: it could lead the key to another host."""
        return self._endpoint.lines(_Line, f"batches/{batch}/results")

    def _first_id(self, batch: str) -> str:
        if batch not in self._first_ids:
            if not (line := next(self._results(batch), None)):
                raise Failure(Kind.TRANSIENT, f"the results of {batch} cannot be read")
            self._first_ids[batch] = line.custom_id
        return self._first_ids[batch]


def _request_id(tag: str, key: str) -> str:
    return f"{tag}-{key}"[:_LONGEST_ID]


def _status(batch: _Batch, size: int) -> BatchStatus:
    if batch.processing_status != "ended":
        return BatchStatus("running", batch.id)
    if batch.cancel_initiated_at or batch.request_counts.get("canceled"):
        return BatchStatus("cancelled", batch.id, expected=size)
    expired = batch.request_counts.get("expired")
    return BatchStatus("expired" if expired else "completed", batch.id, expected=size)


def _response(result: _Result) -> tuple[int, Any]:
    if result.type == "errored":
        error = result.error.get("error", result.error)
        return _HTTP_STATUSES.get(error.get("type"), 500), {"error": error}
    if result.type != "succeeded":
        return 503, {"error": {"message": f"the request was {result.type} before it ran"}}
    try:
        return 200, _chat_completion(result.message)
    except (LookupError, TypeError, AttributeError):
        return 200, result.message  # it is reported as a reply that was billed but cannot be read


def _chat_completion(message: dict[str, Any]) -> dict[str, Any]:
    blocks, usage = message["content"], message["usage"]
    # A model without structured outputs is given the schema as a tool, and answers by calling it.
    calls = [json.dumps(block["input"]) for block in blocks if block["type"] == "tool_use"]
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    thinking = "".join(block["thinking"] for block in blocks if block["type"] == "thinking")
    cache_reads = usage.get("cache_read_input_tokens") or 0
    cache_writes = usage.get("cache_creation_input_tokens") or 0
    thinking_tokens = (usage.get("output_tokens_details") or {}).get("thinking_tokens")
    return {
        "model": message.get("model"),
        "choices": [
            {
                "message": {
                    "content": calls[0] if calls else text,
                    "reasoning_content": thinking or None,
                },
                "finish_reason": _FINISHES.get(message["stop_reason"], message["stop_reason"]),
            }
        ],
        "usage": {
            "prompt_tokens": usage["input_tokens"] + cache_reads + cache_writes,
            "completion_tokens": usage["output_tokens"],
            "completion_tokens_details": {"reasoning_tokens": thinking_tokens},
            "prompt_tokens_details": {"cached_tokens": cache_reads},
            "cache_creation_input_tokens": cache_writes,
        },
    }
