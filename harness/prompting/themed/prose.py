"""Phrases from plain text or Markdown, with themes beside them, in tables or as headings."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import NamedTuple

from harness.prompting.prose import ANSWER_LABEL, ASIDE_NAME, BULLET, read_prose
from harness.prompting.themed.marks import MARK, THEME_FIELD, ThemeMarks
from harness.prompting.themed.tables import marked_table

_HEADED_LIST = re.compile(r"[^:;,]{1,60}:[*_]{0,2} (?P<phrases>.+)")
_OTHER_HEADING = re.compile(r"\s*+(?:#+ .+|\*\*[^*]+\*\*|[^:]{1,60}:[*_]{0,2})\s*")
_ASIDE = re.compile(rf"[#*_ ]{{0,8}}{ASIDE_NAME.pattern}[^:]{{0,30}}(?::|$)", re.IGNORECASE)
# The space after the first mark in `kratom (drug) nausea (effect)`.
_NO_SEPARATOR = re.compile(rf"(?<={MARK.pattern}) (?:and )?(?=\w[^;,:\n]{{0,80}}{MARK.pattern})")
_REMARK = re.compile(rf"({MARK.pattern}[*_`\"]{{0,3}})(?::| [-–—]) (?!.*{MARK.pattern}).*")


class _Section(NamedTuple):
    theme: str | None
    lines: list[str]


class ThemedProse:
    def __init__(self, marks: ThemeMarks) -> None:
        self._marks, name, field = marks, marks.name_pattern, THEME_FIELD.pattern
        self._heading = re.compile(
            rf"\s*+(?P<bullet>{BULLET.pattern})?[#*_\[ ]{{0,8}}(?:{field}(?: \d+)?[*_]*:[*_ ]*)?"
            rf"{name}\]?(?: \([^()]*\))?(?: ?(?::|：|[-–—|] |->|→)[*_]{{0,2}}(?P<rest>.*))?\s*",
            re.IGNORECASE,
        )
        self._next_heading = re.compile(rf"(?<=[;,.|]) (?={name}: )", re.IGNORECASE)
        # A theme on a line of its own, indented under its phrase.
        self._under_phrase = re.compile(
            rf"^(?P<indent> *+)(?P<phrase>\S.*?)\n(?P=indent) ++(?:[-*] )?"
            rf"[*_]*{field}[*_]*:[*_ ]*{name} *$",
            re.IGNORECASE | re.MULTILINE,
        )

    def read(self, reply: str, *, cut: bool, marked_only: bool) -> list[str] | None:
        """The marked phrases, or None if the reply holds no list."""
        reply = self._marked(reply)
        whole = read_prose(reply, cut=cut, marked_only=marked_only, themes=self._marks.themes)
        sections = list(self._sections(self._answer(reply)))
        if not any(section.theme for section in sections) or (marked_only and whole is None):
            return whole
        phrases: list[str] = []
        for section in sections:
            text = "\n".join(section.lines)
            label = "" if text.rstrip().endswith(".") or not section.theme else "Keyphrases:\n"
            is_cut = cut and section is sections[-1] and not reply.endswith("\n")
            listed = read_prose(label + text, cut=is_cut, marked_only=False, themes=()) or []
            if section is sections[0]:  # Before the first heading, the rest is talk.
                listed = list(filter(MARK.search, listed))
            phrases += [self._marks.mark(phrase, section.theme) for phrase in listed]
        return phrases

    def _marked(self, reply: str) -> str:
        """The reply with a mark for each theme that stands beside its phrase."""
        lines: list[str] = []
        blocks = groupby(reply.replace("\r\n", "\n").split("\n"), key=lambda line: "|" in line)
        for has_bars, group in blocks:
            block = list(group)
            lines += marked_table(block, self._marks) if has_bars else block
        text = self._under_phrase.sub(r"\g<indent>\g<phrase> (\g<name>)", "\n".join(lines))
        text = self._marks.mark_separated(self._marks.mark_bracketed(text))
        return _REMARK.sub(r"\1", _NO_SEPARATOR.sub("; ", text))

    def _answer(self, reply: str) -> str:
        """What follows the last label such as `Keyphrases:`, unless that is under a heading."""
        for label in reversed(list(ANSWER_LABEL.finditer(reply))):
            line_above = reply[max(0, label.start() - 200) : label.start()].rstrip().split("\n")[-1]
            heading = self._heading.fullmatch(line_above)
            if (not heading or (heading["rest"] or "").strip()) and reply[label.end() :].strip():
                return reply[label.end() :]
        return reply

    def _sections(self, answer: str) -> Iterator[_Section]:
        """The lines before any heading, and then those under each. An explanation ends them."""
        lines = [line for line in self._next_heading.sub("\n", answer).split("\n") if line.strip()]
        section, has_begun, list_style = _Section(None, []), False, None
        for line, following in zip_longest(lines, lines[1:], fillvalue=""):
            heading = self._heading.fullmatch(line)
            if heading and _heads_phrases(heading, following):
                yield section
                rest = (heading["rest"] or "").strip()
                section = _Section(self._marks.named(heading["name"]), [rest] if rest else [])
                has_begun, list_style = True, _style(line) if rest else None
            elif has_begun and _ASIDE.match(line):
                break
            elif has_begun and _OTHER_HEADING.fullmatch(line) and not ANSWER_LABEL.match(line):
                yield section
                section = _Section(None, [])
            elif _style(line) == list_style and (unknown := _HEADED_LIST.fullmatch(line)):
                yield section  # The line has the form `Theme: a, b`, but it names no theme.
                section = _Section(None, [unknown["phrases"]])
            else:
                section.lines.append(line)
        yield section


def _heads_phrases(heading: re.Match[str], following: str) -> bool:
    """Whether a line that names a theme is a heading, and not a phrase that has the same name."""
    if heading["rest"] is not None or "**" in heading[0] or "#" in heading[0]:
        return True
    return bool(following) and (not heading["bullet"] or _indent(following) > _indent(heading[0]))


def _style(line: str) -> tuple[int, bool]:
    return _indent(line), bool(BULLET.match(line))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
