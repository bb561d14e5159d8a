"""The author's words for each phrase of a post, and how an extraction writes them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from pydantic_core import from_json

from harness.data.offsets import matches_with_gaps
from harness.data.post import Post
from harness.data.prediction import Prediction, Predictions, all_answers
from harness.text.wordings import Wording, WordingFinder

FIELD = "wordings"
"""This field of an extraction's line has an entry for each of its keyphrases."""
# A quote inside a JSON string is escaped, so no post's text can hold these.
_OPENING, _CLOSING = f',"{FIELD}":[', '}],"system":'


def wording_record(phrase: str, wording: Wording | None) -> dict[str, Any]:
    """A phrase that is not in the post keeps the system's words, and has no offsets."""
    if not wording:
        return {"text": phrase}
    if wording.in_title:
        return {"text": wording.text, "title_start": wording.start, "title_end": wording.end}
    return {"text": wording.text, "start": wording.start, "end": wording.end}


def parse_all_but_wordings(line: str) -> Any:
    """Parse a line of JSON, but leave an extraction's wordings as text, for `entries` to parse.

    They would add a fifth to the time of counting a corpus, which looks at few of them.
    """
    if not 0 < (start := line.rfind(_OPENING)) < (end := line.rfind(_CLOSING)):
        return from_json(line, cache_strings="keys")
    record = from_json(line[:start] + line[end + 2 :], cache_strings="keys")
    if type(record) is not dict or "keyphrases" not in record:
        return from_json(line)
    record[FIELD] = line[start + len(_OPENING) - 1 : end + 2]
    return record


def entries(field: Any, phrases: int) -> list[Any] | None:
    """Return a line's wordings, unless an edit has left them out of step with its phrases."""
    with suppress(ValueError):
        field = from_json(field) if isinstance(field, str) else field
    return field if isinstance(field, list) and len(field) == phrases else None


def recorded_wording(record: Any, title: str, text: str) -> Wording | None:
    """Read a phrase or a `wording_record`. Return None unless its offsets mark its words."""
    if not isinstance(record, dict):
        return None
    prefix, source = ("title_", title) if "title_start" in record else ("", text)
    start, end = record.get(f"{prefix}start"), record.get(f"{prefix}end")
    if type(start) is not int or type(end) is not int or not 0 <= start < end <= len(source):
        return None
    marked, written = source[start:end], str(record.get("text"))
    if marked != written and not matches_with_gaps(marked.casefold(), written.casefold()):
        return None
    return Wording(marked, start, end, in_title=bool(prefix))


def answer_in_context(answer: Prediction, post: Post, finder: WordingFinder) -> Prediction:
    """Keep an answer's aliases from standing for their names where the post rules that out."""
    if not finder.has_aliases:
        return answer
    phrases = tuple(finder.in_context(answer.keyphrases, post.title, post.text))
    return answer if phrases == answer.keyphrases else replace(answer, keyphrases=phrases)


def predictions_in_context(
    predictions: Predictions, posts: Sequence[Post], finder: WordingFinder
) -> Predictions:
    """Apply `answer_in_context` to a whole run, skipping the answers that have no alias."""
    if not finder.has_aliases:
        return predictions
    distinct = set(chain.from_iterable(answer.keyphrases for answer in all_answers(predictions)))
    suspects = set(filter(finder.alias_words, distinct))

    def checked(answer: Prediction, post: Post) -> Prediction:
        is_safe = suspects.isdisjoint(answer.keyphrases)
        return answer if is_safe else answer_in_context(answer, post, finder)

    return {
        system: [list(map(checked, draw, posts)) for draw in draws]
        for system, draws in predictions.items()
    }


def gold_in_context(post: Post, finder: WordingFinder) -> Post:
    """Treat a post's gold as `answer_in_context` treats an answer, so that they still match."""
    if not (finder.has_aliases and (phrases := post.keyphrases)):
        return post
    if (texts := finder.in_context(gold := post.gold, post.title, post.text)) == gold:
        return post
    renamed = (replace(phrase, text=text) for phrase, text in zip(phrases, texts, strict=True))
    return post.model_copy(update={"keyphrases": tuple(renamed)})
