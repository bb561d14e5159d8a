"""The HTML report of a run. Its scripts only draw and filter the data that is prepared here."""

from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np

from harness.analysis import error_patterns, slices
from harness.analysis.causes import Cause
from harness.analysis.rows import Table
from harness.data.dataset import sample
from harness.report.findings import MEANINGS, metric_title, ran_with
from harness.report.html import highlighting_data, page
from harness.report.redaction import Redaction
from harness.report.run import Run
from harness.scoring.arrays import Flags, Ints, Numbering
from harness.scoring.leaderboard import against_best, ranked
from harness.scoring.metric import metric_named
from harness.scoring.phrases import Column

# The explorer holds every post up to these limits, and past them a much smaller sample.
EXPLORED_POSTS, EXPLORED_ANSWERS = 20_000, 100_000
_SAMPLE_DIVISOR = 5
# Long tables are cut to these lengths. `harness audit` prints them whole.
ROWS, ROWS_PER_SYSTEM = 200, 15


class RunPage:
    """With a `redaction`, the page is for publication and holds no text of any post."""

    def __init__(self, run: Run, redaction: Redaction | None = None) -> None:
        self._run, self._redaction, self._private = run, redaction, redaction is not None
        self.title = run.manifest.settings.get("name") or "Keyphrase extraction"
        self._posts = np.zeros(0, int)
        if run.scored_posts:
            series, posts = run.primary.shape
            most = min(EXPLORED_POSTS, EXPLORED_ANSWERS // series)
            limit = None if posts <= most else 1 + most // _SAMPLE_DIVISOR
            self._posts = np.array(sample(range(posts), limit, run.scoring.seed))
            self._answers = (np.arange(series)[:, None] * posts + self._posts).ravel()

    def page(self) -> str:
        scripts = ("dom", "charts", "highlight", "explorer", "labels", "typed", "overview")
        return page(self.title, scripts, data=self._overview(), details=self._details())

    def _overview(self) -> dict[str, Any]:
        run, summary = self._run, self._run.summary
        data = summary.model_dump(exclude={"run"}) | {
            "title": self.title,
            "created": run.manifest.created[:10],
            "private": self._private,
            "metric_title": metric_title(summary.metric),
            "task_tables": run.task.tables,
            "closed": run.task.closed,
            "typed": run.scoring.typed,
            "ranking": ranked(summary.scores),
            "against_best": against_best(summary.scores, summary.comparisons),
            "ran_with": {usage.system: ran_with(usage) for usage in summary.systems},
        }
        return data | (self._tables() | self._explorer() if run.scored_posts else {})

    def _details(self) -> dict[str, Any]:
        """Collect the prompts and raw replies, which the page parses only when one is opened."""
        if self._private or not self._run.scored_posts:
            return {}
        answers, messages = self._run.primary.phrases.answers, Numbering()
        calls = [
            [
                [messages.of(call.messages).tolist(), call.reply.text, call.reply.reasoning]
                for call in answers[answer].calls
                if call.reply
            ]
            for answer in self._answers.tolist()
        ]
        return {"calls": calls, "messages": list(messages)}

    def _tables(self) -> dict[str, Any]:
        run = self._run
        columns = [slices.LENGTH] if self._private else slices.usual_columns(run.scored_posts)
        positions = {run.scored_posts[post].id: n for n, post in enumerate(self._posts.tolist())}
        gaps = error_patterns.label_gaps(run.primary, run.audit.causes, ROWS)
        return {
            "cause_kinds": [[c.key, c.outcome, MEANINGS.get(c, "")] for c in Cause],
            "blind_spots": _first_of_each_system(run.rows("blind-spots")),
            "spurious": _first_of_each_system(self._publishable(run.rows("spurious"))),
            "slices": run.rows("slices", by=columns),
            "slice_posts": {
                f"{column}: {value}": np.flatnonzero(np.isin(self._posts, members)).tolist()
                for column in columns
                for value, members in run.audit.groups(column).items()
            },
            "label_gaps": self._publishable(gaps),
            "match_count": len(run.inexact_matches),
            "matches": [
                row | {"ids": [positions[id] for id in row["ids"] if id in positions]}
                for row in run.inexact_matches[:ROWS]
            ],
        }

    def _publishable(self, table: Table) -> Table:
        """Of the rows about wrong phrases, a publication keeps those about the schema's terms."""
        if not (redaction := self._redaction):
            return table
        normal = self._run.task.normaliser.normal
        return [row for row in table if normal(row["phrase"]) in redaction.schema_terms]

    def _vocabulary(self, predicted: Flags, gold: Flags) -> tuple[list[str], Ints]:
        """List the page's spellings, and number the predicted and then the gold phrases."""
        alignment, phrases = self._run.primary, self._run.primary.phrases
        written = [phrases.spellings[n] for n in alignment.predicted.written[predicted].tolist()]
        if self._redaction:
            ids = [phrases.posts[post].id for post in alignment.post[predicted].tolist()]
            written = list(map(self._redaction.phrase, ids, written))
        written += [phrases.spellings[n] for n in alignment.gold.written[gold].tolist()]
        spellings = Numbering()
        numbers = spellings.of(written)
        return list(spellings), numbers

    def _explorer(self) -> dict[str, Any]:
        alignment, audit = self._run.primary, self._run.audit
        phrases = alignment.phrases
        predicted = np.isin(alignment.post, self._posts)
        gold = np.isin(alignment.gold.owner, self._posts)
        spellings, numbers = self._vocabulary(predicted, gold)
        forms = list(map(phrases.normaliser.normal, spellings))
        related = audit.causes.related[predicted]
        posts = [phrases.posts[post] for post in self._posts.tolist()]
        per_post = metric_named(self._run.scoring.metric, "macro")
        scores = per_post.of_sums(per_post.terms(alignment.counts))
        data: dict[str, Any] = {
            "series": phrases.series,
            "theme_names": audit.themes.names,
            "ids": [post.id for post in posts],
            "texts": [[] if self._private else [post.title, post.text] for post in posts],
            "spellings": spellings,
            "forms": forms,
            "statuses": [phrases.answers[answer].status for answer in self._answers.tolist()],
            "answer_scores": scores.ravel()[self._answers].round(4).tolist(),
            "predicted": {
                "starts": _starts(alignment.predicted.owner[predicted], self._answers),
                "phrase": numbers[: predicted.sum()].tolist(),
                "cause": audit.causes.predicted[predicted].tolist(),
                "theme": audit.themes.predicted[predicted].tolist(),
                "gold": np.append(np.cumsum(gold) - 1, -1)[related].tolist(),
            },
            "gold": {
                "starts": _starts(alignment.gold.owner[gold], self._posts),
                "phrase": numbers[predicted.sum() :].tolist(),
                "cause": audit.causes.gold[:, gold].tolist(),
                "theme": audit.themes.gold[gold].tolist(),
            },
        }
        if alignment.typed:
            gold_themes, unpaired = audit.typed_themes.counterparts
            data["predicted"]["gold_theme"] = gold_themes[predicted].tolist()
            data["gold"]["unpaired"] = unpaired[:, gold].astype(int).tolist()
        if alignment.by_span:
            data["predicted"]["span"] = _spans(alignment.predicted.take(predicted))
            data["gold"]["span"] = _spans(alignment.gold.take(gold))
        if self._private:
            return data
        texts = [*(post.content for post in posts), *forms]
        return data | highlighting_data(texts, self._run.task.schema, phrases.normaliser)


def _first_of_each_system(table: Table) -> Table:
    by_system = groupby(table, itemgetter("system"))
    return [row for _, rows in by_system for row in islice(rows, ROWS_PER_SYSTEM)]


def _spans(phrases: Column) -> list[list[int]]:
    return list(np.column_stack([phrases.start, phrases.end]).tolist())


def _starts(owners: Ints, chosen: Ints) -> list[int]:
    return [*np.searchsorted(owners, chosen).tolist(), len(owners)]
