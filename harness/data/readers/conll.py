"""CoNLL files have a token and its BIO tags on each line, and blank lines between posts."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path

from harness.data.readers.rows import ReadOptions, Row, numbered_lines
from harness.data.tokens import join_tokens, parse_tag, tagged_spans
from harness.runtime.errors import InputError

MAX_TOKENS = 500_000
_DOCUMENT_START = "-DOCSTART-"
# CoNLL-2003 has a column of these before its entities. They are syntax, not labels.
_SYNTACTIC_CHUNKS = {
    "NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP",
    "NC", "VC", "PC",
}  # fmt: skip


def is_conll(first_lines: Iterable[str]) -> bool:
    """Tell whether all the lines, apart from comments, end in a tag."""
    rows = [line.split() for line in first_lines if not line.startswith(("#", _DOCUMENT_START))]
    return bool(rows) and all(parse_tag(cells[-1]) for cells in rows)


def read(path: Path, options: ReadOptions) -> Iterator[Row]:
    numbered = False
    for place, rows in _posts(path, options):
        if len(rows) > 1:  # One row cannot show whether its 1 is a token or a token's number.
            numbered = all(len(row) > 2 and row[0] == str(n) for n, row in enumerate(rows, 1))
        tokens = [row[1 if numbered and len(row) > 2 else 0] for row in rows]
        if not (text := join_tokens(tokens)):
            continue
        spans = [span for tags in _tag_columns(rows) for span in tagged_spans(tokens, tags, text)]
        if len(set(spans)) < len(spans):
            raise InputError(
                f"{path}, {place}: two columns of tags mark the same span, as gold and predicted "
                "tags would. Remove the column that is not the gold."
            )
        yield Row(place, {"text": text, "spans": sorted(spans, key=attrgetter("start"))})


def _posts(path: Path, options: ReadOptions) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield each post's place and the cells of its lines."""
    rows: list[list[str]] = []
    first = previous = 0
    for number, line in numbered_lines(path, options.encoding):
        if number > previous + 1 and rows:  # A blank line came between.
            yield f"line {first}", rows
            rows, first = [], 0
        previous = number
        if line.startswith(_DOCUMENT_START):
            continue
        cells = line.split()
        if len(cells) != 2 or line[0].isspace() or line.count("\t") > 1:
            cells = _cells(line)
        if len(cells) > 1 and parse_tag(cells[-1]):
            if len(rows) == MAX_TOKENS:
                raise InputError(f"{path}, line {number}: a post passes {MAX_TOKENS:,} tokens.")
            rows.append(cells)
            first = first or number
        elif not line.startswith("#"):
            raise InputError(f"{path}, line {number} should be a token and a tag such as B-X.")
    if rows:
        yield f"line {first}", rows


def _cells(line: str) -> list[str]:
    """The token comes first. It may be white space, or hold a space if tabs divide the cells."""
    *before, last = line.rstrip().split("\t")
    if before:
        return [*map(str.strip, before), *last.split()]
    cells = line.split()
    return ["", *cells] if len(cells) == 1 and line[0].isspace() else cells


def _tag_columns(rows: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """Yield the last column, and those just before it that hold further layers of labels."""
    yield [row[-1] for row in rows]
    for back in range(2, min(map(len, rows))):
        tags = [row[-back] for row in rows]
        themes = {parts and parts[1] for parts in map(parse_tag, set(tags) - {"O"})}
        if None in themes or themes & _SYNTACTIC_CHUNKS:
            return
        yield tags
