"""Which phrases occur in their posts, and the scores on the present and the absent ones."""

from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from operator import contains
from typing import Any

import numpy as np

from harness.analysis.rows import Table
from harness.scoring.alignment import Alignment, Counts
from harness.scoring.arrays import Flags, Ints, known
from harness.scoring.config import ScoringConfig
from harness.scoring.phrases import Phrases

# The post has the phrase, all its words, some of them, or none (Boudin and Gallina, 2021).
KINDS = ("present", "reordered", "mixed", "unseen")


class Presence:
    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases
        self.words = cache(lambda form: phrases.normaliser.word_needles(phrases.forms[form]))
        """This gives each stemmed word of a phrase, between spaces."""

    def present(self, posts: Ints, forms: Ints) -> Flags:
        """Apply `Normaliser.contains` to many pairs of a post and a phrase at once."""
        return self._in_texts(contains, posts, self.needles[forms]).astype(bool)

    def kinds(self, posts: Ints, forms: Ints) -> Ints:
        """Give each pair of a post and a phrase its position in `KINDS`."""

        def kind(text: str, form: int) -> int:
            if self.needles[form] in text:
                return 0
            seen = [word in text for word in self.words(form)]
            return 1 if all(seen) else 2 if any(seen) else 3

        return self._in_texts(kind, posts, forms)

    @cached_property
    def needles(self) -> np.ndarray:
        """A phrase is searched for as its stemmed words, between spaces."""
        needles = map(self._phrases.normaliser.needle, self._phrases.forms)
        return np.fromiter(needles, np.dtypes.StringDType(), len(self._phrases.forms))

    def _in_texts(self, search: Callable[[str, Any], int], posts: Ints, sought: Ints) -> Ints:
        """Search each post's stems. Taking the posts in order means that one is held at a time."""
        searchable, all_posts = self._phrases.normaliser.searchable, self._phrases.posts
        text_of = lru_cache(1)(lambda post: searchable(all_posts[post].content))
        order, results = np.argsort(posts, kind="stable"), np.empty(len(posts), np.int8)
        texts = map(text_of, map(int, posts[order]))
        results[order] = np.fromiter(map(search, texts, sought[order]), np.int8)
        return results


def by_presence(alignment: Alignment, presence: Presence, config: ScoringConfig) -> Table:
    """Score the present phrases, the absent ones, and each kind of absent one."""
    gold = presence.kinds(alignment.gold.owner, alignment.gold.form)
    predicted = presence.kinds(alignment.post, alignment.predicted.form)
    predicted[alignment.hit] = gold[alignment.partner[alignment.hit]]
    parts = {"present": [0], "absent": [1, 2, 3]} | {KINDS[n]: [n] for n in (1, 2, 3)}
    systems, rows = alignment.phrases.systems, []
    for name, kinds in parts.items():
        of_kind = np.isin(predicted, kinds)
        counts = Counts(
            hits=alignment.per_answer(of_kind & alignment.hit),
            predicted=(returned := alignment.per_answer(of_kind)),
            gold=alignment.gold_per_answer(np.isin(gold, kinds)),
            asked=returned if alignment.k == "M" else alignment.counts.asked,
            ok=alignment.counts.ok,
        )
        # Per-post averages take only the posts that have such gold, or saying nothing would win.
        counted = ((counts.gold > 0) | (config.average == "micro"))[..., None]
        scores = {
            metric.name: metric.of_sums((metric.terms(counts) * counted).sum(axis=1))
            for metric in config.metrics("precision", "recall")
        }
        for system in systems:
            series = alignment.phrases.series_of(system)
            rows.append(
                {"system": system, "kind": name}
                | {n: int(getattr(counts, n)[series].sum()) for n in ("gold", "predicted", "hits")}
                | {n: known(value[series].mean()) for n, value in scores.items()}
            )
    return sorted(rows, key=lambda row: systems.index(row["system"]))
