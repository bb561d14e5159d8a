"""Whether phrases occur in their posts, by stem and with aliases replaced."""

from functools import cache, cached_property
from operator import contains

import numpy as np

from harness.scoring.phrases import Flags, Ints, Phrases
from harness.text.normal import Normaliser, words

# The four-way split of Boudin and Gallina (2021): in order; all words; some words; none.
KINDS = ("present", "reordered", "mixed", "unseen")


class Presence:
    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases

    @cached_property
    def form_words(self) -> list[list[str]]:
        stem = self._phrases.normaliser.stems.__getitem__
        return [list(map(stem, words(form))) or [form] for form in self._phrases.forms]

    def present(self, posts: Ints, forms: Ints) -> Flags:
        found = map(contains, self._texts[posts], self._needles[forms])
        return np.fromiter(found, bool, len(posts))

    def kinds(self, posts: Ints, forms: Ints) -> Ints:
        """An index into `KINDS` for each pair."""
        absent = ~self.present(posts, forms)
        vocabulary = cache(lambda post: frozenset(self._texts[post].split()))

        def kind(post: int, form: int) -> int:
            seen = [word in vocabulary(post) for word in self.form_words[form]]
            return 1 if all(seen) else 2 if any(seen) else 3

        kinds = np.zeros(len(posts), np.int8)
        kinds[absent] = list(map(kind, posts[absent].tolist(), forms[absent].tolist()))
        return kinds

    @cached_property
    def _texts(self) -> np.ndarray:
        """An alias can swallow a phrase, so with aliases each post is there twice."""
        ours = self._phrases.normaliser
        readers = [ours, Normaliser(language=ours.language)] if ours.has_aliases else [ours]
        texts = (
            "|".join(_spaced(reader.tokens(post.content)) for reader in readers)
            for post in self._phrases.posts
        )
        return np.array(list(texts), object)

    @cached_property
    def _needles(self) -> np.ndarray:
        return np.array(list(map(_spaced, self.form_words)), object)


def _spaced(stems: list[str]) -> str:
    return f" {' '.join(stems)} "
