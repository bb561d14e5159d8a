"""Keeping credentials out of files and messages, even when a server echoes them."""

import base64
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

SECRET_NAME = re.compile(
    r"(key|key_id|token|secret|password|credentials?|auth|authorization|cookie|\bsig)$",
    re.IGNORECASE,
)
_PUBLIC_QUERY = "api-version"
_SHORTEST = 4


def public_url(url: str) -> str:
    """Without its password and keys. Other query values may be secret too, so they are hashed."""
    parts = urlsplit(url)
    query = [
        (name, value if name == _PUBLIC_QUERY else hashlib.sha256(value.encode()).hexdigest()[:12])
        for name, value in parse_qsl(parts.query)
        if not SECRET_NAME.search(name)
    ]
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=host, path=parts.path.rstrip("/"), query=urlencode(query)).geturl()


def public_params(params: dict[str, Any]) -> dict[str, Any]:
    """Without credentials at any depth, or the mappings that held nothing else."""
    kept = {
        name: public_params(value) if isinstance(value, dict) else value
        for name, value in params.items()
        if not SECRET_NAME.search(str(name))
    }
    return {name: value for name, value in kept.items() if value != {} or not params[name]}


class Redactor:
    def __init__(
        self, key: str | None, variables: Sequence[str], url: str | None, params: dict[str, Any]
    ) -> None:
        parts = urlsplit(url or "")
        sent = [key, *map(os.environ.get, variables), parts.password, *_secrets(params.items())]
        sent += [value for name, value in parse_qsl(parts.query) if name != _PUBLIC_QUERY]
        if parts.password:
            sent.append(
                base64.b64encode(unquote(f"{parts.username}:{parts.password}").encode()).decode()
            )
        own = {secret.split()[-1] for secret in sent if secret and secret.strip()}
        self._in_replies = set(filter(_could_be_real, own))
        self._in_messages = {secret for secret in own if len(secret) >= _SHORTEST}
        self._in_messages |= set(filter(_could_be_real, _secrets(os.environ.items())))

    def __call__(self, reply: str) -> str:
        """A reply is data, so only what was really sent as a credential is taken out of it."""
        return _without(self._in_replies, reply)

    def message(self, text: str) -> str:
        return _without(self._in_messages, text)


def _without(secrets: set[str], text: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[redacted]")
    return text


def _secrets(items: Iterable[tuple[Any, Any]]) -> Iterator[str]:
    for name, value in items:
        if isinstance(value, dict):
            yield from _secrets(value.items())
        elif isinstance(value, str) and SECRET_NAME.search(str(name)):
            yield value


def _could_be_real(secret: str) -> bool:
    """A placeholder such as `anything` is no secret, and hiding it would alter replies."""
    return len(secret) >= (12 if secret.isalpha() else 8)
