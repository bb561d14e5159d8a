"""Asking a model for verdicts on predicted phrases.

The model sees the gold as the run has it, and never another judge's verdict. So its agreement with
people means something, no verdict on a test post reaches a prompt, and cached replies stay valid.
It is not asked about missed gold: only a person removes what people labelled.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json

from harness.data.judgements.record import Judgement, Verdict
from harness.data.prediction import Message, Reply
from harness.llm.client import Client
from harness.llm.model import Model
from harness.llm.request import Request
from harness.prompting.label_parser import stated_answer
from harness.prompting.replies import reply_schema
from harness.prompting.sources import internal_template
from harness.prompting.thoughts import without_thoughts
from harness.review.session import Case, Review
from harness.text.normal import tidy


class Judging(BaseModel, defer_build=True):
    """The outcome of asking a model for verdicts."""

    judge: str
    file: str
    cases: int
    verdicts: dict[str, int]
    unreadable: int
    """Replies that gave no verdict. Their cases stay unjudged."""
    errors: dict[str, int]
    """Why calls failed. The same command makes those again."""
    spent_usd: float | None
    complete: bool


class ModelJudge:
    def __init__(self, review: Review, model: Model, sample: int | None) -> None:
        self._review, self.model, self._task = review, model, review.run.task
        self._template = internal_template("_judge")
        # In the random order, a budget that runs out still leaves a random sample.
        self.cases = list(map(self._as_asked_before, review.queue(sample or len(review.cases))))
        self.requests = list(map(self._request, self.cases))

    def judge(self, client: Client) -> Judging:
        """Ask about every case, and save the verdicts that the file does not have already."""
        calls = client.complete(self.requests)
        answered = [(case, c.reply) for case, c in zip(self.cases, calls, strict=True) if c.reply]
        read = [(case, verdict) for case, reply in answered if (verdict := self._read(case, reply))]
        self._review.save([j for case, j in read if j not in self._review.opinions(case)])
        return Judging(
            judge=self.model.name,
            file=str(self._review.log.path),
            cases=len(calls),
            verdicts=Counter(judgement.verdict for _, judgement in read),
            unreadable=len(answered) - len(read),
            errors=Counter(call.error or "no answer" for call in calls if not call.reply),
            spent_usd=client.ledger.spending.usd,
            complete=len(answered) == len(calls),
        )

    def _as_asked_before(self, case: Case) -> Case:
        """Spell the phrase as this model last saw it, so that its cached reply is found."""
        earlier = (j.phrase for j in self._review.opinions(case) if j.by == self.model.name)
        return case._replace(phrase=next(earlier, case.phrase))

    def _verdicts(self, case: Case) -> tuple[Verdict, ...]:
        can_be_same = case.post.gold and not self._task.closed
        return ("same", "correct", "wrong") if can_be_same else ("correct", "wrong")

    def _request(self, case: Case) -> Request:
        task, verdicts = self._task, self._verdicts(case)
        defined = task.schema.labels if task.labels else task.schema.themes
        gold = (task.in_words(phrase.text, phrase.theme) for phrase in task.gold(case.post))
        question = self._template.render(
            answer="label" if task.labels else "keyphrase",
            subject=task.schema.subject,
            definitions={name: entry.definition for name, entry in defined.items()},
            post=case.post.content,
            gold=dict.fromkeys(gold),
            candidate=task.in_words(case.phrase, case.theme),
            verdicts=verdicts,
        )
        schema = reply_schema("verdict", verdicts)
        if "same" in verdicts:
            choices = {"type": "string", "enum": ["", *dict.fromkeys(case.post.gold)]}
            fields = schema["properties"] | {"gold": choices}
            schema = schema | {"properties": fields, "required": list(fields)}
        return Request(self.model, (Message("user", question),), schema)

    def _read(self, case: Case, reply: Reply) -> Judgement | None:
        fields = _fields(reply)
        stated = tidy(fields.get("verdict", ""))
        verdict = next((verdict for verdict in self._verdicts(case) if verdict == stated), None)
        gold = self._gold_named(case, fields.get("gold", "")) if verdict == "same" else None
        if not verdict or (verdict == "same" and not gold):
            return None
        return case.judgement(verdict, gold=gold, by=self.model.name, model=True)

    def _gold_named(self, case: Case, named: str) -> str | None:
        normal = self._task.normaliser.normal
        for phrase in self._task.gold(case.post):
            wordings: Sequence[str] = phrase.text, self._task.in_words(phrase.text, phrase.theme)
            if normal(named) in map(normal, wordings):
                return phrase.text
        return None


def _fields(reply: Reply) -> dict[str, str]:
    """Read the JSON that was asked for, or else a verdict that stands alone."""
    text = without_thoughts(reply.text)
    try:
        fields: dict[str, Any] = from_json(text[text.index("{") : text.rindex("}") + 1])
    except ValueError:
        stated = stated_answer(text, cut=reply.finish == "length") or ""
        return {"verdict": stated.lower().replace("*", "").removeprefix("verdict")}
    return {name.lower(): str(value or "") for name, value in fields.items()}
