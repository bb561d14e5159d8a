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
    "textrank": "word_rankers.TextRank",
    "singlerank": "word_rankers.SingleRank",
    "topicrank": "topic_rankers.TopicRank",
    "positionrank": "word_rankers.PositionRank",
    "multipartiterank": "topic_rankers.MultipartiteRank",
    "firstphrases": "firstphrases.FirstPhrases",
}
BASELINES = _CLASSIC | {
    "nouns": "nouns.Nouns",
    "hake": "hake.Hake",
    "citetextrank": "citetextrank.CiteTextRank",
    "dictionary": "dictionary.Dictionary",
    "sbert": "sbert.Sbert",
    "cosine": "neural.embedding_rankers.Cosine",
    "distilbert": "neural.embedding_rankers.Cosine",
    "bert": "neural.embedding_rankers.Cosine",
    "deberta": "neural.embedding_rankers.Cosine",
    "sifrank": "neural.embedding_rankers.SifRank",
    "mderank": "neural.embedding_rankers.MdeRank",
    "kpebert": "neural.embedding_rankers.KpeBert",
    "jointgl": "neural.jointgl.JointGl",
    "hguke": "neural.hguke.Hguke",
    "centralityrank": "neural.centralityrank.CentralityRank",
    "hyperrank": "neural.hyperrank.HyperRank",
    "hgrrm": "neural.hgrrm.Hgrrm",
    "inspect": "neural.topic_influence.Inspect",
    "attentionrank": "neural.attentionrank.AttentionRank",
    "samrank": "neural.samrank.SamRank",
    "promptrank": "neural.promptrank.PromptRank",
    "linear": ".trained.linear.Linear",
    "finetuned": ".trained.finetuned.FineTuned",
    "lstm": ".trained.lstm.Lstm",
    "bilstm": ".trained.lstm.BiLstm",
    "generator": ".generator.system.Generator",
    "keybart": ".generator.system.Generator",
}
_PRESETS: dict[str, dict[str, Any]] = {
    "distilbert": {"encoder": "distilbert/distilbert-base-uncased"},
    "deberta": {"encoder": "microsoft/deberta-v3-base"},
    "keybart": {"checkpoint": "bloomberg/KeyBART", "labels": "none", "window": 512},
}


def expand(names: tuple[str, ...]) -> tuple[str, ...]:
    """Replace `classic` by the baselines that it stands for, and list each baseline once."""
    groups = (_CLASSIC if name == "classic" else [name] for name in names)
    return tuple(dict.fromkeys(name for group in groups for name in group))


def baseline(spec: str) -> System:
    """Build a baseline from its name and any options, as in `sbert:mmr=0.5,encoder=...`."""
    name, _, option_text = spec.partition(":")
    if name not in BASELINES:
        raise InputError(f"There is no baseline {name!r}. {suggest(name, ['classic', *BASELINES])}")
    module, _, kind = BASELINES[name].rpartition(".")
    build = getattr(import_module(f".{module}", __package__), kind)
    options = dict(option.partition("=")[::2] for option in option_text.split(",") if option)
    system: System = build(**_PRESETS.get(name, {}) | _typed_options(build, name, options))
    system.name = spec
    return system


def _typed_options(build: type, name: str, options: dict[str, str]) -> dict[str, Any]:
    """Convert options to the types that the class asks for."""
    parameters, typed = signature(build).parameters, {}
    for option, value in options.items():
        if option not in parameters:
            raise InputError(f"{name} has no option {option!r}. {suggest(option, parameters)}")
        try:
            typed[option] = TypeAdapter(parameters[option].annotation).validate_python(value)
        except ValidationError as error:
            raise InputError(f"{name}, option {option}: {error.errors()[0]['msg']}.") from None
    return typed
