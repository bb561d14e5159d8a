"""CoNLL: a token and its BIO or BILOU tags on each line, and a blank line between posts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from harness.data.readers.rows import ReadOptions, Row, lines
from harness.data.readers.tokens import TAG, joined, tagged_spans
from harness.runtime.errors import InputError

MAX_TOKENS = 500_000
# CoNLL-2003 has a column of these before its entities. They are syntax, not labels.
_SYNTACTIC_CHUNKS = {
    "NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP",
    "NC", "VC", "PC",
}  # fmt: skip


def is_conll(top: Iterable[str]) -> bool:
    """Whether a file's first lines, apart from comments, all end in a tag."""
    rows = [line.split() for line in top if not line.startswith(("#", "-DOCSTART-"))]
    return bool(rows) and all(TAG.fullmatch(cells[-1]) for cells in rows)


def read(path: Path, wanted: ReadOptions) -> Iterator[Row]:
    numbered = False
    for place, rows in _posts(path, wanted):
        if len(rows) > 1:  # one row cannot show whether its 1 is a token or a token's number
            numbered = all(len(row) > 2 and row[0] == str(n) for n, row in enumerate(rows, 1))
        tokens = [row[1 if numbered and len(row) > 2 else 0] for row in rows]
        if not (text := joined(tokens)):
            continue
        spans = [span for tags in _tag_columns(rows) for span in tagged_spans(tokens, tags, text)]
        if _has_repeats(spans):
            raise InputError(
                f"{path}, {place}: two columns of tags mark the same span, as gold and predicted "
                "tags would. Remove the column that is not the gold."
            )
        yield Row(place, {"text": text, "spans": sorted(spans, key=lambda span: span["start"])})


def _posts(path: Path, wanted: ReadOptions) -> Iterator[tuple[str, list[list[str]]]]:
    """Each post's place, and the cells of its lines."""
    filled = enumerate(lines(path, wanted.encoding))
    for _, block in groupby(filled, lambda entry: entry[1][0] - entry[0]):
        rows: list[list[str]] = []
        first = 0
        for _, (number, line) in block:
            cells = _cells(line)
            tagged = len(cells) > 1 and TAG.fullmatch(cells[-1])
            if line.startswith("-DOCSTART-") or (line.startswith("#") and not tagged):
                continue
            if not tagged:
                raise InputError(f"{path}, line {number} should be a token and a tag such as B-X.")
            if len(rows) == MAX_TOKENS:
                raise InputError(f"{path}, line {number}: a post passes {MAX_TOKENS:,} tokens.")
            rows.append(cells)
            first = first or number
        if rows:
            yield f"line {first}", rows


def _cells(line: str) -> list[str]:
    """The token comes first. It may be white space, or hold a space if tabs part the cells."""
    *before, last = line.rstrip().split("\t")
    if before:
        return [*map(str.strip, before), *last.split()]
    cells = line.split()
    return ["", *cells] if len(cells) == 1 and line[0].isspace() else cells


def _tag_columns(rows: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """The last column, and those just before it that hold further layers of labels."""
    yield [row[-1] for row in rows]
    for back in range(2, min(map(len, rows))):
        tags = [row[-back] for row in rows]
        matches = [TAG.fullmatch(tag) for tag in tags if tag != "O"]
        themes = {match and match[2] for match in matches}
        if None in themes or themes & _SYNTACTIC_CHUNKS:
            return
        yield tags


def _has_repeats(spans: Sequence[dict[str, Any]]) -> bool:
    return len({tuple(span.values()) for span in spans}) < len(spans)
