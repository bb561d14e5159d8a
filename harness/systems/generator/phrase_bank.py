"""The candidate phrases of a set of posts, and the TF-IDF space in which texts are compared."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from harness.text.candidates import Analysis

Stems = tuple[str, ...]


class PhraseBank:
    """A phrase is known by its stems. At least one of the posts must have a candidate."""

    def __init__(self, posts: Sequence[Analysis]) -> None:
        self._posts = posts
        self._vectoriser = TfidfVectorizer(analyzer=list, sublinear_tf=True)
        self._post_vectors = self._vectoriser.fit_transform(map(_content_stems, posts))
        self._idf = dict(
            zip(self._vectoriser.get_feature_names_out(), self._vectoriser.idf_, strict=True)
        )
        self._wordings: dict[Stems, str] = {}
        for candidate in (candidate for post in posts for candidate in post.candidates):
            self._wordings.setdefault(candidate.stems, candidate.text)
        self._by_rarest_stem: dict[str, list[Stems]] = defaultdict(list)
        for phrase in self._wordings:
            self._by_rarest_stem[max(phrase, key=self._idf.__getitem__)].append(phrase)

    def wording(self, phrase: Stems) -> str:
        """The phrase as the first post that has it wrote it."""
        return self._wordings[phrase]

    def idf(self, phrase: Stems) -> float:
        """The inverse document frequency of the phrase's rarest word."""
        return float(max(map(self._idf.__getitem__, phrase)))

    def made_of_words_in(self, post: Analysis) -> list[Stems]:
        """The phrases all of whose words are somewhere in the post, together or not."""
        stems = dict.fromkeys(post.stems)
        phrases = (phrase for stem in stems for phrase in self._by_rarest_stem.get(stem, ()))
        return [phrase for phrase in phrases if all(map(stems.__contains__, phrase))]

    def phrase_cosines(self, post: Analysis, phrases: Sequence[Sequence[str]]) -> list[float]:
        vectors = self._vectoriser.transform([_content_stems(post), *phrases])
        return list((vectors[1:] @ vectors[0].toarray()[0]).tolist())

    def text_cosines(self, post: Analysis, texts: Sequence[Analysis]) -> list[float]:
        return self.phrase_cosines(post, list(map(_content_stems, texts)))

    def nearest(self, post: Analysis, count: int) -> list[tuple[Analysis, float]]:
        """The bank's posts that are most like this one, each with its cosine."""
        vector = self._vectoriser.transform([_content_stems(post)]).toarray()[0]
        cosines = self._post_vectors @ vector
        rows = np.argsort(-cosines, kind="stable")[:count]
        return [(self._posts[row], float(cosines[row])) for row in rows]


def _content_stems(text: Analysis) -> list[str]:
    """The stems of the words of its candidates, at every occurrence."""
    return [stem for c in text.candidates for stem in c.stems * len(c.positions)]
