"""Having a model name the category of the training labels, such as "a drug".

A small model answers 'Is "codeine" a drug?' far better than it infers a rule from examples.
"""

import re
from collections import Counter

from harness.data.prediction import Call, Message, Prediction
from harness.llm.model import Model
from harness.llm.request import Request
from harness.prompting.label_parser import stated_answer
from harness.prompting.sources import internal_template
from harness.systems import holdout
from harness.systems.base import Context, System
from harness.text.normal import tidy
from harness.text.tagging import lexicon

_LABELS_SHOWN = (45, 30, 15)
_NOUN_WITH_ARTICLE = re.compile(r"\ban? ([\w'-]+(?: [\w'-]+){0,3})")
_BARE_NOUN = re.compile(r"^\W*(\w[\w-]*(?: [\w-]+)?)\W*$")
UNNAMED = "a keyphrase"
"""The category if no reply names one."""


def propose_categories(system: System, model: Model, context: Context) -> list[str]:
    """Return the distinct names that the model gives to three lists of the commonest labels.

    One name alone is sometimes too narrow, such as "an opiate" for a list of many drugs.
    """
    counts = Counter(tidy(label, context.language) for post in context.train for label in post.gold)
    if not counts:
        raise holdout.too_few_labels(system)
    labels = [label for label, _ in counts.most_common()]
    calls = context.client.complete([_request(model, labels[:size]) for size in _LABELS_SHOWN])
    holdout.check_answered(system, [[Prediction(calls=tuple(calls))]])
    names = (_name_in(call, context) for call in calls)
    return list(dict.fromkeys(filter(None, names))) or [UNNAMED]


def _name_in(call: Call, context: Context) -> str | None:
    """A dry run gives each unknown reply its own name, and so counts the calls that choose one."""
    if call.placeholder and call.key and context.client.plans_for_differing_replies:
        return f"[category {call.key[:4]}]"
    return _read_name(call.reply.text) if call.reply else None


def _request(model: Model, labels: list[str]) -> Request:
    question = Message("user", internal_template("_category").render(labels=labels).strip())
    return Request(model, (Message("system", "You name categories."), question))


def _read_name(reply: str) -> str | None:
    """Return the reply's noun in the singular and with its article, so "Drugs." gives "a drug"."""
    answer = (stated_answer(reply, cut=False) or "").lower()
    if not (match := _NOUN_WITH_ARTICLE.search(answer) or _BARE_NOUN.search(answer)):
        return None
    *modifiers, noun = match[1].split()
    if lexicon().get(noun) == "NNS" and noun[:-1] in lexicon():
        noun = noun.removesuffix("s")
    name = " ".join([*modifiers, noun])
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"
