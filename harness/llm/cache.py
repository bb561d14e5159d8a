"""The reply cache, which holds every reply that ever arrived under its request's key."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from harness.data.prediction import Reply
from harness.data.readers.json_files import read_lines
from harness.data.readers.rows import ReadOptions
from harness.llm.pricing import total
from harness.runtime.errors import InputError
from harness.runtime.locks import lock
from harness.runtime.paths import home, replacing
from harness.runtime.store import Store

EXPORT_FORMAT = 1
_REPLY = TypeAdapter(Reply)
_KEY = re.compile(r"[0-9a-f]{64}")


class ModelTotal(NamedTuple):
    model: str | None
    replies: int
    cost_usd: float | None


def cache_folder(chosen: str | Path | None) -> Path:
    return Path(chosen) if chosen else home() / "cache"


class Cache(AbstractContextManager["Cache"]):
    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = cache_folder(folder)
        self.replayed: Mapping[str, Reply] = {}
        """The replies of a run that is being run again. They come first, and are never stored."""
        self._store = Store(self.folder / "replies")
        self._claims = os.open(self._store.folder / "claims", os.O_RDWR | os.O_CREAT, 0o600)

    def __exit__(self, *_: object) -> None:
        self._store.close()
        os.close(self._claims)

    def get(self, key: str) -> Reply | None:
        """Return the reply to a request, or None if there is none or it is damaged."""
        if key in self.replayed:
            return self.replayed[key]
        stored = self._store.get(key)
        try:
            return None if stored is None else _REPLY.validate_json(stored)
        except ValidationError:
            self._store.note_damage()
            return None

    def keep(self, key: str, reply: Reply) -> Reply:
        """Store a reply, and return the one that every later run will see."""
        written = _REPLY.dump_json(reply, exclude_none=True).decode()
        if self._store.keep(key, written) is not written:
            if earlier := self.get(key):
                return earlier
            self._store.replace(key, written)
        return reply

    def claim(self, key: str, *, release: bool = False) -> bool:
        """Tell other processes that this one is asking for `key`. Return False if another is."""
        return lock(self._claims, int(key[:15], 16), release=release)

    def replies(self) -> Iterator[tuple[str, Reply]]:
        keys = filter(_KEY.fullmatch, self._store)  # no request can find a damaged key
        return ((key, reply) for key in keys if (reply := self.get(key)))

    def size(self) -> int:
        """Return the number of bytes on disk."""
        return self._store.size()

    def holdings(self) -> list[ModelTotal]:
        """Count each model's replies, and add up what they cost when they were made."""
        costs: dict[str | None, list[float | None]] = {}
        for _, reply in self.replies():
            costs.setdefault(reply.model, []).append(reply.cost_usd)
        return [ModelTotal(model, len(spent), total(spent)) for model, spent in costs.items()]

    def export(self, path: str | Path, model: str | None = None, *, overwrite: bool = False) -> int:
        """Write the replies as JSON Lines, and return how many."""
        if Path(path).exists() and not overwrite:
            raise InputError(f"{path} already exists. Choose another name, or pass --overwrite.")
        count = 0
        with replacing(Path(path)) as draft, draft.open("w", encoding="utf-8") as file:
            for key, reply in self.replies():
                if model in (None, reply.model):
                    entry = {"format": EXPORT_FORMAT, "key": key, "reply": asdict(reply)}
                    file.write(json.dumps(entry, ensure_ascii=False) + "\n")
                    count += 1
        return count

    def load(self, path: str | Path) -> int:
        """Add an export's replies, all or none, and return how many were new."""
        added = 0
        with self._store.together():
            for place, entry in read_lines(Path(path), ReadOptions()):
                try:
                    key, reply = str(entry["key"]), _REPLY.validate_python(entry["reply"])
                    readable = entry["format"] == EXPORT_FORMAT and _KEY.fullmatch(key)
                except (KeyError, ValidationError):
                    readable = False
                if not readable:
                    raise InputError(
                        f"{path}, {place} is not an entry of a cache export in format "
                        f"{EXPORT_FORMAT}. Nothing was imported."
                    )
                added += self.keep(key, reply) is reply
        return added

    def clear(self, model: str | None = None) -> int:
        """Delete all replies, or one model's, and return how many."""
        if model is None:
            keys = list(self._store)
        else:
            keys = [key for key, reply in self.replies() if reply.model == model]
        with self._store.together():
            for key in keys:
                self._store.delete(key)
        return len(keys)
