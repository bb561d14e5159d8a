"""Reading two files in which one has a post on each line, and the other has its keyphrases."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from harness.data.readers.rows import ReadOptions, Row, bounded_lines
from harness.runtime.errors import InputError
from harness.runtime.files import open_text

_SOURCE = re.compile(r"(?<![a-z])(src|source)(?![a-z])", re.IGNORECASE)
_TARGETS = ("trg", "tgt", "target")
_END_OF_TITLE = "<eos>"
_END_OF_PRESENT_PHRASES = "<peos>"


def target_of(source: Path) -> Path | None:
    """For a file such as test_src.txt, return the test_trg.txt beside it."""
    if not _SOURCE.search(source.name):
        return None
    targets = (source.with_name(_SOURCE.sub(word, source.name)) for word in _TARGETS)
    return next(filter(Path.is_file, targets), None)


def read(source: Path, options: ReadOptions) -> Iterator[Row]:
    target = target_of(source)
    assert target
    pairs = zip_longest(_lines(source, options), _lines(target, options))
    for number, (post, phrases) in enumerate(pairs, 1):
        if not (post or phrases):
            continue
        if not post or phrases is None:
            raise InputError(
                f"{source} and {target.name} should have a line for each post, but only one of "
                f"them has a line {number}."
            )
        title, _, text = post.rpartition(_END_OF_TITLE)
        phrases = phrases.replace(_END_OF_PRESENT_PHRASES, "")
        fields = {"title": title, "text": text.strip(), "keyphrases": phrases or []}
        yield Row(f"line {number}", fields)


def _lines(path: Path, options: ReadOptions) -> Iterator[str]:
    with open_text(path, options.encoding) as file:
        yield from map(str.strip, bounded_lines(file, path))
