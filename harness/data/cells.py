"""Text and lists inside one cell."""

import ast
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

SEPARATORS = {"semicolon": ";", "lines": "\n", "bar": "|", "comma": ","}
_LITERAL = re.compile(r"""\s*(?:[\[({]\s*["'{\[(]|(?:\[\s*\]|(?:set)?\(\s*\))\s*$)""")
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Each separator with its Chinese, Japanese and Arabic forms. The comma in 1,000 is not one.
_FORMS = {
    ";": re.compile("[;；؛]"),
    "\n": re.compile("[\n\r]"),
    "|": re.compile("[|｜]"),
    ",": re.compile(r"(?<!\d)[,，]|[,，](?!\d{3}\b)|[、،]"),
}
_ANGLED = re.compile(r"(<[^<>]+>)+")  # Stack Exchange's tags
# Another separator is compared with the comma by the number of cells that have it.
_STRAY = 0.05  # at or below this ratio, the comma is the separator
_RIVAL = 0.5  # at or above this ratio, the other one is


def as_text(value: Any) -> str:
    """A cell as text. A spreadsheet's 7.0 is the id 7, and its NaN is an empty cell."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise ValueError(f"expected text, but found {str(value)[:40]}")
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def is_true(cell: Any) -> bool:
    """Whether a flag is set, also when a table spells it as text."""
    return str(cell).strip().lower() in ("true", "1", "1.0", "yes")


def parsed(cell: Any) -> Any:
    """The list or mapping that a table's cell spells out. Any other cell is returned as it is."""
    if isinstance(cell, str) and _LITERAL.match(cell):
        with suppress(ValueError):
            items = _literal(cell.strip())
            return items[0] if cell.lstrip()[0] == "{" and len(items) == 1 else items
    return cell


class ListColumn:
    """Splits a column's cells. The separator is decided once, from all of them."""

    def __init__(self, cells: Callable[[], Iterable[Any]], separator: str | None = None) -> None:
        self._cells = cells
        self._separator = SEPARATORS.get(separator or "", separator)

    def split(self, cell: Any) -> list[Any] | None:
        """None for an empty cell; `[]` is how a cell says that there is nothing to list."""
        if isinstance(cell, list | tuple):
            return list(cell)
        if cell is None or cell != cell or not str(cell).strip():
            return None
        if isinstance(cell, dict):
            raise ValueError("expected a list of phrases, not a mapping")
        text = str(cell).strip()
        if _LITERAL.match(text):
            return _literal(text)
        if _ANGLED.fullmatch(text):
            return text[1:-1].split("><")
        self._separator = self._separator or _decide(self._cells())
        if text[0] + text[-1] == "[]" and "[" not in text[1:]:
            text = text[1:-1]
        forms = _FORMS.get(self._separator)
        parts = forms.split(text) if forms else text.split(self._separator)
        return [" ".join(part.split()) for part in parts if part.strip()]


def _literal(text: str) -> list[Any]:
    if re.fullmatch(rf"\[(?:(?:{_STRING})\s+)+(?:{_STRING})\]", text):  # as NumPy prints an array
        text = f"[{','.join(re.findall(_STRING, text))}]"
    for parse in (json.loads, ast.literal_eval):
        try:
            value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(value, set):
            return sorted(value, key=str)
        return list(value) if isinstance(value, list | tuple) else [value]
    raise ValueError(f"{text[:60]!r} starts like a list but is not one. Check its quotes")


def _decide(cells: Iterable[Any]) -> str:
    """The separator most cells have. Commas also occur inside phrases, so they count for less."""
    counts = dict.fromkeys(SEPARATORS, 0)
    for cell in cells:
        if isinstance(cell, str) and not _LITERAL.match(cell):
            for name, separator in SEPARATORS.items():
                counts[name] += bool(_FORMS[separator].search(cell.strip()))
    commas = counts.pop("comma")
    best = max(counts, key=counts.__getitem__)
    if counts[best] <= _STRAY * commas:
        return ","
    if counts[best] >= _RIVAL * commas:
        return SEPARATORS[best]
    raise ValueError(
        f"the lists in this column could be split by {best} ({counts[best]:,} cells) or by comma "
        f"({commas:,} cells). Pass --separator {best} or --separator comma"
    )
