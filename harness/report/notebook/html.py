"""The pieces of what a notebook shows. Users' text stays text in each."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from harness.analysis.rows import Table
from harness.report.export import cell, numeric_columns
from harness.report.figures.figure import Figure


def section(title: str, *parts: str) -> str:
    """The classes keep MathJax from taking the text between two dollar signs for a formula."""
    heading = f"<p><strong>{escape(title)}</strong></p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{"".join(parts)}</div>'


def paragraphs(lines: Iterable[str]) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in lines)


def image(figure: Figure) -> str:
    """As an image, a figure needs no script, and its ids cannot clash with another's."""
    source = "data:image/svg+xml;base64," + b64encode(figure._repr_svg_().encode()).decode()
    return f'<img src="{source}" alt="{escape(figure.title)}" style="max-width:100%">'


def table(rows: Table) -> str:
    sides = ["right" if numeric else "left" for numeric in numeric_columns(rows)]

    def line(tag: str, values: Iterable[object]) -> str:
        cells = (
            f'<{tag} style="text-align:{side}">{escape(cell(value))}</{tag}>'
            for side, value in zip(sides, values, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    if not rows:
        return ""
    body = "".join(line("td", row.values()) for row in rows)
    return f"<table><thead>{line('th', rows[0])}</thead><tbody>{body}</tbody></table>"
