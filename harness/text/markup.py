"""Removing what is not prose from a post: Markdown, links and mentions."""

import html
import re

LINK = re.compile(
    r"\b(?:https?://|www\.|(?:[a-z\d-]{1,63}\.){1,4}(?:com|org|net|gov|edu|it|io)/)[^\s<>)\]]+",
    re.IGNORECASE,
)
MENTION = re.compile(r"(?<![\w/])/?[uU]/[\w-]+|(?<![\w.])@\w+|\b[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_COMMUNITY = re.compile(r"(?<![\w/])/?r/\w+")
_FENCE = re.compile(r"```(?:\w+(?=\n))?")
_ENTITY = re.compile(r"&(?:amp;)?(#?\w{2,10};)")  # dumps escape twice
_LABELLED_LINK = re.compile(r"!?\[([^\[\]\n]{0,500})\]\((?:[^()\s]|\([^()\s]*\)){0,2000}\)")
_TAG = re.compile(
    r"</?(?:a|b|i|p|br|em|strong|code|pre|ul|ol|li|div|span|img|h\d)(?: \w+=[^<>]{0,500})? ?/?>"
)
_LINE_MARK = re.compile(r"^[ \t]{0,8}(?:>+|#{1,6}[ \t]|[-*+][ \t])[ \t]*", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![\w*])[*_]{1,3}(?=\w)|(?<=[^\s*_])[*_]{1,3}(?![\w*])|~~|`|>!|!<")
_ESCAPE = re.compile(r"\\([*_#>\[\]()~`-])")


def strip_markdown(text: str) -> str:
    """The words that a reader of the rendered post would see."""
    if "&" in text:
        text = _ENTITY.sub(lambda match: html.unescape(f"&{match[1]}"), text).replace("\u200b", "")
    for sign, pattern, kept in (
        ("```", _FENCE, ""),
        ("](", _LABELLED_LINK, r"\1"),
        ("<", _TAG, " "),
        ("\\", _ESCAPE, r"\1"),
    ):
        if sign in text:
            text = pattern.sub(kept, text)
    text = _LINE_MARK.sub("", text)
    return _EMPHASIS.sub("", text) if any(sign in text for sign in "*_~`<") else text


def prose(text: str) -> str:
    """Strip Markdown, and put a break in place of each link and mention."""
    text = strip_markdown(text)
    if "/" in text or "@" in text or "www." in text:
        for pattern in (LINK, MENTION, _COMMUNITY):
            text = pattern.sub(" | ", text)
    return text
