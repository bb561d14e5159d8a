"""The part of a verdict that helps to choose: among prompts, numbers of labels and prices."""

from collections.abc import Iterator
from itertools import groupby, takewhile
from math import inf
from operator import itemgetter
from typing import Any

from harness.analysis.rows import Table
from harness.report.export import money
from harness.report.numbers import roughly
from harness.results.summary import Summary
from harness.runtime.progress import counted
from harness.scoring.config import ScoringConfig
from harness.scoring.leaderboard import ranked

_FEWEST_TO_FLATTER = 4
_LEAST_OPTIMISM = 0.0005
_LEAST_SAVING = 0.1  # as a share of the cost; less is not worth labelling more posts for


def conclusions(summary: Summary) -> list[str]:
    return [
        *_optimism(summary),
        *_best_prompt(summary.best_prompts),
        *_learning_curves(summary),
        *(_adequacy(summary) if is_about_cost(summary) else ()),
    ]


def is_about_cost(summary: Summary) -> bool:
    """Whether the run has a choice of price to make, or the user has asked about one."""
    if not summary.adequacy:
        return False
    defaults = ScoringConfig()
    asked = any(summary.adequacy[0][n] != getattr(defaults, n) for n in ("margin", "corpus_size"))
    return asked or any(u.cost_usd != 0 and (u.calls or u.cached) for u in summary.systems)


def _optimism(summary: Summary) -> Iterator[str]:
    scores = ranked(summary.scores)
    systems = len(scores) + len(summary.dropped)
    if systems < _FEWEST_TO_FLATTER or summary.optimism is None:
        return
    chosen = f"Being the highest of {systems} flatters the top score by"
    if summary.optimism < _LEAST_OPTIMISM:
        yield f"{chosen} less than 0.001."
    else:
        expected = max(0, (scores[0].value() or 0) - summary.optimism)
        yield f"{chosen} about {summary.optimism:.3f}: expect about {expected:.3f} on new posts."


def _best_prompt(table: Table) -> Iterator[str]:
    """The best prompt is shown to differ only if each prompt is clearly behind on some model."""
    if not table:
        return
    beaten = {row["prompt"] for row in table if row["beaten"]}
    unbeaten = [row for row in table if row["prompt"] not in beaten]
    leaders = {row["prompt"] for row in table if row["best"]}
    if not unbeaten:
        yield "The best prompt differs between models: each prompt is clearly behind on some model."
    elif len(leaders) > 1:
        yield (
            "Different prompts score highest on different models, but these posts cannot show that "
            "the best prompt really differs."
        )
    elif all(row["best"] or row["beaten"] for row in table):
        yield f"The prompt {leaders.pop()} is clearly the best on every model."
    else:
        yield f"The prompt {leaders.pop()} scores highest on every model, though not clearly."


def _learning_curves(summary: Summary) -> Iterator[str]:
    for number, curve in enumerate(_notable_curves(summary)):
        unnamed = [row | {"rival": "the best other system"} for row in curve]
        yield from _learning(unnamed if number else curve)
    learners = {row["system"] for row in summary.learning_curve}
    if learners and all(usage.draws == 1 for usage in summary.systems if usage.system in learners):
        yield "The curve holds for one sample of labelled posts; --repeats 5 averages over five."


def _notable_curves(summary: Summary) -> list[Table]:
    """Choose the curve that ends highest, and one other. A learner with no calls is preferred."""
    curves = [list(rows) for _, rows in groupby(summary.learning_curve, itemgetter("learner"))]
    curves.sort(key=lambda curve: -(curve[-1]["score"] or 0))
    callers = {usage.system for usage in summary.systems if usage.calls or usage.cached}
    others = sorted(curves[1:], key=lambda curve: curve[-1]["system"] in callers)
    return curves[:1] + others[:1]


