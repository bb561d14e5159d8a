"""Converting offsets that count something other than characters.

Annotation tools that run in a browser count UTF-16 units, of which an emoji has two. A text that
was saved again on Windows has two characters at each line end, where its offsets count one.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from harness.data.post import Keyphrase
from harness.data.tokens import UNSPACED

Unit = tuple[tuple[re.Pattern[str], int], ...]
"""A way to count: patterns for the characters that do not count as one, with the difference."""

_EMOJI = re.compile("[\U00010000-\U0010ffff]")
_UTF16: Unit = ((_EMOJI, 1),)
_SHORT_LINE_ENDS: Unit = ((re.compile("(?<=\r)\n"), -1),)
_UNITS = ((), _UTF16, _SHORT_LINE_ENDS, _UTF16 + _SHORT_LINE_ENDS)
_UTF8: Unit = ((re.compile("[^\0-\x7f]"), 1), (re.compile("[^\0-\u07ff]"), 1), (_EMOJI, 1))
_IMPOSSIBLE = 10  # This is the penalty for a span that cannot be meant. A cut word costs 2.


class OffsetConverter:
    """Converts the offsets of one file's spans to characters.

    A post's spans usually fit its text in just one unit. If they do not, the whole file decides.
    """

    def __init__(self, read_file: Callable[["OffsetConverter"], object] | None = None) -> None:
        """`read_file` reads all the posts again, with the converter that it is passed."""
        self._read_file = read_file
        self._penalties: Counter[Unit] = Counter()
        self._cuts: Counter[bool] = Counter()

    def in_characters(self, spans: Sequence[Keyphrase], text: str) -> Sequence[Keyphrase]:
        """A span's own `text` is empty if the file gives only its offsets."""
        has_emoji = not text.isascii() and _EMOJI.search(text)
        if has_emoji or "\r\n" in text or not (self._read_file or text.isascii()):
            spans = self._best_reading(spans, text)
        cuts = [cuts_a_word(span, text) for span in spans if not span.text]
        if not self._read_file:
            self._cuts.update(cuts)
        elif any(cuts) and self._unit_is_unknown:
            raise ValueError(
                "its spans cut through words, like others in the file. Offsets must count "
                "characters from 0, not bytes, and end after a span's last character. If the "
                "spans are meant, give each its `text`"
            )
        return spans

    def _best_reading(self, spans: Sequence[Keyphrase], text: str) -> Sequence[Keyphrase]:
        readings = {unit: _convert(spans, text, unit) for unit in _UNITS}
        penalties = {unit: _penalty(readings[unit], text) for unit in _UNITS}
        if not self._read_file:
            self._penalties.update(
                {**penalties, _UTF8: _penalty(_convert(spans, text, _UTF8), text)}
            )
            return readings[min(_UNITS, key=penalties.__getitem__)]
        units = [unit for unit in _UNITS if not penalties[unit]] or list(_UNITS)
        if len({readings[unit] for unit in units}) == 1:
            return readings[units[0]]
        totals = self._whole_file._penalties
        best = min(units, key=totals.__getitem__)
        tied = {readings[unit] for unit in units if totals[unit] == totals[best]}
        if len(tied) > 1 and penalties[best] < _IMPOSSIBLE and not all(s.text for s in spans):
            raise ValueError(
                "its offsets could count an emoji or a line end as one character or as two, and "
                "no span in the file shows which. Write one of this post's spans with its text, "
                'as {"start": ..., "end": ..., "text": ...}'
            )
        return readings[best]

    @cached_property
    def _whole_file(self) -> "OffsetConverter":
        assert self._read_file
        self._read_file(converter := OffsetConverter())
        return converter

    @cached_property
    def _unit_is_unknown(self) -> bool:
        """Annotators cut a word now and then. Bytes or inclusive ends cut one far more often."""
        penalties, cuts = self._whole_file._penalties, self._whole_file._cuts
        counts_bytes = 2 * penalties[_UTF8] < min(penalties[unit] for unit in _UNITS)
        return counts_bytes or cuts[True] > cuts[False]


def cuts_a_word(span: Keyphrase, text: str) -> bool:
    """Scripts without letter case are left out: Korean and Arabic attach particles to words."""
    pairs = (text[edge - 1 : edge + 1] for edge in (span.start, span.end) if edge)
    return any(len(pair) == 2 and pair.isalpha() and pair.lower().islower() for pair in pairs)


def matches_with_gaps(marked: str, phrase: str) -> bool:
    """Tell whether the marked text is the phrase. Other words may come between, as brat allows."""
    marked, words = marked.strip(), phrase.split()
    if len(words) < 2:
        return [marked] == words
    position = 0
    for word in words[:-1]:
        if (start := marked.find(word, position)) < 0:
            return False
        position = start + len(word)
    return marked.startswith(words[0]) and marked[position:].endswith(words[-1])


def _convert(spans: Sequence[Keyphrase], text: str, unit: Unit) -> tuple[Keyphrase, ...]:
    uneven = [(match.start(), extra) for pattern, extra in unit for match in pattern.finditer(text)]
    uneven.sort()

    def index(offset: int) -> int:
        for position, extra in uneven:
            if offset < position + (extra > 0):
                break
            offset -= extra
        return offset

    return tuple(
        span
        if not uneven or span.start is None or span.end is None
        else replace(span, start=index(span.start), end=index(span.end))
        for span in spans
    )


def _penalty(spans: Sequence[Keyphrase], text: str) -> int:
    """Measure how unlikely it is that an annotator marked these characters."""
    penalty = 0
    for span in spans:
        if span.start is None or span.end is None:
            continue
        marked = text[span.start : span.end]
        if span.end > len(text) or not marked:
            penalty += _IMPOSSIBLE
        elif not span.text:
            penalty += 2 * sum(_is_inside_a_word(text, edge) for edge in (span.start, span.end))
            penalty += sum(not character.isalnum() for character in (marked[0], marked[-1]))
        elif marked != span.text:
            penalty += 1 if matches_with_gaps(marked, span.text) else _IMPOSSIBLE
    return penalty


def _is_inside_a_word(text: str, index: int) -> bool:
    pair = text[max(index - 1, 0) : index + 1]
    return len(pair) == 2 and pair.isalnum() and not UNSPACED.search(pair)
