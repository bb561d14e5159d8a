"""Self-contained pages: one file that works offline and can make no request."""

import base64
import hashlib
import html
import zlib
from collections.abc import Iterable, Mapping
from itertools import chain, filterfalse
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from pydantic_core import to_json

from harness.data.schema import Schema
from harness.runtime.errors import InputError
from harness.runtime.paths import write_text
from harness.scoring.arrays import Ints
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


def page(title: str, scripts: Iterable[str], data: Mapping[str, Any], library: str = "") -> str:
    """Make a page from the named scripts in `assets`. They read each item of `data` by its key."""
    script = "\n".join(_asset(f"{name}.js") for name in scripts)
    parts = {"title": html.escape(title), "style": _asset("style.css")}
    parts |= {"library": library, "library_hash": _hash(library)}
    parts |= {"script": script, "script_hash": _hash(script)}
    before, after = (Template(h).substitute(parts) for h in _asset("page.html").split("$data\n"))
    # The data is most of the page, so it is copied only once.
    blocks = (
        (f'<script type="application/json" id="{name}">', _script_json(value), "</script>\n")
        for name, value in data.items()
    )
    return "".join([before, *chain.from_iterable(blocks), after])


def packed(column: Ints) -> dict[str, Any]:
    """Compress a column of integers for `unpack` in dom.js. This is far quicker than JSON."""
    largest = np.abs(column).max(initial=0)
    width = next(width for width in (1, 2, 4) if largest < 2 ** (8 * width - 1))
    deflated = zlib.compress(column.astype(f"<i{width}").tobytes(), level=1)
    return {"width": width, "deflated": base64.b64encode(deflated).decode()}


def _hash(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _script_json(value: Any) -> str:
    """Write JSON with no `<` in it, so that no text can close its script element."""
    return to_json(value, inf_nan_mode="null").decode().replace("<", "\\u003c")


def highlighting_data(
    texts: Iterable[str], schema: Schema, normaliser: Normaliser
) -> dict[str, Any]:
    """Give a page what it needs to find phrases in these texts: aliases, words and stems."""
    aliases = {
        tidy(spelling, normaliser.language): normaliser.normal(name)
        for name, spellings in schema.aliases.items()
        for spelling in (*spellings, name)
    }
    # An exception stands for itself, and so hides the shorter alias that it contains.
    aliases |= {wording: wording for wording in schema.exceptions}
    chunks = set(chain.from_iterable(map(str.split, chain(texts, aliases, aliases.values()))))
    # One letter outside ASCII would put the whole text through Unicode's slower folding.
    parts = (" ".join(keep(str.isascii, chunks)) for keep in (filter, filterfalse))
    words = sorted(set().union(*map(normaliser.tokens_as_written, parts)))
    stems = map(normaliser.stems.__getitem__, words)
    return {
        "language": normaliser.language,
        "aliases": list(aliases.items()),
        "words": words,
        # A word that is its own stem has an empty one here, which keeps the page small.
        "stems": ["" if stem == word else stem for word, stem in zip(words, stems, strict=True)],
    }
