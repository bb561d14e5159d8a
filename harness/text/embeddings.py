"""Sentence embeddings on onnxruntime, cached on disk."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from harness.runtime.executor import batched, cores
from harness.runtime.extras import require
from harness.runtime.hub import model_file
from harness.runtime.progress import tracked
from harness.runtime.store import Store

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
WINDOW = 256  # tokens; a longer text is the mean over its windows
_BATCH_TOKENS = 512

Vectors = np.ndarray


class Encoder:
    """Turns texts into mean-pooled unit vectors. `name` is a hub repository or a folder that has
    `onnx/model.onnx` and `tokenizer.json`."""

    def __init__(self, name: str, cache: Path) -> None:
        require("embed", "Embedding")
        self.name = name
        self._weights = model_file(name, "onnx/model.onnx").resolve()
        stat = self._weights.stat()
        self._identity = f"{self._weights}|{stat.st_size}|{stat.st_mtime_ns}|{WINDOW}|"
        self._store = Store(cache / "derived")

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.name, self._store.folder.parent)

    def __call__(self, texts: Sequence[str]) -> Vectors:
        keys = {t: hashlib.sha256((self._identity + t).encode()).hexdigest() for t in texts}
        with self._store.together():
            stored = {text: self._store.get(key) for text, key in keys.items()}
        if missing := [text for text, vector in stored.items() if vector is None]:
            vectors = self._encode(missing)
            with self._store.together():
                for text, vector in zip(missing, vectors, strict=True):
                    stored[text] = self._store.keep(keys[text], vector.tobytes())
        flat = np.frombuffer(b"".join(map(stored.__getitem__, texts)), np.float32)
        return flat.reshape(len(texts), -1 if texts else 0)

    def _encode(self, texts: list[str]) -> Vectors:
        windows = [
            (row, window.ids)
            for row, whole in enumerate(self._tokenizer.encode_batch_fast(texts))
            for window in (whole, *whole.overflowing)
        ]
        # Batches hold windows of one length: no padding to compute, or to change a vector.
        windows.sort(key=lambda window: len(window[1]))
        batches: list[Sequence[tuple[int, list[int]]]] = []
        for length, group in groupby(windows, key=lambda window: len(window[1])):
            batches += batched(group, max(1, _BATCH_TOKENS // length))
        session = self._session
        with ThreadPoolExecutor(cores()) as threads:  # faster than threads within one small batch
            summed = threads.map(lambda batch: _sums(session, [ids for _, ids in batch]), batches)
            sums = np.concatenate(list(tracked(summed, "embedding", len(batches))))
        vectors = np.zeros((len(texts), sums.shape[1]), np.float32)
        np.add.at(vectors, [row for row, _ in windows], sums)
        return unit(vectors)

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(model_file(self.name, "tokenizer.json")))
        tokenizer.no_padding()
        tokenizer.enable_truncation(WINDOW)
        return tokenizer

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(self._weights, options, ["CPUExecutionProvider"])


def _sums(session: Any, windows: list[list[int]]) -> Vectors:
    ids = np.array(windows, np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    states = session.run(None, {node.name: inputs[node.name] for node in session.get_inputs()})[0]
    return np.asarray(states.sum(axis=1))


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))
