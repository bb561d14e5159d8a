"""What a page needs in order to find a phrase in its post."""

from collections.abc import Iterable
from typing import Any

from harness.data.schema import Schema
from harness.text.normal import Normaliser, tidy


def reading_aids(texts: Iterable[str], schema: Schema, normaliser: Normaliser) -> dict[str, Any]:
    """The language, the aliases, and the stems of every word of the posts and phrases."""
    aliases = {
        tidy(spelling, normaliser.language): normaliser.normal(name)
        for name, spellings in schema.aliases.items()
        for spelling in (*spellings, name)
    }
    chunks = set(" ".join((*texts, *aliases.values())).split())
    stems, vocabulary = normaliser.stems, set(normaliser.tokens_as_written(" ".join(chunks)))
    return {
        "language": normaliser.language,
        "aliases": list(aliases.items()),
        "stems": [[word, stems[word]] for word in sorted(vocabulary) if stems[word] != word],
    }
