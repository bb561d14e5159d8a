"""Which of a post's phrases are counted, and what is stored of them for the concordance."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from harness.data import wordings
from harness.data.attributes import Attributes, attribute_key, value_of
from harness.data.post import AnyPost, Keyphrase, Post
from harness.runtime.errors import InputError, suggest
from harness.text.wordings import WordingFinder

Phrases = Sequence[str | Keyphrase]
Stored = tuple[list[Any], list[Any] | str | None]
"""A post's phrases as plain values, and an extraction's wordings, perhaps still as JSON."""


class Mention(NamedTuple):
    phrase: str
    theme: str | None
    attributes: Attributes
    record: Any
    """This may say where the phrase is in the post. `recorded_wording` reads it."""


class AnswerFilter:
    """Leaves out the mentions that have an unwanted attribute, and applies exceptions."""

    def __init__(self, finder: WordingFinder, without: Sequence[str]) -> None:
        self._finder, self._without = finder, without
        self._attributes: Counter[Attributes] = Counter()
        self._mentions = 0

    def __call__(self, post: AnyPost) -> tuple[Phrases, Stored]:
        """Return the phrases to count, and what `mentions` needs in order to find them again."""
        phrases: Phrases = post.keyphrases or ()
        records = post.metadata.get(wordings.FIELD) if "system" in post.metadata else None
        records = records if type(records) in (str, list) else None
        self._mentions += len(phrases)
        if self._finder.has_aliases:
            phrases = self._in_context(phrases, records, post)
        plain = [phrase if type(phrase) is str else self._plain(phrase) for phrase in phrases]
        return self._wanted(phrases) if self._without else phrases, (plain, records)

    def mentions(self, stored: Stored) -> Iterator[Mention]:
        """Yield those of a post's mentions that were counted."""
        plain, records = stored[0], wordings.entries(stored[1], len(stored[0]))
        for number, phrase in enumerate(plain):
            fields = (phrase, None, (), None, None) if type(phrase) is str else phrase
            text, theme, attributes, start, end = fields
            if self._is_wanted(attributes):
                record = records[number] if records else {"text": text, "start": start, "end": end}
                yield Mention(text, theme, attributes, record)

    def labelled(self, post: Post) -> Post:
        """Treat a post of the labelled sample as those of the corpus were treated."""
        if not post.keyphrases:
            return post
        phrases = self._wanted(wordings.gold_in_context(post, self._finder).keyphrases or ())
        return post.model_copy(update={"keyphrases": tuple(phrases)})

    @property
    def attribute_names(self) -> list[str]:
        names = sorted({name for attributes in self._attributes for name, _ in attributes})
        return list({attribute_key(name): name for name in names}.values())

    def values(self, name: str) -> Counter[bool | None]:
        """Count the mentions that have an attribute, that have not, and that do not say (None)."""
        values = Counter[bool | None]({None: self._mentions - self._attributes.total()})
        for attributes, count in self._attributes.items():
            values[value_of(name, attributes)] += count
        return values

    def check(self, source: str) -> None:
        """Refuse to leave out an attribute of which the file says nothing."""
        for name in self._without:
            if self.values(name)[None] == self._mentions:
                hint = "Define it under `attributes` in the schema, and extract with a prompt."
                hint = suggest(name, names) if (names := self.attribute_names) else hint
                raise InputError(f"No phrase in {source} has the attribute {name!r}. {hint}")

    def _wanted(self, phrases: Phrases) -> Phrases:
        return [p for p in phrases if isinstance(p, str) or self._is_wanted(p.attributes)]

    def _is_wanted(self, attributes: Attributes) -> bool:
        return not (attributes and any(value_of(name, attributes) for name in self._without))

    def _plain(self, phrase: Any) -> tuple[Any, ...]:
        if phrase.attributes:
            self._attributes[phrase.attributes] += 1
        return str(phrase.text), phrase.theme, phrase.attributes, phrase.start, phrase.end

    def _in_context(self, phrases: Phrases, field: Any, post: AnyPost) -> Phrases:
        """An extraction has standard names, so an exception that is newer than the extraction is
        applied to their wordings."""
        finder = self._finder
        texts = [phrase if isinstance(phrase, str) else phrase.text for phrase in phrases]
        if finder.has_exceptions and (records := wordings.entries(field, len(phrases))):
            texts = list(map(_located_words, records, texts))
        if (widened := finder.in_context(texts, post.title, post.text)) is texts:
            return phrases
        return [
            phrase if new == old else Keyphrase(new, attributes=getattr(phrase, "attributes", ()))
            for phrase, old, new in zip(phrases, texts, widened, strict=True)
        ]


def _located_words(record: Any, phrase: str) -> str:
    return str(record.get("text", phrase)) if isinstance(record, dict) else phrase
