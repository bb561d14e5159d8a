"""The phrases that a run's report holds. A publication holds only what its redaction allows."""

from typing import NamedTuple

import numpy as np

from harness.report.redaction import Redaction
from harness.scoring.arrays import Ints, Numbering
from harness.scoring.phrases import Phrases


class Vocabulary(NamedTuple):
    spellings: list[str]
    forms: list[str]
    """Each spelling has its normal form."""
    predicted: Ints
    """Each predicted phrase of a held post has the position of its spelling."""
    gold: Ints

    @classmethod
    def of(cls, phrases: Phrases, posts: Ints) -> "Vocabulary":
        """List the phrases of these posts as they were written."""
        form_of = np.full(len(phrases.spellings), -1)
        is_held_post = np.isin(np.arange(len(phrases.posts)), posts)
        for column in (phrases.predicted, phrases.gold):
            is_held = is_held_post[column.owner % len(phrases.posts)]
            form_of[column.written[is_held]] = column.form[is_held]
        used, position = np.flatnonzero(form_of >= 0), np.cumsum(form_of >= 0, dtype=np.int32) - 1
        return cls(
            [phrases.spellings[number] for number in used.tolist()],
            [phrases.forms[number] for number in form_of[used].tolist()],
            position[phrases.predicted.written],
            position[phrases.gold.written],
        )

    @classmethod
    def redacted(cls, phrases: Phrases, posts: Ints, redaction: Redaction) -> "Vocabulary":
        """List the phrases of these posts as they may be published."""
        held, spellings = set(posts.tolist()), Numbering({"": 0})

        def published(owner: int, written: int, *, is_gold: bool) -> str:
            post, spelling = owner % len(phrases.posts), phrases.spellings[written]
            if post not in held:
                return ""
            return spelling if is_gold else redaction.phrase(phrases.posts[post].id, spelling)

        predicted, gold = (
            spellings.of(
                published(owner, written, is_gold=column is phrases.gold)
                for owner, written in np.column_stack([column.owner, column.written]).tolist()
            )
            for column in (phrases.predicted, phrases.gold)
        )
        return cls(
            list(spellings), list(map(phrases.normaliser.normal, spellings)), predicted, gold
        )
