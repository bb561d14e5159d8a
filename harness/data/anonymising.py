"""Taking what identifies a person out of a post."""

import re
from collections.abc import Collection
from typing import Any

from harness.text.contacts import without_phone_numbers, without_spelt_emails
from harness.text.markup import LINK, MENTION

PHONE = "[phone]"
_IDENTIFYING = re.compile(
    r"author|e-?mail|permalink|url$|_html$|_by$|^handle$|^user_?id$|^ip(?:[ _]?address)?$"
    r"|^(?:user|screen|full|display|first|last|sur|nick|real|annotator|rater|coder)?[ _]?(?:name)?$"
    r"|^(?:user|contact|home|work)?[ _]?(?:(?:tele|cell)?phone|tel|mobile)[ _]?(?:number|no)?$",
    re.IGNORECASE,
)
# A dump has a hundred fields, several of which hold names or the raw text again. The last two here
# show that keyphrases were extracted by a system.
_KEPT_FROM_A_DUMP = {
    "subreddit", "created_utc", "score", "num_comments", "link_flair_text", "parent_id", "link_id",
    "system", "status",
}  # fmt: skip


class Anonymiser:
    def __init__(self, keep: Collection[str]) -> None:
        """`keep` may hold `names` and `links`, which are then left as they are."""
        self._keeps_names, self._keeps_links = "names" in keep, "links" in keep
        self._pseudonyms: dict[str, str] = {}

    def text(self, text: str) -> str:
        if not self._keeps_links and ("/" in text or "www." in text.lower()):
            text = LINK.sub("[link]", text)
        if self._keeps_names:
            return text
        text = without_spelt_emails(text, "[user]")
        if "/" in text or "@" in text:
            text = MENTION.sub("[user]", text)
        return without_phone_numbers(text, PHONE)

    def annotator(self, name: str) -> str:
        """An annotator who is named by an e-mail address gets a number, the same in every post."""
        if self._keeps_names or "@" not in name:
            return name
        return self._pseudonyms.setdefault(name, f"[annotator {len(self._pseudonyms) + 1}]")

    def metadata(self, value: Any) -> Any:
        """Without the fields that name a person. The text in the others is treated as a post's."""
        if self._keeps_names:
            return value
        if isinstance(value, dict):
            is_dump = {"subreddit", "created_utc", "permalink"} <= value.keys()
            return {
                self.annotator(name) if MENTION.search(name) else name: self.metadata(field)
                for name, field in value.items()
                if (name in _KEPT_FROM_A_DUMP if is_dump else not _IDENTIFYING.search(name))
            }
        if isinstance(value, list):
            return list(map(self.metadata, value))
        # A field of digits alone is an id or a count, since phone columns are dropped by name.
        return self.text(value) if isinstance(value, str) and not value.isdecimal() else value
