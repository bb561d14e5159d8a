"""CoNLL: a token and its BIO or BILOU tag on each line, and a blank line between posts."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from harness.data.readers.rows import Row, Wanted, lines
from harness.runtime.errors import InputError

TAG = re.compile(r"O|([BIESLU])(?:[-_](.+))?")
MAX_TOKENS = 500_000


def read(path: Path, wanted: Wanted) -> Iterator[Row]:
    for _, block in groupby(enumerate(lines(path)), lambda entry: entry[1][0] - entry[0]):
        words: list[str] = []
        spans: list[dict[str, Any]] = []
        position, inside, first = 0, False, 0
        for _, (number, line) in block:
            word, *rest = line.split()
            tag = TAG.fullmatch(rest[-1]) if rest else None
            if word == "-DOCSTART-" or (word.startswith("#") and not tag):
                continue
            if not tag:
                raise InputError(f"{path}, line {number} should be a token and a tag such as B-X.")
            if len(words) == MAX_TOKENS:
                raise InputError(f"{path}, line {number}: a post passes {MAX_TOKENS:,} tokens.")
            kind, theme = tag.groups()
            if kind and inside and kind in "IEL" and spans[-1]["label"] == theme:
                spans[-1]["end"] = position + len(word)
            elif kind:
                spans.append({"start": position, "end": position + len(word), "label": theme})
            inside, first = kind in ("B", "I"), first or number
            words.append(word)
            position += len(word) + 1
        if words:
            yield Row(f"line {first}", {"text": " ".join(words), "spans": spans})
