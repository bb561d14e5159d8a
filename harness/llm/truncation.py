"""Telling when a prompt or a reply was cut short."""

import re
from math import log2

from harness.data.prediction import Reply
from harness.llm.model import CAPS
from harness.llm.request import Request

_THOUGHTS = re.compile(
    r"^.*</(think|thinking|reasoning)>|<(think|thinking|reasoning)>.*", re.DOTALL | re.IGNORECASE
)


def has_default_cap(request: Request) -> bool:
    return not request.ample_cap and request.model.params.keys().isdisjoint(CAPS)


def cut_while_thinking(request: Request, reply: Reply) -> bool:
    """Whether the default token cap ended a reply after most of it had gone on thinking."""
    if reply.finish != "length" or not has_default_cap(request):
        return False
    if (request.token_cap(reply.changed) or 0) < (request.token_cap() or 0):
        return False  # the cap had to be lowered to fit, so there is no more room to give
    answer = _THOUGHTS.sub("", reply.text).strip()
    thoughts = len(reply.reasoning or "") + len(reply.text.strip()) - len(answer)
    return thoughts >= len(answer) or 2 * (reply.reasoning_tokens or 0) > (reply.output_tokens or 0)


def prompt_was_cut(request: Request, reply: Reply) -> bool:
    """Whether a server answered after quietly dropping part of the prompt, as Ollama may.

    The sign is a count of input tokens that just fills a context window, or that is too low for
    the text: no tokenizer gets under one token a word, or over six characters a token.
    """
    counted = reply.input_tokens
    if not counted:
        return False
    window = request.model.settings().get("num_ctx")
    fills_one = counted > 500 and abs(counted - 2 ** round(log2(counted))) <= 8
    if not (window or fills_one):
        return False
    text = " ".join(message.content for message in request.messages)
    too_few = counted < max(len(text.split()), len(" ".join(text.split())) / 6)
    if window:
        return bool(counted >= window - 8 or (too_few and (fills_one or len(text) / 3 > window)))
    return too_few
