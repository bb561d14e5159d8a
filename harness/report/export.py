"""Tables as CSV, Markdown and LaTeX. Users' text stays text in each."""

import csv
import io
import re
from typing import Any

from harness.analysis.rows import Table

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_MARKDOWN = re.compile(r"([\\`*_\[\]<>|&~$])")
_AUTOLINK = re.compile(r":(?=//)|(?<=www)\.", re.IGNORECASE)
_REFERENCE = re.compile(r"(?<![A-Za-z0-9])@(?=\w)|#(?=\d)")
LATEX_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


def cell(value: Any) -> str:
    """Format a value for people to read."""
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, list | tuple):
        return "; ".join(map(cell, value))
    if isinstance(value, dict):
        return "; ".join(f"{name}: {cell(part)}" for name, part in value.items())
    return " ".join(str(value).split())


def signed_cell(value: float | None) -> str:
    return "–" if value is None else f"{value:+.3f}"


def interval_cell(low: float | None, high: float | None) -> str:
    return f"{cell(low)}–{cell(high)}"


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    return f"${dollars:,.2f}" if dollars >= 1 or not dollars else f"${dollars:.4f}"


def to_csv(table: Table, signature: str = "") -> str:
    """Numbers keep their precision. The signature is a last column, so that the file stays flat."""
    out = io.StringIO()
    extra = {"signature": signature} if signature else {}
    writer = csv.writer(out, lineterminator="\n")
    writer.writerows([map(_without_formula, [*table[0], *extra])] if table else [])
    writer.writerows(map(_without_formula, [*row.values(), *extra.values()]) for row in table)
    return out.getvalue()


def _without_formula(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    if value is None or isinstance(value, int | float):
        return value
    text = value.replace("\r", "\n") if isinstance(value, str) else cell(value)
    return "'" + text if _FORMULA.match(text) else text


def markdown_text(text: str) -> str:
    """One line that Markdown shows as it is, with no link, and that notifies nobody on GitHub."""
    escaped = _AUTOLINK.sub(r"\\\g<0>", _MARKDOWN.sub(r"\\\1", cell(text)))
    return _REFERENCE.sub("\\g<0>&#8288;", escaped)  # A backslash would not stop a mention.


def fence_for(text: str, least: int) -> str:
    """Return at least this many backticks, and more than any run of them in the text."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def to_markdown(table: Table, signature: str = "") -> str:
    rows = [list(map(markdown_text, row)) for row in _grid(table)]
    rows.insert(1, ["--:" if numeric else ":--" for numeric in numeric_columns(table)])
    lines = [f"| {' | '.join(row)} |" for row in rows] if table else []
    return "\n".join([*lines, "", f"`{signature}`" if signature else ""]).strip() + "\n"


def to_latex(table: Table, signature: str = "") -> str:
    """Write a `tabular` for the booktabs package."""
    header, *rows = (
        " & ".join(t.translate(LATEX_ESCAPES) for t in row) + r" \\" for row in _grid(table)
    )
    columns = "".join("r" if numeric else "l" for numeric in numeric_columns(table)) or "l"
    body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    lines = [f"% {signature}", rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def numeric_columns(table: Table) -> list[bool]:
    return [
        all(isinstance(row[name], int | float | None) for row in table)
        for name in (table[0] if table else ())
    ]


def _grid(table: Table) -> list[list[str]]:
    header = [name.replace("_", " ") for name in (table[0] if table else ())]
    return [header, *(list(map(cell, row.values())) for row in table)]
