"""Cleaning a post's text, and keeping its gold in step with it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from harness.data.annotator_votes import merge_annotations
from harness.data.anonymising import PHONE, Anonymiser
from harness.data.curation.config import Curation
from harness.data.post import Keyphrase, Post
from harness.text.markup import strip_markdown
from harness.text.normal import Normaliser


class Cleaner:
    def __init__(self, curation: Curation, normaliser: Normaliser, anonymiser: Anonymiser) -> None:
        self._curation, self._normal, self._anonymiser = curation, normaliser.normal, anonymiser
        self._clean_phrase = lru_cache(10_000)(self._clean)

    def __call__(self, post: Post) -> Post:
        text, gold = self._clean(post.text), post.keyphrases
        if self._curation.merge and post.annotations:
            gold = merge_annotations(post.annotations, self._curation.merge, self._normal)

        def moved(phrases: Iterable[Keyphrase]) -> tuple[Keyphrase, ...]:
            return tuple(self._moved(phrase, post.text, text) for phrase in phrases)

        return post.model_copy(
            update={
                "id": self._anonymiser.pseudonym(post.id, "post"),
                "title": post.title and self._clean(post.title),
                "text": text,
                "keyphrases": gold and moved(gold),
                "annotations": {
                    self._anonymiser.pseudonym(name): moved(phrases)
                    for name, phrases in post.annotations.items()
                },
                "metadata": self._anonymiser.metadata(post.metadata),
            }
        )

    def _clean(self, text: str) -> str:
        keeps_markdown = "markdown" in self._curation.keep
        return self._anonymiser.text(text if keeps_markdown else strip_markdown(text))

    def _moved(self, phrase: Keyphrase, old: str, new: str) -> Keyphrase:
        """Clean a phrase as its post was cleaned, and find its offsets in the new text."""
        text = self._clean_phrase(phrase.text)
        if PHONE in new and text not in new and self._anonymiser.is_phone_number(text):
            text = PHONE  # Only the words around it in the post showed that it is one.
        if phrase.start is None or old == new:
            return phrase if text in ("", phrase.text) else replace(phrase, text=text)
        expected = len(self._clean(old[: phrase.start]))
        starts = [match.start() for match in re.finditer(re.escape(text), new)] if text else []
        if not starts:
            return replace(phrase, text=text or phrase.text, start=None, end=None)
        start = min(starts, key=lambda index: abs(index - expected))
        return replace(phrase, text=text, start=start, end=start + len(text))
