"""Reading class labels, or yes or no, from a reply."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from pydantic_core import from_json

from harness.data.labels import YES_NO, label_key
from harness.prompting.thoughts import without_thoughts

_FIELD = re.compile(r"(?:final[ _])?(?:answer|labels?|class|category)", re.IGNORECASE)
_MARKED = re.compile(rf"\b{_FIELD.pattern}\b[\"'*_ ]*(?::|\bis\b)", re.IGNORECASE)
# A word or a whole number, with its sign, that stands alone or is followed by punctuation.
_FIRST_WORD = re.compile(r"\W*?([-\u2212]?\d[\d.]*(?<!\.)|[^\W\d]+)(?:\W*$|\s*[.,:;!(](?!\d))")
_NOTHING = re.compile(r"\W*(?:none)?\W*")


def stated_answer(reply: str, *, cut: bool) -> str | None:
    """The answer field of a JSON reply, or what follows the last `Answer:`, or the whole reply."""
    reply = without_thoughts(reply)
    try:
        source = reply[reply.index("{") : reply.rfind("}") + 1 or None]
        fields = from_json(source, allow_partial=True)
        answers = [value for name, value in fields.items() if _FIELD.fullmatch(name)]
    except (ValueError, AttributeError):
        if marks := list(_MARKED.finditer(reply)):
            return reply[marks[-1].end() :].strip().partition("\n")[0]
        return None if cut or not reply.strip() else reply.strip()
    if not answers:
        return None
    return "; ".join(map(str, answers[-1] if isinstance(answers[-1], list) else answers[-1:]))


def yes_or_no(answer: str) -> bool | None:
    first = _FIRST_WORD.match(answer)
    return YES_NO.get(first[1].lower()) if first else None


def mentioned_labels(answer: str, labels: Sequence[str]) -> tuple[str, ...] | None:
    """The labels that an answer names. None if it names none, and does not say "none" either."""
    if whole := {label_key(label): label for label in labels}.get(label_key(answer)):
        return (whole,)
    names = sorted(labels, key=len, reverse=True)
    mentions = re.finditer(_mentions(tuple(names)), _folded(answer))
    mentioned = tuple(dict.fromkeys(names[(mention.lastindex or 1) - 1] for mention in mentions))
    return mentioned if mentioned or _NOTHING.fullmatch(answer.lower()) else None


@lru_cache(4)
def _mentions(names: tuple[str, ...]) -> str:
    """A pattern with a group for each label. The label `1` is in neither `-1` nor `1.5`."""
    patterns = []
    for name in map(_folded, names):
        words = re.split(r"(?<=\w)[ -](?=\w)", name)  # inside a name, a hyphen is a space
        unsigned = r"(?<!-)(?<!\d\.)" if name[:1].isdigit() else ""
        patterns.append(f"{unsigned}({'[ -]'.join(map(re.escape, words))})")
    return rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w|\.\d*[1-9]|[+-](?!\w))"


def _folded(text: str) -> str:
    """Fold case and make all hyphens alike. They are kept, since one may be a minus sign."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(re.sub("[\u2010-\u2015\u2212]", "-", text).split())
