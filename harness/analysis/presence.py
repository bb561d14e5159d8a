"""Whether phrases occur in their posts, by stem and with aliases replaced."""

from functools import cache, cached_property
from operator import contains

import numpy as np

from harness.scoring.arrays import Flags, Ints
from harness.scoring.phrases import Phrases

# The four-way split of Boudin and Gallina (2021): in order; all words; some words; none.
KINDS = ("present", "reordered", "mixed", "unseen")


class Presence:
    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases
        self.words = cache(lambda form: phrases.normaliser.word_needles(phrases.forms[form]))
        """The needle of each word of a phrase."""

    def present(self, posts: Ints, forms: Ints) -> Flags:
        """`Normaliser.contains` for many pairs at once."""
        return np.fromiter(map(contains, self._texts[posts], self.needles[forms]), bool, len(posts))

    def kinds(self, posts: Ints, forms: Ints) -> Ints:
        """An index into `KINDS` for each pair."""
        absent = ~self.present(posts, forms)

        def kind(post: int, form: int) -> int:
            seen = [word in self._texts[post] for word in self.words(form)]
            return 1 if all(seen) else 2 if any(seen) else 3

        kinds = np.zeros(len(posts), np.int8)
        kinds[absent] = list(map(kind, posts[absent].tolist(), forms[absent].tolist()))
        return kinds

    @cached_property
    def _texts(self) -> np.ndarray:
        searchable = self._phrases.normaliser.searchable
        return np.array([searchable(post.content) for post in self._phrases.posts], object)

    @cached_property
    def needles(self) -> np.ndarray:
        """Each phrase's stemmed words, between spaces."""
        return np.array(list(map(self._phrases.normaliser.needle, self._phrases.forms)), object)
