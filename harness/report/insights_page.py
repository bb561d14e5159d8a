"""The page of `harness insights`. Its scripts only draw and filter the data prepared here."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from harness.analysis.corpus.insights import Insights
from harness.analysis.rows import Table
from harness.data.dataset import sample
from harness.data.themes import NO_THEME
from harness.report.html import highlighting_data, page
from harness.report.notes import corpus_caveats
from harness.report.prevalence_notes import share_caveats
from harness.scoring.arrays import Ints, Numbering

# The page holds every post up to the first limit. Past it, the page holds a sample
# and a few posts for each row.
WHOLE, SAMPLED, POSTS_PER_ROW = 20_000, 5_000, 2
_THEMES, _BARS, _ROWS, _RARE = 12, 15, 100, 150
_CHOICES, _COMPANIONS = 100, 15
_TRENDS = 8


def insights_page(insights: Insights, phrase: str | None) -> str:
    mentions = insights.mentions
    themes = sorted(insights.rows("themes"), key=lambda row: (not row["theme"], -row["posts"]))
    names = [row["theme"] or NO_THEME for row in themes[:_THEMES]]
    chosen = [mentions.phrases[n] for n in insights.columns_of(phrase)[:1]] if phrase else []
    estimated = chosen or ([phrase] if phrase else [])  # Only the sample may have the phrase.
    by_theme = {
        kind: [insights.rows(kind, theme=name, limit=limit) for name in names]
        for kind, limit in (("phrases", _BARS), ("rare", _RARE))
    }
    charted = [row["phrase"] for table in by_theme["phrases"] for row in table]
    companions = {
        name: insights.rows("companions", phrase=name, limit=_COMPANIONS)
        for name in dict.fromkeys([*chosen, *mentions.phrases[:_CHOICES], *charted])
    }
    scopes = ("within", "across") if insights.themed else (None,)
    pairs = [insights.rows("pairs", scope=scope, limit=_ROWS) for scope in scopes]
    pairs.append(insights.strongest_pairs(_ROWS))
    commonest = insights.rows("phrases", limit=10 * _ROWS)
    over_time = _over_time(insights, estimated)
    single = [*by_theme["phrases"], *by_theme["rare"], commonest, over_time["changes"]]
    linked = [
        *([name] for name in chosen),
        *([row["phrase"]] for table in single for row in table),
        *([row["a"], row["b"]] for table in pairs for row in table),
        *([name, row["phrase"]] for name, table in companions.items() for row in table),
    ]
    rare = np.bincount(mentions.number[mentions.phrase_counts <= insights.counting.rare])
    estimates = _estimates(insights, estimated)
    data = {
        "title": f"Insights: {Path(insights.source).name}",
        "size": insights.posts,
        "distinct": mentions.distinct,
        "notes": [*corpus_caveats(insights), *share_caveats(insights, estimates["prevalence"])],
        "extracted": insights.extracted,
        "themed": insights.themed,
        "rare_posts": insights.counting.rare,
        "rare_count": int(np.count_nonzero(rare)),
        "themes": themes[:_THEMES],
        "theme_pairs": insights.rows("theme-pairs"),
        "commonest": commonest,
        "pairs": pairs,
        "companions": list(companions.items()),
    }
    data |= estimates | by_theme | over_time
    data |= _post_data(insights, _choose_posts(insights, linked))
    return page(str(data["title"]), ("dom", "charts", "highlight", "insights"), data=data)


def _estimates(insights: Insights, chosen: list[str]) -> dict[str, Table]:
    wanted = {"prevalence": insights.estimates, "differences": insights.counting.by}
    return {
        name: [
            row
            for phrase in ([*chosen, None] if is_wanted else [])
            for row in insights.rows(name, phrase=phrase, limit=10 * _ROWS)
        ]
        for name, is_wanted in wanted.items()
    }


def _over_time(insights: Insights, chosen: list[str]) -> dict[str, Table]:
    if not insights.periods or (periods := len(insights.periods.names)) < 2:
        return {"trends": [], "changes": []}
    changes = insights.rows("changes", limit=_ROWS)
    rows = [row for row in insights.rows("trends") if not row["phrase"]][: _THEMES * periods]
    changing = [row["phrase"] for row in changes[: _TRENDS // 2]]
    phrases = list(dict.fromkeys([*chosen, *changing, *insights.mentions.phrases[:_TRENDS]]))
    for phrase in () if insights.classifies else phrases[:_TRENDS]:
        rows += insights.rows("trends", phrase=phrase, limit=periods)
    return {"trends": rows, "changes": changes}


def _choose_posts(insights: Insights, linked: Iterable[list[str]]) -> Ints:
    """Choose the page's posts so that each linked phrase, or pair of phrases, has some."""
    mentions = insights.mentions
    if insights.posts <= WHOLE:
        return np.arange(insights.posts)
    chosen = [np.array(sample(range(insights.posts), SAMPLED, 0))]
    for phrases in linked:
        lists = (mentions.posts_with(*mentions.columns_of(phrase)) for phrase in phrases)
        shared, *longer = sorted(lists, key=len)
        for posts in longer:  # A binary search is far quicker than np.intersect1d here.
            shared = shared[posts[posts.searchsorted(shared).clip(max=len(posts) - 1)] == shared]
        chosen.append(shared[:POSTS_PER_ROW])
    return np.unique(np.concatenate(chosen))


def _post_data(insights: Insights, chosen: Ints) -> dict[str, Any]:
    mentions, numbers = insights.mentions, Numbering()
    posts, rows = (
        list(map(insights.post, chosen.tolist())),
        mentions.matrix[chosen].sorted_indices(),
    )
    columns = numbers.of(rows.indices.tolist())
    phrases = [
        (mentions.phrases[n], mentions.theme_of(n), int(mentions.counts[n])) for n in numbers
    ]
    sources = [text for post in posts for text in post[1:]] + [row[0] for row in phrases]
    return highlighting_data(sources, mentions.schema, mentions.normaliser) | {
        "ids": [post[0] for post in posts],
        "texts": [post[1:] for post in posts],
        "vocabulary": phrases,
        "mentions": columns.tolist(),
        "starts": rows.indptr.tolist(),
        "periods": insights.periods.names if insights.periods else [],
        "period_of": insights.periods.of_post[chosen].tolist() if insights.periods else [],
    }
