"""The page of `harness agree`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from harness.analysis.rows import Row
from harness.data.post import Post
from harness.data.schema import Schema
from harness.report.figures.agreement import agreement_figures
from harness.report.figures.figure import Figure
from harness.report.html import highlighting_data
from harness.report.measures import measures
from harness.report.numbers import fixed
from harness.report.pages.blocks import (
    Block,
    Link,
    Selection,
    chart,
    link,
    links_in,
    section,
    side_by_side,
    table,
)
from harness.report.pages.document import Document
from harness.report.pages.filters import MOST_POSTS, SAMPLED, Filter, Held, Selected, hold_posts
from harness.runtime.progress import counted
from harness.scoring.agreement import Agreement, PostAgreement, normaliser_for
from harness.scoring.disputes import JudgedPhrase, disputes
from harness.text.normal import Normaliser

_DISPUTES = {
    "phrase": "A phrase that only some annotators have",
    "place": "The same phrase, marked at different places",
    "theme": "The same phrase, under different themes",
}
_NO_DISPUTE = "nothing"
_WORST = 1000
_Annotations = dict[str, list[JudgedPhrase]]


def agreement_page(
    agreement: Agreement,
    posts: Sequence[Post],
    sources: Sequence[str],
    schema: Schema,
    language: str,
) -> str:
    """`posts` are all that were read from the files `sources`, even those with one annotator."""
    by_id = {post.id: post for post in posts}
    compared = [by_id[post.id] for post in agreement.per_post]
    normaliser = normaliser_for(compared, schema.normaliser(language))
    judged = [disputes(post, normaliser) for post in compared]
    by_dispute = _posts_by_dispute(judged)
    figures = list(agreement_figures(agreement).values())
    filters = {"dispute": Filter("Disputed", "post", by_dispute), **_filters(figures, compared)}
    sections = [
        section(
            "measures", "Measures", table("", measures(agreement)), *_charts(figures, by_post=False)
        ),
        section(
            "disputes",
            "Disagreement by post",
            _dispute_table(by_dispute),
            side_by_side(*_charts(figures, by_post=True)),
        ),
    ]
    held = _held_posts(len(compared), filters, links_in(sections))
    shown = [(compared[n], agreement.per_post[n], judged[n]) for n in held.posts.tolist()]
    data = _post_data(shown, schema, normaliser) | {
        "size": len(compared),
        "totals": held.totals,
        "filters": [[name, filter.for_page(held.posts)] for name, filter in filters.items()],
    }
    annotators = counted(len(agreement.annotators), "annotator")
    findings = [
        f"{annotators} agree fully on {len(by_dispute[_NO_DISPUTE]):,} of "
        f"{counted(agreement.posts, 'post')}."
    ]
    title = f"Annotator agreement: {', '.join(Path(source).name for source in sources)}"
    notes = list(_coverage(agreement, posts))
    document = Document(title, agreement.annotators, findings, notes, sections)
    return document.html("agreement", {"post-data": data})


def _held_posts(count: int, filters: dict[str, Filter], links: Iterable[Link]) -> Held:
    """A page that cannot hold every post also holds those with the least agreement."""

    def select(selection: Selection) -> Selected:
        [(name, option)] = selection.items()
        return Selected(np.array(filters[name].options[option], int))

    held = hold_posts(count, MOST_POSTS, SAMPLED, links, select)
    return held._replace(posts=np.union1d(held.posts, np.arange(min(count, _WORST))))


def _post_data(
    shown: list[tuple[Post, PostAgreement, _Annotations]], schema: Schema, normaliser: Normaliser
) -> dict[str, Any]:
    posts, scores, judged = zip(*shown, strict=True)
    forms = [entry.form for post in judged for entries in post.values() for entry in entries]
    return highlighting_data([*(post.content for post in posts), *forms], schema, normaliser) | {
        "ids": [post.id for post in posts],
        "texts": [[post.title, post.text] for post in posts],
        "scores": [_scores(post.jaccard, post.alpha) for post in scores],
        "annotations": [
            [[name, [_chip(entry, len(post)) for entry in post[name]]] for name in post]
            for post in judged
        ],
    }


def _coverage(agreement: Agreement, posts: Sequence[Post]) -> Iterator[str]:
    if left_out := len(posts) - agreement.posts:
        yield f"Left out for having fewer than two annotators: {counted(left_out, 'post')}."
    everyone = len(agreement.annotators)
    if partial := sum(len(post.annotations) < everyone for post in agreement.per_post):
        yield f"Compared among only some of the {everyone} annotators: {counted(partial, 'post')}."
    if left_out or partial:
        yield (
            f"In all, {left_out + partial:,} of {counted(len(posts), 'post')} lack an annotator. "
            "If a missing post means that nothing was marked, pass --missing-is-empty."
        )


def _posts_by_dispute(judged: Sequence[_Annotations]) -> dict[str, list[int]]:
    posts: dict[str, list[int]] = {name: [] for name in (*_DISPUTES, _NO_DISPUTE)}
    for number, post in enumerate(judged):
        standings = {entry.standing for entries in post.values() for entry in entries}
        for name in standings - {"agreed"} or [_NO_DISPUTE]:
            posts[name].append(number)
    return {name: numbers for name, numbers in posts.items() if numbers or name == _NO_DISPUTE}


def _dispute_table(by_dispute: dict[str, list[int]]) -> Block:
    rows = [
        {"disputed": _DISPUTES.get(name, "Nothing"), "posts": link(len(posts), dispute=name)}
        for name, posts in by_dispute.items()
    ]
    return table("What is disputed", rows, "A post can have several kinds of dispute.")


def _mark_name(row: Row) -> str:
    """Name the option for the posts of a histogram's bar, or of a point."""
    return str(row.get("range") or f"{fixed(row['value'], 2)} at {counted(row['words'], 'word')}")


def _filters(figures: list[Figure], posts: list[Post]) -> dict[str, Filter]:
    """Each measure has a filter, with an option for each mark in that measure's figures."""
    position = {post.id: number for number, post in enumerate(posts)}
    options: dict[str, dict[str, list[int]]] = {}
    for row in (row for figure in figures for row in figure.rows if "ids" in row):
        numbers = [position[id] for id in row["ids"]]
        options.setdefault(row["measure"], {})[_mark_name(row)] = numbers
    return {name: Filter(name.capitalize(), "post", marks) for name, marks in options.items()}


def _charts(figures: list[Figure], *, by_post: bool) -> list[Block]:
    def select(row: Row) -> Selection | None:
        return {row["measure"]: _mark_name(row)} if by_post else None

    chosen = [figure for figure in figures if ("measure" in figure.subject) == by_post]
    return [chart(figure, select, half=by_post) for figure in chosen]


def _scores(jaccard: float, alpha: float | None) -> str:
    return f"Jaccard {fixed(jaccard, 2)}" + ("" if alpha is None else f" · alpha {fixed(alpha, 2)}")


def _chip(entry: JudgedPhrase, annotators: int) -> dict[str, Any]:
    phrase = entry.phrase
    dispute = {
        "agreed": "",
        "phrase": f"by {entry.annotators} of {annotators}",
        "place": "place disputed",
        "theme": "theme disputed",
    }[entry.standing]
    remarks = (
        phrase.theme and f"[{phrase.theme}]",
        phrase.group and f"group {phrase.group}",
        "representative" * phrase.representative,
        dispute,
    )
    return {
        "text": phrase.text,
        "form": entry.form,
        "span": None if phrase.start is None else [phrase.start, phrase.end],
        "standing": entry.standing,
        "remark": " ".join(filter(None, remarks)),
    }
