"""Offsets that count something other than characters.

Annotation tools that run in a browser count UTF-16 units, of which an emoji has two. And a text
that was saved again on Windows has two characters at each line end, where its offsets count one.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from harness.data.post import Keyphrase
from harness.data.readers.tokens import UNSPACED

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_IMPOSSIBLE = 10  # the misfit of a span that cannot be meant; a cut word has 2


class Unit(NamedTuple):
    utf16: bool
    short_line_ends: bool


_UNITS = (Unit(False, False), Unit(True, False), Unit(False, True), Unit(True, True))


class Offsets:
    """Counts the offsets of one file's spans in characters.

    A post's spans usually fit its text in just one unit. If they do not, the unit is the one that
    fits the whole file best, and characters on a tie.
    """

    def __init__(self, read_file: Callable[["Offsets"], object] | None = None) -> None:
        """`read_file` reads all the posts again, with the `Offsets` that it is handed."""
        self._read_file = read_file
        self._misfits: Counter[Unit] = Counter()

    def in_characters(self, spans: Sequence[Keyphrase], text: str) -> Sequence[Keyphrase]:
        """The spans' own `text` is empty where the file gives only offsets."""
        if "\r\n" not in text and (text.isascii() or not _TWO_UNITS.search(text)):
            return spans
        if all(span.start is None for span in spans):
            return spans
        readings = {unit: _recounted(spans, text, unit) for unit in _UNITS}
        misfits = {unit: sum(_misfit(span, text) for span in readings[unit]) for unit in _UNITS}
        self._misfits.update(misfits)
        units = [unit for unit in _UNITS if not misfits[unit]] or list(_UNITS)
        if len({readings[unit] for unit in units}) == 1:
            return readings[units[0]]
        totals = self._misfits_in_file if self._read_file else misfits
        return readings[min(units, key=totals.__getitem__)]

    @cached_property
    def _misfits_in_file(self) -> Counter[Unit]:
        assert self._read_file
        self._read_file(survey := Offsets())
        return survey._misfits


def spells(marked: str, phrase: str) -> bool:
    """Whether the marked text is the phrase, or the phrase with gaps, as brat allows."""
    marked, words = marked.strip(), phrase.split()
    if len(words) < 2:
        return [marked] == words
    if not marked.startswith(words[0]):
        return False
    position = 0
    for word in words[:-1]:
        if (start := marked.find(word, position)) < 0:
            return False
        position = start + len(word)
    return marked[position:].endswith(words[-1])


def _recounted(spans: Sequence[Keyphrase], text: str, unit: Unit) -> tuple[Keyphrase, ...]:
    # Each entry is the index of a character, and how many more units than one it takes.
    uneven = [(match.start(), 1) for match in _TWO_UNITS.finditer(text) if unit.utf16]
    uneven += [
        (match.start() + 1, -1) for match in re.finditer("\r\n", text) if unit.short_line_ends
    ]
    uneven.sort()

    def index(offset: int) -> int:
        for position, extra in uneven:
            if offset < position + (extra > 0):
                break
            offset -= extra
        return offset

    return tuple(
        span
        if span.start is None or span.end is None
        else replace(span, start=index(span.start), end=index(span.end))
        for span in spans
    )


def _misfit(span: Keyphrase, text: str) -> int:
    """How unlikely it is that an annotator marked these characters."""
    if span.start is None or span.end is None:
        return 0
    marked = text[span.start : span.end]
    if span.end > len(text) or not marked:
        return _IMPOSSIBLE
    if span.text:
        return 0 if marked == span.text else 1 if spells(marked, span.text) else _IMPOSSIBLE
    cuts = sum(_is_inside_a_word(text, edge) for edge in (span.start, span.end))
    return 2 * cuts + sum(not edge.isalnum() for edge in (marked[0], marked[-1]))


def _is_inside_a_word(text: str, index: int) -> bool:
    pair = text[max(index - 1, 0) : index + 1]
    return len(pair) == 2 and pair.isalnum() and not UNSPACED.search(pair)
