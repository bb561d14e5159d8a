"""Whether phrases occur in their posts, by stem and with aliases replaced."""

from functools import cache, cached_property
from operator import contains

import numpy as np

from harness.scoring.phrases import Flags, Ints, Phrases
from harness.text.normal import Normaliser

# The four-way split of Boudin and Gallina (2021): in order; all words; some words; none.
KINDS = ("present", "reordered", "mixed", "unseen")


class Presence:
    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases
        self._plain = Normaliser(language=phrases.normaliser.language)

    def words(self, form: int) -> list[str]:
        """The stemmed words of a phrase."""
        return list(self.needles[form].split())

    def present(self, posts: Ints, forms: Ints) -> Flags:
        found = map(contains, self._texts[posts], self.needles[forms])
        return np.fromiter(found, bool, len(posts))

    def kinds(self, posts: Ints, forms: Ints) -> Ints:
        """An index into `KINDS` for each pair."""
        absent = ~self.present(posts, forms)
        vocabulary = cache(lambda post: frozenset(self._texts[post].split()))

        def kind(post: int, form: int) -> int:
            seen = [word in vocabulary(post) for word in self.words(form)]
            return 1 if all(seen) else 2 if any(seen) else 3

        kinds = np.zeros(len(posts), np.int8)
        kinds[absent] = list(map(kind, posts[absent].tolist(), forms[absent].tolist()))
        return kinds

    @cached_property
    def _texts(self) -> np.ndarray:
        """An alias can swallow a phrase, so with aliases each post is there twice."""
        ours = self._phrases.normaliser
        readers = [ours, self._plain] if ours.has_aliases else [self._plain]
        texts = [
            "|".join([f" {reader.stemmed(post.content)} " for reader in readers])
            for post in self._phrases.posts
        ]
        return np.array(texts, object)

    @cached_property
    def needles(self) -> np.ndarray:
        """Each phrase's stemmed words, between spaces."""
        stemmed = self._plain.stemmed
        return np.array(
            [f" {stemmed(form) or form or '|'} " for form in self._phrases.forms], object
        )
