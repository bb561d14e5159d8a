"""Checking that optional dependencies are installed."""

import json
from importlib.util import find_spec

from harness.runtime.errors import InputError

DISTRIBUTION = "keyphrase-harness"
_MODULES = {
    "local": ("xllamacpp", "gguf", "safetensors", "huggingface_hub"),
    "neural": ("torch", "transformers"),
    "spacy": ("spacy",),
    "cluster": ("distributed",),
    "embed": ("onnxruntime", "tokenizers", "huggingface_hub"),
}


def require(extra: str, purpose: str) -> None:
    """Stop with the command that installs `extra`, unless it is there."""
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(f"{purpose} needs the `{extra}` extra: pip install '{_source(extra)}'")


def _source(extra: str) -> str:
    """Return the requirement that adds an extra from wherever this copy was installed."""
    from importlib.metadata import distribution

    origin = json.loads(distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    name = f"{DISTRIBUTION}[{extra}]"
    if "url" not in origin:
        return name
    return f"{name} @ {'git+' if 'vcs_info' in origin else ''}{origin['url']}"
