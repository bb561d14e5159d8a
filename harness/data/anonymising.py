"""Removing from a post whatever identifies a person."""

import re
from collections.abc import Collection
from functools import lru_cache, partial
from typing import Any, Literal

from harness.data.authors import Authors
from harness.data.cells import as_text
from harness.data.judgements.record import JUDGED_TEST_POST
from harness.data.readers.rows import column_key
from harness.data.silver import SUGGESTED_BY, SYSTEM_FIELDS
from harness.text.contacts import without_phone_numbers, without_spelt_emails
from harness.text.markup import LINK, MENTION

PHONE = "[phone]"
_IDENTIFYING = re.compile(
    r"author|e-?mail|permalink|url$|_html$|_by$|^handle$|^user_?id$|^ip(?:[ _]?address)?$"
    r"|^(?:user|screen|full|display|first|last|sur|nick|real|annotator|rater|coder)?[ _]?(?:name)?$"
    r"|^(?:user|contact|home|work)?[ _]?(?:(?:tele|cell)?phone|tel|mobile)[ _]?(?:number|no)?"
    r"[ _.]?\d?$",
    re.IGNORECASE,
)
# These are whole keys of columns, in which `user.screen_name` is `userscreenname`.
_ACCOUNT = re.compile(
    r".*(?:username|screenname|displayname|userid)|(?:from|to|retweeted|quoted|inreplyto)user"
    r"|(?:posted|created|written)by|poster|acct|mentionedusers"
)
_PROFILE = re.compile(r"u_[\w-]+")  # Reddit names the forum on a user's own page for that user.
# In these fields, digits may be a phone number. An extraction's wordings each have a `text`.
_CONTACT = re.compile(r"contact|phone|mobile|cell|fax|whatsapp|^text$", re.IGNORECASE)
# A Reddit dump has a hundred fields, several of which hold names or the raw text again.
_KEPT_FROM_A_DUMP = {
    "subreddit", "created_utc", "score", "num_comments", "link_flair_text", "parent_id", "link_id",
}  # fmt: skip
_OUR_FIELDS = {*SYSTEM_FIELDS, SUGGESTED_BY, JUDGED_TEST_POST}


class Anonymiser:
    def __init__(self, keep: Collection[str], author_column: str | None = None) -> None:
        """`keep` may hold `names` and `links`, which are then left as they are."""
        self._is_identifying = lru_cache(1000)(partial(_is_identifying, Authors(author_column)))
        self._keeps_names, self._keeps_links = "names" in keep, "links" in keep
        self._pseudonyms: dict[str, dict[str, str]] = {"annotator": {}, "post": {}}

    def text(self, text: str) -> str:
        if not self._keeps_links and ("/" in text or "www." in text.lower()):
            text = LINK.sub("[link]", text)
        if self._keeps_names:
            return text
        text = without_spelt_emails(text, "[user]")
        if "/" in text or "@" in text:
            text = MENTION.sub("[user]", text)
        return without_phone_numbers(text, PHONE)

    def pseudonym(self, name: str, kind: Literal["annotator", "post"] = "annotator") -> str:
        """Replace a name or an id that is an e-mail address by a number, the same every time."""
        if self._keeps_names or "@" not in name or (kind == "post" and not MENTION.search(name)):
            return name
        pseudonyms = self._pseudonyms[kind]
        return pseudonyms.setdefault(name, f"[{kind} {len(pseudonyms) + 1}]")

    def metadata(self, value: Any, field: str = "") -> Any:
        """Drop the fields that name a person, and clean the text in the others."""
        if self._keeps_names:
            return value
        if isinstance(value, dict):
            is_dump = {"subreddit", "created_utc", "permalink"} <= value.keys()
            return {
                self.pseudonym(name) if MENTION.search(name) else name: self.metadata(inner, name)
                for name, inner in value.items()
                if (name in _KEPT_FROM_A_DUMP if is_dump else not self._is_identifying(name))
                or name in _OUR_FIELDS
            }
        if isinstance(value, list):
            return [self.metadata(inner, field) for inner in value]
        if field == "subreddit" and _PROFILE.fullmatch(as_text(value)):
            return "[user]"
        if _CONTACT.search(field) and self.is_phone_number(as_text(value)):
            return PHONE
        # In any other field, digits alone are an id or a count.
        return self.text(value) if isinstance(value, str) and not value.isdecimal() else value

    def shown_value(self, column: str, value: str) -> str:
        """Return a column's value as a report may show it."""
        return str(self.metadata({column: value}).get(column, "[hidden]"))

    def is_phone_number(self, text: str) -> bool:
        """Tell whether the text is one, where its context already suggests that it may be."""
        return self.text(f"phone: {text}") == f"phone: {PHONE}"


def _is_identifying(authors: Authors, column: str) -> bool:
    is_personal = _IDENTIFYING.search(column) or _ACCOUNT.fullmatch(column_key(column))
    return bool(is_personal) or authors.column.is_among([column])
