"""Which backend serves a model. Each is imported only when it is needed."""

from importlib import import_module

from harness.llm.batch_backends.base import BatchBackend
from harness.llm.model import Model
from harness.runtime.errors import InputError

_BACKENDS = {"openai": "OpenAIBatches", "azure": "AzureBatches", "anthropic": "AnthropicBatches"}


def check_batches(model: Model) -> None:
    if model.provider not in _BACKENDS:
        raise InputError(
            f"--batch works with `openai/`, `azure/` and `anthropic/` models, and {model.model} "
            "is not one. Drop --batch to call it at the usual price."
        )


def open_backend(model: Model, timeout: float) -> BatchBackend:
    check_batches(model)
    module = import_module(f"{__package__}.{model.provider}")
    backend: BatchBackend = getattr(module, _BACKENDS[model.provider])(model, timeout)
    return backend
