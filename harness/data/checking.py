"""Counting what is in a dataset, and finding what is wrong with it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from pydantic import BaseModel

from harness.data.copies import copy_groups
from harness.data.merging import PlacedPost
from harness.data.offsets import cuts_a_word, matches_with_gaps
from harness.data.post import Post
from harness.data.schema import Schema
from harness.data.themes import ThemeIndex, grouped, listed_themes
from harness.text.language_detection import language_doubt
from harness.text.normal import Normaliser, fold


class Check(BaseModel):
    posts: int
    labelled: int
    labelled_empty: int
    splits: dict[str, int]
    annotators: int
    keyphrases: int
    distinct_keyphrases: int
    absent_share: float | None
    """This share of the gold is not in its post, so no extractive system can find it."""
    errors: dict[str, list[str]]
    """These faults would make a score wrong. They are grouped by kind."""
    warnings: dict[str, list[str]]


def check(placed: Sequence[PlacedPost], schema: Schema, language: str) -> Check:
    posts = [post for _, post in placed]
    normaliser = schema.normaliser(language)
    gold = [set(filter(None, map(normaliser.normal, post.gold))) for post in posts]
    absent = 0
    for post, forms in zip(posts, gold, strict=True):
        unmarked = forms.difference(map(normaliser.normal, _phrases_with_gaps(post)))
        absent += sum(not normaliser.contains(post.content, form) for form in unmarked)
    places = defaultdict(list)
    for place, post in placed:
        places[post.id].append(place)
    groups = [[posts[n] for n in group] for group in copy_groups(posts) if len(group) > 1]
    errors = {
        "duplicate ids": [f"{id}: {', '.join(at[:5])}" for id, at in places.items() if len(at) > 1],
        "overlap between splits": [
            _describe_copies(g) for g in groups if len({p.split for p in g}) > 1
        ],
        "spans that do not match their text": [bad for post in posts for bad in _bad_spans(post)],
        "conflicting aliases": schema.conflicts(),
    }
    unread = ", ".join(dict.fromkeys(name for post in posts[:100] for name in post.metadata))
    hint = f"If one of these columns has them, name it with --keyphrases-column: {unread[:300]}"
    unlabelled = unread and all(post.keyphrases is None for post in posts)
    warnings = {
        "no labels": [hint, "Otherwise, `harness review` labels posts."] if unlabelled else [],
        "language": list(filter(None, [language_doubt((p.content for p in posts), language)])),
        "duplicate texts": list(map(_describe_copies, groups)),
        "posts with no text": [post.id for post in posts if not post.content.strip()],
        "spans that cut a word": [
            f"{post.id}: {span.text!r}"
            for post in posts
            for span in post.keyphrases or ()
            if span.end and cuts_a_word(span, post.text)
        ],
        "phrases with no theme": _without_theme(posts, schema, normaliser),
        "phrases in two themes": _in_two_themes(schema, normaliser),
    }
    total = sum(map(len, gold))
    return Check(
        posts=len(posts),
        labelled=sum(post.keyphrases is not None for post in posts),
        labelled_empty=sum(post.keyphrases == () for post in posts),
        splits=Counter(post.split for post in posts if post.split),
        annotators=len({name for post in posts for name in post.annotations}),
        keyphrases=total,
        distinct_keyphrases=len(set().union(*gold)),
        absent_share=absent / total if total else None,
        errors={kind: cases for kind, cases in errors.items() if cases},
        warnings={kind: cases for kind, cases in warnings.items() if cases},
    )


def _describe_copies(posts: Sequence[Post]) -> str:
    names = [f"{post.id} ({post.split})" if post.split else post.id for post in posts]
    return " = ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def _phrases_with_gaps(post: Post) -> Iterator[str]:
    for span in post.keyphrases or ():
        marked = post.text[span.start : span.end] if span.end else span.text
        if marked != span.text and matches_with_gaps(marked, span.text):
            yield span.text


def _bad_spans(post: Post) -> Iterator[str]:
    for phrase in dict.fromkeys(chain(post.keyphrases or (), *post.annotations.values())):
        marked = post.text[phrase.start : phrase.end]
        if (phrase.end or 0) > len(post.text):
            yield f"{post.id}: {phrase.text!r} ends at {phrase.end}, past the text's end"
        elif phrase.start is not None and not matches_with_gaps(fold(marked), fold(phrase.text)):
            yield f"{post.id}: {phrase.text!r}, but {phrase.start}–{phrase.end} is {marked[:60]!r}"


def _without_theme(posts: Sequence[Post], schema: Schema, normaliser: Normaliser) -> list[str]:
    phrases = [phrase for post in posts for phrase in post.keyphrases or ()]
    if not (schema.themes or any(phrase.theme for phrase in phrases)):
        return []
    index = ThemeIndex(schema, normaliser)
    counts = Counter(normaliser.normal(phrase.text) for phrase in phrases if not phrase.theme)
    return [f"{form} ({count})" for form, count in counts.most_common() if not index.of(form)]


def _in_two_themes(schema: Schema, normaliser: Normaliser) -> list[str]:
    themes_of = grouped(listed_themes(schema, normaliser))
    return [f"{form}: {', '.join(names)}" for form, names in themes_of.items() if len(names) > 1]
