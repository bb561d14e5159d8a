"""The baselines by name."""

from importlib import import_module
from inspect import signature
from typing import Any

from pydantic import TypeAdapter, ValidationError

from harness.runtime.errors import InputError, suggest
from harness.systems.base import System

# Each name's module and class, which are imported only when it is used.
_CLASSIC = {
    "tfidf": "tfidf.TfIdf",
    "yake": "yake.Yake",
    "rake": "rake.Rake",
    "textrank": "textrank.TextRank",
    "singlerank": "singlerank.SingleRank",
    "topicrank": "topicrank.TopicRank",
    "positionrank": "positionrank.PositionRank",
    "multipartiterank": "multipartiterank.MultipartiteRank",
    "firstphrases": "firstphrases.FirstPhrases",
}
BASELINES = _CLASSIC | {
    "dictionary": "dictionary.Dictionary",
    "sbert": "sbert.Sbert",
    "cosine": "neural.cosine.Cosine",
    "distilbert": "neural.cosine.Cosine",
    "bert": "neural.cosine.Cosine",
    "deberta": "neural.cosine.Cosine",
    "sifrank": "neural.sifrank.SifRank",
    "mderank": "neural.mderank.MdeRank",
    "jointgl": "neural.jointgl.JointGl",
    "samrank": "neural.samrank.SamRank",
    "promptrank": "neural.promptrank.PromptRank",
    "linear": ".trained.linear.Linear",
    "finetuned": ".trained.finetuned.FineTuned",
    "lstm": ".trained.lstm.Lstm",
    "bilstm": ".trained.lstm.BiLstm",
}
_PRESETS = {
    "distilbert": {"encoder": "distilbert/distilbert-base-uncased"},
    "deberta": {"encoder": "microsoft/deberta-v3-base"},
}


def expand(names: tuple[str, ...]) -> tuple[str, ...]:
    """With `classic` spelt out, and each baseline once."""
    spelt = (each for name in names for each in (_CLASSIC if name == "classic" else [name]))
    return tuple(dict.fromkeys(spelt))


def baseline(spec: str) -> System:
    """From a name, or a name with options: `sbert:mmr=0.5,encoder=...`."""
    name, _, written = spec.partition(":")
    if name not in BASELINES:
        raise InputError(f"There is no baseline {name!r}. {suggest(name, ['classic', *BASELINES])}")
    module, _, kind = BASELINES[name].rpartition(".")
    build = getattr(import_module(f".{module}", __package__), kind)
    options = dict(each.partition("=")[::2] for each in written.split(",") if each)
    system: System = build(**_PRESETS.get(name, {}) | _checked(build, name, options))
    system.name = spec
    return system


def _checked(build: type, name: str, options: dict[str, str]) -> dict[str, Any]:
    """Options as the types that the class asks for."""
    parameters, typed = signature(build).parameters, {}
    for option, value in options.items():
        if option not in parameters:
            raise InputError(f"{name} has no option {option!r}. {suggest(option, parameters)}")
        try:
            typed[option] = TypeAdapter(parameters[option].annotation).validate_python(value)
        except ValidationError as error:
            raise InputError(f"{name}, option {option}: {error.errors()[0]['msg']}.") from None
    return typed
