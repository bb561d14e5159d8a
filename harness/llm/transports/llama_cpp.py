"""Loading a GGUF file into llama.cpp, inside this process."""

import os
import secrets
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from harness.runtime.errors import InputError
from harness.runtime.executor import cores

_MOST_THREADS = 8  # past this, memory bandwidth is the limit
_PROMPT_CACHE_MIB = 512


class Engine:
    def __init__(self, path: Path, context_tokens: int, slots: int) -> None:
        """Each of the `slots` answers one request at a time, and has a context of its own."""
        import xllamacpp

        params = xllamacpp.CommonParams()
        params.model.path = str(path)
        params.n_ctx, params.n_parallel, params.ctx_shift = context_tokens * slots, slots, False
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
        params.n_gpu_layers = -1  # as many layers as fit on a GPU, if the library finds one
        params.verbosity, params.warmup, params.ui = -1, False, False
        # Prompts that take turns, as in a race or a vote, each keep their instructions read.
        params.cache_ram_mib = _PROMPT_CACHE_MIB
        # With flash attention, a reply would depend on how much of its prompt was read before.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        # The library insists on listening. It gets a key that nobody has, and a socket in a
        # private folder that is deleted at once; requests go in by function call.
        params.api_keys = [secrets.token_hex()]
        with tempfile.TemporaryDirectory() as private:
            params.hostnames = [str(Path(private) / "llama.sock")]
            try:
                self._server = xllamacpp.Server(params)
            except RuntimeError as error:
                raise InputError(f"llama.cpp cannot load {path}: {error}") from None

    def stream(self, body: dict[str, Any], receive: Callable[[dict[str, Any]], bool]) -> None:
        """Pass each chunk of a chat completion to `receive`, until that returns True."""
        streamed = body | {"stream": True, "timings_per_token": True}
        self._server.handle_chat_completions(streamed, receive)


_loaded: WeakValueDictionary[tuple[Path, int, int], Engine] = WeakValueDictionary()
_loading = threading.Lock()


def load(path: Path, context_tokens: int, slots: int = 1) -> Engine:
    """Models that differ only in their parameters share one copy of the weights in memory."""
    key = path, context_tokens, slots
    with _loading:
        engine = _loaded[key] = _loaded.get(key) or Engine(*key)
    return engine


def _threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return (asked.isdecimal() and int(asked)) or min(cores(), _MOST_THREADS)
