"""Keeping credentials out of files and messages, even when a server echoes them."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

SECRET_NAME = re.compile(
    r"(key|key_id|token|secret|password|credentials?|headers|\bsig)$", re.IGNORECASE
)


def public_url(url: str) -> str:
    parts = urlsplit(url)
    query = [(k, v) for k, v in parse_qsl(parts.query) if not SECRET_NAME.search(k)]
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=host, path=parts.path.rstrip("/"), query=urlencode(query)).geturl()


class Redactor:
    """Hides every credential in the environment, in a URL and in a model's parameters."""

    def __init__(self, key: str | None, url: str | None, params: dict[str, Any]) -> None:
        parts = urlsplit(url or "")
        named = [*os.environ.items(), *params.items(), *parse_qsl(parts.query)]
        found = _strings([key, parts.password, *(v for k, v in named if SECRET_NAME.search(k))])
        words = {word for secret in found for word in secret.split()}
        self._secrets = sorted(filter(_could_be_real, words), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[redacted]")
        return text


def _strings(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, dict):
            yield from _strings(value.values())
        elif isinstance(value, str):
            yield value


def _could_be_real(secret: str) -> bool:
    """A placeholder such as `anything` is no secret, and hiding it would alter replies."""
    return len(secret) >= (16 if secret.isalpha() else 8)
