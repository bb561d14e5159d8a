"""What a page needs in order to find a phrase in its post."""

from collections.abc import Iterable
from typing import Any

from harness.data.schema import Schema
from harness.text.normal import Normaliser, fold, words


def reading_aids(texts: Iterable[str], schema: Schema, normaliser: Normaliser) -> dict[str, Any]:
    """The aliases, and the stems of every word of the posts and phrases."""
    aliases = {fold(alias): fold(name) for name, each in schema.aliases.items() for alias in each}
    aliases |= {name: name for name in aliases.values()}
    chunks = set(" ".join((*texts, *aliases.values())).split())
    stems, vocabulary = normaliser.stems, sorted(set(words(fold(" ".join(chunks)))))
    return {
        "aliases": list(aliases.items()),
        "stems": [[word, stems[word]] for word in vocabulary if stems[word] != word],
    }
