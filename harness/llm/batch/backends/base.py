"""What a provider's batch API must offer. A backend only talks to the provider."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, Literal, NamedTuple, Protocol

from harness.llm.batch.jobs import BatchJob
from harness.llm.model import Model
from harness.runtime.errors import InputError

_BACKENDS = {"openai": "OpenAIBatches", "azure": "AzureBatches", "anthropic": "AnthropicBatches"}
State = Literal["unlisted", "running", "completed", "expired", "cancelled", "failed", "queue_full"]


class BatchStatus(NamedTuple):
    state: State
    """`unlisted` means that the provider shows no such batch, so it may never have been made.
    `queue_full` means that it was turned down unbilled, and that a smaller one may be taken."""
    batch: str | None = None
    """The provider's id. It is None while a running batch cannot yet be told from others."""
    expected: int = 0
    """How many outcomes an ended batch must give. Fewer means that the download is incomplete."""
    error: str = ""
    """Why the batch as a whole was turned down."""
    files: tuple[str, ...] = ()
    """Where the backend will find the outcomes."""

    @property
    def ended(self) -> bool:
        return self.state not in ("unlisted", "running")


class Outcome(NamedTuple):
    """What became of one request, in the form of the response to a single call."""

    key: str
    status: int
    """An HTTP status. A request that expired or was cancelled before it ran has 503."""
    body: Any
    """A chat completion in the OpenAI format if the status is 200, else the provider's error."""


class BatchBackend(Protocol):
    """No method tries anything twice. Each raises `Failure`, whose text is not yet redacted."""

    key_variable: str
    """The environment variable that holds the key."""

    def encode(self, body: dict[str, Any]) -> bytes:
        """Translate a request in the OpenAI chat format, as a single call would send it."""

    def prepare(self, requests: Mapping[str, bytes]) -> str:
        """Take the steps that cost nothing, such as an upload, and return a reference."""

    def submit(self, reference: str, requests: Mapping[str, bytes]) -> BatchStatus:
        """Start the batch. If this fails in transit, the batch may have started all the same."""

    def poll(self, job: BatchJob) -> BatchStatus:
        """Ask how a batch stands. One whose id is not known is looked for in the account's list."""

    def outcomes(self, job: BatchJob, status: BatchStatus) -> Iterator[Outcome]:
        """Download the outcomes of a batch that has ended. A damaged line is passed over."""

    def clean_up(self, job: BatchJob) -> None:
        """Delete the posts from the provider. Call this only once the outcomes are stored."""


def check_batches(model: Model) -> None:
    if model.provider not in _BACKENDS:
        raise InputError(
            f"--batch works with `openai/`, `azure/` and `anthropic/` models, and {model.model} "
            "is not one. Drop --batch to call it at the usual price."
        )


def open_backend(model: Model, timeout: float) -> BatchBackend:
    """A backend is imported only when it is needed, because LiteLLM loads slowly."""
    check_batches(model)
    module = import_module(f"{__package__}.{model.provider}")
    backend: BatchBackend = getattr(module, _BACKENDS[model.provider])(model, timeout)
    return backend
