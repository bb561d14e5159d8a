"""A disk store of text and bytes that never evicts and never unpickles."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import diskcache

from harness.runtime.errors import InputError, StorageError

FORMAT = 1
_FORMAT_KEY = "format"


class _PlainDisk(diskcache.Disk):  # type: ignore[misc]
    """Keeps every value inside SQLite, and reads nothing else: a cache may be someone else's."""

    def store(self, value: str | bytes, read: bool, key: object = None) -> tuple[Any, ...]:
        return 0, diskcache.core.MODE_RAW, None, value

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        return self.get(value, mode == diskcache.core.MODE_RAW)

    def get(self, key: Any, raw: bool) -> Any:
        if not raw:
            raise InputError(
                f"{self._directory} holds pickled data, which the harness never loads."
            )
        return key

    def remove(self, file_path: str) -> None:
        """No value lives in a file, so a path found in the database is not ours to delete."""


class Store:
    """Safe to share between threads and processes. The first value stored under a key stays."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with self._guarded():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._cache = diskcache.Cache(
                str(folder), disk=_PlainDisk, eviction_policy="none", cull_limit=0
            )
        version = int(self.get(_FORMAT_KEY) or self.keep(_FORMAT_KEY, str(FORMAT)))
        if version > FORMAT:
            raise InputError(f"{folder} was written by a newer harness. Upgrade to read it.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.folder,)

    def get(self, key: str) -> Any:
        with self._guarded():
            return self._cache.get(key, retry=True)

    def keep(self, key: str, value: str | bytes) -> Any:
        """Store `value` unless the key is taken; return what the key now holds."""
        with self._guarded():
            return value if self._cache.add(key, value, retry=True) else self.get(key)

    @contextmanager
    def together(self) -> Iterator[None]:
        """Make the writes inside all happen, or none."""
        with self._guarded(), self._cache.transact(retry=True):
            yield

    def items(self) -> Iterator[tuple[str, Any]]:
        with self._guarded():
            for key in self._cache:
                if key != _FORMAT_KEY and (value := self.get(key)) is not None:
                    yield key, value

    def delete(self, key: str) -> None:
        with self._guarded():
            self._cache.delete(key, retry=True)

    def size(self) -> int:
        """Bytes on disk."""
        return int(self._cache.volume())

    def close(self) -> None:
        self._cache.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StorageError(
                f"Cannot use the cache in {self.folder}: {error}. Free some space or choose "
                "another --cache, then run the same command again."
            ) from error
