"""The data inside the HTML report. The page only draws and filters; it matches nothing itself."""

from collections import Counter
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

# The explorer holds every post up to these limits, and past them a much smaller sample.
EXPLORED_POSTS, EXPLORED_ANSWERS = 20_000, 100_000
_SAMPLED = 5  # times fewer
ROWS = 200  # of a long table; `harness audit` has the rest
ROWS_PER_SYSTEM = 15


class RunPage:
    """With a `redaction`, the page is for publication and holds no text of any post."""

    def __init__(self, run: Run, redaction: Redaction | None = None) -> None:
        self._run, self._redaction, self._private = run, redaction, redaction is not None
        self.title = run.manifest.settings.get("name") or "Keyphrase extraction"
        self._posts = np.zeros(0, int)
        if run.scored_posts:
            series, posts = run.primary.shape
            most = min(EXPLORED_POSTS, EXPLORED_ANSWERS // series)
            limit = None if posts <= most else 1 + most // _SAMPLED
            self._posts = np.array(sample(range(posts), limit, run.scoring.seed))
            self._answers = (np.arange(series)[:, None] * posts + self._posts).ravel()
        self._place = {run.scored_posts[post].id: n for n, post in enumerate(self._posts.tolist())}

    def page(self) -> str:
        scripts = ("dom", "charts", "highlight", "explorer", "labels", "overview")
        return page(self.title, scripts, data=self._overview(), details=self._details())

    def _overview(self) -> dict[str, Any]:
        run, summary = self._run, self._run.summary
        rivals = against_best(summary.scores, summary.comparisons)
        data = summary.model_dump(exclude={"run"}) | {
            "title": self.title,
            "created": run.manifest.created[:10],
            "private": self._private,
            "metric_title": metric_title(summary.metric),
            "ranking": [score.model_dump() for score in ranked(summary.scores)],
            "against_best": {name: each.p for name, each in rivals.items()},
            "ran_with": {each.system: ran_with(each) for each in summary.systems},
        }
        return data | (self._findings() | self._explorer() if run.scored_posts else {})

    def _details(self) -> dict[str, Any]:
        """Prompts and raw replies. The page reads these only when someone opens one."""
        if self._private or not self._run.scored_posts:
            return {}
        answers, messages = self._run.primary.phrases.answers, Numbering()
        calls = [
            [
                [[messages[each] for each in call.messages], call.reply.text, call.reply.reasoning]
                for call in answers[answer].calls
                if call.reply
            ]
            for answer in self._answers.tolist()
        ]
        return {"calls": calls, "messages": list(messages)}

    def _findings(self) -> dict[str, Any]:
        run = self._run
        posts = run.scored_posts
        columns = [slices.LENGTH] if self._private else slices.usual_columns(posts)
        matches = run.inexact_matches
        return {
            "cause_kinds": [[c.key, c.outcome, MEANINGS.get(c, "")] for c in Cause],
            "blind_spots": self._leading(run.rows("blind-spots")),
            "spurious": self._leading(self._publishable(run.rows("spurious"))),
            "slices": run.rows("slices", by=columns),
            "slice_posts": {
                f"{column}: {value}": np.flatnonzero(np.isin(self._posts, members)).tolist()
                for column in columns
                for value, members in run.audit.groups(column).items()
            },
            "label_gaps": self._publishable(
                error_patterns.label_gaps(run.primary, run.audit.causes, ROWS)
            ),
            "match_count": len(matches),
            "matches": [
                row | {"ids": [self._place[id] for id in row["ids"] if id in self._place]}
                for row in matches[:ROWS]
            ],
        }

    def _leading(self, table: Table) -> Table:
        seen: Counter[str] = Counter()
        kept = []
        for row in table:
            seen[row["system"]] += 1
            if seen[row["system"]] <= ROWS_PER_SYSTEM:
                kept.append(row)
        return kept

    def _publishable(self, table: Table) -> Table:
        """Of the rows about wrong phrases, a publication keeps those about the schema's terms."""
        if not (redaction := self._redaction):
            return table
        normal = self._run.task.normaliser.normal
        return [row for row in table if normal(row["phrase"]) in redaction.schema_terms]

    def _vocabulary(self, predicted: Flags, gold: Flags) -> tuple[list[str], Ints]:
        """The spellings in the page, and which one each predicted and each gold phrase has."""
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
        ours = np.isin(alignment.post, self._posts)
        gold = np.isin(alignment.gold.owner, self._posts)
        spellings, number = self._vocabulary(ours, gold)
        shown = list(map(phrases.normaliser.normal, spellings))
        related = audit.causes.related[ours]
        posts = [phrases.posts[post] for post in self._posts.tolist()]
        texts = [*(post.content for post in posts), *shown]
        return {
            "series": phrases.series,
            "theme_names": audit.themes.names,
            "ids": [post.id for post in posts],
            "texts": [[] if self._private else [post.title, post.text] for post in posts],
            "spellings": spellings,
            "forms": shown,
            "statuses": [phrases.answers[answer].status for answer in self._answers.tolist()],
            "predicted": {
                "starts": _starts(alignment.predicted.owner[ours], self._answers),
                "phrase": number[: ours.sum()].tolist(),
                "cause": audit.causes.predicted[ours].tolist(),
                "theme": audit.themes.predicted[ours].tolist(),
                "gold": np.append(np.cumsum(gold) - 1, -1)[related].tolist(),
            },
            "gold": {
                "starts": _starts(alignment.gold.owner[gold], self._posts),
                "phrase": number[ours.sum() :].tolist(),
                "cause": audit.causes.gold[:, gold].tolist(),
                "theme": audit.themes.gold[gold].tolist(),
            },
        } | (
            {}
            if self._private
            else highlighting_data(texts, self._run.task.schema, phrases.normaliser)
        )


def _starts(owners: Ints, chosen: Ints) -> list[int]:
    return [*np.searchsorted(owners, chosen).tolist(), len(owners)]
