"""Predicted phrases as files and users' systems give them: strings, or with their details."""

from collections.abc import Sequence
from typing import Any

from harness.data.attributes import attributes_in
from harness.data.cells import as_offset, as_text
from harness.data.post import Keyphrase
from harness.data.prediction import Prediction

Phrase = str | Keyphrase | dict[str, Any]
"""A mapping has the fields of a `Keyphrase`: `text`, `theme`, `start`, `end` and any attributes."""

_THEME_KEYS = ("theme", "label", "type", "category")


def prediction_from(phrases: Sequence[Any], **fields: Any) -> Prediction:
    """A prediction from a list in which each item is a `Phrase`."""
    if set(map(type, phrases)) <= {str}:
        return Prediction(tuple(phrases), **fields)
    return Prediction(**fields).with_phrases(map(_keyphrase, phrases))


def phrase_records(prediction: Prediction) -> Sequence[str | dict[str, Any]]:
    """A prediction's phrases as a file has them."""
    if not prediction.has_details:
        return prediction.keyphrases
    return [phrase.record() for phrase in prediction.phrases]


def _keyphrase(phrase: Any) -> Keyphrase:
    if isinstance(phrase, Keyphrase):
        return phrase
    if not isinstance(phrase, dict):
        return Keyphrase(as_text(phrase))
    start, end = _offset(phrase.get("start")), _offset(phrase.get("end"))
    if "text" not in phrase and (start is None or end is None):
        raise ValueError(f"the phrase {str(phrase)[:80]} needs a `text`, or a `start` and an `end`")
    theme = as_text(next(filter(None, map(phrase.get, _THEME_KEYS)), None)).strip()
    text, attributes = as_text(phrase.get("text")), attributes_in(phrase)
    return Keyphrase(text, theme or None, start, end, attributes=attributes)


def _offset(value: Any) -> int | None:
    """Many programs write -1 for a phrase that they did not find in the text."""
    return None if as_text(value).strip() == "-1" else as_offset(value)
