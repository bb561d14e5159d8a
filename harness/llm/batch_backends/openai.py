"""OpenAI's batch API: requests go up as a file, and their outcomes come down as files."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import httpx
from pydantic import BaseModel

from harness.llm.batch_backends.base import BatchStatus, Outcome, State, Submission
from harness.llm.batch_backends.endpoint import Endpoint, Resource, parsed, provider_key
from harness.llm.batch_backends.translation import encoded
from harness.llm.model import Model

_ROUTE = "/v1/chat/completions"
_QUEUE_FULL = "token_limit_exceeded"
_ENDINGS: dict[str, State] = {
    "completed": "completed",
    "expired": "expired",
    "cancelled": "cancelled",
    "failed": "failed",
}


class _Error(BaseModel):
    code: str | None = None
    message: str | None = None


class _Errors(BaseModel):
    data: list[_Error] | None = None


class _Counts(BaseModel):
    completed: int | None = None


class _Batch(Resource):
    status: str
    input_file_id: str | None = None
    output_file_id: str | None = None
    error_file_id: str | None = None
    request_counts: _Counts | None = None
    errors: _Errors | None = None


class _Response(BaseModel):
    status_code: int | None = None
    body: Any = None


class _Line(BaseModel):
    custom_id: str
    response: _Response | None = None
    error: Any = None


class OpenAIBatches:
    max_requests, max_bytes = 10_000, 50_000_000  # the API takes 50,000 and 200 MB
    _usual_key_variable = "OPENAI_API_KEY"
    _batch_route = _ROUTE

    def __init__(self, model: Model, timeout: float) -> None:
        self.key_variable = model.api_key_env or self._usual_key_variable
        self._provider = model.provider
        self._name = model.model.removeprefix(f"{model.provider}/")
        self._endpoint = self._connect(model, timeout)

    def _connect(self, model: Model, timeout: float) -> Endpoint:
        headers = {"Authorization": f"Bearer {provider_key(model, self.key_variable)}"}
        organization = model.params.get("organization") or os.environ.get("OPENAI_ORGANIZATION")
        if organization := organization or os.environ.get("OPENAI_ORG_ID"):
            headers["OpenAI-Organization"] = str(organization)
        if project := os.environ.get("OPENAI_PROJECT_ID"):
            headers["OpenAI-Project"] = project
        root = httpx.URL(model.url or "https://api.openai.com/v1")
        return Endpoint(root, lambda: headers, model, timeout)

    def encode(self, body: dict[str, Any]) -> bytes:
        return encoded(self._provider, self._name, body, {})

    def prepare(self, requests: Mapping[str, bytes]) -> str:
        line = b'{"custom_id": "%b", "method": "POST", "url": "%b", "body": %b}\n'
        lines = (line % (key.encode(), _ROUTE.encode(), body) for key, body in requests.items())
        files = {"file": ("requests.jsonl", b"".join(lines), "application/jsonl")}
        form = {"purpose": "batch"}
        return self._endpoint.read(Resource, "POST", "files", data=form, files=files).id

    def submit(self, reference: str, requests: Mapping[str, bytes]) -> BatchStatus:
        job = {
            "input_file_id": reference,
            "endpoint": self._batch_route,
            "completion_window": "24h",
        }
        response = self._endpoint.send("POST", "batches", json=job)
        if response.is_client_error and _QUEUE_FULL in response.text:  # as some Azure regions do
            return BatchStatus("queue_full", error=f"{_QUEUE_FULL}: the queue has no room for it")
        return _status(parsed(_Batch, response), len(requests))

    def poll(self, submission: Submission) -> BatchStatus:
        size = len(submission.keys)
        if submission.batch:
            return _status(self._endpoint.read(_Batch, "GET", f"batches/{submission.batch}"), size)
        for batch in self._endpoint.listed(_Batch, "batches", cursor="after"):
            if batch.input_file_id == submission.reference:
                return _status(batch, size)
        return BatchStatus("unlisted")

    def outcomes(self, submission: Submission, status: BatchStatus) -> Iterator[Outcome]:
        keys = set(submission.keys)
        for file in status.files:
            for line in self._endpoint.lines(_Line, f"files/{file}/content"):
                if line.custom_id in keys:
                    response = line.response or _Response()
                    body = response.body or {"error": line.error}
                    yield Outcome(line.custom_id, response.status_code or 503, body)

    def clean_up(self, submission: Submission) -> None:
        self._endpoint.delete(f"files/{submission.reference}")


def _status(batch: _Batch, size: int) -> BatchStatus:
    state = _ENDINGS.get(batch.status.lower(), "running")  # Azure's examples also use capitals
    errors = (batch.errors and batch.errors.data) or []
    if state == "failed" and any(error.code == _QUEUE_FULL for error in errors):
        state = "queue_full"
    answered = (batch.request_counts and batch.request_counts.completed) or 0
    return BatchStatus(
        state,
        batch.id,
        expected=size if state == "completed" else answered,
        error=f"{errors[0].code}: {errors[0].message}" if errors else "",
        files=tuple(filter(None, (batch.output_file_id, batch.error_file_id))),
    )
