"""What the judging page asks for, and what it is told. Only `scores` names a system."""

from typing import Any

from pydantic import NonNegativeInt

from harness.data.judgements.record import Verdict
from harness.data.post import Keyphrase
from harness.report.export import cell
from harness.report.judged_notes import judged_percent
from harness.report.review_pages.payloads import Action, Name, Nothing, marks, shown_post
from harness.review.marks import Marker
from harness.review.session import VERDICTS_FOR, Case, Review
from harness.review.worklist import Filters, Worklist
from harness.runtime.documents import Strict
from harness.runtime.errors import InputError

USUAL_SAMPLE = 150


class _Asked(Strict):
    by: Name
    filters: Filters = Filters()
    case: NonNegativeInt | None = None


class _AtCase(_Asked):
    case: NonNegativeInt


class _Judged(_AtCase):
    verdict: Verdict
    gold: str | None = None


class JudgingPage:
    html = "judging.html"

    def __init__(self, review: Review, sample: int | None = None) -> None:
        self._review, self._worklist = review, Worklist(review)
        self._by, self._sample = review.by, sample
        self._has_labels = bool(review.run.task.labels)
        self._marker = Marker(review.run.task.schema, review.run.scoring.language)
        self.actions = {
            "start": Action(Nothing, self._start),
            "next": Action(_Asked, self._next),
            "judge": Action(_Judged, self._judge),
            "undo": Action(_AtCase, self._undo),
            "case": Action(_AtCase, lambda asked: self._view(self._case(asked), asked)),
            "scores": Action(Nothing, self._scores),
        }

    def _start(self, _: Nothing) -> dict[str, Any]:
        return {
            "by": self._by,
            "file": self._review.log.path.name,
            "is_sample": self._sample is not None,
            "sample": self._sample or USUAL_SAMPLE,
            "themes": self._worklist.themes,
            "noun": self._review.run.task.noun,
        }

    def _next(self, asked: _Asked) -> dict[str, Any]:
        self._review.refresh()
        return self._following(asked)

    def _judge(self, asked: _Judged) -> dict[str, Any]:
        self._review.by = asked.by
        self._review.judge(self._case(asked), asked.verdict, asked.gold)
        return self._following(asked)

    def _undo(self, asked: _AtCase) -> dict[str, Any]:
        self._review.by = asked.by
        self._review.undo(case := self._case(asked))
        return self._view(case, asked)

    def _case(self, asked: _AtCase) -> Case:
        if asked.case >= len(self._review.cases):
            raise InputError("There is no such case.")
        return self._review.cases[asked.case]

    def _following(self, asked: _Asked) -> dict[str, Any]:
        return self._view(self._worklist.after(asked.case, asked.filters, asked.by), asked)

    def _view(self, case: Case | None, asked: _Asked) -> dict[str, Any]:
        self._review.by = asked.by
        done, total = self._worklist.progress(asked.filters, asked.by)
        progress = {"done": done, "total": total}
        return {"progress": progress, "case": case and self._shown_case(case)}

    def _shown_case(self, case: Case) -> dict[str, Any]:
        """Describe a case for the page, with this judge's verdict and nobody else's."""
        mine = self._review.own_verdict(case)
        phrase_marks = self._marks(Keyphrase(case.phrase), case)
        return {
            "number": case.number,
            "post": shown_post(case.post),
            "phrase": case.phrase,
            "theme": case.theme,
            "kind": case.kind,
            "marks": phrase_marks,
            "is_absent": not (phrase_marks or self._has_labels),
            "verdicts": VERDICTS_FOR[case.kind],
            "verdict": mine and {"verdict": mine.verdict, "gold": mine.gold},
            "gold": self._shown_gold(case),
        }

    def _shown_gold(self, case: Case) -> list[dict[str, Any]]:
        """The gold as this judge has corrected it, but without their verdict on this very case."""
        normal, original = self._review.verdicts.normal, case.post.keyphrases or ()
        form, original_texts = normal(case.phrase), {phrase.text for phrase in original}
        gold = [phrase for phrase in self._review.gold(case) if normal(phrase.text) != form]
        gold += [phrase for phrase in original if normal(phrase.text) == form]
        places = {text: place for place, text in enumerate(case.post.gold)}
        rows: dict[tuple[str, str | None], dict[str, Any]] = {}
        for phrase in sorted(gold, key=lambda phrase: places.get(phrase.text, len(original))):
            row: dict[str, Any] = {
                "text": phrase.text,
                "theme": None if self._has_labels else phrase.theme,
                "marks": [],
                "is_added": phrase.text not in original_texts,
                "is_asked": case.kind == "gold" and normal(phrase.text) == form,
            }
            row = rows.setdefault((normal(phrase.text), phrase.theme), row)
            row["marks"] += self._marks(phrase, case)
        return list(rows.values())

    def _marks(self, phrase: Keyphrase, case: Case) -> list[list[int]]:
        return [] if self._has_labels else marks(self._marker, phrase, case.post)

    def _scores(self, _: Nothing) -> dict[str, Any]:
        """Systems keep the order of their plain scores, so that no row jumps while judging."""
        review, metric = self._review, self._review.run.scoring.metric
        review.refresh()
        estimates = {row["system"]: row for row in review.estimates()}
        rows = [
            {
                "system": row["system"],
                "plain": cell(row[metric]),
                "judged": cell(row[f"judged_{metric}"]),
                "share": judged_percent(row["judged_share"]),
                "estimate": _estimate(estimates.get(row["system"])),
            }
            for row in sorted(review.scores(), key=lambda row: -(row[metric] or 0))
        ]
        return {"metric": metric.capitalize(), "rows": rows}


def _estimate(row: dict[str, Any] | None) -> dict[str, str] | None:
    if not row or row["estimate"] is None:
        return None
    return {"value": f"{row['estimate']:.2f}", "interval": f"{row['low']:.2f}–{row['high']:.2f}"}
