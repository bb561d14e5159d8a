"""Self-contained pages: one file that works offline and can make no request."""

import base64
import hashlib
import html
from pathlib import Path
from string import Template
from typing import Any

from pydantic_core import to_json

from harness.report.payload import Payload

_ASSETS = Path(__file__).with_name("assets")


def render(payload: Payload) -> str:
    scripts = ("dom", "charts", "highlight", "explorer", "overview")
    return page(payload.title, scripts, data=payload.overview(), details=payload.details())


def page(title: str, scripts: tuple[str, ...], **blocks: Any) -> str:
    script = "\n".join(_asset(f"{name}.js") for name in scripts)
    return Template(_asset("page.html")).substitute(
        title=html.escape(title),
        style=_asset("style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        blocks="\n".join(
            f'<script type="application/json" id="{name}">{_inert(value)}</script>'
            for name, value in blocks.items()
        ),
    )


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _inert(value: Any) -> str:
    """JSON with no `<` in it, so that no text can close its script element."""
    return to_json(value, inf_nan_mode="null").decode().replace("<", "\\u003c")
