"""Downloads from the Hugging Face hub."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.runtime.errors import HarnessError, InputError
from harness.runtime.progress import note

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


@contextmanager
def fetching(name: str) -> Iterator[None]:
    """Turn the errors of the hub, and of whichever HTTP client it uses, into one sentence."""
    try:
        yield
    except HarnessError:
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot fetch {name} ({reason}). Check the name and the connection, or give the "
            "path of a copy on disk."
        ) from None


def model_file(model: str, file: str) -> Path:
    """Find a model's file in a folder or on the hub. A file fetched before costs no request."""
    if Path(model).is_dir():
        if not Path(model, file).is_file():
            raise InputError(f"{model} has no {file}.")
        return Path(model, file)
    with fetching(f"{file} of {model}"):
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if isinstance(cached := try_to_load_from_cache(model, file), str):
            return Path(cached)
        note(f"Fetching {file} of {model} from the Hugging Face hub; this happens once.")
        return Path(hf_hub_download(model, file))


def revision(model: str) -> str:
    """Identify a model's version by the hub's commit, or by the times of a folder's files."""
    folder = model_file(model, "config.json").parent
    edits = [str(file.stat().st_mtime_ns) for file in sorted(Path(model).glob("*"))]
    return "-".join([folder.name, *edits])
