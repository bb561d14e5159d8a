"""Aliases worth adding, from the phrases that people judged the same as a gold phrase."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from harness.analysis.rows import Table
from harness.data.post import Post
from harness.data.schema import Schema
from harness.scoring.arrays import Flags
from harness.scoring.judged.verdicts import Verdicts


def judged_aliases(
    verdicts: Verdicts, posts: Sequence[Post], allowed: Flags, schema: Schema
) -> Table:
    """Propose aliases from the `allowed` posts only.

    An alias holds in every post, so none is proposed for a phrase that is a term of its own
    elsewhere, or that was judged the same as two different gold phrases.
    """
    labels = (phrase for n, post in enumerate(posts) if allowed[n] for phrase in post.gold)
    terms = set(map(verdicts.normal, {*labels, *schema.known_terms()}))
    names: dict[str, Counter[str]] = defaultdict(Counter)
    for post in filter(allowed.__getitem__, verdicts.standing):
        pairs = set()
        for (form, _), judgement in verdicts.standing[post].items():
            if judgement.verdict == "correct":
                terms.add(form)
            elif judgement.gold and not judgement.model and verdicts.names_gold(post, judgement):
                pairs.add((form, verdicts.normal(judgement.gold)))
        for alias, name in pairs:
            names[alias][name] += 1
    rows = [
        {"name": name, "alias": alias, "posts": count, "reason": "judged the same"}
        for alias, counts in sorted(names.items())
        if alias not in terms and len(counts) == 1
        for name, count in counts.items()
    ]
    return sorted(rows, key=lambda row: -names[str(row["alias"])].total())
