"""Putting sentences together as a methods section in Markdown."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PureWindowsPath

from harness.data.curation.flow import Flow
from harness.report.export import fence_for, markdown_text
from harness.report.figures.charts.text import printable
from harness.report.paper.references import cited_in
from harness.runtime.progress import counted, listed


def document(sections: Mapping[str, Iterable[str]], appendix: str = "") -> str:
    """Each section is a series of sentences and lists. One with neither is left out."""
    parts = ["# Methods"]
    for title, sentences in sections.items():
        if text := re.sub(" ?\n ?", "\n", " ".join(filter(None, sentences))).strip():
            parts += [f"## {title}", text]
    if references := cited_in("\n".join(parts)):
        parts += ["## References", bullets(references).strip()]
    return "\n\n".join(filter(None, [*parts, appendix])) + "\n"


def bullets(items: Iterable[str]) -> str:
    return "\n\n" + "\n".join(f"- {item}" for item in items) + "\n\n"


def code(name: object) -> str:
    """Show a name exactly as it is, whatever signs it holds."""
    text = printable(str(name))
    fence = fence_for(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def file_name(path: str) -> str:
    return code(PureWindowsPath(path).name)  # This kind of path knows both kinds of slash.


def curation(flow: Flow | None) -> Iterator[str]:
    if not flow:
        return
    removed = [f"{s.removed:,} ({markdown_text(s.reason)})" for s in flow.steps if s.removed]
    steps = f"removed {listed(removed)}, and " if removed else ""
    yield f"Of {counted(flow.read, 'post')} that were read, curation {steps}kept {flow.kept:,}."
    if flow.strata:
        strata = counted(len(flow.strata), "stratum", "strata")
        column = f" of {code(flow.stratified_by)}" if flow.stratified_by else ""
        sizes = listed(f"{s.drawn:,} of {s.posts:,} ({code(s.name)})" for s in flow.strata)
        yield f"The sample was drawn at random within {strata}{column}: {sizes}."
    if flow.splits:
        sizes = listed(f"{code(name)} ({size:,})" for name, size in flow.splits.items())
        yield f"The posts were divided into {sizes}."
