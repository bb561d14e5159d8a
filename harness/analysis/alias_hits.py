"""The hits that were credited only because an alias joins the two phrases."""

from collections import defaultdict
from operator import ne

import numpy as np

from harness.analysis.rows import Table
from harness.scoring.alignment import Alignment
from harness.text.normal import Normaliser


def alias_hits(alignment: Alignment) -> Table:
    """List each pair of wordings with its posts, the commonest first."""
    phrases, normaliser = alignment.phrases, alignment.phrases.normaliser
    if not phrases.schema.aliases:
        return []
    plain = Normaliser(language=normaliser.language)
    tidied = list(map(plain.normal, phrases.spellings))
    forms = map(normaliser.normal, phrases.spellings)
    has_alias = np.fromiter(map(ne, tidied, forms), bool)
    keys = list(map(plain.stem, tidied)) if alignment.by_stem else tidied
    rows = np.flatnonzero(alignment.hit)
    predicted = alignment.predicted.written[rows]
    gold = alignment.gold.written[alignment.partner[rows]]
    chosen = (predicted != gold) & (has_alias[predicted] | has_alias[gold])
    posts: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    hits = np.column_stack([predicted, gold, alignment.post[rows]])[chosen]
    for ours, theirs, post in hits.tolist():
        if keys[ours] != keys[theirs]:
            posts[tidied[ours], tidied[theirs]][phrases.posts[post].id] = None
    return [
        {"predicted": ours, "gold": theirs, "phrase": normaliser.normal(theirs)}
        | {"posts": len(ids), "ids": list(ids)}
        for (ours, theirs), ids in sorted(posts.items(), key=lambda item: (-len(item[1]), item[0]))
    ]
