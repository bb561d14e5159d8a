"""Reading the text or the list in one cell of a table."""

import ast
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from harness.runtime.executor import batched

SEPARATORS = {"semicolon": ";", "lines": "\n", "bar": "|", "comma": ","}
ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
"""A spreadsheet saves a long id in this form, such as 1.45E+18."""
_LITERAL = re.compile(r"""\s*(?:[\[({]\s*["'{\[(]|(?:\[\s*\]|(?:set)?\(\s*\))\s*$)""")
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# These also match the Chinese, Japanese and Arabic forms. The comma in 1,000 is no separator.
_SEPARATOR_PATTERNS = {
    ";": re.compile("[;；؛]"),
    "\n": re.compile("[\n\r]"),
    "|": re.compile("[|｜]"),
    ",": re.compile(r"[,，、،](?!(?<=\d[,，])\d{3}\b)"),
}
_STACK_EXCHANGE_TAGS = re.compile(r"(<[^<>]+>)+")
# Another separator is compared with the comma by the number of cells that have it.
_MAX_RATIO_FOR_COMMA = 0.05
_MIN_RATIO_FOR_OTHER = 0.5


def as_text(value: Any) -> str:
    """A spreadsheet's 7.0 is the id 7, and its NaN is an empty cell."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise ValueError(f"expected text, but found {str(value)[:40]}")
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_offset(value: Any) -> int | None:
    if not (written := as_text(value).strip().removesuffix(".0")):
        return None
    if not written.isdecimal():
        raise ValueError(f"the offset {written[:40]!r} is not a count of characters")
    return int(written)


def is_true(cell: Any) -> bool:
    """A table may spell a flag as text."""
    return str(cell).strip().lower() in ("true", "1", "1.0", "yes")


def parse_cell(cell: Any) -> Any:
    """Return the list or mapping that a cell spells out, or else the cell as it is."""
    if isinstance(cell, str) and _LITERAL.match(cell):
        with suppress(ValueError):
            items = _parse_literal(cell.strip())
            return items[0] if cell.lstrip()[0] == "{" and len(items) == 1 else items
    return cell


class ListColumn:
    """Splits a column's cells. The separator is decided once, from all of them."""

    def __init__(self, cells: Callable[[], Iterable[Any]], separator: str | None = None) -> None:
        self._cells = cells
        self._separator = SEPARATORS.get(separator or "", separator)

    def split(self, cell: Any) -> list[Any] | None:
        """Return None for an empty cell. A cell that lists nothing is written as `[]`."""
        if isinstance(cell, list | tuple):
            return list(cell)
        if cell is None or cell != cell or not str(cell).strip():
            return None
        if isinstance(cell, dict):
            raise ValueError("expected a list of phrases, not a mapping")
        text = str(cell).strip()
        if _LITERAL.match(text):
            return _parse_literal(text)
        if _STACK_EXCHANGE_TAGS.fullmatch(text):
            return text[1:-1].split("><")
        self._separator = self._separator or _detect_separator(self._cells())
        if text[0] + text[-1] == "[]" and "[" not in text[1:]:
            text = text[1:-1]
        pattern = _SEPARATOR_PATTERNS.get(self._separator)
        parts = pattern.split(text) if pattern else text.split(self._separator)
        return [" ".join(words) for words in map(str.split, parts) if words]


def _parse_literal(text: str) -> list[Any]:
    if re.fullmatch(rf"\[(?:(?:{_STRING})\s+)+(?:{_STRING})\]", text):  # NumPy prints no commas.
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


def _detect_separator(cells: Iterable[Any]) -> str:
    """Choose the separator that most cells have. Commas count for less, as phrases have them."""
    counts = dict.fromkeys(SEPARATORS, 0)
    texts = (cell.strip() for cell in cells if isinstance(cell, str) and not _LITERAL.match(cell))
    for batch in batched(texts, 1000):
        for name, separator in SEPARATORS.items():
            counts[name] += sum(map(bool, map(_SEPARATOR_PATTERNS[separator].search, batch)))
    commas = counts.pop("comma")
    best = max(counts, key=counts.__getitem__)
    if counts[best] <= _MAX_RATIO_FOR_COMMA * commas:
        return ","
    if counts[best] >= _MIN_RATIO_FOR_OTHER * commas:
        return SEPARATORS[best]
    raise ValueError(
        f"the lists in this column could be split by {best} ({counts[best]:,} cells) or by comma "
        f"({commas:,} cells). Pass --separator {best} or --separator comma"
    )
