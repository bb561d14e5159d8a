"""One judge's verdict on one phrase of one post."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, Literal, get_args

from harness.data.post import Post
from harness.data.readers.rows import blank, column_key
from harness.runtime.errors import InputError
from harness.text.normal import tidy

Verdict = Literal["correct", "same", "wrong", "remove"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
JUDGED_TEST_POST = "judged_test_post"
"""This field marks a test post whose gold verdicts have changed. No system learns from it."""


def text_hash(post: Post) -> str | None:
    """Identify a post's text, whatever its spaces and line ends. A published post has no text."""
    letters = "".join(unicodedata.normalize("NFKC", post.content).split())
    return blake2b(letters.encode(errors="replace"), digest_size=6).hexdigest() if letters else None


@dataclass(frozen=True, slots=True)
class Judgement:
    id: str
    phrase: str
    verdict: Verdict | Literal["undo"]
    """`undo` takes back this judge's latest verdict on the phrase."""
    gold: str | None = None
    """For `same`, the gold phrase that this one says in other words."""
    by: str = ""
    theme: str | None = None
    """A verdict with a theme is about the phrase under that theme alone."""
    model: bool = False
    """Whether the judge is a model, whose verdict gives way to a person's."""
    text_hash: str | None = field(default=None, compare=False)
    """It tells the judged post from another with its id, as when ids are row numbers."""

    def __post_init__(self) -> None:
        if self.verdict not in (*VERDICTS, "undo"):
            raise InputError(f"The verdict {self.verdict!r} is not one of {', '.join(VERDICTS)}.")
        for name in ("id", "phrase"):
            if blank(getattr(self, name)):
                raise InputError(f"A judgement needs `{name}`.")
        if self.verdict == "same" and blank(self.gold):
            raise InputError(
                "The verdict `same` needs the gold phrase that says the same. Put it in `gold`."
            )

    @property
    def judge(self) -> str:
        """This is `by` in one letter case, so that "Ann" and "ann" are the same judge."""
        return self.by.casefold()

    @classmethod
    def from_record(cls, record: Mapping[str, Any], by: str = "") -> "Judgement | None":
        """Read a line or a row, which is `by` this judge unless it names another.

        Return None if its verdict is blank.
        """
        fields: dict[str, Any] = {
            column_key(name): str(value).strip()
            for name, value in record.items()
            if not blank(value)
        }
        if "verdict" not in fields:
            return None
        verdict: Any = tidy(fields["verdict"]) or fields["verdict"]
        return cls(
            id=fields.get("id", ""),
            phrase=fields.get("phrase", ""),
            verdict=verdict,
            gold=fields.get("gold") if verdict == "same" else None,
            by=fields.get("by", by),
            theme=fields.get("theme"),
            model=fields.get("model", "").lower() == "true",
            text_hash=fields.get(column_key("text_hash")),
        )

    def record(self) -> dict[str, Any]:
        """Return the judgement as one line of a judgements file."""
        return {name: value for name in self.__slots__ if (value := getattr(self, name))}
