"""The tables of a run's bundle."""

from collections.abc import Callable, Iterator

from harness.data.themes import theme_name
from harness.report.conclusions import is_about_cost
from harness.report.export import money
from harness.report.figures.scores import conventions, judged_shares, metric_heading
from harness.report.findings import metric_title, over_draws
from harness.report.numbers import UNKNOWN, fixed, percent, signed
from harness.report.paper.main_table import Leaderboard, main_table
from harness.report.paper.tables import (
    Column,
    PaperTable,
    bounds,
    count,
    number,
    words,
    yes_or_no,
)
from harness.report.run import Run
from harness.results.judged import JudgedResults
from harness.results.summary import Summary
from harness.runtime.progress import counted
from harness.scoring.alignment import Alignment
from harness.scoring.leaderboard import against_best, leaderboard

_SYSTEM = words("System", "system")
_CUTS = {"M": "M is the whole answer", "O": "O is the number of gold phrases"}


def run_tables(run: Run) -> Iterator[PaperTable]:
    summary = run.summary
    yield from _main_tables(run, "main", "", lambda a: leaderboard([a], run.scoring))
    yield _scores(summary)
    yield _comparisons(summary)
    yield from _judged(run)
    yield _usage(summary)
    yield _attributes(summary)
    yield from _errors(run)
    yield from _sweep(summary)


def _main_tables(
    run: Run, name: str, preface: str, board_of: Callable[[Alignment], Leaderboard]
) -> Iterator[PaperTable]:
    """Each match has a table. Systems are tested afresh at each match and k."""
    scoring, summary, cut = run.scoring, run.summary, not run.task.closed
    order = summary.ranking
    for position, match in enumerate(scoring.match):
        boards = [board_of(alignment) for alignment in run.alignments if alignment.match == match]
        posts = counted(summary.scored_posts, "post") + _split(run)
        settings = [posts, f"average: {scoring.average}"]
        if cut:
            settings.insert(0, f"{'typed ' * scoring.typed}{match} match".capitalize())
            settings += [_CUTS[k] for k in scoring.k if k in _CUTS]
        scope = f"{preface}{'; '.join(settings)}."
        if (draws := summary.most_draws) > 1:
            scope += f" Scores and tests are of the mean over up to {draws} draws."
        if unranked := [*run.dropped_systems, *run.set_apart_systems]:
            scope += f" Not ranked, having answered only some posts: {', '.join(unranked)}."
        yield main_table(f"{name}-{match}" if position else name, scope, boards, order, cut=cut)


def _split(run: Run) -> str:
    split, *others = {post.split for post in run.scored_posts}
    return f" of the {split} split" if split and not others else ""


def _judged(run: Run) -> Iterator[PaperTable]:
    if not run.judged:
        return
    judgements = run.manifest.judgements or ()

    def board_of(alignment: Alignment) -> Leaderboard:
        return JudgedResults([alignment], [], run.scorer, judgements).leaderboard

    preface = f"These scores follow the judgements. {judged_shares(run.summary)} "
    yield from _main_tables(run, "judged", preface, board_of)
    summary, metric = run.summary, run.scoring.metric
    estimates = {row["system"]: row for row in summary.judged_precision}
    rows = summary.in_rank_order([row | estimates[row["system"]] for row in summary.judged])
    columns = [_SYSTEM, number(metric_heading(summary), metric)]
    columns.append(number(f"Judged {metric_title(metric)}", f"judged_{metric}"))
    columns.append(number("Errors judged", "judged_share", percent))
    caption = f"How far the errors have been judged. {conventions(summary)}"
    if any(row["estimate"] is not None for row in rows):
        columns += [number("Precision", "estimate"), bounds()]
        caption += " Precision is estimated for the case that every spurious phrase were judged."
    yield PaperTable("judging", caption, columns, rows)


def _scores(summary: Summary) -> PaperTable:
    metric, heading = summary.metric, metric_heading(summary)
    columns = [_SYSTEM]
    if summary.predicts != "labels":
        columns += [words("Match", "match"), words("k", "k")]
    columns += [number(heading, metric), bounds(f"{metric}_")]
    if summary.most_draws > 1:
        columns += [count("Draws", "draws"), number("SD of draws", f"{metric}_sd")]
    if summary.typed:
        columns.append(number("Untyped", f"untyped_{metric}"))
    caption = f"{heading} with bootstrap intervals, on {counted(summary.scored_posts, 'post')}."
    rows = [score.model_dump() | {"signature": summary.signature} for score in summary.scores]
    return PaperTable("scores", caption, columns, summary.in_rank_order(rows))


def _comparisons(summary: Summary) -> PaperTable:
    best, rows = summary.ranking[0], []
    for system, pair in against_best(summary.scores, summary.comparisons).items():
        gap = [pair.difference, pair.low, pair.high]
        if pair.a == best:
            gap = [value and -value for value in (pair.difference, pair.high, pair.low)]
        rows.append(
            {"system": system, "best": best}
            | dict(zip(("difference", "low", "high"), gap, strict=True))
            | {"p": pair.p, "p_any_draw": pair.p_any_draw}
        )
    columns = [_SYSTEM, number("Difference", "difference", signed), bounds(form=signed)]
    columns.append(number("p", "p", _p))
    if any(row["p_any_draw"] is not None for row in rows):
        columns.append(number("p for any draw", "p_any_draw", _p))
    caption = (
        f"Each system's {metric_title(summary.metric)} minus that of {best}. Each p is "
        f"Holm-adjusted over all pairs of systems; the intervals are not. {conventions(summary)}"
    )
    return PaperTable("comparisons", caption, columns, rows)


