"""The tables in a run's report. Each count that is a link opens a list which states that count."""

from collections import Counter
from collections.abc import Callable

from harness.analysis import error_patterns, slices
from harness.analysis.rows import Row, Table
from harness.report.export import money
from harness.report.findings import metric_title, over_draws, ran_with
from harness.report.numbers import fixed, interval, p_cell, percent, signed
from harness.report.pages.blocks import (
    MOST_ROWS,
    Block,
    Columns,
    Link,
    folded,
    folded_table,
    interval_of,
    link,
    menu,
    side_by_side,
    table,
)
from harness.report.pages.cases import scoring_name
from harness.report.pages.run_posts import EVERY_SYSTEM, LinkedRows, match_name
from harness.report.redaction import Redaction
from harness.report.run import Run

_ROWS_PER_SYSTEM = 15


class RunTables:
    def __init__(self, run: Run, redaction: Redaction | None) -> None:
        self._run, self._summary, self._redaction = run, run.summary, redaction
        self._metric, self._title = run.scoring.metric, metric_title(run.scoring.metric)
        self._systems = run.summary.ranking
        self._over_draws = over_draws(run.summary)
        self._blind_spots = self._by_system(run.rows("blind-spots"))
        self._spurious = self._by_system(self._publishable(run.rows("spurious")))
        gaps = error_patterns.label_gaps(run.primary, run.audit.causes, MOST_ROWS + 1)
        self._gaps = self._publishable(gaps)
        self.linked = LinkedRows(
            blind_spots=_first_rows(self._blind_spots),
            spurious=_first_rows(self._spurious),
            label_gaps=self._gaps,
            matches=run.inexact_matches[:MOST_ROWS],
            slice_columns=[slices.LENGTH] if redaction else slices.usual_columns(run.scored_posts),
        )

    def wins(self) -> Block:
        def posts(key: str, result: str, order: str) -> Callable[[Row], Link]:
            return lambda row: link(
                row[key], system=row["system"], versus=row["against"], result=result, order=order
            )

        first = self._run.primary
        caption = (
            f"They are of the posts on which its {self._title} is above, equal to and below the "
            f"other system's ({scoring_name(first.match, first.k)})."
        )
        caption += " A post's score is the mean of its draws." if self._over_draws else ""
        columns: Columns = {
            "Against": "against",
            "Wins": posts("wins", "win", "ahead"),
            "Ties": posts("ties", "tie", "worst"),
            "Losses": posts("losses", "loss", "behind"),
        }
        rows = sorted(self._run.rows("wins"), key=lambda row: self._systems.index(row["against"]))
        tables = {
            system: table("", against, f"The counts are for {system}. {caption}", columns)
            for system, against in self._by_system(rows).items()
        }
        return menu("Wins, ties and losses of", tables)

    def recurring_errors(self) -> Block:
        if self._run.task.closed:
            return None
        tables = {
            system: side_by_side(self._blind_spots_of(system), self._spurious_of(system))
            for system in self._systems
        }
        return menu("Recurring errors of", tables)

    def scores(self) -> Block:
        def phrases(key: str, outcome: str) -> Callable[[Row], Link]:
            return lambda row: link(
                row[key],
                system=row["system"],
                scoring=scoring_name(row["match"], row["k"]),
                outcome=outcome,
            )

        metric, title = self._metric, self._title
        columns = {
            "System": "system",
            "Match": "match",
            "k": "k",
            "Precision": "precision",
            "Recall": "recall",
            "F1": "f1",
            title.capitalize(): metric,
            f"95% interval of {title}": interval_of(metric),
            **({f"Untyped {title}": f"untyped_{metric}"} if self._summary.typed else {}),
            **({"SD of draws": f"{metric}_sd"} if self._over_draws else {}),
            "Hits": phrases("hits", "hit"),
            "Spurious": phrases("spurious", "spurious"),
            "Missed": phrases("missed", "missed"),
        }
        caption = f"The last three columns count {self._summary.predicts}.{self._over_draws}"
        return folded_table("All scores", self._run.rows("scores"), caption, columns)

    def comparisons(self) -> Block:
        rows = self._run.rows("comparisons")
        has_any_draw = any(row["p_any_draw"] is not None for row in rows)
        columns: Columns = {
            "A": "a",
            "B": "b",
            f"{self._title.capitalize()} of A − B": lambda row: signed(row["difference"]),
            "95% interval": lambda row: interval(row["low"], row["high"], signed),
            "p": lambda row: p_cell(row["p"]),
            **({"p for any draw": lambda row: p_cell(row["p_any_draw"])} if has_any_draw else {}),
            "Posts to detect 0.02": "posts_needed",
        }
        caption = "Tests are paired, and p is Holm-adjusted."
        return folded_table("Every pair of systems", rows, caption, columns)

    def usage(self) -> Block:
        changes = {usage.system: ran_with(usage) for usage in self._summary.systems}
        columns: Columns = {
            "System": "system",
            "Tokens in": "input_tokens",
            "Tokens out": "output_tokens",
            "Cost": lambda row: money(row["cost_usd"]),
            "Median seconds": lambda row: fixed(row["latency_seconds"], 2),
            "Served as": lambda row: [name for names in row["served"].values() for name in names],
            "Ran with": lambda row: changes[row["system"]],
        }
        costs = table("Tokens and cost", self._run.rows("systems"), "", columns)
        return folded("Replies, tokens and cost", self._statuses(), costs)

    def label_gaps(self) -> Block:
        columns: Columns = {
            "Phrase": lambda row: link(row["phrase"], system=EVERY_SYSTEM, id=row["id"]),
            "Post": "id",
            "Systems": "systems",
            "In the post": "in_post",
        }
        caption = "Most systems predict these, yet the post's gold has nothing like them."
        title, rest = "Likely gaps in the labels", _audit("label-gaps")
        return folded_table(title, self._gaps, caption, columns, most=MOST_ROWS, rest=rest)

    def matches(self) -> Block:
        scoring = self._run.scoring
        longest = max(self._run.alignments, key=lambda alignment: len(alignment.rank)).k

        def posts(row: Row) -> Link:
            loosest = max(self._run.alignments, key=lambda a: a.level.max(initial=0)).match
            match = row["match"] if row["match"] in scoring.match else loosest
            shown_at = scoring_name(match, longest)
            return link(
                row["posts"], system=EVERY_SYSTEM, scoring=shown_at, credited=match_name(row)
            )

        rows = self._run.inexact_matches
        columns: Columns = {"Predicted": "predicted", "Gold": "gold", "Match": "match"}
        return folded_table(
            f"Matches that were not exact ({len(rows):,})",
            rows,
            "The loosest come first. A post counts if any system was credited, at any match and k.",
            {**columns, "Posts": posts},
            most=MOST_ROWS,
            rest=_audit("matches"),
        )

    def alias_hits(self) -> Block:
        rows = self._summary.alias_hits
        return folded_table(
            f"Hits that depend on an alias ({len(rows):,})",
            rows,
            "A post counts if any system was credited.",
            {key.capitalize(): key for key in ("predicted", "gold", "phrase", "posts")},
            most=MOST_ROWS,
            rest=_audit("alias-hits"),
        )

    def _blind_spots_of(self, system: str) -> Block:
        columns: Columns = {
            "Phrase": "phrase",
            "Posts": lambda row: link(row["posts"], system=system, gold=row["phrase"]),
            "Times missed": _phrases_with("missed"),
            "Rate": lambda row: percent(row["miss_rate"], 0),
        }
        caption = (
            f"These are gold in more than {error_patterns.BLIND_SPOT_POSTS} posts, and missed "
            f"over half the time in every draw.{self._over_draws}"
        )
        rows, rest = self._blind_spots[system], _audit("blind-spots")
        return table("Blind spots", rows, caption, columns, most=_ROWS_PER_SYSTEM, rest=rest)

    def _spurious_of(self, system: str) -> Block:
        columns: Columns = {
            "Phrase": "phrase",
            "Times wrong": _phrases_with("spurious"),
            "Times predicted": _phrases_with("predicted"),
        }
        title, rows = "Commonest spurious phrases", self._spurious[system]
        caption = f"These were predicted where the gold lacks them.{self._over_draws}"
        return table(title, rows, caption, columns, most=_ROWS_PER_SYSTEM, rest=_audit("spurious"))

    def _statuses(self) -> Block:
        """A post that is not scored is not in the page, so its answers are counted apart."""
        phrases, rows = self._run.primary.phrases, []
        scored: dict[str, Counter[str]] = {
            system: Counter(answer.status for draw in self._run.scored(system) for answer in draw)
            for system in phrases.systems
        }
        for usage in self._summary.systems:
            for status, answers in usage.statuses.items():
                listed = scored.get(usage.system, Counter())[status]
                rows.append(
                    {
                        "system": usage.system,
                        "status": status,
                        "answers": answers,
                        "scored": listed and link(listed, system=usage.system, status=status),
                    }
                )
        return table("Statuses", rows, "Each draw gives one answer for each post.")

    def _publishable(self, rows: Table) -> Table:
        """Of the rows about wrong phrases, a publication keeps those about the schema's terms."""
        if not (redaction := self._redaction):
            return rows
        normal = self._run.task.normaliser.normal
        return [row for row in rows if normal(row["phrase"]) in redaction.schema_terms]

    def _by_system(self, rows: Table) -> dict[str, Table]:
        groups: dict[str, Table] = {system: [] for system in self._systems}
        for row in rows:
            groups[row["system"]].append(row)
        return groups


def _first_rows(by_system: dict[str, Table]) -> Table:
    return [row for rows in by_system.values() for row in rows[:_ROWS_PER_SYSTEM]]


def _phrases_with(outcome: str) -> Callable[[Row], Link]:
    return lambda row: link(
        row[outcome], system=row["system"], phrase=row["phrase"], outcome=outcome
    )


def _audit(name: str) -> str:
    return f"“harness audit --table {name}”"
