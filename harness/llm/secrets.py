"""Keeping credentials out of files and messages, even when a server echoes them."""

import base64
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

# A name such as `deployment_key` may hold a secret, and may also choose what answers. Its value is
# hashed, so that it tells cache keys apart without being saved. Only a credential is left out.
_MAYBE_SECRET = re.compile(
    r"(key|key_id|token|secret|password|credentials?|auth|authorization|cookie|\bsig)$", re.I
)
_CREDENTIAL = re.compile(
    r"((api|access|secret|subscription|private|auth|functions|oci)[-_]?key([-_]?id)?"
    r"|(access|auth|api|bearer|session|security|refresh|identity|_ad|hf)[-_]?token"
    r"|secret|password|credentials?|auth|authorization|cookie|\bsig|^(x-)?(key|token))$",
    re.IGNORECASE,
)
# A provider's prompt cache changes the price of a reply, but not its text.
_NOT_KEYED = re.compile(f"{_CREDENTIAL.pattern}|^prompt_cache_key$", re.IGNORECASE)
_NO_SECRET = re.compile(r"(\b|_)(stop|eos|bos|eot|pad|unk|sep|end|start)_?token$|cache_key$", re.I)
_ROUTING = re.compile(r"deploy|rout|model|virtual|tenant|adapter|variant|backend|config", re.I)
_PUBLIC_QUERY = "api-version"
_HASH = "[0-9a-f]{12}"
_HIDDEN = re.compile(f"hidden-{_HASH}")
_SHORTEST = 4


def public_url(url: str) -> str:
    """Leave out a URL's credentials, and hash its user and its other query values."""
    parts = urlsplit(url)
    query = [
        (name, value if name == _PUBLIC_QUERY else _hashed(value))
        for name, value in parse_qsl(parts.query)
        if not _CREDENTIAL.search(name)
    ]
    user = f"{_hashed(parts.username)}@" if parts.username else ""
    host = user + parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=host, path=parts.path.rstrip("/"), query=urlencode(query)).geturl()


def is_hashed_url(saved_url: str) -> bool:
    """Whether `public_url` hashed a part of this URL, which therefore leads somewhere else."""
    return bool(re.search(rf"//{_HASH}@|={_HASH}(&|$)", saved_url))


def public_params(params: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters as they may be saved or shown."""
    kept = _screened(params, _CREDENTIAL)
    return {name: _hidden_in_lists(name, value) for name, value in kept.items()}


def keyed_params(params: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters that a cache key is a hash of.

    Lists are taken whole, so the result may still hold a secret, and must not be saved.
    """
    return _screened(params, _NOT_KEYED)


def _screened(
    params: dict[str, Any], left_out: re.Pattern[str], *, headers: bool = False
) -> dict[str, Any]:
    """Drop the names that match `left_out`, and hash the other values that might be secret."""
    public: dict[str, Any] = {}
    for name, value in params.items():
        maybe_secret = _is_secret_name(name) and isinstance(value, str)
        # A header that is named like a secret is a credential, unless its name speaks of routing.
        if left_out.search(name) or (maybe_secret and headers and not _ROUTING.search(name)):
            continue
        if not isinstance(value, dict):
            public[name] = _hidden(value) if maybe_secret else value
        elif (inner := _screened(value, left_out, headers=name.endswith("headers"))) or not value:
            public[name] = inner
    return public


def _hidden_in_lists(name: str, value: Any, *, in_list: bool = False) -> Any:
    if isinstance(value, list):
        return [_hidden_in_lists(name, item, in_list=True) for item in value]
    if isinstance(value, dict):
        return {key: _hidden_in_lists(str(key), v, in_list=in_list) for key, v in value.items()}
    is_secret = in_list and isinstance(value, str) and _is_secret_name(name)
    return _hidden(value) if is_secret else value


def _hidden(value: str) -> str:
    return value if _HIDDEN.fullmatch(value) else f"hidden-{_hashed(value)}"


def has_hidden_value(params: dict[str, Any]) -> bool:
    """Whether these parameters came from `public_params`, which hashed one of them."""
    return any(map(_HIDDEN.fullmatch, _secrets(params.items())))


class Redactor:
    """It takes the credentials of one model out of whatever its server sends back."""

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
        credentials = {secret.split()[-1] for secret in sent if secret and secret.strip()}
        self._in_replies = set(filter(_could_be_real, credentials))
        self._in_messages = {secret for secret in credentials if len(secret) >= _SHORTEST}
        self._in_messages |= set(filter(_could_be_real, _secrets(os.environ.items())))

    def reply(self, reply: str) -> str:
        """A reply is data, so only what was really sent as a credential is taken out of it."""
        return _without(self._in_replies, reply)

    def message(self, text: str) -> str:
        return _without(self._in_messages, text)


def _hashed(value: str) -> str:
    return hashlib.sha256(value.encode()).hexdigest()[:12]


def _is_secret_name(name: str) -> bool:
    return bool(_MAYBE_SECRET.search(name)) and not _NO_SECRET.search(name)


def _without(secrets: set[str], text: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[redacted]")
    return text


def _secrets(items: Iterable[tuple[Any, Any]]) -> Iterator[str]:
    for name, value in items:
        if isinstance(value, dict):
            yield from _secrets(value.items())
        elif isinstance(value, list):
            yield from _secrets((name, item) for item in value)
        elif isinstance(value, str) and _is_secret_name(str(name)):
            yield value


def _could_be_real(secret: str) -> bool:
    """A placeholder such as `anything` is no secret, and hiding it would alter replies."""
    return len(secret) >= (12 if secret.isalpha() else 8)