def _usage(summary: Summary) -> PaperTable:
    fields = {"system", "input_tokens", "output_tokens", "cost_usd", "cost_per_1000_posts"}
    rows = [
        usage.model_dump(include=fields) | {"not_ok": _not_ok(usage.statuses)}
        for usage in summary.systems
    ]
    columns = [
        _SYSTEM,
        words("Answers that were not ok", "not_ok"),
        count("Tokens in", "input_tokens"),
        count("Tokens out", "output_tokens"),
        number("Cost", "cost_usd", money),
        number("Per 1,000 posts", "cost_per_1000_posts", money),
    ]
    caption = "Failures, tokens and cost in US dollars, over all draws. A dash is unknown."
    return PaperTable("usage", caption, columns, rows)


def _attributes(summary: Summary) -> PaperTable:
    columns = [_SYSTEM, words("Attribute", "attribute")]
    columns += [count(key.capitalize(), key) for key in ("matched", "gold", "unknown")]
    columns += [number(key.capitalize(), key) for key in ("accuracy", "precision", "recall", "f1")]
    caption = (
        "Attributes of the hits whose gold says yes or no. Gold counts the yeses, and Unknown the "
        f"values that the system did not give. {conventions(summary)}{over_draws(summary)}"
    )
    return PaperTable("attributes", caption, columns, summary.in_rank_order(summary.attributes))


def _errors(run: Run) -> Iterator[PaperTable]:
    summary, metric = run.summary, run.scoring.metric
    scope, heading = conventions(summary), metric_heading(summary)
    scope += over_draws(summary)
    precision_and_recall = [number("P", "precision"), number("R", "recall")]
    columns = [_SYSTEM, words("Label", "label"), count("Gold", "gold"), *precision_and_recall]
    columns += [number(heading, metric), bounds(f"{metric}_")]
    labels = summary.in_rank_order(summary.labels)
    yield PaperTable("labels", f"Scores by label. {conventions(summary)}", columns, labels)
    if run.task.closed:
        return
    if any(row["theme"] is not None for row in summary.themes):
        rows = summary.in_rank_order([r for r in summary.themes if r["gold"] or r["predicted"]])
        theme = Column("Theme", lambda row: theme_name(row["theme"]), numeric=False)
        scores = [count("Missed", "missed"), number("Share", "miss_rate", percent)]
        scores.append(bounds("miss_", percent))
        if summary.typed:
            scores = [*precision_and_recall, number("F1", "f1"), bounds("f1_")]
        caption = f"{'Scores' if summary.typed else 'Misses'} by theme. {scope}"
        yield PaperTable("themes", caption, [_SYSTEM, theme, count("Gold", "gold"), *scores], rows)
    cause = Column("Cause", lambda row: row["cause"].replace("_", " "), numeric=False)
    columns = [_SYSTEM, words("Error", "outcome"), cause, count("Count", "count")]
    columns.append(number("Gain", f"{metric}_cost", signed))
    caption = f"Causes of errors, and the {metric_title(metric)} gained if one alone were fixed."
    causes = summary.in_rank_order([row for row in summary.causes if row["count"]])
    yield PaperTable("causes", f"{caption} {scope}", columns, causes)
    columns = [_SYSTEM, words("View", "view"), *precision_and_recall, number("F1", "f1")]
    spans = summary.in_rank_order([row for row in summary.spans if row["correct"] is not None])
    yield PaperTable("spans", "The four views of spans.", [*columns, bounds("f1_")], spans)


def _sweep(summary: Summary) -> Iterator[PaperTable]:
    scope, score = conventions(summary), number(metric_heading(summary), "score")
    columns = [words("Factor", "factor"), words("Level", "level"), words("Against", "against")]
    columns += [number("Effect", "effect", signed), bounds(form=signed), count("Pairs", "pairs")]
    caption = (
        f"Effects on {metric_title(summary.metric)}. Each is a mean over pairs of systems that "
        "differ in that factor alone. A row with × is an interaction: a difference between two "
        f"effects. {scope}"
    )
    yield PaperTable("effects", caption, columns, summary.effects)
    columns = [words("Model", "model"), words("Prompt", "prompt"), score]
    columns += [number("Behind", "behind"), bounds()]
    caption = "How far each prompt is behind the best on its model, with simultaneous intervals."
    yield PaperTable("best-prompts", f"{caption} {scope}", columns, summary.best_prompts)
    columns = [words("System", "learner"), count("Labelled posts", "labels"), score, bounds()]
    columns.append(number("Gain", "gain", signed))
    caption = f"The learning curve. The gain is over the previous size. {scope}"
    yield PaperTable("learning-curve", caption, columns, summary.learning_curve)
    if is_about_cost(summary):
        first = summary.adequacy[0]
        columns = [_SYSTEM, number("Cost", "cost_usd", money), score, number("Behind", "behind")]
        columns += [number("At most", "behind_at_most"), yes_or_no("Adequate", "adequate")]
        caption = (
            f"The cost for {counted(first['corpus_size'], 'post')}. A system is adequate if it is "
            f"shown to be within {first['margin']:g} of the best. {scope}"
        )
        yield PaperTable("adequacy", caption, columns, summary.adequacy)


def _not_ok(statuses: dict[str, int]) -> str:
    counts = (
        f"{n:,} {status.replace('_', ' ')}" for status, n in statuses.items() if status != "ok"
    )
    return ", ".join(counts) or "none"


def _p(p: float | None) -> str:
    return UNKNOWN if p is None else "< 0.001" if p < 0.001 else fixed(p)