def _learning(curve: Table) -> Iterator[str]:
    """A learner has passed the others at the size from which it stays ahead of them."""
    last, sentences = curve[-1], []
    ahead = list(takewhile(lambda row: (row["lead"] or 0) > 0, reversed(curve)))
    clearly = list(takewhile(lambda row: (row["lead_low"] or 0) > 0, ahead))
    subject = last["learner"]
    if ahead:
        how = f"clearly from {clearly[-1]['labels']:,}" if clearly else "though not clearly"
        how = "and clearly so" if clearly == ahead else how
        verb = "is already ahead of" if len(ahead) == len(curve) else "passes"
        labels = counted(ahead[-1]["labels"], "labelled post")
        sentences.append(f"{subject} {verb} {ahead[-1]['rival']} at {labels}, {how}.")
    elif last["lead"] is not None:
        labels = counted(last["labels"], "labelled post")
        sentences.append(f"{subject} has not passed {last['rival']} at {labels}.")
    if last["gain_low"] is not None:
        gain = f"{last['gain']:+.3f} ({last['gain_low']:+.3f} to {last['gain_high']:+.3f})"
        advice = "more labels are likely to help" if last["gain_low"] > 0 else "no clear gain"
        step = f"From {curve[-2]['labels']:,} to {last['labels']:,} labelled posts"
        sentences.append(f"{step}, {'it' if sentences else subject} moves by {gain}: {advice}.")
    if sentences:
        yield " ".join(sentences)


def _adequacy(summary: Summary) -> Iterator[str]:
    table, best = summary.adequacy, summary.ranking[0]
    top = next(row for row in table if row["system"] == best)
    within = f"within {top['margin']:g} of the best"
    corpus = f"for {counted(top['corpus_size'], 'post')}"
    cheapest = next((row for row in table if row["cheapest"]), None)
    if cheapest:
        cost = f"{money(cheapest['cost_usd'])} {corpus}"
        if cheapest is not top:
            unknown = top["cost_usd"] is None
            cost += f", against {'an unknown cost' if unknown else money(top['cost_usd'])}"
            cost += " for the top scorer"
        yield f"The cheapest system shown to be {within} is {cheapest['system']}: {cost}."
    elif not any(row["adequate"] for row in table):
        posts = counted(summary.scored_posts, "post")
        is_priced = top["cost_usd"] is not None
        cost = f" The top scorer costs {money(top['cost_usd'])} {corpus}." if is_priced else ""
        yield f"No system is shown to be {within} on {posts}.{cost}"
    if unpriced := sum(row["adequate"] and row["cost_usd"] is None for row in table):
        yield (
            f"The price is unknown for {counted(unpriced, 'system')} shown to be {within}. Give "
            "each model a `price` to compare their costs."
        )
    yield from _what_would_settle(table, cheapest or top)


def _what_would_settle(table: Table, chosen: dict[str, Any]) -> Iterator[str]:
    """Name the cheapest system that might yet be adequate, if it saves much on the `chosen` one."""
    ceiling = inf if chosen["cost_usd"] is None else chosen["cost_usd"] * (1 - _LEAST_SAVING)
    cheaper = [row for row in table if row["cost_usd"] is not None and row["cost_usd"] < ceiling]
    if row := next((row for row in cheaper if row["posts_to_settle"]), None):
        cost = f"{money(row['cost_usd'])} for {counted(row['corpus_size'], 'post')}"
        posts = counted(roughly(row["posts_to_settle"]), "new post")
        yield (
            f"{row['system']} might be adequate, at {cost}: it scores {row['behind']:.3f} below "
            f"the top, and is at most {row['behind_at_most']:.3f} behind the best. If it is level "
            f"with the top scorer, a run of those two alone on about {posts} should show it."
        )
    elif not any(row["adequate"] for row in table):
        bound = (
            "Another system may be truly better, but the top scorer is at most "
            f"{chosen['behind_at_most']:.3f} behind the best"
        )
        rivals = f", and nothing much cheaper scores within {chosen['margin']:g} of it"
        yield f"{bound}{rivals if cheaper else ''}."
