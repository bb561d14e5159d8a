"""OpenAI's batch API: requests go up as a file, and their outcomes come down as files."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import httpx
from pydantic import AliasPath, BaseModel, Field

from harness.llm.batch.backends.base import BatchStatus, Outcome, State
from harness.llm.batch.backends.endpoint import Endpoint, Resource, parsed, provider_key
from harness.llm.batch.backends.translation import encoded
from harness.llm.batch.jobs import BatchJob
from harness.llm.model import Model

_ROUTE = "/v1/chat/completions"
_QUEUE_FULL = "token_limit_exceeded"
_ENDINGS: tuple[State, ...] = ("completed", "expired", "cancelled", "failed")


class _Batch(Resource):
    status: str
    input_file_id: str | None = None
    output_file_id: str | None = None
    error_file_id: str | None = None
    answered: int | None = Field(None, validation_alias=AliasPath("request_counts", "completed"))
    errors: list[dict[str, Any]] | None = Field(None, validation_alias=AliasPath("errors", "data"))


class _Line(BaseModel):
    custom_id: str
    status: int | None = Field(None, validation_alias=AliasPath("response", "status_code"))
    body: Any = Field(None, validation_alias=AliasPath("response", "body"))
    error: Any = None


class OpenAIBatches:
    _usual_key_variable = "OPENAI_API_KEY"
    _route = _ROUTE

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
        batch = {"input_file_id": reference, "endpoint": self._route, "completion_window": "24h"}
        response = self._endpoint.send("POST", "batches", json=batch)
        if response.is_client_error and _QUEUE_FULL in response.text:  # as some Azure regions do
            return BatchStatus("queue_full", error=f"{_QUEUE_FULL}: the queue has no room for it")
        return _status(parsed(_Batch, response), len(requests))

    def poll(self, job: BatchJob) -> BatchStatus:
        size = len(job.requests)
        if job.batch:
            return _status(self._endpoint.read(_Batch, "GET", f"batches/{job.batch}"), size)
        for batch in self._endpoint.listed(_Batch, "batches", cursor="after"):
            if batch.input_file_id == job.file:
                return _status(batch, size)
        return BatchStatus("unlisted")

    def outcomes(self, job: BatchJob, status: BatchStatus) -> Iterator[Outcome]:
        for file in status.files:
            for line in self._endpoint.lines(_Line, f"files/{file}/content"):
                if line.custom_id in job.requests:
                    body = line.body or {"error": line.error}
                    yield Outcome(line.custom_id, line.status or 503, body)

    def clean_up(self, job: BatchJob) -> None:
        self._endpoint.delete(f"files/{job.file}")


def _status(batch: _Batch, size: int) -> BatchStatus:
    word = batch.status.lower()  # Azure's examples also use capitals
    state: State = next((ending for ending in _ENDINGS if ending == word), "running")
    errors = batch.errors or []
    if state == "failed" and any(error.get("code") == _QUEUE_FULL for error in errors):
        state = "queue_full"
    return BatchStatus(
        state,
        batch.id,
        expected=size if state == "completed" else batch.answered or 0,
        error=f"{errors[0].get('code')}: {errors[0].get('message')}" if errors else "",
        files=tuple(filter(None, (batch.output_file_id, batch.error_file_id))),
    )
