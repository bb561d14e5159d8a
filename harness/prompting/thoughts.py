"""Separating a model's answer from its reasoning, and from the tokens of its chat format.

A server removes both if it knows the model's format. Many local servers do not.
"""

import re
from contextlib import suppress

from pydantic_core import from_json

_TAG = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis)"
_THOUGHT_START = re.compile(
    rf"<{_TAG}>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|start_thinking|inner_prefix|think)\|>"
    r"|<\|channel\|?>\s*(?:analysis|commentary|thought)|<unused94>"
    r"|\A\s*(?:Thinking\.\.\.\n|Here is my thought process:|(?-i:(?:assistant)?analysis(?=[A-Z])))",
    re.IGNORECASE,
)
_THOUGHT_END = re.compile(
    rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|end_thinking|inner_suffix|/think)\|>"
    r"|<\|channel\|>\s*final[^\n]{0,40}?<\|message\|>|<channel\|>|<unused95>|assistantfinal"
    r"|\[BEGIN FINAL RESPONSE\]|\.\.\.done thinking\.|Here is my response:",
    re.IGNORECASE,
)
_TOKEN = (
    r"<[|｜][^\s<>]{1,40}>|<\w{1,20}\|>|\[(?:\|\w{1,20}\||/INST)\]|<(?:s|bos|pad|start_of_turn)>"
)
_TURN_START = re.compile(rf"\s*(?:(?:{_TOKEN})\s*(?:(?:assistant|model)(?=[\n<]))?\s*)*")
_TURN_END = re.compile(
    r"[<\[][|｜](?:eo[tms]|end|im_end|im_start|return|call|user|start_header)[^\s<>]{0,30}[>\]]"
    r"|</s>|<eos>|<(?:end|start)_of_turn>|<turn\|>|\[/?INST\]|<</?SYS>>|\[END FINAL RESPONSE\]",
    re.IGNORECASE,
)
_ANY_TOKEN = re.compile(_TOKEN)
_HALF_CHARACTER = re.compile("[\ud800-\udfff\ufffd]")


def without_thoughts(reply: str) -> str:
    """Return the answer alone. It is empty if the model never stopped reasoning."""
    reply = whole_characters(reply)
    with suppress(ValueError):
        from_json(reply)
        return reply  # whatever looks like a token here is part of a phrase
    *thoughts, answer = _THOUGHT_END.split(reply)
    answer = _first_turn(_THOUGHT_START.split(answer, maxsplit=1)[0])
    if thoughts and not answer.strip() and (start := _THOUGHT_START.search(thoughts[0])):
        return _first_turn(reply[: start.start()])  # the reasoning came after the answer
    return answer


def whole_characters(text: str) -> str:
    """Drop the halves of emoji that a model can write, and that no file can hold."""
    if text.isascii() or not _HALF_CHARACTER.search(text):
        return text
    joined = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _HALF_CHARACTER.sub("", joined)


def _first_turn(text: str) -> str:
    """A model that runs past the end of its turn goes on to invent the user's next one."""
    start = _TURN_START.match(text)
    turn = text[start.end() :] if start and start[0].strip() else text
    return _ANY_TOKEN.sub("", _TURN_END.split(turn, maxsplit=1)[0])
