"""The posts of a run's report, with every system's answers and the filters over them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from harness.analysis.causes import Cause
from harness.analysis.label_scores import confusion_grids
from harness.analysis.rows import Table
from harness.analysis.wins import RESULTS, SCALE
from harness.report.findings import MEANINGS, metric_title
from harness.report.html import highlighting_data, packed
from harness.report.pages.blocks import Link, Selection
from harness.report.pages.cases import ATTRIBUTE_REMARKS, Cases, cell_name, scoring_name
from harness.report.pages.filters import MOST_POSTS, Filter, Level, Selected, hold_posts
from harness.report.pages.vocabulary import Vocabulary
from harness.report.redaction import Redaction
from harness.report.run import Run
from harness.scoring.arrays import Ints, Numbering, paired
from harness.scoring.matching import EXACT
from harness.scoring.metric import score_by_post

# The page holds every post up to this many answers too, and past that a much smaller sample.
MOST_ANSWERS = 100_000
_SAMPLE_DIVISOR = 5
EVERY_SYSTEM = "(every system)"


class LinkedRows(NamedTuple):
    """The rows that the page shows of these tables. Each needs an option in some filter."""

    blind_spots: Table
    spurious: Table
    label_gaps: Table
    matches: Table
    slice_columns: list[str]


def match_name(row: dict[str, Any]) -> str:
    return f"“{row['predicted']}” as “{row['gold']}”"


def confusion_filter_name(label: str | None) -> str:
    return f"confusion:{label}" if label else "confusion"


class RunPosts:
    def __init__(self, run: Run, linked: LinkedRows, redaction: Redaction | None) -> None:
        self._run, self._redaction, self._phrases = run, redaction, run.primary.phrases
        self._systems = run.summary.ranking
        self._cases = {scoring_name(a.match, a.k): Cases(run, a) for a in run.alignments}
        self._first = first = next(iter(self._cases.values()))
        first.filters["phrase"] = first.phrase_filter(
            {row["phrase"] for row in linked.spurious},
            {row["phrase"] for row in linked.blind_spots},
        )
        self._filters = self._post_filters(linked) | self._answer_filters(linked)

    def select(self, selection: Selection) -> Selected:
        """Count what a link selects among all the posts. `assets/run.js` does so among its own."""
        cases = self._cases.get(selection.get("scoring", ""), self._first)
        filters = self._filters | cases.filters
        chosen = [(filters[name], option) for name, option in selection.items() if name in filters]

        def passing(level: Level, rows: Ints) -> Ints:
            for filter, option in chosen:
                rows = filter.passing(option, rows) if filter.level == level else rows
            return rows

        system, size = selection["system"], len(self._phrases.posts)
        posts = passing("post", np.arange(size))
        if result := selection.get("result"):
            lead = cases.post_scores[system] - cases.post_scores[selection["versus"]]
            posts = posts[np.sign(lead[posts]) == RESULTS[result]]
        names = [name for name, _ in self._phrases.series]
        series = np.flatnonzero([system in (name, EVERY_SYSTEM) for name in names])
        answers = passing("answer", (series[:, None] * size + posts).ravel())
        counts = {}
        if any(filter.level == "phrase" for filter, _ in chosen):
            bounds = cases.answer.searchsorted([series[0] * size, (series[-1] + 1) * size])
            owners = cases.answer[passing("phrase", np.arange(*bounds))]
            answers = owners[np.isin(owners, answers)]
            counts["phrases"] = len(answers)
        elif any(filter.counts_answers for filter, _ in chosen):
            counts["answers"] = len(answers)
        return Selected(np.flatnonzero(np.bincount(answers % size)), **counts)

    def for_page(self, links: Iterable[Link]) -> dict[str, Any]:
        """Return the page's blocks of data. Each is parsed only when it is first needed."""
        run, phrases = self._run, self._phrases
        series, size = run.primary.shape
        most = min(MOST_POSTS, MOST_ANSWERS // series)
        posts, totals = hold_posts(size, most, 1 + most // _SAMPLE_DIVISOR, links, self.select)
        answers = (np.arange(series)[:, None] * size + posts).ravel()
        held = {"post": posts, "answer": answers}
        if self._redaction:
            vocabulary = Vocabulary.redacted(phrases, posts, self._redaction)
        else:
            vocabulary = Vocabulary.of(phrases, posts)
        records = [phrases.posts[post] for post in posts.tolist()]
        texts = [] if self._redaction else [post.content for post in records]
        data = {
            "size": size,
            "totals": totals,
            "ids": [post.id for post in records],
            "texts": [[] if self._redaction else [post.title, post.text] for post in records],
            "filters": [[name, f.for_page(held[f.level])] for name, f in self._filters.items()],
            "spellings": vocabulary.spellings,
            "forms": vocabulary.forms,
            "predicted": _lists(phrases.predicted.owner, vocabulary.predicted, answers),
            "gold": _lists(phrases.gold.owner, vocabulary.gold, posts),
            **self._about(),
            **highlighting_data([*texts, *vocabulary.forms], run.task.schema, phrases.normaliser),
        }
        scorings = {
            f"scoring-{number}": self._scoring(cases, posts, answers, vocabulary)
            for number, cases in enumerate(self._cases.values())
        }
        return {"post-data": data, **scorings, "calls": self._calls(answers)}

    def _about(self) -> dict[str, Any]:
        run = self._run
        return {
            "systems": self._systems,
            "everySystem": EVERY_SYSTEM,
            "series": [system for system, _ in self._phrases.series],
            "scorings": list(self._cases),
            "metric": metric_title(run.scoring.metric),
            "scale": SCALE,
            "results": RESULTS,
            "meanings": {cause.key: MEANINGS[cause] for cause in Cause if cause},
            "causes": list(dict.fromkeys(row["cause"] for row in run.summary.causes)),
            "attributeRemarks": list(ATTRIBUTE_REMARKS.values()),
            "rowNoun": run.task.noun,
            "typed": run.scoring.typed,
            "hasText": not self._redaction,
            "marksText": not run.task.closed,
        }

    def _post_filters(self, linked: LinkedRows) -> dict[str, Filter]:
        gold, forms = self._run.primary.gold, self._phrases.forms
        position = {post.id: number for number, post in enumerate(self._phrases.posts)}
        blind_spots = {row["phrase"] for row in linked.blind_spots}
        with_gold = {
            form: np.unique(gold.owner[gold.form == number])
            for number, form in enumerate(forms)
            if form in blind_spots
        }
        by_id = {row["id"]: [position[row["id"]]] for row in linked.label_gaps}
        filters = {"id": Filter("Post", "post", by_id), "gold": Filter("Gold", "post", with_gold)}
        for column in linked.slice_columns:
            filters[f"by:{column}"] = Filter(column, "post", self._run.audit.groups(column))
        return filters

    def _answer_filters(self, linked: LinkedRows) -> dict[str, Filter]:
        def counting(label: str, values: Iterable[str]) -> Filter:
            names = Numbering()
            column = names.of(values)
            return Filter.of_names(label, "answer", names, column, counts_answers=True)

        filters = {
            "status": counting("Status", (answer.status for answer in self._phrases.answers)),
            "credited": Filter("Credited", "answer", self._answers_with(linked.matches)),
        }
        answerers = [answer.answered_by or "" for answer in self._phrases.answers]
        if any(answerers):
            filters["answered_by"] = counting("Answered by", answerers)
        for label, sides in confusion_grids(self._run.primary, self._run.task).items():
            cells = map(cell_name, *(side.ravel().tolist() for side in sides))
            filters[confusion_filter_name(label)] = counting(label or "Confusion", cells)
        return filters

    def _answers_with(self, matches: Table) -> dict[str, Ints]:
        """Find the answers in which each of these pairs was credited, at any match and k."""
        pairs, owners = [], []
        for alignment in self._run.alignments:
            inexact = alignment.level > EXACT
            gold_forms = alignment.gold.form[alignment.partner[inexact]]
            pairs.append(paired(alignment.predicted.form[inexact], gold_forms))
            owners.append(alignment.predicted.owner[inexact])
        pair, owner = np.concatenate(pairs), np.concatenate(owners)
        shown = {row[side] for row in matches for side in ("predicted", "gold")}
        number = {form: np.array(n) for n, form in enumerate(self._phrases.forms) if form in shown}
        return {
            match_name(row): owner[pair == paired(number[row["predicted"]], number[row["gold"]])]
            for row in matches
        }

    def _scoring(
        self, cases: Cases, posts: Ints, answers: Ints, vocabulary: Vocabulary
    ) -> dict[str, Any]:
        """Describe the held answers at one match and k."""
        rows = np.flatnonzero(np.isin(cases.answer, answers))
        scores = score_by_post(self._run.scoring.metric, cases.alignment.counts).ravel()[answers]
        columns = {name: values[rows] for name, values in cases.columns(vocabulary).items()}
        columns |= {
            "firstRow": _firsts(cases.answer[rows], answers),
            "answerScore": np.rint(SCALE * scores),
            "postScore": np.concatenate([cases.post_scores[name][posts] for name in self._systems]),
        }
        return {
            "columns": {name: packed(values) for name, values in columns.items()},
            "filters": [[name, filter.for_page(rows)] for name, filter in cases.filters.items()],
        }

    def _calls(self, answers: Ints) -> dict[str, Any]:
        """Collect the prompts and raw replies. A message that many prompts share is stored once."""
        if self._redaction:
            return {}
        messages = Numbering()
        calls = [
            [
                [[messages[turn] for turn in call.messages], call.reply.text, call.reply.reasoning]
                for call in self._phrases.answers[answer].calls
                if call.reply
            ]
            for answer in answers.tolist()
        ]
        return {"calls": calls, "messages": list(messages)}


def _lists(owners: Ints, spellings: Ints, held: Ints) -> dict[str, Any]:
    """Pack the spellings of the held answers or posts, and where each one's list starts."""
    is_held = np.isin(owners, held)
    return {"spelling": packed(spellings[is_held]), "first": packed(_firsts(owners[is_held], held))}


def _firsts(owners: Ints, held: Ints) -> Ints:
    """Give the first row of each owner, and then the number of rows."""
    return np.append(owners.searchsorted(held), len(owners))
