"""The part of a methods section that describes a run's systems and the models behind them."""

import json
from collections.abc import Iterator
from typing import Any

from harness.data.prediction import all_answers
from harness.llm.secrets import public_params
from harness.report.findings import ran_with
from harness.report.paper.prose import bullets, code, file_name
from harness.report.public_names import without_paths
from harness.results.results import Results
from harness.runtime.progress import counted, listed
from harness.systems.category import UNNAMED
from harness.systems.info import SystemInfo

_FROM_A_DESCRIPTION = "reimplemented from a description, with equations that may differ"
_CLASSES = {
    "TfIdf": "TF-IDF (Spärck Jones, 1972)",
    "Nouns": "single nouns ranked by TF-IDF (Spärck Jones, 1972)",
    "Yake": "YAKE (Campos et al., 2020)",
    "Rake": "RAKE (Rose et al., 2010)",
    "TextRank": "TextRank (Mihalcea and Tarau, 2004)",
    "SingleRank": "SingleRank (Wan and Xiao, 2008)",
    "TopicRank": "TopicRank (Bougouin et al., 2013)",
    "PositionRank": "PositionRank (Florescu and Caragea, 2017)",
    "MultipartiteRank": "MultipartiteRank (Boudin, 2018)",
    "FirstPhrases": "candidate phrases in order of appearance",
    "Sbert": "EmbedRank (Bennani-Smires et al., 2018)",
    "Cosine": "candidate phrases ranked by the cosine of their embedding with the post's",
    "SifRank": "SIFRank (Sun et al., 2020), with a transformer in place of ELMo",
    "MdeRank": "MDERank (Zhang et al., 2022)",
    "JointGl": "JointGL (Liang et al., 2021)",
    "KpeBert": "MDERank (Zhang et al., 2022), on an encoder given as KPEBERT",
    "CiteTextRank": "CiteTextRank (Gollapalli and Caragea, 2014), on replies and linked posts",
    "AttentionRank": "AttentionRank (Ding and Luo, 2021)",
    "Hake": f"HAKE (Merrouni et al., 2022), {_FROM_A_DESCRIPTION}",
    "Hguke": f"HGUKE (Song et al., 2023a), {_FROM_A_DESCRIPTION}",
    "CentralityRank": f"CentralityRank (Song et al., 2023c), {_FROM_A_DESCRIPTION}",
    "HyperRank": f"HyperRank (Song et al., 2023b), {_FROM_A_DESCRIPTION}",
    "Hgrrm": f"HGRRM (Zhang et al., 2023), {_FROM_A_DESCRIPTION}",
    "Inspect": f"INSPECT (Joshi et al., 2023), {_FROM_A_DESCRIPTION}",
    "SamRank": "SAMRank (Kang and Shin, 2023)",
    "PromptRank": "PromptRank (Kong et al., 2023)",
    "Dictionary": "a dictionary of the training labels, weighed by logistic regression",
    "Linear": "a linear classifier",
    "FineTuned": "a fine-tuned transformer classifier",
    "Lstm": "an LSTM tagger",
    "BiLstm": "a bidirectional LSTM tagger",
    "Generator": "a sequence-to-sequence generator of keyphrases",
    "Select": "a cross-fitted logistic regression over its members' phrases",
    "Vote": "a vote among its members",
    "Cascade": "a cascade, whose first member defers its least confident posts to the second",
    "Fallback": "a chain in which each member answers the posts that the earlier ones could not",
    "Refined": "its member's answers, refined by rules",
    "Retrieve": "its member's answers, with the labels of similar training posts added",
    "Chunked": "its member's answers to each piece of a long post, merged",
}
_GENERATOR_LABELS = {
    "bank": "trained on pseudo-labels from a phrase bank, after AutoKeyGen (Shen et al., 2022)",
    "titles": "trained on pseudo-labels from titles, after TPG (Kang and Shin, 2024)",
    "replies": "trained on pseudo-labels from replies, after Silk (Boudin and Aizawa, 2024)",
    "retrieval": "trained on retrieved pseudo-labels, after OpenDomainKP (Do et al., 2023)",
    "gold": "trained on gold keyphrases",
    "none": "with no further training",
}
_NOT_OPTIONS = {
    "class", "first", "saved_as", "model", "params", "output", "standard_names", "category",
}  # fmt: skip
_PRIVATE_OPTIONS = {"example_ids"}
_NOT_SETTINGS = ("extra_headers", "user", "metadata")  # These say who asked, and not how.


def systems(run: Results) -> Iterator[str]:
    infos = run.manifest.systems
    yield f"The run had {counted(len(infos), 'system')}:"
    yield bullets(f"{code(name)}: {_described(info)}." for name, info in infos.items())
    parts = [part for info in infos.values() for part in info.parts()]
    if any(part.cut for part in parts):
        yield "The ranking baselines are keyphrase-harness's own implementations."
    if any(part.templates for part in parts):
        yield "The prompts are in the appendix."
    yield from _learning(run)


