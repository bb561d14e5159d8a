"""Spellings of one phrase, grouped as aliases for a person to approve."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extract

from harness.data.post import Post
from harness.data.schema import Schema
from harness.text.normal import Normaliser
from harness.text.spelling import Speller, squeeze, word_share

_NEAR = 60  # of 100: only to keep the speller from hopeless pairs


def variants(posts: Sequence[Post], schema: Schema, language: str) -> dict[str, list[str]]:
    """Each standard name with its variants: among the labels, and among the posts' words.

    A name is one that the schema has, or else a real word, or else the commonest spelling.
    """
    normaliser = Normaliser(schema.aliases, language)
    known = set(filter(None, map(normaliser.normal, schema.known_terms())))
    speller = Speller(known, language)
    labels = Counter(filter(None, (normaliser.normal(p) for post in posts for p in post.gold)))
    words = Counter(word for post in posts for word in normaliser.words(post.content))

    def standing(form: str) -> tuple[bool, bool, int]:
        return form in known, all(word_share(w, language) for w in form.split()), labels[form]

    def is_variant(form: str, name: str) -> bool:
        """The speller accepts words with one stem, but "organic" is no spelling of "organ"."""
        return speller.same(form, name) and not any(
            normaliser.bases[a] != normaliser.bases[b]
            and word_share(a, language)
            and word_share(b, language)
            for a, b in zip(form.split(), name.split(), strict=False)
        )

    # Variants have the same initials, or differ only in their spaces.
    by_initials: dict[str, list[str]] = defaultdict(list)
    unspaced: dict[str, str] = {}
    groups: dict[str, list[str]] = {}
    unknown_words = [
        w for w in words if w not in labels and w not in known and not word_share(w, language)
    ]
    for form in [
        *sorted({*labels, *known}, key=lambda f: (standing(f), f), reverse=True),
        *unknown_words,
    ]:
        rivals = by_initials["".join(word[0] for word in form.split())]
        near = (name for name, _, _ in extract(form, rivals, scorer=ratio, score_cutoff=_NEAR))
        name = unspaced.get(squeeze(form)) or next((n for n in near if is_variant(form, n)), None)
        if name and form not in known:
            groups[name].append(form)
        elif form in labels or form in known:
            rivals.append(form)
            unspaced.setdefault(squeeze(form), form)
            groups[form] = []
    return {name: spellings for name, spellings in groups.items() if spellings}
