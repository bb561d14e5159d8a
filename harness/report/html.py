"""Self-contained pages: one file that works offline and can make no request."""

import base64
import hashlib
import html
from collections.abc import Iterable
from pathlib import Path
from string import Template
from typing import Any

from pydantic_core import to_json

from harness.data.schema import Schema
from harness.runtime.errors import InputError
from harness.runtime.paths import write_text
from harness.text.normal import Normaliser, tidy

_OTHER_FILES = (".csv", ".tsv", ".json", ".jsonl", ".md", ".tex", ".txt", ".xlsx", ".pdf")
_ASSETS = Path(__file__).with_name("assets")


def write_page(out: Path, name: str, content: str) -> Path:
    """Write the page to `out`; or, if `out` is a folder, to the file `name` in it."""
    if out.suffix.lower() in _OTHER_FILES:
        raise InputError(f"--out names an .html page or a folder. For a table: --csv > {out.name}")
    path = out if out.suffix.lower() in (".html", ".htm") else out / name
    write_text(path, content)
    return path


def page(title: str, scripts: tuple[str, ...], **blocks: Any) -> str:
    script = "\n".join(_asset(f"{name}.js") for name in scripts)
    return Template(_asset("page.html")).substitute(
        title=html.escape(title),
        style=_asset("style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        blocks="\n".join(
            f'<script type="application/json" id="{name}">{_script_json(value)}</script>'
            for name, value in blocks.items()
        ),
    )


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _script_json(value: Any) -> str:
    """Write JSON with no `<` in it, so that no text can close its script element."""
    return to_json(value, inf_nan_mode="null").decode().replace("<", "\\u003c")


def highlighting_data(
    texts: Iterable[str], schema: Schema, normaliser: Normaliser
) -> dict[str, Any]:
    """Give a page what it needs to find phrases in these texts: the aliases and the stems."""
    aliases = {
        tidy(spelling, normaliser.language): normaliser.normal(name)
        for name, spellings in schema.aliases.items()
        for spelling in (*spellings, name)
    }
    chunks = set(" ".join((*texts, *aliases.values())).split())
    stems, vocabulary = normaliser.stems, set(normaliser.tokens_as_written(" ".join(chunks)))
    return {
        "language": normaliser.language,
        "aliases": list(aliases.items()),
        "stems": [[word, stems[word]] for word in sorted(vocabulary) if stems[word] != word],
    }
