"""`local/...`: llama.cpp inside this process."""

import asyncio
import os
import re
import secrets
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.data.prediction import Reply
from harness.llm.model import Model
from harness.llm.transports import weights
from harness.llm.transports.base import Response, read_completion
from harness.runtime.errors import InputError
from harness.runtime.executor import cores
from harness.runtime.extras import require

CONTEXT_TOKENS = 8192
_MOST_THREADS = 8  # past this, memory bandwidth is the limit
# Greedy decoding that has repeated a phrase six times, or a passage three, will never stop.
_LOOP = re.compile(r"(.{8,79}?)\1{5}|(.{80,4000}?)\2{2}", re.DOTALL)
_LOOP_CHECK_EVERY = 8


class Local:
    """Requests go one at a time. Batching gains little on a CPU, and can change a reply."""

    key_variable = ""

    def __init__(self, model: Model) -> None:
        require("local", model.model)
        local = weights.find(model.model)
        assert local
        self._weights = local
        self._context = model.params.get("n_ctx", CONTEXT_TOKENS)
        self._thread = ThreadPoolExecutor(1)
        self._server: Any = None
        self._closing = False

    async def send(self, body: dict[str, Any]) -> Response:
        return await asyncio.wrap_future(self._thread.submit(self._generate, body)), {}

    async def close(self) -> None:
        self._closing = True
        await asyncio.wrap_future(self._thread.submit(setattr, self, "_server", None))
        self._thread.shutdown()

    def _generate(self, body: dict[str, Any]) -> Reply:
        self._server = self._server or self._start()
        stream = _Stream()
        # llama.cpp would read `<|im_end|>` in a post as the end of the turn.
        messages = [
            message | {"content": message["content"].replace("<|", "<\u200b|")}
            for message in body["messages"]
        ]
        self._server.handle_chat_completions(
            body | {"messages": messages, "stream": True, "timings_per_token": True},
            lambda chunk: stream.add(chunk) or self._closing,
        )
        reply = read_completion(stream.completion())
        return replace(reply, cost_usd=0.0, served=self._weights.identity[:19])

    def _start(self) -> Any:
        import xllamacpp

        params = xllamacpp.CommonParams()
        params.model.path = str(self._weights.path)
        params.n_ctx, params.n_parallel, params.ctx_shift = self._context, 1, False
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
        params.verbosity, params.warmup, params.ui, params.cache_ram_mib = -1, False, False, 0
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        # The library insists on listening. It gets a key that nobody has, and a socket in a
        # private folder that is deleted at once; requests go in by function call.
        params.api_keys = [secrets.token_hex()]
        with tempfile.TemporaryDirectory() as private:
            params.hostnames = [str(Path(private) / "llama.sock")]
            try:
                return xllamacpp.Server(params)
            except RuntimeError as error:
                raise InputError(f"llama.cpp cannot load {self._weights.path}: {error}") from None


def _threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return (asked.isdecimal() and int(asked)) or min(cores(), _MOST_THREADS)


class _Stream:
    """It gathers streamed chunks into one completion."""

    def __init__(self) -> None:
        self._message = {"content": "", "reasoning_content": ""}
        self._finish = "abort"
        self._timings: dict[str, int] = {}
        self._error: dict[str, Any] | None = None

    def add(self, chunk: dict[str, Any]) -> bool:
        """Return True if generation should stop."""
        if "error" in chunk:
            self._error = chunk
            return True
        self._timings = chunk.get("timings", self._timings)
        for choice in chunk["choices"]:
            self._finish = choice["finish_reason"] or self._finish
            for part in self._message:
                self._message[part] += choice["delta"].get(part) or ""
        due = self._timings.get("predicted_n", 1) % _LOOP_CHECK_EVERY == 0
        text = self._message["content"] or self._message["reasoning_content"]
        if due and self._finish == "abort" and _LOOP.match(text[::-1]):
            self._finish = "length"
            return True
        return False

    def completion(self) -> dict[str, Any]:
        usage = {
            "prompt_tokens": self._timings.get("cache_n", 0) + self._timings.get("prompt_n", 0),
            "completion_tokens": self._timings.get("predicted_n"),
        }
        choice = {"message": self._message, "finish_reason": self._finish}
        return self._error or {"choices": [choice], "usage": usage}
