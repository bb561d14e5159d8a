"""Aliases worth adding: wrong predictions that are other names for a missed gold phrase."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain

import numpy as np

from harness.analysis.causes import Cause, Causes
from harness.analysis.rows import Table
from harness.data.schema import Schema
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import Flags, Ints, join, paired
from harness.text.spelling import real_words

_SHARE_OF_USES = 0.8  # This share of an alias's posts must have the name as gold.
# Phrases of one topic also come together, so an alias that is unlike its name needs more evidence.
_POSTS_IF_UNLIKE, _SHARE_OF_MISSES_IF_UNLIKE = 5, 0.5
_SHORTEST_CLIPPING = 3


def aliases(alignment: Alignment, causes: Causes, allowed: Flags, schema: Schema) -> Table:
    """Propose aliases from the `allowed` posts only.

    One post is evidence enough only for a misspelling, or a shortening that fits nothing else.
    """
    phrases, language = alignment.phrases, alignment.phrases.normaliser.language
    labels = {phrases.forms[n] for n in alignment.gold.form[allowed[alignment.gold.owner]].tolist()}
    terms = labels | set(map(phrases.normaliser.normal, schema.known_terms()))
    usable = ~alignment.hit & allowed[alignment.post]
    uses = _posts_per_key(alignment.predicted.form[usable], alignment.post[usable])
    absent = (causes.gold == Cause.ABSENT).any(axis=0) & allowed[alignment.gold.owner]
    misses = Counter(alignment.gold.form[absent].tolist())
    options: dict[str, Table] = defaultdict(list)
    for resemblance, rows, golds in _candidate_pairs(alignment, causes, usable):
        keys = paired(alignment.predicted.form[rows], alignment.gold.form[golds])
        for key, posts in _posts_per_key(keys, alignment.post[rows]).items():
            form, gold = divmod(key, 1 << 32)
            alias, name = phrases.forms[form], phrases.forms[gold]
            same_stem = phrases.stem_of[form] == phrases.stem_of[gold]
            if alias in terms or same_stem or alias.count("-") != name.count("-"):
                continue  # It is a term of its own, an inflection, or has the opposite sign.
            reason = resemblance or _shortening(alias, name)
            least = (
                2 if reason else max(_POSTS_IF_UNLIKE, _SHARE_OF_MISSES_IF_UNLIKE * misses[gold])
            )
            recurs = posts >= max(least, _SHARE_OF_USES * uses[form])
            if recurs or _is_unambiguous(reason, alias, name, terms, language):
                row = {"name": name, "alias": alias, "posts": posts}
                options[alias].append(row | {"reason": reason or "stands in for it"})
    chosen = [max(rows, key=lambda row: row["posts"]) for rows in options.values()]
    return sorted(chosen, key=lambda row: -row["posts"])


def _is_unambiguous(reason: str, alias: str, name: str, terms: set[str], language: str) -> bool:
    """Can the alias mean only the name? "meth" may be methadone, but also methamphetamine."""
    if reason == "clipping":
        start, first_word = alias.removesuffix("s"), name.split()[0]
        words = chain(terms, real_words(language))
        rivals = (w for w in words if w.startswith(start) and not w.startswith(first_word))
        return start != first_word and not any(rivals)
    return reason == "spelling" or (reason == "initials" and alias not in real_words(language))


def _candidate_pairs(
    alignment: Alignment, causes: Causes, usable: Flags
) -> Iterable[tuple[str, Ints, Ints]]:
    for cause, reason in ((Cause.NEAR_DUPLICATE, "spelling"), (Cause.SYNONYM, "synonym")):
        rows = np.flatnonzero(usable & (causes.predicted == cause) & (causes.related >= 0))
        yield reason, rows, causes.related[rows]
    # The post says one thing, and its gold names another that the post never says.
    rows = np.flatnonzero(usable & (causes.predicted == Cause.NOT_KEY))
    series, golds = np.nonzero(causes.gold == Cause.ABSENT)
    answers = series * alignment.shape[1] + alignment.gold.owner[golds]
    predictions, misses = np.hstack(
        [*map(np.stack, join(alignment.predicted.owner[rows], answers))]
    )
    yield "", rows[predictions], golds[misses]


def _posts_per_key(keys: Ints, posts: Ints) -> Counter[int]:
    return Counter(key for key, _ in dict.fromkeys(zip(keys.tolist(), posts.tolist(), strict=True)))


def _shortening(alias: str, name: str) -> str:
    if " " in name and alias == "".join(word[0] for word in name.split()):
        return "initials"
    clipped = alias.removesuffix("s")
    return "clipping" if len(clipped) >= _SHORTEST_CLIPPING and name.startswith(clipped) else ""
