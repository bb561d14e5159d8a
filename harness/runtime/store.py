"""A disk store of text and bytes that never evicts and never unpickles."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import diskcache

from harness.runtime.errors import InputError, StorageError
from harness.runtime.progress import note

FORMAT = 1
_FORMAT_KEY = "format"


class _DamagedRowError(Exception):
    """A row holds something that no store wrote."""


class _PlainDisk(diskcache.Disk):  # type: ignore[misc]
    """Keeps every value inside SQLite, and reads nothing else: a cache may be someone else's."""

    def store(self, value: str | bytes, read: bool, key: object = None) -> tuple[Any, ...]:
        return 0, diskcache.core.MODE_RAW, None, value

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        if mode != diskcache.core.MODE_RAW or not isinstance(value, str | bytes):
            raise _DamagedRowError
        return value

    def get(self, key: Any, raw: bool) -> Any:
        """Return a key as it is stored, so that a pickled one is never loaded."""
        return key

    def remove(self, file_path: str) -> None:
        """No value lives in a file, so a path found in the database is not ours to delete."""


class Store:
    """Threads and processes can share a store. The first value stored under a key stays."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._damage_noted = False
        with self._reporting_errors():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._cache = diskcache.Cache(
                str(folder), disk=_PlainDisk, eviction_policy="none", cull_limit=0
            )
        version = str(self.get(_FORMAT_KEY) or self.keep(_FORMAT_KEY, str(FORMAT)))
        if version.isdecimal() and int(version) > FORMAT:
            raise InputError(f"{folder} was written by a newer harness. Upgrade to read it.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.folder,)

    def get(self, key: str) -> Any:
        """Return the value under `key`, or None if there is none or its row is damaged."""
        with self._reporting_errors():
            try:
                return self._cache.get(key, retry=True)
            except (_DamagedRowError, sqlite3.OperationalError) as error:
                if isinstance(error, sqlite3.Error) and "UTF-8" not in str(error):
                    raise
                self.note_damage()
                return None

    def keep(self, key: str, value: str | bytes) -> Any:
        """Store `value` unless the key has a readable one; return what the key now holds."""
        with self._reporting_errors():
            if self._cache.add(key, value, retry=True):
                return value
        if (stored := self.get(key)) is not None:
            return stored
        self.replace(key, value)
        return value

    def replace(self, key: str, value: str | bytes) -> None:
        with self._reporting_errors():
            self._cache.set(key, value, retry=True)

    def note_damage(self) -> None:
        if not self._damage_noted:
            self._damage_noted = True
            note(
                f"The cache in {self.folder} has a damaged entry. It counts as missing, and is "
                "replaced when it is next needed."
            )

    @contextmanager
    def together(self) -> Iterator[None]:
        """Make the writes inside all happen, or none."""
        with self._reporting_errors(), self._cache.transact(retry=True):
            yield

    def __iter__(self) -> Iterator[str]:
        """Yield every key that is text. diskcache's own iterator fails on one that is not UTF-8."""
        query = "SELECT CAST(key AS BLOB) FROM Cache WHERE typeof(key) = 'text' AND key != ?"
        with self._reporting_errors():
            rows = self._cache._sql(f"{query} ORDER BY rowid", (_FORMAT_KEY,)).fetchall()
        return (key.decode(errors="replace") for [key] in rows)

    def delete(self, key: str) -> None:
        with self._reporting_errors():
            self._cache.delete(key, retry=True)

    def size(self) -> int:
        """Return the number of bytes on disk."""
        return int(self._cache.volume())

    def close(self) -> None:
        self._cache.close()

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StorageError(
                f"Cannot use the cache in {self.folder}: {error}. Free some space or choose "
                "another --cache, then run the same command again."
            ) from error