def models(run: Results) -> Iterator[str]:
    """Dates are those of the replies themselves, which a cache may have kept from earlier."""
    versions: dict[str, set[str]] = {}
    days: dict[str, set[str]] = {}
    for reply in (call.reply for answer in all_answers(run.predictions) for call in answer.calls):
        if reply and reply.model:
            versions.setdefault(reply.model, set()).update(filter(None, [reply.served]))
            days.setdefault(reply.model, set()).update(filter(None, [(reply.date or "")[:10]]))
    if versions:
        yield "These models answered:"
        yield bullets(_model(name, sorted(versions[name]), sorted(days[name])) for name in versions)
    for usage in filter(lambda usage: usage.changed, run.usage):
        yield f"Some or all calls of {code(usage.system)} ran with {code(ran_with(usage))} instead."


def _model(name: str, versions: list[str], days: list[str]) -> str:
    version = f"as {listed(map(code, versions))}" if versions else "with no version stated"
    when = "at an unknown date"
    if days:
        when = f"on {days[0]}" if len(days) == 1 else f"between {days[0]} and {days[-1]}"
    return f"{code(name)}, {version}, {when}."


def _learning(run: Results) -> Iterator[str]:
    infos = run.manifest.systems
    if crossed := [name for name, info in infos.items() if info.folds]:
        yield (
            f"With no training split, {listed(map(code, crossed))} learnt by "
            f"{infos[crossed[0]].folds}-fold cross-fitting, so that no post was predicted from its "
            "own labels or those of a copy."
        )
    if any(part.examples for info in infos.values() for part in info.parts()):
        has_split = any(info.training_set for info in infos.values())
        source = "the training set" if has_split else "other labelled posts"
        yield f"Examples came from {source}, and were never the post itself or a copy of it."
    if draws := {usage.system: usage.draws for usage in run.usage if usage.draws > 1}:
        for number in sorted(set(draws.values())):
            names = listed(code(name) for name in draws if draws[name] == number)
            yield f"Each score is the mean of {number} draws for {names}."


def _described(info: SystemInfo) -> str:
    extra = info.model_extra or {}
    kind, is_users = str(extra.get("class")), info.is_users_class or "code" in extra
    if info.file:
        parts = [f"predictions made elsewhere, and read from {file_name(info.file)}"]
    elif info.templates:
        parts = _prompted(info, extra)
    elif kind in _CLASSES and not is_users:
        parts = [_CLASSES[kind]]
        if kind == "Generator":
            parts.append(_GENERATOR_LABELS.get(extra["labels"], "trained on a file's keyphrases"))
    else:  # What a user's class says of itself could hold anything, so only numbers are kept.
        parts = [f"a system of our own, {code(without_paths(kind))}"]
        extra = {name: value for name, value in extra.items() if isinstance(value, int | float)}
    if info.cut:
        parts.append(f"its whole answer is its top {info.cut}")
    if info.train_posts:
        parts.append(f"it learnt from a sample of {counted(info.train_posts, 'labelled post')}")
    if info.themes_from:
        parts.append(f"its themes came from {info.themes_from}")
    options = {k: v for k, v in extra.items() if k not in _NOT_OPTIONS | _PRIVATE_OPTIONS}
    if not info.file and (written := _settings(options)):
        parts.append(written)
    members = list(map(_described, info.members))
    for member in dict.fromkeys(members):
        copies = members.count(member)
        role = "earlier step" if info.templates else "member"
        parts.append(f"{counted(copies, role) if copies > 1 else role} ({member})")
    return "; ".join(parts)


def _prompted(info: SystemInfo, extra: dict[str, Any]) -> list[str]:
    model, form = extra["model"]["model"], "JSON" if extra["output"] == "json" else "text"
    asked = f"replies were asked for as {form}"
    if extra.get("class") == "Verify":
        asked = "the model was asked for a yes or no about each candidate phrase"
        if "category" in extra:
            asked += f", under {_category(extra['category'])}"
    # A run of version 0.2.0 may have saved a secret inside a list.
    params = {k: v for k, v in public_params(extra["params"]).items() if k not in _NOT_SETTINGS}
    return [
        f"the prompt {code(info.prompt)} on {code(model)}, with {_examples(info, extra)}",
        asked,
        *filter(None, [_settings(params)]),
    ]


def _category(name: str) -> str:
    """Each fold and each sample of the labels has its own category. A run records the first."""
    first = f"it named none, so {code(name)} was used" if name == UNNAMED else code(name)
    return f"a category that it named for each set of training labels (for the first, {first})"


def _examples(info: SystemInfo, extra: dict[str, Any]) -> str:
    if not info.examples:
        return "no examples"
    examples = counted(info.examples, "example")
    if info.similarity:
        return f"{examples} chosen by {info.similarity} similarity"
    if chosen := len(extra.get("example_ids", ())):
        return f"{examples}, taken first from {counted(chosen, 'chosen post')} and then at random"
    return f"{examples} drawn at random"


def _settings(values: dict[str, Any]) -> str:
    return ", ".join(
        code(f"{name}={_public(value)}") for name, value in values.items() if value is not None
    )


def _public(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {_public(part)}" for name, part in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_public, value))}]"
    if isinstance(value, str):
        return without_paths(value) if value.isprintable() else json.dumps(value)
    return f"{value:g}" if isinstance(value, float) else json.dumps(value)
