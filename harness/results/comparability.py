"""What two runs must share before their scores can be compared: the gold and the rules."""

import hashlib
from typing import Any

from harness.llm.request import canonical_json
from harness.results.results import Results
from harness.runtime.errors import IncompleteError, InputError
from harness.scoring.config import ScoringConfig
from harness.text.normal import tidy

_MUST_AGREE = ("metric", "average", "language")


def basis(run: Results) -> str:
    """Return a digest of the gold and the rules. Runs with the same digest can be compared."""
    gold = {
        post: (content, sorted(map(repr, phrases)))
        for post, (content, phrases) in _scored_gold(run, run.scoring).items()
    }
    shared = canonical_json([gold, _rules(run), run.scoring.typed])
    return hashlib.sha256(shared.encode()).hexdigest()


def check_comparable(before: Results, after: Results) -> None:
    for run in (before, after):
        if not run.complete:
            raise IncompleteError(f"{run.folder} is incomplete. Finish it before comparing.")
    if before.scoring.typed != after.scoring.typed:
        raise InputError(
            "Only one of the runs was scored with --typed, so their scores measure different "
            "things. The typed run's `untyped_f1` is the one to set beside the other's F1."
        )
    old, new = (_scored_gold(run, after.scoring) for run in (before, after))
    if changed := sorted(id for id in old.keys() | new.keys() if old.get(id) != new.get(id)):
        raise InputError(
            f"The runs were scored on different posts or gold: {len(changed):,} differ, such as "
            f"{changed[0]!r}. Run both with the same --data, --split, --limit and --seed."
        )
    for (name, first), second in zip(_rules(before).items(), _rules(after).values(), strict=True):
        if first != second:
            values = f" ({first} and {second})" if isinstance(first, str) else ""
            raise InputError(
                f"The runs were scored with different {name}{values}. Run one again with the "
                "other's; cached replies cost nothing."
            )


def _scored_gold(run: Results, scoring: ScoringConfig) -> dict[str, tuple[str, set[Any]]]:
    """Each post's content and gold. Themes and offsets matter only if they are scored."""
    by_span = scoring.match[0] == "span"
    if not (scoring.typed or by_span):
        return {post.id: (post.content, set(post.gold)) for post in run.posts}
    return {
        post.id: (
            post.content,
            {
                (p.text, scoring.typed and tidy(p.theme or ""), by_span and (p.start, p.end))
                for p in gold.phrases
            },
        )
        for post, gold in zip(run.posts, run.scorer.gold_answers(run.posts), strict=True)
    }


def _rules(run: Results) -> dict[str, Any]:
    """The settings that decide the compared score, on which the two runs must agree."""
    scoring, match = run.scoring, run.scoring.match[0]
    return {
        "match": match,
        "k": scoring.k[0],
        **{name: getattr(scoring, name) for name in _MUST_AGREE},
        "aliases": {name: sorted({*names}) for name, names in run.manifest.schema_.aliases.items()},
        "exceptions": sorted(set(run.manifest.schema_.exceptions)),
        "known terms": match in ("fuzzy", "semantic") and run.manifest.known_terms,
        "embeddings": match == "semantic" and f"{scoring.encoder} at {scoring.semantic_threshold}",
    }
